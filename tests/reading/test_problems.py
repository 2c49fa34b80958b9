"""Bad input is named, costs no more than it must, and never leaves a run looking ok."""

import gzip
import json

import pytest
from reading.invented import FILES, HEVO_HEADER, INITIAL, changed, hevo_job, rules, tables_of
from support import entry

EVENTS = FILES.partition("\n\n")[2]


def event_lines():
    header, *rows = tables_of(EVENTS)[0]
    return [json.dumps(dict(zip(header, row, strict=True))) for row in rows]


def test_a_problem_names_its_file_row_field_value_and_what_was_expected(read):
    assert read(changed(FILES, ("prices.csv,300", "prices.csv,lots")), exit_code=3)["problems"] == [
        {"file": "export0.txt", "message": "row 15: File size is 'lots', not a whole number of zero or more"}
    ]


@pytest.mark.parametrize(
    "content",
    [
        pytest.param(changed(EVENTS, ("prices.csv,300", "prices.csv,lots")), id="bad cell"),
        pytest.param(changed(EVENTS, ("prices.csv", "")), id="no name"),
        pytest.param(changed(EVENTS, ("prices.csv,300", "prices.csv,3,,,00")), id="long row"),
        pytest.param(EVENTS + "late.csv,10", id="short row"),
        pytest.param(changed(EVENTS, ("02:00:03,500,", '02:00:03,500,"open')), id="open quotation"),
        pytest.param(changed(FILES, ("Error Files,0", "Error Files,few")), id="bad pair"),
        pytest.param(changed(INITIAL, ("Data Validation", "Status")), id="column twice"),
        pytest.param("\n".join([*event_lines(), '{"Name": "late.csv", "Sta']), id="cut JSON line"),
        pytest.param(f"[{','.join(event_lines())}, 7]", id="not a record"),
    ],
)
def test_a_run_with_an_unreadable_record_is_kept_and_is_never_ok(one, content):
    run = one(content, exit_code=3)
    assert (run["verdict"], "record-unreadable" in rules(run)) == ("attention", True)


def test_a_clean_export_of_the_run_lifts_the_finding(one):
    assert one(changed(FILES, ("prices.csv,300", "prices.csv,lots")), FILES, exit_code=3)["verdict"] == "ok"


@pytest.mark.parametrize("row", [hevo_job(started="soon", job_id="j-2"), "j-2,Incremental,shop,\n"])
def test_a_bad_row_in_a_list_costs_only_its_own_run(one, row):
    assert one(HEVO_HEADER + row + hevo_job(), exit_code=3)["verdict"] == "ok"


def test_a_damaged_line_or_page_costs_only_itself(read):
    lines = [json.dumps(entry(night)) for night in range(3)]
    lines[1] = lines[1][:50]
    assert [run["verdict"] for run in read("\n".join(lines), exit_code=3)["runs"]] == ["ok", "ok"]


def test_an_entry_that_lacks_a_field_is_named_and_its_children_are_not_runs(one, problem):
    broken = entry(1, entries=[entry(1, job="child")])
    del broken["state"]
    assert one([entry(0), broken], exit_code=3)["id"] == "orders-0"
    assert problem([entry(0), broken]).startswith("record 2: state")


def test_detail_that_may_be_either_runs_leaves_neither_ok(read):
    header = "Task Name,Run ID,State,Success Files\n"
    found = read(f"{header}bank,1,Success,2\nbank,2,Success,2\n\n{EVENTS}", exit_code=3)
    assert [run["verdict"] for run in found["runs"]] == ["attention", "attention"]


def test_an_id_that_a_spreadsheet_rounded_is_refused(problem):
    assert "rounded" in problem(HEVO_HEADER + hevo_job(job_id="1.10477E+18"))
    assert "rounded" in problem([entry(0, runId=1.1047729315088466e18)])


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("", "empty"),
        (FILES.partition("Start Time")[0], "cut short"),
        (json.dumps([entry(0)])[:90], "cut short"),
        ("<log><entry>", "cut short"),
        (gzip.compress(FILES.encode(), mtime=0)[:60], "gzip data is damaged"),
        (b"PK\x03\x04 and no more", "damaged"),
        ("<!DOCTYPE html><html>Sign in</html>", "web page"),
        ({"@type": "error", "code": "AUTH_11", "description": "The session has expired."}, "session has expired"),
    ],
)
def test_a_bad_file_is_named_and_the_others_are_read(read, content, said):
    found = read(content, FILES, exit_code=3)
    [fault] = found["problems"]
    assert (fault["file"], said in fault["message"], len(found["runs"])) == ("export0.txt", True, 1)


def test_an_unrecognised_file_is_told_its_columns_and_the_nearest_source(problem):
    message = problem(HEVO_HEADER.replace("Status", "Result") + hevo_job())
    assert all(text in message for text in ("Result", "nearest is hevo", "needs Status"))
