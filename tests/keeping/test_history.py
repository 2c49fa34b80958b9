import gzip
import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from support import NOW, SAMPLES, Page, entry, files_of, only, write

BUILD = ("build", "--pdf", "none", "--now", NOW)
HISTORY = Path(".reportgen/history.db")
HEVO = "Mode,Pipeline,Started at,Duration,Events - Ingested,Events - Loaded,Status\n"
FORMAT_1 = Path(__file__).parent / "format_1"


def dumped(cli, *arguments):
    return [json.loads(line) for line in cli("history", "export", *arguments).stdout.splitlines()]


def runs_in(cli, *arguments):
    return [line for line in dumped(cli, *arguments) if "run" in line]


def test_importing_twice_changes_nothing(cli):
    write("log.json", [entry(0), entry(1, error="Disk full")])
    cli(*BUILD, "log.json")
    history, site = HISTORY.read_bytes(), files_of("site")
    again = cli(*BUILD, "log.json")
    assert (HISTORY.read_bytes(), files_of("site")) == (history, site)
    assert "0 of them new" in again.stdout
    assert "Wrote 0 files" in again.stdout


def test_overlapping_pulls_merge_and_each_run_knows_its_files_and_rows(cli):
    cli(*BUILD, write("monday.json", [entry(0), entry(1)]))
    assert "3 runs" in cli(*BUILD, write("tuesday.json", [entry(2), entry(1)])).stdout
    page = Page(only("site/jobs/*/runs/2-*.html")).text
    assert "monday.json record 2" in page
    assert "tuesday.json record 2" in page


def test_a_run_missing_from_a_later_export_of_the_same_name_is_kept(cli):
    cli(*BUILD, write("log.json", [entry(0)]))
    cli(*BUILD, write("log.json", [entry(1)]))
    assert [line["run"]["id"] for line in runs_in(cli)] == ["orders-0", "orders-1"]


def test_reading_again_with_a_corrected_zone_replaces_what_the_export_gave(cli):
    write("hevo.csv", HEVO + "Incremental,shop,2026-11-03 02:00,1m,5,5,Completed\n")
    cli(*BUILD, "hevo.csv")
    cli(*BUILD, "hevo.csv", "--timezone", "Europe/Berlin")
    assert [line["run"]["started"] for line in runs_in(cli)] == ["2026-11-03T01:00:00Z"]
    assert len(list(Path().glob("site/jobs/*/runs/*.html"))) == 1


def test_a_reading_that_fails_for_want_of_an_option_takes_nothing_away(cli):
    write("hevo.csv", HEVO + "Incremental,shop,03/04/2026 02:00,1m,5,5,Completed\n")
    cli(*BUILD, "hevo.csv", "--date-order", "dmy")
    assert "--date-order" in cli(*BUILD, "hevo.csv", exit_code=3).stderr
    assert len(runs_in(cli)) == 1


def test_problems_are_reported_each_time_and_shown_until_a_clean_export_comes(cli):
    write("good.json", [entry(61)])
    write("bad.json", '[{"id": ')
    for _ in range(2):
        assert "bad.json" in cli(*BUILD, "bad.json", "good.json", exit_code=3).stderr
    assert "1 export could not be read in full" in Page("site/index.html").text
    assert json.loads(Path("site/status.json").read_text())["standing"] == "attention"
    cli(*BUILD, write("bad.json", [entry(62)]))
    assert "could not be read" not in Page("site/index.html").text


def test_last_nights_good_export_does_not_make_up_for_tonights_broken_one(cli):
    cli(*BUILD, write("log.json", [entry(61)]))
    cli(*BUILD, write("log.json", '[{"id": '), exit_code=3)
    assert "could not be read" in Page("site/index.html").text
    assert "could not be read" in cli("audit", "--from", "2027-01-01", "--to", "2027-01-02", "--out", "a.pdf").stderr
    assert (
        "could not be read" not in cli("audit", "--from", "2021-01-01", "--to", "2021-01-02", "--out", "a.pdf").stderr
    )


