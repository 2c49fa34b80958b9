"""Real processes, stopped at the worst moments that can be arranged."""

import os
import resource
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from support import NOW, REPORTGEN, entry, files_of, only, write

BUILD = ["build", "exports", "--pdf", "none", "--now", NOW]
JOBS, NIGHTS = 8, 60

# Runs the command line, but signals its own process group just before the Nth SQL statement, or file of a kind.
STRIKE = """
import itertools, os, signal, sqlite3, sys
event, count, name, target = sys.argv[1:5]
del sys.argv[1:5]
calls, parent = itertools.count(1), os.getpid()
def strike(*_):
    if next(calls) == int(count):
        os.killpg(0, signal.Signals[name]) if target == "all" else os.getpid() != parent and os.kill(os.getpid(), 9)
if event != "sql":
    sys.addaudithook(lambda what, paths: what == "os.rename" and str(paths[1]).endswith(event) and strike())
else:
    connect = sqlite3.connect
    def traced(*arguments, **options):
        connection = connect(*arguments, **options)
        connection.set_trace_callback(strike)
        return connection
    sqlite3.connect = traced
from reportgen.cli import run
run()
"""


def exports(nights=NIGHTS):
    for job in range(JOBS):
        runs = [entry(night, f"job{job}", error="Disk full" if night % 17 == job else "") for night in range(nights)]
        write(f"exports/{job}-{nights}.json", runs)


@pytest.fixture
def clean(cli):
    exports()
    cli(*BUILD, "--history", "clean.db", "--out", "clean")
    return files_of("clean")


def struck(*strike, arguments=BUILD):
    command = [sys.executable, "-c", STRIKE, *map(str, strike), *arguments]
    return subprocess.run(command, start_new_session=True, capture_output=True, text=True, check=False)


def assert_no_page_is_half_written():
    for path in Path("site").rglob("*.html"):
        assert path.read_text().endswith("</html>\n"), path


@pytest.mark.parametrize(
    "moment", [("sql", 8), ("sql", 1500), ("sql", 3000), (".html", 1), (".html", 40), (".html", 62)], ids=str
)
def test_after_a_kill_the_next_build_gives_the_clean_site(cli, clean, moment):
    assert struck(*moment, "SIGKILL", "all").returncode == -signal.SIGKILL
    assert_no_page_is_half_written()
    cli(*BUILD)
    assert files_of("site") == clean


def test_a_killed_private_build_leaves_nothing_behind_in_a_later_public_site(cli):
    exports()
    assert struck(".html", 60, "SIGKILL", "all").returncode == -signal.SIGKILL
    cli(*BUILD, "--public")
    cli(*BUILD, "--public", "--history", "clean.db", "--out", "clean")
    assert files_of("site") == files_of("clean")


def test_a_kill_while_pdfs_are_made_leaves_none_half_written(cli):
    write("exports/log.json", [entry(0), entry(1)])
    arguments = ["build", "exports", "--pdf", "all", "--now", NOW]
    assert struck(".pdf", 2, "SIGKILL", "all", arguments=arguments).returncode == -signal.SIGKILL
    assert only("site/jobs/*/runs/*.pdf").read_bytes().endswith(b"%%EOF\n")
    cli(*arguments)
    cli(*arguments, "--history", "clean.db", "--out", "clean")
    assert files_of("site") == files_of("clean")


def test_ctrl_c_stops_the_build_without_a_traceback(cli, clean):
    result = struck(".html", 30, "SIGINT", "all")
    assert (result.returncode, result.stderr) == (
        130,
        "Interrupted. History is whole, and the next build carries on.\n",
    )
    assert_no_page_is_half_written()
    cli(*BUILD)
    assert files_of("site") == clean


@pytest.mark.skipif((os.cpu_count() or 1) < 2, reason="one core needs no workers")
def test_a_dying_worker_is_reported(cli, clean):
    result = struck(".html", 30, "SIGKILL", "worker")
    assert result.returncode == 4
    assert result.stderr.startswith("Error: A worker process died")
    cli(*BUILD)
    assert files_of("site") == clean


@pytest.mark.parametrize("full_for", ["history", "site"])
def test_a_full_disk_leaves_what_was_there_intact(cli, full_for):
    """A limit on the size of files fails writes as a full disk does."""
    exports(5)
    cli(*BUILD)
    exports()
    if full_for == "site":
        cli("history", "import", "exports")
    before = cli("history", "export").stdout
    limit = Path(".reportgen/history.db").stat().st_size if full_for == "history" else 3000
    result = subprocess.run(
        [*REPORTGEN, *BUILD],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
        capture_output=True,
        text=True,
        check=False,
    )
    assert result.returncode == 4, result.stderr
    assert "intact" in result.stderr
    assert "Traceback" not in result.stderr
    assert_no_page_is_half_written()
    assert cli("history", "export").stdout == before
    cli(*BUILD)
    cli(*BUILD, "--history", "clean.db", "--out", "clean")
    assert files_of("site") == files_of("clean")


def test_two_builds_at_once_both_succeed(clean):
    files = sorted(map(str, Path("exports").iterdir()))
    builds = [subprocess.Popen([*REPORTGEN, "build", *half, *BUILD[2:]]) for half in (files[:4], files[4:])]
    assert [build.wait() for build in builds] == [0, 0]
    assert files_of("site") == clean


def test_a_build_waits_for_the_one_before_it_and_says_so(cli):
    from reportgen.history.store import open_history

    exports(2)
    with open_history(Path(".reportgen/history.db")):
        waiting = subprocess.Popen([*REPORTGEN, *BUILD], stderr=subprocess.PIPE, text=True)
        assert waiting.stderr.readline().startswith("Waiting for another reportgen")
        time.sleep(0.3)
        assert not Path("site").exists()
    waiting.communicate()
    assert waiting.returncode == 0


def _scramble(path):
    content = path.read_bytes()
    path.write_bytes(content[:20000] + b"\xff" * (len(content) - 20000))


@pytest.mark.parametrize(
    "damage",
    [
        lambda: shutil.rmtree("site"),
        lambda: shutil.rmtree(next(Path("site/jobs").glob("id-*"))),
        lambda: next(Path("site/jobs").glob("*/runs/*.html")).write_text("defaced"),
        lambda: Path("site/assets/site.css").unlink(),
        lambda: Path("site/.reportgen-site").unlink(),
        lambda: Path(".reportgen/history.cache.db").unlink(),
        lambda: Path(".reportgen/history.cache.db").write_text("rubbish" * 999),
        lambda: _scramble(Path(".reportgen/history.cache.db")),
    ],
)
def test_a_damaged_site_or_cache_is_rebuilt_from_history(cli, damage):
    exports(6)
    cli(*BUILD)
    whole = files_of("site")
    damage()
    cli("build", *BUILD[2:])
    assert files_of("site") == whole
