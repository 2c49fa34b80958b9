"""Public mode. What may be shown is built up from states, times and counts, so a new field is private by default."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from reportgen.analysis.assessment import Assessment
from reportgen.analysis.brief import Brief
from reportgen.analysis.changes import Changes
from reportgen.model import Finding, Run, Unit
from reportgen.rules import RULES
from reportgen.sources.statuses import is_listed

_OUTCOME = ("state", "started", "ended", "duration", "counts")
_RUN = (*_OUTCOME, "source", "scope", "job", "id", "number", "continuous", "test", "derived")
_BRIEF = (
    "key",
    "id",
    "number",
    "state",
    "verdict",
    "continuous",
    "test",
    "time",
    "heard",
    "duration",
    "volume",
    "counts",
    "rules",
    "usual_duration",
    "usual_volume",
    "succeeded",
    "incident",
    "recovers",
    "previous",
)


def _status(word: str) -> str:
    return word if is_listed(word) else ""


def public_findings(findings: Sequence[Finding]) -> tuple[Finding, ...]:
    return tuple(dict.fromkeys(Finding(rule=f.rule, level=f.level, text=f"{RULES[f.rule].title}.") for f in findings))


def public_brief(brief: Brief) -> Brief:
    cause = f"{RULES[brief.rules[0]].title}." if brief.rules else ""
    restart = brief.restart and brief.restart.model_copy(update={"status": _status(brief.restart.status), "cause": ""})
    return Brief(
        status=_status(brief.status), cause=cause, restart=restart, **{name: getattr(brief, name) for name in _BRIEF}
    )


def public_changes(changes: Changes | None) -> Changes | None:
    return changes and Changes(public_brief(changes.previous), [], [], [], [])


def public_assessment(assessment: Assessment) -> Assessment:
    """Units are numbered in place of their names, since a source, target or table may be named for a file or host."""
    numbers: Counter[str] = Counter()
    public: dict[int, Unit] = {}

    def numbered(units: Sequence[Unit]) -> tuple[Unit, ...]:
        for unit in sorted(units, key=lambda unit: (unit.started is None, unit.started, unit.name)):
            numbers[unit.kind] += 1
            name = f"{unit.kind.capitalize()} {numbers[unit.kind]}"
            facts = {field: getattr(unit, field) for field in (*_OUTCOME, "kind", "superseded")}
            public[id(unit)] = Unit(name=name, status=_status(unit.status), units=numbered(unit.units), **facts)
        return tuple(sorted((public[id(unit)] for unit in units), key=lambda unit: unit.name))

    run = assessment.run
    series = tuple(series for series in run.series if series.name in ("Source", "Target"))
    shown = Run(
        status=_status(run.status),
        units=numbered(run.units),
        series=series,
        **{name: getattr(run, name) for name in _RUN},
    )
    return replace(
        assessment,
        run=shown,
        versions=(),
        units=[public[id(unit)] for unit in assessment.units],
        exceptions=[public[id(unit)] for unit in assessment.exceptions],
        findings=public_findings(assessment.findings),
        rerun=(),
    )
