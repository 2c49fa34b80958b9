"""Related exports of one run join up, in any order, and are never counted twice."""

from itertools import permutations

import pytest
from reading.invented import COMBINED, FILES, INITIAL, SESSION_LOG, changed, gist, moved, rules, units
from support import entry, write

from reportgen import Config
from reportgen.history.intake import take_in
from reportgen.history.store import open_history


@pytest.fixture
def joined(inspect):
    """The one run that some files give, which history must hold too, whichever of them is imported first."""

    def run(*contents, **named):
        named |= {f"export{number}": content for number, content in enumerate(contents)}
        files = [write(f"{name}.log", content) for name, content in named.items()]
        stored = []
        for order in permutations(files):
            with open_history(None) as history:
                for file in order:
                    take_in(history, [file], Config())
                stored.append([history.load(each.key).run for job in history.jobs() for each in history.entries(job)])
        assert all(runs == stored[0] and len(runs) == 1 for runs in stored)
        [found] = inspect(*files)["runs"]
        return found

    return run


def listed(name, kind, number, status, start):
    return {"value": [{"assetName": name, "assetType": kind, "runId": number, "status": status, "startTime": start}]}


def test_monitor_job_list_log_and_entry_by_id(joined):
    monitor = {"taskId": "id-orders", "taskName": "orders", "runId": 1, "executionState": "RUNNING"}
    monitor["startTime"] = "2026-10-31T22:00:00.000Z"
    by_id = entry(0, items=[entry(0, objectName="")], totalSuccessRows=2000)
    run = joined([monitor], listed("orders", "MTT", 1, "COMPLETED", "2026-11-01T02:00:00Z"), [entry(0)], by_id)
    assert (run["id"], run["verdict"], moved(run), len(run["origins"])) == ("orders-0", "ok", (1000, 1000, 0), 4)


def test_a_session_log_adds_to_the_entry_that_names_it(joined):
    naming = entry(0, rejected=4, logEntryItemAttrs={"Session Log File Name": "s_orders_1.log"})
    run = joined([naming], s_orders_1=SESSION_LOG)
    assert (run["job"], moved(run), units(run)["FACT"]["counts"]["written"]) == ("orders", (1000, 996, 4), 996)
    assert "ORA-00001" in run["log"][0]


def test_a_dynamic_mappings_job_holds_its_own_log_entry(joined):
    job = {"jobName": "feed", "groupName": "G", "saasLogId": "orders-0", "status": "COMPLETED"}
    task = {"taskId": "t", "taskName": "feeds", "instanceId": 3, "status": "COMPLETED", "successRows": 1000}
    run = joined(task | {"startTime": "2026-11-01T02:00:00Z", "jobs": [job]}, [entry(0)])
    assert (run["job"], moved(run)) == ("feeds", (1000, 1000, 0))


def test_a_taskflow_holds_its_tasks_entries(joined):
    task = {"assetName": "orders", "runId": "1", "status": "SUCCESS", "successRows": 1000}
    flow = listed("close", "TASKFLOW", "99", "SUCCESS", "2026-11-01T02:00:00Z")
    detailed = flow["value"][0] | {"subtaskDetails": {"details": {"tasks": [task]}}}
    assert moved(joined(flow, detailed, [entry(0)])) == (1000, 1000, 0)


def test_a_linear_taskflows_children_repeat_its_counts(joined):
    run = joined([entry(0, job="flow", type="WORKFLOW", entries=[entry(0)])], [entry(0)])
    assert (run["job"], moved(run)) == ("flow", (1000, 1000, 0))


def test_a_file_runs_api_record_job_list_and_page(joined):
    start = "2026-11-23T02:00:00Z"
    record = {"id": 9, "taskId": 5, "runId": 501, "startTime": start, "status": "SUCCESS", "messageText": "All done"}
    run = joined({"runs": [record]}, listed("partner_files", "MI_TASK", 501, "completed", start), FILES)
    assert (run["job"], run["verdict"], run["counts"]["bytes"]) == ("partner_files", "ok", 1020)


def test_a_job_lists_duration_finds_the_initial_load_that_ended_then(joined):
    summary = listed("erp", "DBMI_TASK", 3, "completed", "2026-11-23T01:00:00Z")
    summary["value"][0]["duration"] = 600_000
    assert joined(summary, INITIAL)["id"] == "3"


def test_a_detail_table_joins_its_jobs_run_by_time(joined, one):
    pairs, _, events = FILES.partition("\n\n")
    assert gist(joined(pairs, partner_files=events)) == gist(one(FILES))


def test_a_summary_never_erases_detail(joined, one):
    assert gist(joined(INITIAL, INITIAL.partition("\n\n")[0])) == gist(one(INITIAL))


def test_an_ended_run_replaces_its_snapshot(joined):
    running = changed(INITIAL, ("Completed", "Running"), ("End Time,2026-11-23 01:10:00\n", ""), ("5000", "7"))
    run = joined(running, INITIAL)
    assert (run["verdict"], moved(run)) == ("ok", (6000, 6000, None))


def test_detail_from_before_the_run_changed_is_shown_and_not_judged(joined):
    later = changed(COMBINED.partition("\n\n")[0], ("126:00:00", "126:30:00"))
    run = joined(changed(COMBINED, ("Normal,Running", "Normal,Error")), later)
    assert (len(run["units"]), rules(run)) == (2, {"earlier-detail"})


def test_success_does_not_win_a_tie(joined):
    assert joined([entry(0)], [entry(0, error="Broke")])["state"] == "failed"


def test_runs_in_different_scopes_stay_apart(read):
    write("reportgen.toml", "[[export]]\npath = 'export0.txt'\nscope = 'test'")
    assert len(read([entry(0)], [entry(0, rows=5)])["runs"]) == 2
