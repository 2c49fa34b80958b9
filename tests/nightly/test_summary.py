import json
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt
from support import Page, entry, morning, pdf_pages, write

HEVO = "Job ID,Mode,Pipeline,Started at,Duration,Events - Ingested,Events - Loaded,Status\n"
HOSTILE = (
    "::error::x ##[group]y @here <!channel> <b>z</b> [a](http://evil.example) `` *b* #12\n::stop-commands::t \x1b[2J%0A"
)


@pytest.fixture
def summary(cli):
    def run(*arguments, night=3, exit_code=0):
        return json.loads(
            cli("summary", "--format", "json", "--now", morning(night), *arguments, exit_code=exit_code).stdout
        )

    return run


@pytest.fixture
def stored(cli):
    def store(*records, settings=""):
        write("reportgen.toml", settings)
        cli("history", "import", write("stored.json", records))

    return store


def kinds(summary):
    return sorted((item["job"], item["kind"], item["gate"]) for item in summary["items"])


def test_history_tells_new_from_still_failing_and_recovered(cli, stored, summary):
    stored(
        *(entry(2, "new"), entry(3, "new", "Disk full")),
        *(entry(2, "old", "Host down"), entry(3, "old", "Host down")),
        *(entry(2, "mended", "Bad key"), entry(3, "mended")),
        entry(2, "absent"),
        settings="[site]\nbase_url = 'https://example.com/s'\n[job.absent]\nschedule = '0 2 * * *'",
    )
    found = summary(exit_code=1)
    assert kinds(found) == [
        ("absent", "missed", "missed"),
        ("mended", "recovery", None),
        ("new", "new_failure", "failed"),
        ("old", "still_failing", "failed"),
    ]
    assert found["gate"] == "The gate (--fail-on failed) tripped: 2 jobs' last runs failed and 1 job missed a run."
    cli("build", "--pdf", "none")
    assert all(Path(item["link"].replace("https://example.com/s", "site")).is_file() for item in found["items"])


@pytest.mark.parametrize("form", ["text", "markdown", "junit", "slack"])
def test_layout(cli, stored, form, snapshot):
    stored(
        entry(3, "new", "Disk full"),
        entry(2, "mended", "Bad key"),
        entry(3, "mended"),
        entry(3, "lossy", rejected=5),
        entry(3),
    )
    assert (
        cli("summary", "--format", form, "--now", morning(3), "--base-url", "https://example.com", exit_code=1).stdout
        == snapshot
    )


def test_exports_are_summarised_against_history_and_not_stored(stored, summary):
    stored(*map(entry, range(20)), entry(19, "old", "Down"))
    before = Path(".reportgen/history.db").read_bytes()
    found = summary(write("tonight.json", [entry(20, rows=0), entry(20, "old", "Down")]), night=20, exit_code=1)
    assert kinds(found) == [("old", "still_failing", "failed"), ("orders", "anomaly", None)]
    assert found["totals"]["runs"] == 2
    assert Path(".reportgen/history.db").read_bytes() == before


def test_without_history_all_runs_given_count_unless_since_is_given(summary):
    write("log.json", [entry(0, "old", "Down"), entry(3)])
    assert summary("log.json", exit_code=1)["headline"] == "1 new failure"
    assert summary("log.json", "--since", "24h")["totals"]["runs"] == 1
    assert not Path(".reportgen").exists()


@pytest.mark.parametrize(
    ("records", "codes"),
    [
        ([entry(3)], [0, 0, 0]),
        ([entry(3, error="Down")], [1, 1, 0]),
        ([entry(3, rejected=1)], [0, 1, 0]),
        ([entry(2, error="Down"), entry(3)], [0, 0, 0]),
        ([entry(2, error="Down"), entry(3, type="MTT_TEST")], [1, 1, 0]),
        ([entry(2, error="Down"), entry(3, state=4, endTimeUtc=None)], [1, 1, 0]),
        ([entry(2), entry(3, error="Down", type="MTT_TEST")], [0, 0, 0]),
        ([entry(3, type="MTT_TEST")], [1, 1, 0]),
        ([], [1, 1, 0]),
    ],
)
def test_gates(cli, records, codes):
    write("log.json", records)
    for fail_on, code in zip(("failed", "attention", "never"), codes, strict=True):
        cli("summary", "log.json", "--fail-on", fail_on, exit_code=code)
        cli("build", "log.json", "--pdf", "none", "--fail-on", fail_on, exit_code=code)
    assert Path("site/index.html").exists()


