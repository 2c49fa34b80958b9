import os
import random
import re
import subprocess
import sys
import tempfile
from contextlib import chdir
from pathlib import Path
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import NOW, SAMPLES, attachments, entry, files_of, morning, pdf_pages, write

from reportgen.workers import in_batches

BUILD = ("build", "--pdf", "none", "--now", NOW)


def _records(chance):
    """Runs of two jobs over twelve weeks, some seen both running and ended."""
    records = []
    for night in range(0, 84, chance.choice([1, 3])):
        job = chance.choice(["orders", "orders", "stock"])
        error = chance.choice(["", "", "", "", f"Host db{night} is down"])
        records.append(
            entry(night, job, error, rows=chance.choice([0, 990, 1000, 1010, 1020, 9000]), seconds=60 + night)
        )
        if chance.random() < 0.1:
            records.append(records[-1] | {"state": 4, "endTimeUtc": None, "errorMsg": ""})
    return records


def _split(records, chance, folder):
    records = chance.sample(records, len(records))
    cuts = sorted(chance.sample(range(1, len(records)), 3))
    parts = [records[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)]
    return [write(f"{folder}/{number}.json", part) for number, part in enumerate(parts)]


@settings(max_examples=6)
@given(st.integers())
def test_builds_in_any_order_equal_one_clean_build(cli, seed):
    chance = random.Random(seed)
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        files = _split(_records(chance), chance, "exports")
        for night, file in enumerate(chance.sample(files, len(files))):
            cli("build", file, "--pdf", "none", "--now", morning(20 * night))
        cli(*BUILD)
        cli(*BUILD, "exports", "--history", "clean.db", "--out", "clean")
        assert files_of("site") == files_of("clean")


@settings(max_examples=6)
@given(st.integers())
def test_any_split_of_the_same_records_gives_the_same_site(cli, seed):
    """Public mode leaves out the one thing that must differ: which file each run came from."""
    chance = random.Random(seed)
    records = _records(chance)
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for name in "ab":
            cli(*BUILD, *_split(records, chance, f"{name}-in"), "--public", "--history", f"{name}.db", "--out", name)
        assert files_of("a") == files_of("b")


def test_the_samples_give_one_site_whichever_source_comes_first(cli):
    config = ("--config", SAMPLES / "reportgen.toml")
    files = [path for path in sorted(SAMPLES.rglob("*/*")) if path.is_file() and path.suffix != ".md"]
    random.Random(1).shuffle(files)
    for start in range(0, len(files), 6):
        cli(*BUILD, *config, *files[start : start + 6], "--history", "stepwise.db")
    cli(*BUILD, *config, SAMPLES, "--history", "clean.db", "--out", "clean")
    assert files_of("site") == files_of("clean")


def test_a_planted_secret_is_in_no_output(cli):
    secrets = [f"planted{number}Zq9" for number in range(6)]
    error = (
        f"Login failed for jdbc:postgresql://db/hr?user=etl&password={secrets[0]} via sftp://etl:{secrets[1]}@host/out"
        f' with Authorization: Bearer {secrets[2]} and {{"api_key": "{secrets[3]}"}}'
    )
    write(
        "exports/log.json",
        [
            entry(61, error=error, sessionVariables={"$$key": secrets[4]}),
            entry(62, state=f"pwd={secrets[5]}", endTimeUtc=f"token={secrets[5]}"),
        ],
    )
    summaries = [f"--out=out/summary{suffix}" for suffix in (".md", ".xml", ".json", ".slack.json", ".html", ".pdf")]
    period = ("--from", "2026-11-01", "--to", "2027-01-02", "--sample", 1)
    said = [
        cli("build", "exports", "--now", NOW, "--out", "out/site", exit_code=3),
        cli("inspect", "--json", "exports", exit_code=3),
        cli("report", "exports", "--out", "out/reports", exit_code=3),
        cli("summary", "exports", *summaries, exit_code=3),
        cli("audit", *period, "--out", "out/pack.pdf"),
        cli("history", "export"),
    ]
    written = [
        *files_of("out").values(),
        *files_of(".reportgen").values(),
        *(result.output.encode() for result in said),
    ]
    for pdf in Path("out").rglob("*.pdf"):
        written += [*attachments(pdf).values(), *(page.encode() for page in pdf_pages(pdf))]
    assert sum(b"Login failed" in content for content in written) > 20
    assert not [content[:80] for content in written if re.search(rb"planted\d", content)]


@pytest.mark.skipif((os.cpu_count() or 1) < 2, reason="one core needs no workers")
def test_a_long_job_shared_among_workers_gives_the_site_of_one_process(cli):
    runs = [entry(at / 40, error="Disk full" if at % 97 < 2 else "", runId=at) for at in range(2200)]
    write("later.json", runs[100:])
    write("earlier.json", [*runs[:100], entry(3, "stock")])
    announcing = "from reportgen import cli; cli.publishing.progress = lambda label, *_: print(label); cli.run()"
    cli(*BUILD, "earlier.json")
    shared = subprocess.run([sys.executable, "-c", announcing, *BUILD, "later.json"], capture_output=True, check=True)
    assert b"Writing long jobs' pages" in shared.stdout
    with patch("reportgen.publish.site.usable_cores", return_value=1):
        cli(*BUILD, "earlier.json", "later.json", "--history", "clean.db", "--out", "clean")
    assert files_of("site") == files_of("clean")


@given(st.lists(st.integers(1, 500)), st.integers(1, 300))
def test_batches_keep_every_item_in_order_and_only_a_lone_one_passes_the_limit(weights, most):
    batches = in_batches(weights, int, most=most)
    assert [weight for batch in batches for weight in batch] == weights
    assert all(len(batch) == 1 or 0 < sum(batch) <= most for batch in batches)
