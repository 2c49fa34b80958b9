import gzip
import io
import zipfile

import openpyxl
import pytest
from reading.invented import FILES, HEVO_HEADER, hevo_job
from support import entry

from reportgen.exports import files
from reportgen.exports.faults import MAX_FIELD_CHARACTERS, MAX_NESTING, MAX_PROBLEMS_A_FILE


def zipped(*contents):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for number, member in enumerate(contents):
            archive.writestr(f"{number}.csv", member)
    return content.getvalue()


@pytest.mark.parametrize(
    ("limit", "value", "content"),
    [
        ("MAX_FILE_BYTES", 1000, FILES * 9),
        ("MAX_FILE_BYTES", 1000, gzip.compress(FILES.encode() * 9)),
        ("MAX_UNPACKED_BYTES", 1000, zipped(FILES * 9)),
        ("MAX_ZIP_MEMBERS", 1, zipped(FILES, FILES)),
    ],
    ids=["file", "gunzipped", "unzipped", "members"],
)
def test_sizes(problem, monkeypatch, limit, value, content):
    monkeypatch.setattr(files, limit, value)
    assert "limit" in problem(content)


def test_a_zip_in_a_zip_is_not_opened(problem):
    assert "zip inside a zip" in problem(zipped(zipped(FILES)))


def test_one_far_cell_does_not_make_a_vast_sheet(problem):
    book, content = openpyxl.Workbook(), io.BytesIO()
    book.active["A1"] = book.active["XFD1000000"] = "x"
    book.save(content)
    assert "limit" in problem(content.getvalue())


def test_a_field_past_its_limit(problem):
    vast = "x" * (MAX_FIELD_CHARACTERS + 1)
    assert "limit" in problem([entry(0, error=vast)])
    assert "limit" in problem(HEVO_HEADER + hevo_job(vast))


@pytest.mark.parametrize("content", ["[" * 100_000, "[" * 50 + "]" * 50, "<a>" * 5000 + "</a>" * 5000], ids=len)
def test_deep_nesting(problem, content):
    assert "nested" in problem(content)


def test_entries_nested_too_deeply(problem):
    nested = entry(0)
    for _ in range(MAX_NESTING + 2):
        nested = entry(0, entries=[nested])
    assert "nested" in problem([nested])


def test_xml_entities_are_never_expanded(problem):
    assert "DOCTYPE" in problem('<?xml version="1.0"?><!DOCTYPE a [<!ENTITY e "text">]><a>&e;</a>')


def test_a_flood_of_problems_is_counted_and_not_listed(read):
    problems = read(HEVO_HEADER + hevo_job(started="soon") * (MAX_PROBLEMS_A_FILE + 7), exit_code=3)["problems"]
    assert (len(problems), problems[-1]["message"]) == (MAX_PROBLEMS_A_FILE + 1, "7 more records could not be read")
