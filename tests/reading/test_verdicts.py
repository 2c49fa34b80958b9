"""The states, verdicts and findings that every source shares."""

import pytest
from reading.invented import HEVO_HEADER, INITIAL, changed, hevo_job, rules
from support import entry, write

from reportgen.sources.statuses import state_of


@pytest.mark.parametrize(
    ("status", "state", "verdict"),
    [
        ("Completed", "succeeded", "ok"),
        ("Skipped", "skipped", "ok"),
        ("in_queue", "queued", "pending"),
        ("IN-PROGRESS", "running", "pending"),
        ("Suspended", "degraded", "attention"),
        ("DEFERRED_WITH_FAILURES", "warning", "attention"),
        ("Cancelled", "stopped", "attention"),
        ("Working", "unknown", "attention"),
        ("Failed", "failed", "failed"),
    ],
)
def test_the_verdict_stands_beside_the_vendors_word(one, status, state, verdict):
    run = one(HEVO_HEADER + hevo_job(status))
    assert (run["status"], run["state"], run["verdict"]) == (status, state, verdict)


@pytest.mark.parametrize("status", ["Splendid", "Completed-ish", ""])
def test_an_unlisted_status_is_never_success(one, status):
    run = one(HEVO_HEADER + hevo_job(status))
    assert (state_of(status), run["verdict"], rules(run)) == ("unknown", "attention", {"unknown-status"})


def test_a_table_with_an_unlisted_status_needs_attention(one):
    assert rules(one(changed(INITIAL, ("00:01:10,Completed", "00:01:10,Odd")))) == {"unknown-status"}


def test_any_rejected_row_is_a_warning(one):
    run = one([entry(0, rejected=1, state=1)])
    assert (run["verdict"], rules(run)) == ("attention", {"rows-rejected"})


@pytest.mark.parametrize(
    ("tolerance", "rule"), [("10", "rejects-tolerated"), ("9", "rows-rejected"), ("'1%'", "rejects-tolerated")]
)
def test_a_job_may_tolerate_rejects(one, tolerance, rule):
    write("reportgen.toml", f"[job.orders]\nreject_tolerance = {tolerance}")
    assert rules(one([entry(0, rejected=10, state=1)])) == {rule}


def test_an_accepted_warning_is_shown_and_decides_nothing(one):
    write("reportgen.toml", "[job.orders]\naccept = ['rows-rejected']")
    run = one([entry(0, rejected=10, state=1)])
    assert (run["verdict"], rules(run)) == ("ok", {"rows-rejected"})


@pytest.mark.parametrize("state", [1, 2])
def test_a_run_that_rejected_everything_failed(one, state):
    run = one([entry(0, rows=4, rejected=4, state=state)])
    assert run["verdict"] == "failed"
    assert "nothing-written" in rules(run)


def test_a_run_with_nothing_to_write_is_fine(one):
    assert one([entry(0, rows=0)])["verdict"] == "ok"


def test_a_success_with_an_error_message_needs_attention(one):
    run = one([entry(0, errorMsg="Post-processing failed")])
    assert (run["state"], run["verdict"], rules(run)) == ("succeeded", "attention", {"hidden-error"})


def test_a_failed_unit_is_a_finding_only_where_the_run_does_not_say_failed(one):
    page = changed(INITIAL, ("00:01:10,Completed", "00:01:10,Failed"))
    assert rules(one(page)) == {"unit-failed"}
    assert rules(one(changed(page, ("Status,Completed", "Status,Failed")))) == set()


def test_a_stopped_table_in_a_successful_run_needs_attention(one):
    assert rules(one(changed(INITIAL, ("00:01:10,Completed", "00:01:10,Stopped")))) == {"unit-trouble"}


def test_a_loss_cannot_hide_behind_another_tables_surplus(one):
    run = one(changed(INITIAL, ("5000,5000", "5000,4990"), ("1000,1000", "1000,1010")))
    assert (rules(run), run["unexplained"]) == ({"rows-unaccounted"}, 20)


def test_a_missing_count_is_not_zero(one):
    run = one(HEVO_HEADER + hevo_job(counts="100,N/A,0"))
    assert (run["counts"]["written"], rules(run)) == (None, set())


def test_a_sum_that_lacks_a_figure_says_so(one):
    run = one(changed(INITIAL, ("1000,1000", "1000,N/A")).partition("\n\n")[2])
    assert (run["counts"]["written"], run["partial_counts"], rules(run)) == (5000, ["written"], set())


def test_a_reported_total_stands_and_is_checked_against_its_rows(one):
    run = one(changed(INITIAL, ("5000,5000", "4000,4000")))
    assert (run["counts"]["read"], rules(run)) == (6000, {"total-mismatch"})
