"""What holds for any input."""

import json
from datetime import UTC, datetime
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st
from reading.invented import HEVO_HEADER, PAGES, SESSION_LOG, hevo_api_job, hevo_job
from support import entry

from reportgen import read_exports
from reportgen.api.reading import inspection_json
from reportgen.exports.files import Given
from reportgen.redact import clean

ODD_VALUES = st.sampled_from([None, True, -1, 1.5, 1e308, 10**30, "", "x", "²", "\ud800", [], [1], {}, {"a": [{}]}])


def read(text):
    found = read_exports([Given(Path("export.txt"), content=text.encode())])
    return json.loads(b"".join(inspection_json(found)))


@given(st.sampled_from([*PAGES.values(), SESSION_LOG]), st.integers(0, 900), st.integers(0, 900), st.text(max_size=4))
def test_a_damaged_page_gives_a_run_or_a_problem(page, start, length, junk):
    found = read(page[:start] + junk + page[start + length :])
    assert found["runs"] or found["problems"]


@given(st.sampled_from([entry(0, entries=[]), hevo_api_job(latency={})]), st.data())
def test_any_value_in_any_field_gives_a_run_or_a_problem(record, data):
    found = read(json.dumps([record | {data.draw(st.sampled_from(sorted(record))): data.draw(ODD_VALUES)}]))
    assert found["runs"] or found["problems"]


@given(st.integers(0, 10**15), st.sampled_from(["", ",", ".", " ", "'"]))
def test_a_count_survives_any_thousands_mark(count, mark):
    written = f"{count:,}".replace(",", mark)
    assert read(HEVO_HEADER + hevo_job(counts=f'"{written}",0,0'))["runs"][0]["counts"]["read"] == count


@given(
    st.datetimes(datetime(2000, 1, 1), datetime(2099, 1, 1)),
    st.sampled_from(["%Y-%m-%d %H:%M:%S", "%d.%m.%Y %H:%M:%S", "%b %d, %Y %I:%M:%S %p", "%a %d %B %Y %H:%M:%S"]),
)
def test_a_time_survives_any_unambiguous_spelling(moment, spelling):
    [run] = read(HEVO_HEADER + hevo_job(started=moment.strftime(spelling)))["runs"]
    assert datetime.fromisoformat(run["started"]) == moment.replace(microsecond=0, tzinfo=UTC)


@given(st.lists(st.lists(st.integers(0, 9), max_size=5), min_size=1, max_size=4))
def test_overlapping_pulls_give_each_run_once(pulls):
    runs = read("\n".join(json.dumps([entry(night) for night in pull]) for pull in pulls))["runs"]
    assert [run["id"] for run in runs] == [f"orders-{night}" for night in sorted(set().union(*pulls))]


@given(st.text("abc123!%*+/", min_size=1), st.sampled_from(["password=%s", '"token": "%s"', "ftp://etl:%s@host"]))
def test_no_secret_survives(secret, template):
    assert "Zq" not in clean("failed: " + template % f"Zq{secret}Zq")
