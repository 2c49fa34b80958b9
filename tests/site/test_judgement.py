"""What only history can tell: anomalies, missed runs, gaps, flapping and common causes."""

import json
import random
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from support import Page, entry, morning, only, write

from reportgen.analysis.baseline import WINDOW_DAYS, Baseline, anomalies
from reportgen.analysis.brief import Brief
from reportgen.analysis.causes import cause_id


def measured(noise, hours_apart, histories):
    """The shares of planted threefold changes that are found, and of normal runs that are flagged."""
    planted, normal = [], []
    for seed in range(histories):
        chance = random.Random(seed)
        weekdays = [chance.uniform(0.8, 1.25) * (chance.choice([0.2, 0.5, 1]) if day > 4 else 1) for day in range(7)]
        hours = [chance.uniform(0.4, 2) for _ in range(24)]
        baseline, per_day = Baseline(UTC), 24 // hours_apart
        for position in range(112 * per_day):
            time = datetime(2026, 1, 5, 2, tzinfo=UTC) + timedelta(hours=hours_apart * position)
            level = weekdays[time.weekday()] * hours[time.hour] * 1.001 ** (position / per_day)
            duration, volume = (level * size * chance.lognormvariate(0, noise) for size in (1200, 50_000))
            fault = (
                chance.choice(["slow", "high", "low"]) if position >= 28 * per_day and chance.random() < 0.05 else ""
            )
            duration *= 3 if fault == "slow" else 1
            volume = round(volume * {"high": 3, "low": 1 / 3}.get(fault, 1))
            usual = baseline.usual(position - WINDOW_DAYS * per_day, "", time.timestamp())
            rules = {finding.rule for finding in anomalies(duration, volume, usual, "row")}
            if fault:
                planted.append(("slow-run" if fault == "slow" else "unusual-volume") in rules)
            elif any(usual):
                normal.append(bool(rules))
            times = {
                "time": time.timestamp(),
                "heard": time.timestamp(),
                "usual_duration": usual[0],
                "usual_volume": usual[1],
            }
            baseline.add(
                position,
                Brief(
                    key="", state="succeeded", verdict="ok", succeeded=True, duration=duration, volume=volume, **times
                ),
            )
    return sum(planted) / len(planted), sum(normal) / len(normal)


@pytest.mark.parametrize(
    ("noise", "hours_apart", "histories"), [(0.1, 24, 200), (0.15, 24, 200), (0.2, 24, 200), (0.15, 1, 10)]
)
def test_planted_faults_are_found_and_normal_runs_are_left_alone(noise, hours_apart, histories):
    found, flagged = measured(noise, hours_apart, histories)
    print(f"found {found:.1%}, flagged {flagged:.2%}")
    assert found >= 0.95
    assert flagged < 0.01


@pytest.fixture
def judged(cli):
    """Builds a site, and gives the text of the one job's page and its standing."""

    def build(records, night, settings=""):
        write("reportgen.toml", f"[job.orders]\n{settings}")
        cli("build", write("log.json", records), "--pdf", "none", "--now", morning(night))
        [job] = [job for job in json.loads(Path("site/status.json").read_text())["jobs"] if job["job"] == "orders"]
        return Page(f"site/{job['page']}").text, job["standing"]

    return build


@pytest.mark.parametrize(
    ("earlier", "last", "said"),
    [
        (30, {"seconds": 600}, "It took 10m 00s, 10.0 times the usual 1m 00s."),
        (30, {"rows": 0}, "It moved no rows, where 1,000 is usual."),
        (30, {"rows": 5000}, "It moved 5,000 rows, where 1,000 is usual."),
        (30, {"seconds": 115}, None),
        (30, {"rows": 1400}, None),
        (9, {"seconds": 600, "rows": 0}, None),
    ],
)
def test_large_changes_are_flagged_once_history_is_long_enough(judged, earlier, last, said):
    text, standing = judged([*map(entry, range(earlier)), entry(earlier, **last)], earlier)
    assert standing == ("attention" if said else "ok")
    assert said is None or said in text


def test_a_quiet_weekend_is_usual_and_an_equally_quiet_tuesday_is_not(judged):
    records = [entry(night, rows=0 if night % 7 in (0, 6) or night == 37 else 9000) for night in range(38)]
    text, _ = judged(records, 37)
    assert text.partition("Latest runs")[2].count("is usual") == 1
    assert "It moved no rows, where 9,000 is usual" in text


def test_a_lasting_change_soon_becomes_the_usual(judged):
    text, standing = judged([entry(night, rows=1000 if night < 40 else 5000) for night in range(52)], 51)
    assert (text.count("is usual"), standing) == (3, "ok")


