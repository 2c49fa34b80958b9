import json

import pytest
from reading.invented import moved, rules, units


def results(*statuses, which="build", **node):
    metadata = {"invocation_id": f"run-{which}", "generated_at": "2026-11-23T03:00:10Z"}
    args = {"which": which, "project_dir": "/srv/shop", "vars": {"a": "invented-value"}}
    nodes = [
        {"unique_id": f"model.package.m{at}", "status": status, "timing": [], "execution_time": 1.5} | node
        for at, status in enumerate(statuses)
    ]
    return {"metadata": metadata, "args": args, "elapsed_time": 10, "results": nodes}


def attempt(status, start, emitted, committed, **more):
    counts = {"recordsEmitted": emitted, "recordsCommitted": committed}
    stats = {"totalStats": counts, "streamStats": [{"streamName": "ads", "stats": counts}]}
    return {"status": status, "createdAt": 1795395600 + start, "endedAt": 1795395630 + start} | stats | more


JOB = {"id": 7, "configType": "sync", "configId": "c1", "status": "succeeded", "createdAt": 1795395600}
JOB["updatedAt"] = 1795395690
PUBLIC = {"jobId": 7, "connectionId": "c1", "status": "succeeded", "startTime": "2026-11-23T01:00:00Z"}
PUBLIC |= {"duration": "PT1M30S", "rowsSynced": 50}


@pytest.mark.parametrize(
    ("status", "state"),
    [("pass", "succeeded"), ("no-op", "succeeded"), ("warn", "warning"), ("runtime error", "failed"), ("?", "unknown")],
)
def test_a_dbt_run_is_as_good_as_its_worst_node(one, status, state):
    assert one(results("success", status))["state"] == state


def test_a_dbt_job_is_a_project_and_a_command(read, one):
    runs = read(results("success", which="run"), results("fail", which="test"))["runs"]
    assert {run["job"] for run in runs} == {"shop run", "shop test"}
    assert one(results("success"), job_name="mart")["job"] == "mart build"


@pytest.mark.parametrize("file", [results("success", which="generate"), results("success", which="compile"), results()])
def test_a_command_that_ran_nothing_is_skipped(one, file):
    run = one(file)
    assert (run["state"], rules(run)) == ("skipped", {"nothing-ran"})


@pytest.mark.parametrize(("rows", "written"), [(12, 12), (-1, None)])
def test_rows_affected_may_be_unknown(one, rows, written):
    assert one(results("success", adapter_response={"rows_affected": rows}))["counts"].get("written") == written


def test_fusions_one_interval_is_one_stage(one):
    times = {"started_at": "2026-11-23T03:00:01Z", "completed_at": "2026-11-23T03:00:02Z"}
    run = one(results("success", timing=[{"name": name} | times for name in ("compile", "execute")]))
    assert [stage["name"] for stage in units(run)["m0"]["stages"]] == ["Execute"]


def test_arguments_and_sql_are_never_kept(one):
    assert "invented-value" not in json.dumps(one(results("error", compiled_code="select 'invented-value'")))


def test_a_file_from_before_0_19_is_refused(problem):
    assert "0.19" in problem({"results": [], "generated_at": "2020-01-01T00:00:00Z", "elapsed_time": 1})


def test_airbytes_public_api(one):
    run = one({"data": [PUBLIC | {"status": "incomplete"}]})
    assert (run["state"], run["duration_seconds"], run["counts"]["written"]) == ("degraded", 90, 50)


@pytest.mark.parametrize("single", [False, True])
def test_only_airbytes_last_attempt_is_totalled(one, single):
    failure = {"failures": [{"externalMessage": "Rate limit"}]}
    attempts = [attempt("failed", 0, 20, 0, failureSummary=failure), attempt("succeeded", 60, 50, 50)]
    wrapped = {"job": JOB, "attempts": [{"attempt": each} for each in attempts]}
    run = one(wrapped if single else {"jobs": [{"job": JOB, "attempts": attempts}]}, {"data": [PUBLIC]})
    assert (moved(run), rules(run), run["verdict"]) == ((50, 50, None), {"retried"}, "ok")
    assert units(run)["Attempt 1"]["message"] == "Rate limit"


def test_records_emitted_and_not_committed_are_unaccounted(one):
    assert rules(one({"job": JOB, "attempts": [attempt("succeeded", 0, 50, 40)]})) == {"rows-unaccounted"}
