"""Every source keeps the contract, and the pages that describe reading say what the code does."""

import re

import pytest
from support import ROOT, SAMPLES

from reportgen import ReadOptions
from reportgen.analysis.contract import Inspection
from reportgen.exports import faults
from reportgen.rules import RULES
from reportgen.sources.registry import SOURCES
from reportgen.sources.statuses import state_of

EACH_SOURCE = pytest.mark.parametrize("source", SOURCES, ids=lambda source: source.name)


def doc(name):
    return (ROOT / "docs" / f"{name}.md").read_text(encoding="utf-8")


@EACH_SOURCE
def test_each_source_reads_its_sample(inspect, source):
    folder = SAMPLES / source.name
    found = inspect(folder)
    Inspection.model_validate(found)
    assert found["runs"]
    assert all(run["state"] != "unknown" and run["started"] and run["origins"] for run in found["runs"])
    assert inspect(folder, "--source", source.name) == found


@EACH_SOURCE
def test_a_vendor_page_gives_each_sources_evidence(source):
    pages = "".join(map(doc, ("informatica", "hevo", "incorta", "dbt-airbyte")))
    assert re.findall(rf"^\| `{source.name}` \|.*\| (.*) \|$", pages, re.MULTILINE) == [source.evidence]


def test_every_finding_is_listed_with_its_level():
    listed = re.findall(r"^\| `([a-z-]+)` \| (error|warning|info) \|", doc("findings"), re.MULTILINE)
    assert sorted(listed) == sorted((name, rule.level) for name, rule in RULES.items())


def test_each_listed_word_has_its_state():
    table = doc("findings").partition("## States")[2].partition("## Verdicts")[0]
    listed = re.findall(r"^\| `(\w+)` \| (.*) \|$", table, re.MULTILINE)
    assert len(listed) == 9
    assert all(state_of(word) == state for state, words in listed for word in words.split(", "))


def test_each_layout_example_is_read(one):
    examples = re.findall(r"```csv\n(.*?)```", doc("files"), re.DOTALL)
    assert [(run["verdict"], run["counts"]["bytes"]) for run in map(one, examples)] == [("ok", 4000)] * 4


def test_every_option_and_limit_is_given():
    options = [f"`--{name.replace('_', '-')}`" for name in ReadOptions.model_fields]
    limits = [
        f"{value >> 20} MiB" if name.endswith("BYTES") else f"{value:,}"
        for name, value in vars(faults).items()
        if name.startswith("MAX_")
    ]
    assert [text for text in options + limits if text not in doc("files")] == []
