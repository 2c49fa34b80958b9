import pytest
from reading.invented import MASS, PAST_RUNS, STREAMING, as_csv, changed, moved, rules, tables_of, units


def test_running_with_error_is_still_running(one):
    run = one(STREAMING)
    assert (run["state"], run["ended"], run["verdict"]) == ("degraded", None, "attention")


def test_throughput_is_a_series_for_each_side_and_is_never_summed(one):
    run = one(STREAMING)
    series = {(each["name"], each["measure"]): [value for _, value in each["points"]] for each in run["series"]}
    assert series["Source", "messages a second"] == [250.5, 260]
    assert series["Target", "kilobits a second"] == [0]
    assert run["counts"] == {}


def test_a_past_run_was_undeployed_on_purpose(read):
    past, _ = read(STREAMING + PAST_RUNS)["runs"]
    assert (past["job"], past["state"], past["verdict"]) == ("clicks", "stopped", "ok")
    assert past["properties"]["Version"] == "2"


def test_past_runs_belong_to_the_job_of_a_one_row_list(read):
    pairs, *tables = tables_of(STREAMING + PAST_RUNS)
    past, current = read(as_csv([zip(*pairs, strict=True), *tables]))["runs"]
    assert (past["job"], past["alerts"], len(current["alerts"])) == ("clicks", [], 1)


def test_the_apis_deployments_join_the_consoles_past_runs(read):
    times = {"deployedAt": 1795168800000, "undeployedAt": 1795338000000}
    deployment = {"dataflowId": "d", "dataflowName": "clicks", "dataflowVersion": 2, "runId": 7} | times
    assert [run["id"] for run in read(STREAMING + PAST_RUNS, [deployment])["runs"]] == ["7", None]


def test_read_is_both_source_figures_and_rejected_both_error_figures(one):
    run = one(MASS)
    assert moved(units(run)["PARCELS"]) == (205, 150, 55)
    assert (moved(run), rules(run)) == ((705, 650, 55), {"rows-rejected"})


def test_restart_reruns_failed_and_canceled_tables_but_not_aborted_ones(one):
    run = one(MASS)
    assert (run["rerun"], units(run)["STOCK"]["state"]) == (["PARCELS", "CARRIERS"], "succeeded")


@pytest.mark.parametrize("status", ["Unknown", "Working"])
def test_a_status_that_was_not_fetched_is_no_failure(one, status):
    run = one(changed(MASS, ("Status,Failed\n", "")).partition("PARCELS")[0].replace("Completed", status))
    assert (run["verdict"], rules(run), run["rerun"]) == ("attention", {"status-unavailable"}, [])


def test_a_restart_changes_the_same_run(one):
    restarted = changed(MASS, ("04:20:00", "06:00:00"), ("Failed", "Completed"), ("200,5,150,50", "205,0,205,0"))
    for pages in ((MASS, restarted), (restarted, MASS)):
        run = one(*pages)
        assert (run["state"], moved(run)) == ("succeeded", (705, 705, 0))
        assert "status-changed" in rules(run)


def test_the_overview_lists_runs_and_describes_their_specification(read):
    history = "Start Time,Service Name,Status\n2026-11-23 04:00:00,DIS,Failed\n2026-11-24 04:00:00,DIS,Queued\n"
    first, second = read(f"Name,warehouse\nLast modified by,ana\n\n{history}", MASS)["runs"]
    assert (len(first["units"]), first["properties"]["Last modified by"], second["verdict"]) == (4, "ana", "pending")
