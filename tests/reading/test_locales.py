"""Encodings, separators, and the spellings of numbers, times and durations."""

from datetime import datetime, timedelta

import openpyxl
import pytest
from reading.invented import FILES, HEVO_HEADER, STREAMING, as_csv, changed, gist, hevo_job, tables_of


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
@pytest.mark.parametrize("separator", [",", ";", "\t", "|"])
def test_encodings_and_separators(one, encoding, separator):
    assert gist(one(as_csv(tables_of(FILES), separator).encode(encoding))) == gist(one(FILES))


def test_an_encoding_can_be_named(one, problem):
    assert gist(one(FILES.encode("cp850"), encoding="cp850")) == gist(one(FILES))
    assert "--encoding" in problem(FILES.encode("cp850"), encoding="utf-8")


@pytest.mark.parametrize(
    "count", ["1,250,000", "1.250.000", "1\u202f250\u202f000", "1'250'000", "12,50,000", "1250000.0", "1.250E+06"]
)
def test_counts(one, count):
    assert one(HEVO_HEADER + hevo_job(counts=f'"{count}",1,0'))["counts"]["read"] == 1_250_000


@pytest.mark.parametrize("count", ["-5", "1.5", "about 9", "#DIV/0!", "1.23457E+14"])
def test_what_is_no_count_is_refused(problem, count):
    assert f"Events - Ingested is '{count}'" in problem(HEVO_HEADER + hevo_job(counts=f"{count},1,0"))


def test_a_rate_with_two_readings_needs_the_decimal_mark(one, problem):
    page = as_csv(tables_of(changed(STREAMING, ("250.5", "1.250"))), "\t")
    assert "--decimal-mark" in problem(page)
    assert one(page, decimal_mark=",")["series"][1]["points"][0][1] == 1250


@pytest.mark.parametrize(
    "time",
    [
        "2026-11-23T15:05:00+01:00",
        "23.11.2026 14:05",
        "23/11/26 14:05:00",
        "11/23/2026 2:05 PM",
        "Nov 23, 2026, 2:05\u202fPM",
        "Mon Nov 23 09:05:00 EST 2026",
        "23-Nov-2026 14:05",
        "23-NOV-26 02.05.00.000000 PM",
        "23 novembre 2026 14:05",
        "2026年11月23日 14:05",
        "1795442700",
        "1795442700000",
        "/Date(1795442700000)/",
    ],
)
def test_times(one, time):
    assert one(HEVO_HEADER + hevo_job(started=time))["started"] == "2026-11-23T14:05:00Z"


@pytest.mark.parametrize("duration", ["25:05:10", "1.01:05:10", "1d 1h 5m 10s", "PT25H5M10S", "1 day, 1:05:10"])
def test_durations(one, duration):
    assert one(HEVO_HEADER + hevo_job(duration=duration))["duration_seconds"] == 90310


def test_a_bare_duration_needs_a_unit(one, problem):
    assert "no unit" in problem(HEVO_HEADER + hevo_job(duration="1500"))
    assert one(HEVO_HEADER.replace("Duration", "Duration (ms)") + hevo_job(duration="1500"))["duration_seconds"] == 1.5


def test_a_workbooks_own_dates_and_durations(inspect):
    book = openpyxl.Workbook()
    book.active.append(HEVO_HEADER.strip().split(","))
    book.active.append(
        [7, "Historical", "shop", datetime(2026, 11, 23, 14, 5), timedelta(hours=26), 1, 1, 0, "Completed"]
    )
    book.save("jobs.xlsx")
    [run] = inspect("jobs.xlsx")["runs"]
    assert (run["id"], run["started"], run["duration_seconds"]) == ("7", "2026-11-23T14:05:00Z", 26 * 3600)


def test_day_and_month_are_settled_by_the_file_or_the_option(read, one, problem):
    doubtful = HEVO_HEADER + hevo_job(started="03/04/2026 02:00")
    assert "--date-order" in problem(doubtful)
    assert one(doubtful, date_order="mdy")["started"] == "2026-03-04T02:00:00Z"
    first, _ = read(doubtful + hevo_job(started="13/04/2026 02:00", job_id="j-2"))["runs"]
    assert first["started"] == "2026-04-03T02:00:00Z"


def test_the_assumed_zone_is_stated(one):
    assert "UTC" in one(FILES)["assumptions"][0]
    run = one(FILES, timezone="Asia/Kolkata")
    assert (run["started"], "Asia/Kolkata" in run["assumptions"][0]) == ("2026-11-22T20:30:00Z", True)


def test_an_end_before_its_start_settles_the_repeated_hour(one):
    page = changed(FILES.partition("\n\n")[0], ("11-23 02:00", "10-25 02:50"), ("11-23 02:03", "10-25 02:10"))
    run = one(page, timezone="Europe/Berlin")
    assert (run["started"], run["duration_seconds"]) == ("2026-10-25T00:50:00Z", 1200)


def test_the_order_of_a_list_settles_the_repeated_hour(read):
    times = ["03:30", "02:30", "02:30", "01:30"]
    rows = "".join(hevo_job(started=f"2026-10-25 {time}", job_id=f"j-{at}") for at, time in enumerate(times))
    runs = read(HEVO_HEADER + rows, timezone="Europe/Berlin")["runs"]
    assert [(run["id"], run["started"][11:13]) for run in runs] == [
        ("j-3", "23"),
        ("j-2", "00"),
        ("j-1", "01"),
        ("j-0", "02"),
    ]


def test_otherwise_the_repeated_hour_needs_its_option(one, problem):
    page = HEVO_HEADER + hevo_job(started="2026-10-25 02:30")
    assert "--repeated-hour" in problem(page, timezone="Europe/Berlin")
    assert one(page, timezone="Europe/Berlin", repeated_hour="second")["started"] == "2026-10-25T01:30:00Z"


def test_a_time_that_the_clocks_skipped_is_refused(problem):
    assert "--timezone" in problem(HEVO_HEADER + hevo_job(started="2026-03-29 02:30"), timezone="Europe/Berlin")