def test_a_window_of_only_skipped_runs_trips(summary):
    found = summary(write("hevo.csv", HEVO + "j1,Incremental,shop,2026-11-04 02:00,0s,0,0,Skipped\n"), exit_code=1)
    assert (found["tripped"], found["headline"]) == (["silence"], "No real runs")


def test_a_weeks_old_continuous_job_that_fails_tonight_counts(cli, stored, summary):
    page = "Task Name,cdc\nLoad Type,Incremental Load\nStatus,{}\nStart Time,2026-10-01 00:00:00\nEnd Time,{}\n"
    cli("history", "import", write("running.csv", page.format("Up and Running", "")))
    assert summary(exit_code=1)["tripped"] == ["silence"]
    cli("history", "import", write("failed.csv", page.format("Failed", "2026-11-04 01:00:00")))
    assert kinds(summary(exit_code=1)) == [("cdc", "new_failure", "failed")]


def test_a_failure_from_before_the_window_is_listed_and_does_not_trip(stored, summary):
    stored(entry(0, "weekly", "Down"), entry(3))
    assert kinds(summary()) == kinds(summary("stored.json", "--since", "24h")) == [("weekly", "still_failing", None)]


def test_an_old_snapshot_of_a_running_job_is_no_sign_of_life(summary):
    page = "Task Name,cdc\nLoad Type,Incremental Load\nStatus,Up and Running\n"
    page += "Start Time,2026-09-01 00:00\nDuration,9:00:00\n"
    assert summary(write("old.csv", page), "--since", "24h", exit_code=1)["tripped"] == ["silence"]


def test_a_failure_with_no_time_is_not_left_out_of_a_window(summary):
    undated = write("a.json", [entry(0, "undated", "Down", startTimeUtc=None, endTimeUtc=None), entry(3)])
    assert summary(undated, "--since", "24h", exit_code=1)["tripped"] == ["failed"]


def test_a_job_past_its_maximum_age_trips_each_night_until_it_runs(stored, summary):
    stored(
        entry(0),
        entry(9, runId=2),
        *(entry(night, "other") for night in range(11)),
        settings="[job.orders]\nmax_age = '4d'",
    )
    for night, code in ((3, 0), (4, 1), (6, 1), (8, 1), (9, 0), (10, 0)):
        assert summary(night=night, exit_code=code)["tripped"] == ["missed"] * code


@pytest.mark.parametrize(
    ("setting", "detail"),
    [
        ("min_success_rate = 75", "50% of runs succeeded, under 75%"),
        ("max_rejected = 4", "5 rejected, over 4"),
        ("max_rejected = '0.4%'", "5 rejected, over 0.4%"),
        ("max_duration = '30s'", "took 1m 00s, over 30s"),
        ("min_success_rate = 50\nmax_rejected = 5\nmax_duration = '1m'", None),
    ],
)
def test_thresholds(stored, summary, setting, detail):
    stored(entry(2, error="Down"), entry(3, rejected=5), settings=f"[job.'*']\n{setting}")
    found = summary("--since", "2d", exit_code=1 if detail else 0)
    assert [item["detail"] for item in found["items"] if item["gate"]] == ([detail] if detail else [])


def test_a_known_failure_is_acknowledged_until_a_date(stored, summary):
    stored(entry(3, error="Down"), entry(4, error="Down"), settings="[job.orders]\nacknowledged_until = 2026-11-04")
    assert [item["acknowledged"] for item in summary()["items"]] == [True]
    assert summary(night=4, exit_code=1)["tripped"] == ["failed"]


def test_unreadable_input_wins_over_the_gate_and_is_in_every_format(cli):
    names = ["s.md", "s.xml", "s.json", "slack.json", "s.html", "s.txt"]
    cli(
        "summary",
        write("log.json", [entry(0, error="Down")]),
        write("cut.json", "[{"),
        *(f"--out={name}" for name in names),
        exit_code=3,
    )
    assert all("cut.json" in Path(name).read_text() for name in names)
    assert "blocks" in json.loads(Path("slack.json").read_text())


