from itertools import permutations

import pytest
from reading.invented import INCORTA, INCORTA_COLUMNS, INCORTA_PAIRS, changed, gist, moved, rules, units

TIMES = "I,2026-11-23 01:00:05,00:01:00"


def page(names, *rows):
    lines = "".join(f"{name},{TIMES},{figures},Succeeded\n" for name, figures in rows)
    return f"{INCORTA_PAIRS}{names},{INCORTA_COLUMNS}{lines}"


def test_both_attempts_of_a_group_are_shown_and_the_last_is_totalled(one):
    run = one(INCORTA)
    assert [(unit["id"], unit["superseded"]) for unit in run["units"]] == [("81", False), ("82", True), ("83", False)]
    assert (moved(run), run["verdict"]) == ((1500, 1500, 0), "ok")
    assert rules(run) == {"retried", "gap-explained", "not-in-memory"}


def test_a_groups_time_is_the_span_of_its_tables(one):
    assert units(one(INCORTA))["Group 1"]["duration_seconds"] == 180


def test_extracted_includes_rejected_and_only_a_shortfall_is_unexplained(one):
    assert rules(one(page("Schema Name,Table Name", ("GL,A", "100,30,70,900")))) == {"rows-rejected"}
    assert rules(one(page("Schema Name,Table Name", ("GL,A", "100,0,70,900")))) == {"rows-unaccounted"}


def test_total_rows_are_never_summed(one):
    run = one(INCORTA)
    assert (units(run)["JOURNALS"]["counts"]["total_rows"], run["counts"].get("total_rows")) == (88000, None)


def test_a_schema_that_is_not_held_in_memory_lost_nothing(one):
    assert one(page("Schema Name,Table Name", ("GL,", "200,0,0,0"), ("GL,A", "200,0,,0")))["verdict"] == "ok"


def test_load_types_are_spelled_out_and_a_staging_load_extracts_nothing(one):
    run = one(changed(page("Schema Name,Table Name", ("GL,A", ",,500,500")), (TIMES, "S,,")))
    assert (units(run)["A"]["properties"]["Load Type"], moved(run)) == ("Staging", (None, 500, None))


def test_an_interrupted_plan_is_stopped_and_finished_groups_keep_their_status(one):
    run = one(
        changed(INCORTA.partition("2,83")[0], ("Status,Succeeded", "Status,Interrupted"), ("Failed", "Interrupted"))
    )
    assert [run["state"], *(units(run)[name]["state"] for name in ("JOURNALS", "INVOICES"))] == [
        "stopped",
        "succeeded",
        "stopped",
    ]


@pytest.mark.parametrize(
    ("header", "names"),
    [("Schema Name,Table Name", ["Summary,", "GL,", "GL,A"]), ("Schema / Table", ["Summary", "GL", "GL / A"])],
)
def test_summary_schema_and_table_rows_count_once_in_any_order(one, header, names):
    for order in permutations(names):
        run = one(page(header, *((name, "100,0,100,900") for name in order)))
        assert (moved(run), rules(run), units(run)["A"]["kind"]) == ((100, 100, 0), set(), "table")


def test_bare_names_nest_under_the_schema_that_they_add_up_to(one):
    run = one(page("Schema / Table", ("GL", "300,0,300,9"), ("A", "100,0,100,4"), ("B", "200,0,200,5")))
    assert (moved(run), list(units(run["units"][0]))) == ((300, 300, 0), ["A", "B"])


def test_nested_labels_may_be_two_header_rows(one):
    groups = ",,,,,Extraction/Enrichment,,,,Load/Post-Load,,\n"
    text = changed(INCORTA, ("Extraction/Enrichment > ", ""), ("Load/Post-Load > ", ""), ("Group,", f"{groups}Group,"))
    assert gist(one(text)) == gist(one(INCORTA))


def test_a_schemas_history_joins_manual_runs_and_its_plans(read):
    rows = ",GL,2026-11-22 01:00,Succeeded\nnightly,GL,2026-11-23 01:00,Succeeded\n"
    assert [run["job"] for run in read(f"Load Plan,Schema,Job Starting Time,Status\n{rows}")["runs"]] == ["GL", "GL"]


def test_detail_joins_a_list_by_load_job_id(read):
    runs = "Load Plan,Load Job ID,Job Starting Time,Status\n"
    detail = f"Load Plan,Load Job ID,Schema Name,Table Name,{INCORTA_COLUMNS}"
    for job in (1, 2):
        runs += f"finance,{job},2026-11-2{job} 01:00,Succeeded\n"
        detail += f"finance,{job},GL,A,I,2026-11-2{job} 01:00,00:01:00,{job},0,{job},9,Succeeded\n"
    assert [moved(run) for run in read(runs, detail)["runs"]] == [(1, 1, 0), (2, 2, 0)]
