import pytest
from reading.invented import HEVO, HEVO_HEADER, hevo_api_job, hevo_job, moved, rules, units
from support import write

OBJECTS = {
    "data": [
        {"object_name": "", "status": "COMPLETED", "events_ingested": 10, "events_loaded": 10, "events_failed": 0},
        {"object_name": "b", "status": "SKIPPED", "events_ingested": None, "events_loaded": None},
    ]
}


def test_a_gap_is_flagged_only_once_the_job_has_ended(one):
    assert rules(one(HEVO_HEADER + hevo_job(counts="100,80,0"))) == {"rows-unaccounted"}
    assert rules(one(HEVO_HEADER + hevo_job("In-Progress", counts="100,80,0"))) == set()


def test_configuration_can_declare_a_gap_expected(one):
    write("reportgen.toml", "[job.shop]\nexpected_difference = 'test orders are dropped'")
    run = one(HEVO_HEADER + hevo_job(counts="100,80,0"))
    assert (run["verdict"], rules(run)) == ("ok", {"gap-explained"})


def test_failed_events_hold_a_job_in_progress(one):
    run = one(HEVO_HEADER + hevo_job("In-Progress", counts="100,90,10"))
    assert (run["ended"], run["verdict"], rules(run)) == (None, "attention", {"replaying", "rows-rejected"})


def test_failed_events_are_counted_by_reason(one):
    assert one(HEVO)["reasons"] == [{"text": "Decimal out of range", "count": 10, "unit": "users"}]


def test_jobs_without_ids_that_start_together_stay_apart(read):
    rows = [hevo_job(job_id=""), hevo_job("Skipped", job_id=""), hevo_job(job_id="").replace("Incre", "Experi")]
    assert len(read(HEVO_HEADER + "".join(rows))["runs"]) == 3


def test_a_console_row_without_an_id_joins_the_apis_job_of_its_mode(read):
    rows = hevo_job(job_id="") + hevo_job(job_id="").replace("Incremental", "Historical")
    runs = read(HEVO_HEADER + rows, [hevo_api_job()], job_name="shop")["runs"]
    assert {(run["id"], run["mode"]) for run in runs} == {("a1", "Incremental"), (None, "Historical")}


def test_an_objects_stages_may_be_rows(one):
    rows = "orders,Ingestion,Completed,60,,0\norders,Loading,Failed,60,50,10\n"
    orders = units(one(f"Object,Stage,Status,Ingested,Loaded,Failed\n{rows}"))["orders"]
    assert (orders["state"], moved(orders), len(orders["stages"])) == ("failed", (60, 50, 10), 2)


def test_both_api_versions_give_the_same_run(one):
    names = {"id": "job_id", "created_at": "created_ts", "updated_at": "updated_ts"}
    first = {names.get(key, key): value for key, value in hevo_api_job(status="DEFERRED", mean_latency=2000).items()}
    second = {"data": hevo_api_job(status="DEFERRED", latency={"min": 0, "mean": 2000, "max": 0})}
    for run in (one(first), one(second)):
        assert (run["id"], run["verdict"], run["properties"]) == ("a1", "ok", {"Latency (mean)": "2s"})
        assert (run["started"], run["ended"]) == ("2026-11-23T01:00:00Z", "2026-11-23T01:04:00Z")


def test_the_last_change_is_not_the_end_if_the_duration_says_otherwise(one):
    run = one([hevo_api_job(duration=1000)])
    assert (run["ended"], run["duration_seconds"]) == (None, 1)


@pytest.mark.parametrize("path", ["shop/jobs/a1/objects.json", "shop/job_a1_objects.json"])
def test_the_path_names_the_pipeline_and_an_objects_pages_job(inspect, path):
    write("shop/jobs_page1.json", {"data": [hevo_api_job()]})
    write(path, OBJECTS)
    [run] = inspect("shop")["runs"]
    assert (run["job"], run["verdict"], moved(run)) == ("shop", "ok", (10, 10, 0))
    assert moved(units(run)["b"]) == (None, None, None)


def test_options_name_them_too(one):
    assert len(one([hevo_api_job()], OBJECTS, job_name="shop", run_id="a1")["units"]) == 2