def test_3000_failures_fit_every_destination(cli):
    write("log.json", [entry(3, f"job {at} " + "é" * 200, f"Error {at} " + "<&>" * 2000) for at in range(3000)])
    write("step.md", "x" * (2**20 - 9000))
    github = {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": "step.md"}
    outputs = ("--out=s.md", "--out=s.xml", "--out=s.slack.json", "--out=s.json", "--out=s.pdf")
    printed = cli("summary", "log.json", "--base-url", "https://example.com", *outputs, env=github, exit_code=1).stdout
    commands = [line for line in printed.splitlines() if line.startswith("::")]
    assert len(commands) == 10
    assert max(map(len, commands)) < 4096
    assert "2,991 more left out" in commands[-1]
    assert 2**20 - 9000 < Path("step.md").stat().st_size <= 2**20
    blocks = json.loads(Path("s.slack.json").read_text())["blocks"]
    assert len(blocks) <= 50
    assert max(len(block["text"]["text"]) for block in blocks[:-1]) <= 3000
    [page] = pdf_pages("s.pdf")
    for text in (printed, page, *(Path(name).read_text() for name in ("step.md", "s.md", "s.slack.json"))):
        assert re.search(r"2,\d\d\d more left out", text)
    cases = ElementTree.parse("s.xml").findall(".//testcase[failure]")
    assert len({case.get("name") for case in cases}) == len(json.loads(Path("s.json").read_text())["items"]) == 3000


def test_the_worst_is_kept_when_something_must_go(cli):
    write("log.json", [*(entry(3, f"lossy{at}", rejected=1) for at in range(60)), entry(0, "broken", "Down")])
    assert "broken" in cli("summary", "log.json", "--format", "slack", exit_code=1).stdout


def test_export_text_never_becomes_a_workflow_command(cli):
    write("in/log.json", [entry(3, HOSTILE, HOSTILE), entry(3, "other", endTimeUtc=HOSTILE)])
    write("in/::warning::##[error].csv", "a,b,c\n1,2,3")
    commands = [
        ["inspect"],
        ["inspect", "--json"],
        ["inspect", "--draft-mapping"],
        ["build", "--pdf", "none"],
        ["report", "--format", "html", "--out", "out"],
    ]
    commands += [["summary", "--format", form] for form in ("text", "markdown", "junit", "json", "slack", "html")]
    for command in [*([*command, "in"] for command in commands), ["history", "export"]]:
        printed = cli(*command, exit_code=None).output
        assert not re.search(r"^\s*::|##\[|\x1b", printed, re.MULTILINE), command
    printed = cli("summary", "in", env={"GITHUB_ACTIONS": "true"}, exit_code=3).output
    assert "##[" not in printed
    for line in re.findall(r"^\s*::.*", printed, re.MULTILINE):
        assert re.fullmatch(r"::(error|warning) title=[^:,]*::([^%]|%25)*", line)


def test_export_text_never_becomes_markup_a_link_or_a_mention(cli):
    outputs = ("--out=s.md", "--out=s.slack.json", "--out=s.xml", "--out=s.html")
    cli("summary", write("log.json", [entry(3, HOSTILE, HOSTILE)]), *outputs, exit_code=1)
    inline = [child for token in MarkdownIt().parse(Path("s.md").read_text()) for child in token.children or ()]
    assert {token.type for token in inline if "@here" in token.content} == {"code_inline"}
    assert not {"link_open", "html_inline"} & {token.type for token in inline}
    slack = Path("s.slack.json").read_text()
    assert "&lt;!channel&gt;" in slack
    assert not re.search("<|@here", slack)
    assert "@here" in ElementTree.parse("s.xml").findtext(".//failure")
    assert Page("s.html").links == []


def test_annotations_stay_out_of_data_on_standard_output(cli):
    result = cli(
        "summary",
        write("log.json", [entry(0, error="Down")]),
        "--format",
        "json",
        env={"GITHUB_ACTIONS": "true"},
        exit_code=1,
    )
    assert json.loads(result.stdout)["outcome"] == "tripped"
    assert result.stderr == "::error title=New failures%3A orders::Down (failed 2026-11-01 02:00)\n"