def test_an_older_export_of_history_does_not_undo_a_corrected_reading(cli):
    text = HEVO + "Incremental,shop,2026-11-03 02:00,1m,5,5,Completed\n"
    cli("history", "import", write("a.csv", text), "--history", "old.db")
    cli("history", "export", "--history", "old.db", "--out", "old.jsonl")
    cli("history", "import", write("b.csv", text), "--timezone", "Europe/Berlin")
    cli("history", "import", "old.jsonl")
    assert [line["run"]["started"] for line in runs_in(cli)] == ["2026-11-03T01:00:00Z"]


def test_history_is_one_file_when_no_command_runs(cli):
    cli(*BUILD, write("log.json", [entry(0)]))
    shutil.copy(HISTORY, "copy.db")
    cli(*BUILD, "--history", "copy.db", "--out", "from-copy")
    assert files_of("from-copy") == files_of("site")


def test_history_may_not_be_inside_the_site(cli):
    result = cli(*BUILD, write("log.json", [entry(0)]), "--history", "site/history.db", exit_code=2)
    assert "would be published" in result.stderr


def test_commands_that_need_history_say_when_there_is_none(cli):
    for command in (["build"], ["summary"], ["history", "export"], ["report", "--out", "out"]):
        assert "no history" in cli(*command, exit_code=2).stderr
    assert not HISTORY.exists()


def test_an_export_of_history_reads_back_with_nothing_lost(cli, sample_site):
    config = ("--config", SAMPLES / "reportgen.toml")
    cli("history", "export", "--history", sample_site.parent / "history.db", "--out", "all.jsonl")
    cli(*BUILD, *config, "--history", shutil.copy(sample_site.parent / "history.db", "first.db"), "--out", "first")
    cli(
        *BUILD,
        *config,
        "--history",
        "second.db",
        "--out",
        "second",
        write("a.gz", gzip.compress(Path("all.jsonl").read_bytes())),
    )
    assert files_of("second") == files_of("first")
    assert cli("history", "export", "--history", "second.db").stdout_bytes == Path("all.jsonl").read_bytes()


def test_two_histories_merge_into_what_one_would_have_been(cli):
    files = [write("a.json", [entry(0), entry(1)]), write("b.json", [entry(1), entry(2)])]
    for file in files:
        cli("history", "import", file, "--history", f"{file.stem}.db")
        cli("history", "export", "--history", f"{file.stem}.db", "--out", f"{file.stem}.jsonl")
    cli("history", "import", "b.jsonl", "a.jsonl", "--history", "merged.db")
    cli("history", "import", *files, "--history", "one.db")
    assert dumped(cli, "--history", "merged.db") == dumped(cli, "--history", "one.db")


def test_a_night_only_adds_lines_to_the_export(cli):
    cli("history", "import", write("a.json", [entry(0)]))
    before = dumped(cli)
    cli("history", "import", write("b.json", [entry(1)]))
    assert [line for line in dumped(cli) if line in before] == before


@pytest.mark.parametrize("damage", [lambda lines: lines[:-1], lambda lines: [*lines[:2], "{oops", *lines[2:]]])
def test_a_damaged_export_of_history_restores_nothing(cli, damage):
    cli("history", "import", write("a.json", [entry(0), entry(1)]))
    write("cut.jsonl", "\n".join(damage(cli("history", "export").stdout.splitlines())))
    assert "nothing was restored" in cli("history", "import", "cut.jsonl", "--history", "new.db", exit_code=3).stderr
    assert runs_in(cli, "--history", "new.db") == []


def test_forget_removes_only_the_runs_that_no_other_export_holds(cli):
    cli(*BUILD, write("a.json", [entry(0), entry(1)]), write("b.json", [entry(1), entry(2, job="stray")]))
    cli("history", "forget", "b.json")
    cli(*BUILD)
    cli(*BUILD, "a.json", "--history", "clean.db", "--out", "clean")
    assert files_of("site") == files_of("clean")


