import io
import json
import os
import pty
import re
import subprocess
from contextlib import suppress
from pathlib import Path

import jsonschema
import pytest
from support import NOW, REPORTGEN, SAMPLES, attachments, entry, write

from reportgen import load_config
from reportgen.cli import main
from reportgen.phrases import duration, percent

COMMANDS = [[name] for name in main.commands] + [["history", name] for name in main.commands["history"].commands]
HEVO = "Mode,Started at,Duration,Events - Ingested,Events - Loaded,Events - Failed,Status\n"
HEVO += "Incremental,03/04/2026 02:00,1m,1000,990,4,Completed\n"


@pytest.mark.parametrize("command", COMMANDS, ids=" ".join)
def test_each_commands_help_has_an_example(cli, command):
    assert re.search(rf"Example:\n +reportgen {' '.join(command)}", cli(*command, "--help").stdout)


def test_every_line_of_the_file_that_init_writes_is_a_valid_setting(cli):
    cli("init")
    assert load_config().model_fields_set == set()
    lines = Path("reportgen.toml").read_text().splitlines()[2:]
    config = load_config(write("all.toml", "\n".join(line.removeprefix("# ") for line in lines)))
    assert config.model_fields_set == set(type(config).model_fields)
    for section in (config.site, config.audit, config.job["orders"]):
        assert section.model_fields_set == set(type(section).model_fields)
    assert "exists already" in cli("init", exit_code=2).stderr


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("[site]\ntitel = 'x'", "site: 'titel' is not a setting. Did you mean 'title'?"),
        ("[jobs.a]", "Did you mean 'job'?"),
        ("[[export]]\npath = '*'\ntimezone = 'Europe/Berln'", "export.1.timezone: 'Europe/Berln' is not a time zone"),
        ("[[export]]\npath = '*'\nsource = 'hevvo'", "Did you mean 'hevo'?"),
        ("[job.a]\nschedule = 'daily'", "not a cron schedule"),
        ("[job.a]\ngrace = 30", "not a span of time"),
        ("[site]\naccent = 'red; x: y'", "site.accent"),
        ("[site", "reportgen.toml: Expected"),
    ],
)
def test_a_wrong_setting_is_named(cli, settings, message):
    write("reportgen.toml", settings)
    assert message in cli("inspect", write("log.json", []), exit_code=2).stderr


def test_settings_apply_by_path_and_by_job_and_the_command_line_wins(inspect):
    write("team/exports/shop/jobs.csv", HEVO)
    rules = "[[export]]\npath = '*.csv'\ndate_order = 'mdy'\ntimezone = 'Asia/Tokyo'\n"
    rules += "[[export]]\npath = 'exports/shop'\njob_name = 'shop'\nscope = 'prod'\ndate_order = 'dmy'\n"
    write(
        "team/settings.toml",
        rules + "[job.shop]\nreject_tolerance = '0.5%'\n"
        "[job.'*']\nreject_tolerance = 0\nexpected_difference = 'Tests are dropped'",
    )
    [run] = inspect("team/exports", "--config", "team/settings.toml")["runs"]
    assert (run["job"], run["scope"], run["started"], run["verdict"]) == ("shop", "prod", "2026-04-02T17:00:00Z", "ok")
    assert [finding["rule"] for finding in run["findings"]] == ["rejects-tolerated", "gap-explained"]
    [run] = inspect("team/exports", "--config", "team/settings.toml", "--timezone", "UTC")["runs"]
    assert run["started"] == "2026-04-03T02:00:00Z"


def test_settings_among_the_exports_are_not_obeyed(inspect):
    write("in/reportgen.toml", "[[export]]\npath = '*'\ndate_order = 'dmy'")
    write("in/jobs.csv", HEVO)
    assert "--date-order" in inspect("in", exit_code=3)["problems"][0]["message"]


def test_every_json_output_matches_its_schema(cli, sample_site):
    places = ("--history", sample_site.parent / "history.db", "--config", SAMPLES / "reportgen.toml")
    embedded = attachments(next(sample_site.glob("jobs/finance-*/runs/*.pdf")))
    outputs = {
        "inspect": [cli("inspect", "--json", SAMPLES, *places[2:]).stdout],
        "summary": [cli("summary", "--format", "json", "--now", NOW, *places, exit_code=1).stdout],
        "status": [(sample_site / "status.json").read_text()],
        "history": cli("history", "export", *places).stdout.splitlines(),
        "facts": [embedded["facts.json"]],
        "manifest": [embedded["manifest.json"]],
    }
    for name, documents in outputs.items():
        validator = jsonschema.Draft202012Validator(json.loads(cli("schema", name).stdout))
        assert [error.message for document in documents for error in validator.iter_errors(json.loads(document))] == []


def test_progress_shows_at_a_terminal_only():
    arguments = [*REPORTGEN, "report", write("log.json", [entry(0, f"job{at}") for at in range(12)]), "--out"]
    assert subprocess.run([*arguments, "piped"], capture_output=True, check=True).stderr == b""
    ours, theirs = pty.openpty()
    subprocess.run([*arguments, "shown"], stderr=theirs, check=True)
    os.close(theirs)
    shown = io.BytesIO()
    with suppress(OSError):
        while shown.write(os.read(ours, 4096)):
            pass
    os.close(ours)
    assert re.search(rb"Writing reports \[#* *\] \d+ of 12", shown.getvalue())


def test_output_that_cannot_be_written_is_exit_4(cli):
    write("taken", "a file")
    for command in (["build"], ["report", "--format", "html"], ["summary"]):
        result = cli(*command, write("log.json", [entry(0)]), "--out", "taken/out.md", exit_code=4)
        assert "could not be written" in result.stderr


@pytest.mark.parametrize(
    ("part", "whole", "text"),
    [(0, 9, "0%"), (1, 10**6, "<0.1%"), (999_999, 10**6, ">99.9%"), (9, 9, "100%"), (0, 0, "N/A")],
)
def test_a_percentage_is_0_or_100_only_when_exact(part, whole, text):
    assert percent(part, whole) == text


@pytest.mark.parametrize(
    ("seconds", "text"), [(0, "0s"), (0.25, "250 ms"), (59.7, "1m 00s"), (3910, "1h 05m"), (453_784, "5d 6h")]
)
def test_durations(seconds, text):
    assert duration(seconds) == text
