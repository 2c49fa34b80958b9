"""The activity log, session logs, dynamic mapping tasks and taskflows."""

import json

import pytest
from reading.invented import DYNAMIC, SESSION_LOG, changed, moved, rules, units
from support import entry


def eastern(start, end):
    fields = {key: value for key, value in entry(0).items() if not key.endswith("Utc")}
    return [fields | {"startTime": start, "endTime": end}]


def test_the_utc_twins_win_over_eastern_times(one):
    assert one([entry(0, startTime="2026-10-31T22:00:00.000Z")])["started"] == "2026-11-01T02:00:00Z"


def test_without_twins_a_false_z_is_eastern_and_the_report_says_so(one):
    run = one(eastern("2026-07-01T22:00:00.000Z", "2026-07-01T22:01:00.000Z"))
    assert run["started"] == "2026-07-02T02:00:00Z"
    assert "America/New_York" in run["assumptions"][0]


def test_a_numeric_offset_is_honoured(one):
    assert one(eastern("2026-07-01T22:00:00-07:00", "2026-07-01T22:01:00-07:00"))["started"] == "2026-07-02T05:00:00Z"


def test_counts_come_from_the_four_fields_and_transformation_errors(one):
    steps = [{"txName": "exp", "txType": "UNKNOWN", "failedRows": 50}]
    own_row = entry(0, rows=20, objectName="", transformationEntries=steps)
    run = one([entry(0, rows=20, rejected=3, failedSourceRows=2, totalSuccessRows=0, entries=[own_row])])
    assert moved(run) == (22, 17, 55)


def test_a_mapping_may_write_more_or_less_than_it_reads(one):
    assert rules(one([entry(0, successTargetRows=3)])) == set()


def test_a_childs_message_is_the_runs_unless_it_says_that_there_is_none(one):
    def with_child(message):
        return [entry(0, errorMsg="No errors encountered.", entries=[entry(0, objectName="", errorMsg=message)])]

    assert rules(one(with_child("No errors encountered."))) == set()
    assert rules(one(with_child("Lookup failed"))) == {"hidden-error"}


def test_a_users_stop_is_no_failure(one):
    run = one([entry(0, error="The job was stopped by user ana.")])
    assert (run["state"], run["verdict"]) == ("stopped", "attention")


@pytest.mark.parametrize(("state", "verdict"), [(4, "pending"), (9, "attention")])
def test_other_states(one, state, verdict):
    assert one([entry(0, state=state)])["verdict"] == verdict


def test_tasks_of_one_name_are_told_apart_by_their_ids(read):
    assert len(read([entry(0), entry(0, id="other", objectId="other")])["runs"]) == 2


@pytest.mark.parametrize("kind", ["MTT_TEST", "MTT_DP"])
def test_a_designers_runs_are_kept_and_marked(one, kind):
    assert one([entry(0, type=kind)])["test"]


def test_parameter_values_are_never_kept(one):
    names = ("sessionVariables", "userSubstitutedParams", "taskRuntimeInfo", "inOutParameterValues")
    assert "invented-value" not in json.dumps(one([entry(0, **{name: {"$$a": "invented-value"} for name in names})]))


def test_xml_has_the_same_names_under_any_root(one):
    fields = "".join(f"<{name}>{value}</{name}>" for name, value in entry(0, rejected=5).items())
    run = one(f"<?xml version='1.0'?><anything><activityLogEntry>{fields}<entries/></activityLogEntry></anything>")
    assert (run["job"], run["state"], moved(run)) == ("orders", "warning", (1000, 995, 5))


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_session_log_alone_is_a_run_with_each_targets_last_figures(one, newline):
    run = one(SESSION_LOG.replace("\n", newline), timezone="Europe/Berlin")
    assert (run["job"], run["started"], run["duration_seconds"]) == ("s_orders", "2026-11-01T01:00:01Z", 58)
    assert (run["state"], run["verdict"], moved(run)) == ("succeeded", "attention", (1000, 996, 4))


def test_only_a_logs_error_lines_are_quoted(one):
    run = one(SESSION_LOG)
    [line] = run["log"]
    assert "ORA-00001" in line
    assert not any(text in json.dumps(run) for text in ("invented-value", "SELECT"))


def test_a_logs_transformation_errors_are_rejected_rows(one):
    line = "MAPPING> [2026-11-01 02:01:00.000] The session completed with [7] row transformation errors.\n"
    assert one(SESSION_LOG + line)["counts"]["rejected"] == 11


def test_a_logs_outcome_is_never_assumed(one):
    assert one(changed(SESSION_LOG, ("successfully", "with failure")))["verdict"] == "failed"
    assert one(SESSION_LOG.partition("MANAGER")[0])["state"] == "running"


def test_a_table_that_quotes_a_log_is_still_a_table(one):
    page = changed(DYNAMIC, ("Timed out", f'"See:\n{SESSION_LOG}"'))
    assert one(page)["source"] == "informatica-dynamic-mapping"


def test_sources_and_targets_are_not_added_to_their_jobs(one):
    run = one(DYNAMIC)
    assert [unit["name"] for unit in units(run)["emea"]["units"]] == ["src_emea", "tgt_emea"]
    assert (moved(run), run["counts"]["affected"], rules(run)) == ((None, 170, 14), 160, {"rows-rejected"})


def test_resume_reruns_failed_and_skipped_jobs(one):
    assert one(DYNAMIC)["rerun"] == ["amer", "rollup"]


def test_resume_reruns_warnings_only_if_one_stopped_the_task(one):
    warned = changed(DYNAMIC, ("Status,Failed", "Status,Warning"), ("Timed out,Failed", ",Skipped"))
    assert one(warned)["rerun"] == ["apac", "amer", "rollup"]
    assert one(changed(warned, ("Skipped", "Success")))["rerun"] == []


def test_a_taskflow_keeps_its_long_id_and_reads_numbers_from_strings(one):
    tasks = [{"assetName": "orders", "status": "FAILED", "successRows": "5", "errorRows": "1"}]
    flow = {"assetName": "close", "assetType": "TASKFLOW", "runId": 1104772931508846593, "status": "SUSPENDED"}
    run = one(flow | {"duration": "90", "subtaskDetails": {"details": {"tasks": tasks}}})
    assert (run["id"], run["state"], run["duration_seconds"]) == ("1104772931508846593", "degraded", 90)
    assert (moved(run), rules(run)) == ((None, 5, 1), {"rows-rejected", "unit-failed"})