def test_later_runs_do_not_change_how_an_earlier_one_was_judged(judged):
    judged([entry(night, seconds=60 if night < 20 else 900) for night in range(60)], 59)
    assert "slow-run" in Page(only("site/jobs/*/runs/21-*.html")).text
    assert "slow-run" not in Page(only("site/jobs/*/runs/20-*.html")).text


@pytest.mark.parametrize(
    ("settings", "standing"),
    [
        ("schedule = '0 2 * * *'", "missed"),
        ("schedule = '0 2 * * *'\ngrace = '5h'", "ok"),
        ("schedule = '0 3 * * *'\ntimezone = 'Europe/Berlin'", "missed"),
        ("schedule = '0 2 * * 0-2'", "ok"),
        ("schedule = '0 2 * * *'\nmaintenance = [{ start = 2026-11-04T00:00:00, end = 2026-11-04T03:00:00 }]", "ok"),
        ("schedule = '0 2 * * *'\nmaintenance = [{ schedule = '0 1 * * 3', duration = '2h' }]", "ok"),
        ("max_age = '26h'", "missed"),
        ("max_age = '30h'", "ok"),
        ("", "ok"),
    ],
)
def test_a_run_is_missed_once_its_grace_is_over(judged, settings, standing):
    assert judged(list(map(entry, range(3))), 3, settings)[1] == standing


def test_late_and_missed_runs_are_told_apart(judged):
    late = entry(1, startTimeUtc="2026-11-02T05:00:00Z", endTimeUtc="2026-11-02T05:01:00Z")
    text, standing = judged([entry(0), late, entry(3, runId=3)], 3, "schedule = '0 2 * * *'")
    assert "1 run started late, the last of them due 2026-11-02 02:00 UTC" in text
    assert "The run due 2026-11-03 02:00 UTC is in no export." in text
    assert standing == "ok"


def test_an_expected_job_that_never_ran_is_not_green(judged):
    text, standing = judged([entry(0, "other")], 0, "schedule = '0 2 * * *'")
    assert standing == "no data"
    assert "no export has shown a run of it" in text


def test_a_gap_in_run_numbers_is_real_unless_a_taskflow_holds_the_run(judged):
    taskflow = entry(1, "flow", type="WORKFLOW", entries=[entry(1)])
    assert "No export has run 3–4." in judged([entry(0), taskflow, entry(4)], 4)[0]


def test_a_job_that_keeps_failing_and_recovering_is_flapping(judged):
    text, standing = judged([entry(night, error="Down" * (night % 2)) for night in range(5)], 4)
    assert standing == "attention"
    assert "changed between failing and working 4 times" in text


SAME_CAUSES = [
    ["File [/in/a_1.csv] does not exist", "File [/export/home/b.txt] does not exist..."],
    ["Timed out after 30 seconds on db-1.example.com", "Timed out after 240 seconds on 10.0.0.7"],
    [
        'orders NON null fields in target table "s"."orders" are not projected!',
        'stock NON null fields in target table "s"."stock" are not projected!',
    ],
    [
        "WRT_8229 Database errors occurred: ORA-00001: unique constraint (A.PK) violated",
        "Error loading row [ORA-00001: unique constraint (B.PK) violated]",
    ],
    ["ORA-01653: unable to extend table"],
    [
        "The Mapping task failed to run. Another instance of the task is running.",
        "The mapping failed to run. Another instance of the mapping is running.",
    ],
    [
        "Request 6f1c2d9e-4b7a-4c58-9a31-0d2e8b5f7c14 got HTTP 429",
        "Request 0c9d6a52-7d0e-4f7b-8d55-1f6a0c3e2b11 got HTTP 429",
    ],
    ["Request 6f1c2d9e-4b7a-4c58-9a31-0d2e8b5f7c14 got HTTP 503"],
    ["Access denied for bucket landing", "Access denied for bucket archive"],
]


def test_errors_are_grouped_as_a_person_would_group_them():
    groups = [set(map(cause_id, messages)) for messages in SAME_CAUSES]
    assert [len(group) for group in groups] == [1] * len(groups)
    assert len(set().union(*groups)) == len(groups)


def test_only_the_start_of_a_huge_message_decides_its_cause():
    assert cause_id("Out of memory " + "['\"" * 10**6) == cause_id("Out of memory " + "['\"" * 10**5)


def test_an_errors_page_has_first_seen_last_seen_and_jobs(judged):
    judged([entry(0, error="Host db1 is down"), entry(2, "stock", "Host db2 is down")], 2)
    assert "Host db2 is down 2 2 2026-11-01 02:00 2026-11-03 02:00" in Page("site/errors/index.html").text
