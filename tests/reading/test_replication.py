import pytest
from reading.invented import COMBINED, INITIAL, STAGING, changed, moved, rules, units
from support import write

import reportgen

ABORTED = changed(COMBINED, ("Up and Running", "Aborted"))
LOSSY = changed(INITIAL, ("Records Written,6000", "Records Written,5990"), ("1000,1000", "1000,990"))


def test_a_gap_in_an_initial_load_is_unexplained(one):
    run = one(LOSSY)
    assert (run["verdict"], rules(run)) == ("attention", {"rows-unaccounted"})


def test_a_combined_load_may_read_more_than_it_writes_but_not_less(one):
    assert "gap-explained" in rules(one(ABORTED))
    assert "rows-unaccounted" in rules(one(changed(ABORTED, ("Records Read,950", "Records Read,800"))))


def test_changes_are_never_rows_written_and_na_is_not_zero(one):
    run = one(COMBINED)
    assert moved(run) == (950, 900, None)
    counts = {"inserts": 40, "updates": 90, "deletes": 1, "lobs": None, "ddl": 0, "unloaded": 600}
    assert units(run)["ACCOUNTS"]["counts"] == counts


def test_a_running_continuous_job_is_ok_and_has_no_end(one):
    run = one(COMBINED)
    assert (run["verdict"], run["ended"], run["duration_seconds"], rules(run)) == ("ok", None, 126 * 3600, set())


@pytest.mark.parametrize(("status", "verdict"), [("Stopped", "ok"), ("Undeployed", "ok"), ("Aborted", "attention")])
def test_only_an_intended_stop_of_a_continuous_job_is_ok(one, status, verdict):
    assert one(changed(COMBINED, ("Up and Running", status)))["verdict"] == verdict


def test_a_stopped_initial_load_needs_attention(one):
    assert one(changed(INITIAL, ("Status,Completed", "Status,Stopped")))["verdict"] == "attention"


def test_subtasks_keep_their_last_status_after_the_job_ends(one):
    run = one(ABORTED)
    assert "stale-status" in rules(run)
    assert units(run)["ACCOUNTS"]["status"] == "Running"


def test_the_number_of_subtasks_exposes_a_partial_export(one):
    assert rules(one(changed(COMBINED, ("Subtasks,2", "Subtasks,3")))) == {"total-mismatch"}


def test_blank_object_detail_is_no_mismatch(one):
    assert rules(one(INITIAL.partition("ORDERS")[0])) == set()


def test_throughput_is_shown_whatever_the_status_unless_it_is_zero():
    failed = changed(INITIAL, ("Status,Completed", "Status,Failed"))
    pages = [failed, changed(failed, ("Records Written,6000", "Records Written,0"))]
    assert [reportgen.read_exports([write("a.csv", page)]).runs[0].throughput for page in pages] == [10, None]


def test_initial_loads_that_share_a_start_are_told_apart_by_their_ends(read):
    assert len(read(INITIAL, changed(INITIAL, ("End Time,2026-11-23", "End Time,2026-11-24")))["runs"]) == 2


def test_two_exports_of_a_continuous_job_are_never_added(one):
    later = changed(COMBINED, ("126:00:00", "126:30:00"), ("Records Read,950", "Records Read,20"))
    assert one(later, COMBINED)["counts"]["read"] == 20


def test_capture_progress_shows_that_a_stopped_job_has_resumed(one):
    stopped = changed(COMBINED, ("Up and Running", "Stopped"), ("Duration,126:00:00", "End Time,2026-11-23 14:00:00"))
    resumed = changed(COMBINED, ("Duration,126:00:00\n", ""), ("13:59", "18:00"), ("Read,950", "Read,20"))
    run = one(stopped, resumed)
    assert (run["state"], run["ended"], run["counts"]["read"]) == ("running", None, 20)


def test_a_listed_job_that_is_up_and_running_is_continuous(one):
    row = "crm,Database Ingestion and Replication Task,Up and Running,2026-11-23 01:00"
    assert one(f"Task Name,Task Type,Status,Start Time\n{row}")["verdict"] == "ok"


def test_stage_completed_is_not_the_tables_status(one):
    assert units(one(changed(COMBINED, ("Normal", "Completed"))))["ACCOUNTS"]["state"] == "running"


@pytest.mark.parametrize(
    ("row", "expected"),
    [("Normal,Error", {"unit-failed"}), ("Normal,On Hold", set()), ("Error,Running", {"unit-trouble"})],
)
def test_a_table_in_error_needs_attention_and_one_on_hold_does_not(one, row, expected):
    assert rules(one(changed(COMBINED, ("Normal,Running", row)))) == expected


@pytest.mark.parametrize(
    ("row", "resync"),
    [("Normal,Error", "Possible"), ("Normal,Queued", "No"), ("Normal,Starting", "No"), ("Backlog,Running", "No")],
)
def test_resync_needs_stage_normal_and_a_started_subtask(one, row, resync):
    assert units(one(changed(COMBINED, ("Normal,Running", row))))["ACCOUNTS"]["properties"]["Resync"] == resync


def test_only_a_combined_load_can_be_resynchronized(one):
    assert "Resync" not in units(one(INITIAL))["ORDERS"]["properties"]


def test_alerts_report_schema_changes_and_other_critical_events(one):
    assert rules(one(changed(COMBINED, ("The target is slow", "Column tier was dropped")))) == {"schema-change"}
    assert rules(one(changed(COMBINED, ("Warning,SLOW", "Critical,SLOW")))) == {"alert-raised"}


def test_an_alerts_time_may_share_the_cell_of_its_code(one):
    [alert] = one(COMBINED.partition("Level")[0] + 'Level,Code\nWarning,"DB_12 Nov 19, 2026 9:15 AM"\n')["alerts"]
    assert (alert["code"], alert["time"]) == ("DB_12", "2026-11-19T09:15:00Z")


def test_capture_progress_is_in_the_users_zone(one):
    assert rules(one(COMBINED, timezone="Asia/Tokyo")) == set()
    assert rules(one(changed(COMBINED, ("13:59:00", "11:00:00")), timezone="Asia/Tokyo")) == {"capture-lag"}


def test_a_staging_job_lists_its_apply_jobs_and_each_names_its_parent(one):
    assert [unit["kind"] for unit in one(STAGING)["units"]] == ["apply job", "apply job"]
    assert one("CDC Staging Job,stores\n" + COMBINED)["properties"]["CDC Staging Job"] == "stores"


@pytest.mark.parametrize(
    ("result", "expected"),
    [("Success", set()), ("N/A", set()), ("Error", {"validation-failed"}), ("Report Pending", {"validation-pending"})],
)
def test_validation(one, result, expected):
    assert rules(one(changed(INITIAL, ("Completed,Success", f"Completed,{result}")))) == expected


def test_apply_jobs_may_be_headed_job_name(inspect):
    page = "Task Name,staging\nTask Type,CDC Staging Task\nStatus,Up and Running\nStart Time,2026-11-03 01:00\n"
    [run] = inspect(write("staging.csv", page + "\nJob Name,Status\nto_lake,Failed\n"))["runs"]
    assert ([unit["name"] for unit in run["units"]], run["verdict"]) == (["to_lake"], "attention")
