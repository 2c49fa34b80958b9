import gzip
import json
import zipfile

import pytest
from reading.invented import FILES, INITIAL, gist, hevo_api_job
from support import entry, write


def test_gzip(one):
    assert gist(one(gzip.compress(FILES.encode()))) == gist(one(FILES))


def test_standard_input(inspect, one):
    assert gist(inspect("-", input=FILES.encode())["runs"][0]) == gist(one(FILES))


def test_a_zip_is_read_like_a_folder(inspect):
    with zipfile.ZipFile("all.zip", "w") as archive:
        archive.writestr("a/files.csv", FILES)
        archive.writestr("load.csv.gz", gzip.compress(INITIAL.encode()))
        archive.writestr("__MACOSX/._files.csv", b"\0\1")
    assert len(inspect("all.zip")["runs"]) == 2


def test_what_is_plainly_no_export_is_passed_over_in_a_folder_but_not_when_named(inspect):
    write("in/deep/files.csv", FILES)
    write("in/README", "Exports go here.\n")
    write("in/.hidden.csv", "a,b,c\n")
    found = inspect("in")
    assert (len(found["runs"]), len(found["notices"])) == (1, 1)
    assert inspect("in/README", exit_code=3)["problems"]


@pytest.mark.parametrize("between", ["", "\n", "\r\n\ufeff"])
def test_appended_pages_may_overlap_or_be_empty(read, between):
    pages = [[entry(0), entry(1)], [entry(1), entry(2)], []]
    assert len(read(between.join(json.dumps(page, indent=1) for page in pages))["runs"]) == 3


def test_pages_may_be_gathered_in_a_list(read):
    pages = [{"data": [hevo_api_job(job_id)], "has_more": True} for job_id in ("a1", "a2", "a1")]
    assert len(read(pages)["runs"]) == 2


@pytest.mark.parametrize("page", [[], {"data": [], "has_more": False}, {"value": []}, {"jobs": []}, "<entries/>"])
def test_an_empty_page_is_no_problem(read, page):
    assert read(page) == {"runs": [], "problems": [], "notices": []}
