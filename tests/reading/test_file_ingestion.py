import pytest
from reading.invented import FILES, changed, rules, units

UPLOAD = "orders.csv,1000,Success,S3Upload,2026-11-23 02:00:03,500,\n"
DOWNLOADS = "".join(line for line in FILES.splitlines(keepends=True) if "Upload" not in line)
FAILED = [("State,Success", "State,Failed"), ("Success Files,2", "Success Files,1"), ("Error Files,0", "Error Files,1")]


def with_upload(status):
    return changed(FILES, (UPLOAD, UPLOAD.replace("Success", status)), *FAILED)


def test_files_are_counted_once_and_a_duplicate_is_no_failure(one):
    run = one(FILES)
    assert run["counts"] == {"files_succeeded": 2, "files_failed": 0, "files_duplicate": 1, "bytes": 1020}
    assert (run["verdict"], units(run)["prices.csv"]["state"]) == ("ok", "skipped")


def test_event_durations_are_milliseconds(one):
    assert [stage["duration_seconds"] for stage in units(one(FILES))["orders.csv"]["stages"]] == [1.5, 0.5]


def test_a_files_outcome_is_its_last_event_in_any_row_order(one):
    head, _, rows = with_upload("Failed").partition("Remarks\n")
    run = one(head + "Remarks\n" + "\n".join(reversed(rows.splitlines())))
    assert (units(run)["orders.csv"]["state"], run["counts"]["bytes"], rules(run)) == ("failed", 20, set())


def test_a_failed_upload_with_no_time_still_follows_its_download(one):
    page = changed(with_upload("Failed"), ("2026-11-23 02:00:03", ""))
    assert units(one(page))["orders.csv"]["state"] == "failed"


def test_a_download_alone_is_no_delivery_where_the_run_has_uploads(one):
    run = one(changed(FILES, (UPLOAD, "")))
    assert (run["counts"]["bytes"], rules(run)) == (20, {"not-delivered", "total-mismatch"})


def test_downloads_deliver_only_in_a_run_that_succeeded(one):
    assert one(DOWNLOADS)["counts"]["bytes"] == 1020
    assert one(changed(DOWNLOADS, ("State,Success", "State,Failed")))["counts"]["bytes"] == 0


def test_an_interrupted_file_failed_and_resumes_on_the_next_run(one):
    run = one(with_upload("Interrupted"))
    assert (units(run)["orders.csv"]["state"], run["rerun"]) == ("failed", ["orders.csv"])


def test_in_doubt_is_about_the_previous_run(one):
    run = one(changed(FILES, ("Duplicate,SFTP", "In Doubt,SFTP"), ("Duplicate Files,1", "Duplicate Files,0")))
    assert (run["verdict"], rules(run)) == ("ok", {"in-doubt"})


def test_a_quarantined_file_fails_even_a_successful_run(one):
    run = one(changed(FILES, ("Duplicate,SFTP", "Quarantined,SFTP")))
    assert run["verdict"] == "failed"
    assert "quarantined" in rules(run)


def test_error_files_are_a_finding_without_their_events(one):
    assert rules(one(changed(FILES.partition("\n\n")[0], ("Error Files,0", "Error Files,2")))) == {"unit-failed"}


@pytest.mark.parametrize(("end", "expected"), [("05:20:00", {"agent-timeout"}), ("05:19:00", set())])
def test_an_abort_after_200_minutes_hints_at_the_agent(one, end, expected):
    assert rules(one(changed(FILES, ("State,Success", "State,Aborted"), ("02:03:00", end)))) == expected
