"""Every console page gives the same run in each layout and format."""

import io
import json

import openpyxl
import pytest
from reading.invented import FILES, HEVO_HEADER, INITIAL, PAGES, as_csv, changed, gist, hevo_job, tables_of, units


def as_row(pairs):
    return [list(side) for side in zip(*pairs, strict=True)]


def one_row_list(pairs, tables):
    return [[as_row(pairs), *tables]]


def repeated_columns(pairs, tables):
    (header, *rows), (labels, values) = tables[0], as_row(pairs)
    shared = {label.lower() for label in header}
    labels = [f"Job {label}" if label.lower() in shared else label for label in labels]
    return [[[labels + header, *(values + row for row in rows)], *tables[1:]]]


def repeated_columns_last(pairs, tables):
    return [repeated_columns(pairs, tables)[0][::-1]]


def separate_files(pairs, tables):
    ids = [pair for pair in pairs if pair[0].endswith(" ID")]
    labels, values = as_row([pairs[0], *(ids or [["Run ID", "77"]])])
    details = [[[labels + header, *(values + row for row in rows)]] for header, *rows in tables]
    return [*details, [as_row(pairs if ids else [*pairs, ["Run ID", "77"]])]]


def one_file_detail_first(pairs, tables):
    return [[table for file in separate_files(pairs, tables) for table in file]]


def as_workbook(tables):
    book = openpyxl.Workbook()
    for table in tables:
        sheet = book.create_sheet()
        for row in table:
            sheet.append([int(cell) if cell.isdigit() else cell or None for cell in row])
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


def as_records(tables):
    return [dict(zip(header, row, strict=True)) for header, *rows in tables for row in rows]


def as_lines(tables):
    return "\n".join(map(json.dumps, as_records(tables)))


def as_tsv(tables):
    return as_csv(tables, "\t")


@pytest.mark.parametrize("name", PAGES)
@pytest.mark.parametrize(
    "layout", [one_row_list, repeated_columns, repeated_columns_last, separate_files, one_file_detail_first]
)
def test_layouts(one, name, layout):
    pairs, *tables = tables_of(PAGES[name])
    expected = gist(one(PAGES[name]))
    for save in (as_csv, as_tsv, as_workbook, as_records, as_lines):
        assert gist(one(*map(save, layout(pairs, tables)))) == expected, save.__name__


@pytest.mark.parametrize("name", PAGES)
def test_pairs_above_the_tables(one, name):
    pairs, *tables = tables_of(PAGES[name])
    header, first, *rest = tables[0]
    forms = {
        "a sheet each": as_workbook([pairs, *tables]),
        "around the rows": dict(pairs) | {f"table{at}": as_records([table]) for at, table in enumerate(tables)},
        "no empty rows": as_csv([[row for table in (pairs, *tables) for row in table]]),
        "pasted pages": as_csv([pairs, [header, first], [header, first, *rest], *tables[1:]]),
        "colons and capitals": as_csv([[[f" {label.upper()}: ", value] for label, value in pairs], *tables]),
        "title and footer": as_csv([[["Nightly export"]], pairs, [*tables[0], ["Page 1 of 1"]], *tables[1:]]),
    }
    expected = gist(one(PAGES[name]))
    assert {form: gist(one(content)) for form, content in forms.items()} == dict.fromkeys(forms, expected)


@pytest.mark.parametrize("name", PAGES)
def test_a_detail_table_alone_is_one_derived_run(one, name):
    run = one(as_csv(tables_of(PAGES[name])[1:2]), job_name="mine")
    assert (run["job"], run["derived"], run["source"]) == ("mine", True, one(PAGES[name])["source"])


def test_a_derived_run_takes_its_name_from_the_file_and_its_times_from_its_rows(one):
    run = one(FILES.partition("\n\n")[2])
    assert (run["job"], run["started"], run["duration_seconds"]) == ("export0", "2026-11-23T02:00:01Z", 7)


def test_pages_may_follow_each_other(read):
    assert len(read("\n".join(PAGES.values()))["runs"]) == len(PAGES)


def test_rows_that_name_no_run_belong_to_the_run_above_them(read):
    pages = [tables_of(page) for page in (FILES, changed(FILES, ("11-23", "11-24"), ("prices", "rates")))]
    runs = read(as_lines([table for pairs, events in pages for table in (as_row(pairs), events)]))["runs"]
    assert [list(units(run))[-1] for run in runs] == ["prices.csv", "rates.csv"]


@pytest.mark.parametrize("name", PAGES)
def test_values_before_their_labels_are_not_dropped_in_silence(read, name):
    pairs, *tables = tables_of(PAGES[name])
    problems = read(as_csv([[pair[::-1] for pair in pairs], *tables]), exit_code=3)["problems"]
    assert any(f"the label '{pairs[0][0]}' follows its value" in problem["message"] for problem in problems)


def test_a_title_that_ends_in_a_label_is_only_a_title(one):
    assert gist(one(f"Sorted by,Status\n\n{HEVO_HEADER}{hevo_job()}")) == gist(one(HEVO_HEADER + hevo_job()))


def test_a_row_of_totals_is_not_a_table(one):
    assert gist(one(INITIAL + "Total,,6000,6000,,,\n")) == gist(one(INITIAL))


def test_unknown_columns_are_kept_as_properties(one):
    assert one(f"Ticket,{HEVO_HEADER}OPS-7,{hevo_job()}")["properties"] == {"Ticket": "OPS-7"}