def test_forget_tells_files_of_one_name_apart_by_their_content(cli):
    monday, tuesday = write("mon/log.json", [entry(0)]), write("tue/log.json", [entry(1)])
    cli("history", "import", monday)
    only_monday = cli("history", "export").stdout
    for other in (tuesday, "wed/log.json"):
        assert "no exports" in cli("history", "forget", other, exit_code=2).stderr
    cli("history", "import", tuesday)
    cli("history", "forget", tuesday)
    assert cli("history", "export").stdout == only_monday


def test_every_build_says_how_to_forget_a_mistyped_path(cli):
    assert "Took 0 exports" in cli("history", "import", "in/typo.csv", exit_code=3).stdout
    command = cli(*BUILD, write("a.json", [entry(0)])).stderr.partition("by mistake: reportgen ")[2]
    cli(*command.split())
    assert cli(*BUILD).stderr == ""
    cli(*BUILD, "in/typo.csv", exit_code=3)
    cli("history", "forget", "in/typo.csv")
    assert cli(*BUILD).stderr == ""


@pytest.mark.parametrize(
    "command",
    [
        ["history", "export", "--out", ".reportgen/history.db"],
        ["audit", "--from", "2026-11-01", "--to", "2026-11-01", "--out", ".reportgen/history.db"],
        ["summary", "--out", "json=.reportgen/history.db"],
        ["summary", "in/a.json", "--out", "./in/a.json"],
        ["summary", "in", "--out", "in/a.json"],
        ["summary", "--out", "json=backup.jsonl"],
    ],
    ids=" ".join,
)
def test_no_output_replaces_a_history_or_a_given_export(cli, command):
    cli(*BUILD, write("in/a.json", [entry(0)]))
    for _ in range(2):  # one backup may replace another
        cli("history", "export", "--out", "backup.jsonl")
    before = files_of(".")
    assert "was left as it is" in cli(*command, exit_code=2).stderr
    assert files_of(".") == before


def test_a_history_export_named_gz_is_gzipped(cli):
    cli(*BUILD, write("a.json", [entry(0)]))
    cli("history", "export", "--out", "all.jsonl.gz")
    assert gzip.decompress(Path("all.jsonl.gz").read_bytes()).decode() == cli("history", "export").stdout


def test_another_historys_file_is_refused_with_the_way_to_merge_it(cli):
    cli(*BUILD, write("a.json", [entry(0)]), "--history", "other.db")
    assert "its `history export`" in cli("history", "import", "other.db", exit_code=3).stderr


def _newer(path):
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA user_version = 99")


def _foreign(path):
    path.unlink()
    with closing(sqlite3.connect(path)) as database:
        database.execute("CREATE TABLE accounts (name)")


def _overwritten(path):
    content = path.read_bytes()
    path.write_bytes(content[:8192] + b"\xff" * 8192 + content[16384:])


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (_newer, "newer reportgen"),
        (_foreign, "not a reportgen history"),
        (_overwritten, "damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:10000]), "damaged"),
        (lambda path: path.write_text("not a database at all, though long enough to be taken for one" * 9), "damaged"),
    ],
)
def test_a_history_that_cannot_be_trusted_is_refused_and_left_untouched(cli, spoil, message):
    cli(*BUILD, write("a.json", [entry(0)]))
    spoil(HISTORY)
    history, site = HISTORY.read_bytes(), files_of("site")
    assert message in cli(*BUILD, write("b.json", [entry(1)]), exit_code=4).stderr
    assert (HISTORY.read_bytes(), files_of("site")) == (history, site)


def test_a_history_of_format_1_opens_whole(cli):
    """The fixture is never made again: a later format must migrate it."""
    write(HISTORY, gzip.decompress((FORMAT_1 / "history.db.gz").read_bytes()))
    kept = [json.loads(line) for line in gzip.decompress((FORMAT_1 / "history.jsonl.gz").read_bytes()).splitlines()]
    assert dumped(cli) == kept
    assert "188 runs of 21 jobs" in cli(*BUILD).stdout
    assert "188 runs of 21 jobs" in cli(*BUILD, FORMAT_1 / "history.jsonl.gz", "--history", "new.db").stdout
