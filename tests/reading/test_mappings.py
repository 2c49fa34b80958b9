"""The mappings of docs/mappings.md, all in one configuration, and what any mapping can do."""

import re

import pytest
from reading.invented import FILES, moved, rules, units
from support import ROOT, write

from reportgen.config import Mapping
from reportgen.config.settings import MappedUnit

DOC = (ROOT / "docs" / "mappings.md").read_text(encoding="utf-8")
AUDIT = """process_name,batch_id,step_name,outcome,started_at,elapsed,error_text,rows_in,rows_out,rows_bad
tills,1,fetch,OK,2026-11-23 05:00:00,30,,10,10,0
tills,2,fetch,KO,2026-11-24 05:00:00,5,No route; password=invented,,,
tills,1,store,OK,2026-11-23 05:00:30,30,,10,8,0
"""


@pytest.fixture(autouse=True)
def _documented_mappings(_in_an_empty_folder):
    write("reportgen.toml", "\n".join(re.findall(r"```toml\n(.*?)```", DOC, re.DOTALL)))


def glue_run(state, **more):
    times = {"StartedOn": 1795395600.25, "CompletedOn": 1795395660.25}
    return {"Id": f"jr_{state}", "JobName": "tidy", "JobRunState": state, "PredecessorRuns": []} | times | more


def bigquery_job(job_id, status):
    statistics = {"startTime": "1795395600000", "endTime": "1795395603000", "load": {"outputRows": "90"}}
    configuration = {"jobType": "LOAD", "load": {"destinationTable": {"tableId": "orders"}}}
    own = {"kind": "bigquery#job", "id": job_id, "user_email": "etl@example.com", "jobReference": {"jobId": job_id}}
    return own | {"status": status, "statistics": statistics, "configuration": configuration}


def test_every_key_is_in_the_reference():
    assert [key for key in {**Mapping.model_fields, **MappedUnit.model_fields} if f"`{key}`" not in DOC] == []


def test_glue(read, one):
    runs = read({"JobRuns": [glue_run("SUCCEEDED"), glue_run("TIMEOUT"), glue_run("NEW")], "NextToken": "x"})["runs"]
    assert {run["status"]: run["verdict"] for run in runs} == {
        "SUCCEEDED": "ok",
        "TIMEOUT": "failed",
        "NEW": "attention",
    }
    run = one({"JobRun": glue_run("FAILED", ErrorMessage="Out of memory", Arguments={"--key": "invented"})})
    assert (run["source"], run["job"], run["duration_seconds"], run["message"]) == ("glue", "tidy", 60, "Out of memory")
    assert "invented" not in str(run)


def test_bigquery_fails_only_with_an_error_result(read):
    done = bigquery_job("a", {"state": "DONE", "errors": [{"message": "A row was skipped"}]})
    failed = bigquery_job("b", {"state": "DONE", "errorResult": {"message": "Not found"}})
    runs = read({"kind": "bigquery#jobList", "etag": "e", "jobs": [done, failed]}, done)["runs"]
    assert [(run["job"], run["verdict"], run["message"], run["counts"]["written"]) for run in runs] == [
        ("orders", "ok", None, 90),
        ("orders", "failed", "Not found", 90),
    ]


def test_airflow(read):
    times = {"start_date": "2026-11-23T01:00:00+00:00", "end_date": "2026-11-23T01:02:00+00:00"}
    failed = {"dag_id": "sales", "dag_run_id": "scheduled__1", "state": "failed"} | times
    queued = {"dag_id": "sales", "dag_run_id": "manual__2", "state": "queued"} | dict.fromkeys(times)
    runs = read({"dag_runs": [failed, queued], "total_entries": 2})["runs"]
    assert {(run["verdict"], run["duration_seconds"]) for run in runs} == {("failed", 120), ("pending", None)}


def test_snowflake(read):
    first, second = read(
        "FILE_NAME,LAST_LOAD_TIME,ROW_COUNT,ROW_PARSED,FILE_SIZE,FIRST_ERROR_MESSAGE,ERROR_COUNT,STATUS,TABLE_NAME\n"
        "a.csv,2026-11-23 01:00:00.000 -0800,10,10,100,,0,Loaded,ORDERS\n"
        "b.csv,2026-11-23 01:00:00.000 -0800,8,10,100,Not a date,2,Partially loaded,ORDERS\n"
        "c.csv,2026-11-24 01:00:00.000 -0800,10,10,100,,0,Loaded,ORDERS\n"
    )["runs"]
    assert (first["ended"], first["state"], moved(first)) == ("2026-11-23T09:00:00Z", "warning", (20, 18, 2))
    assert (rules(first), second["verdict"]) == ({"rows-rejected"}, "ok")


def test_an_audit_tables_rows_group_into_runs(read):
    first, second = read(AUDIT)["runs"]
    assert (list(units(first)), first["duration_seconds"], rules(first)) == (
        ["fetch", "store"],
        60,
        {"rows-unaccounted"},
    )
    assert (second["verdict"], units(second)["fetch"]["message"]) == ("failed", "No route; password=[redacted]")


@pytest.mark.parametrize("row", ["tills,1,more,OK,soon,1,,1,1,0\n", "tills,1,more,OK,,1,a,b,1,1,0\n", "tills,1\n"])
def test_a_mapped_run_with_a_bad_row_is_never_ok(read, row):
    first, _ = read(AUDIT + row, exit_code=3)["runs"]
    assert "record-unreadable" in rules(first)


def test_renamed_columns_keep_their_sources_rules(one):
    run = one("job_ref,flow,began,result,n_in,n_out,n_bad\nj-1,shop,2026-11-23 01:00,In-Progress,10,8,2\n")
    assert (run["source"], rules(run)) == ("hevo", {"replaying", "rows-rejected"})


def test_mappings_leave_other_files_to_the_built_in_sources(one):
    assert one(FILES)["source"] == "informatica-file"


def test_a_forced_mapping_says_what_the_file_lacks(problem):
    assert "needs JobName" in problem(AUDIT, source="glue")


def test_a_column_that_the_sheet_lacks_is_named(problem):
    assert "rows_bad" in problem(AUDIT.replace("rows_bad", "rows_wrong"))


def test_units_may_be_a_list_inside_the_record(one):
    unit = "unit = { records = 'steps', name = 'name', status = 'state', properties = { Token = 'token' } }"
    write("reportgen.toml", f"[mapping.mine]\nrecords = '@'\nid = 'run'\nstatus = 'state'\n{unit}")
    run = one({"run": 1, "state": "success", "steps": [{"name": "a", "state": "failed", "token": "invented"}]})
    assert (rules(run), units(run)["a"]["properties"]) == ({"unit-failed"}, {"Token": "[redacted]"})


@pytest.mark.parametrize("content", [AUDIT, {"JobRuns": [glue_run("FAILED")]}])
def test_a_drafted_mapping_reads_its_file(cli, read, content):
    write("reportgen.toml", cli("inspect", "--draft-mapping", write("mine.txt", content)).stdout)
    assert {run["source"] for run in read(content)["runs"]} == {"mine"}
