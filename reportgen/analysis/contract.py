"""The JSON that `inspect --json` prints and each PDF embeds. These names are a public contract."""

from datetime import datetime
from typing import Any

from pydantic import Field

from reportgen.analysis.assessment import Assessment
from reportgen.metrics import duration_of, unit_counts
from reportgen.model import Alert, Counts, Finding, Frozen, Outcome, Reason, Series, State, Unit, Verdict


class StageJson(Frozen):
    name: str
    status: str | None
    state: State | None
    started: datetime | None
    ended: datetime | None
    duration_seconds: float | int | None
    message: str | None
    counts: Counts


class UnitJson(StageJson):
    kind: str
    id: str | None
    superseded: bool = Field(description="An earlier attempt, which is not totalled")
    properties: dict[str, str]
    stages: list[StageJson]
    units: list["UnitJson"]


class OriginJson(Frozen):
    file: str
    sha256: str
    place: str


class RunJson(Frozen):
    source: str
    scope: str
    job: str
    job_id: str | None
    id: str | None
    number: str | None
    mode: str | None
    status: str | None = Field(description="The vendor's word; null if it gave none")
    state: State
    verdict: Verdict
    started: datetime | None
    ended: datetime | None
    duration_seconds: float | int | None
    message: str | None
    started_by: str | None
    continuous: bool
    test: bool
    derived: bool = Field(description="Status and times come from the detail rows")
    counts: Counts = Field(description="The reported total, else the sum of the units. Null is N/A")
    partial_counts: list[str] = Field(description="Sums that lack a unit's figure")
    unexplained: int = Field(description="Rows that no rule accounts for")
    findings: list[Finding]
    rerun: list[str]
    properties: dict[str, str]
    alerts: list[Alert]
    series: list[Series]
    reasons: list[Reason]
    log: list[str]
    assumptions: list[str]
    origins: list[OriginJson]
    units: list[UnitJson]


class ProblemJson(Frozen):
    file: str
    message: str


class Inspection(Frozen):
    """What `inspect --json` prints."""

    runs: list[RunJson]
    problems: list[ProblemJson]
    notices: list[str]


def _outcome(step: Outcome) -> dict[str, Any]:
    seconds = duration_of(step)
    return {
        "status": step.status or None,
        "state": step.state,
        "started": step.started,
        "ended": step.ended,
        "duration_seconds": int(seconds) if seconds is not None and seconds.is_integer() else seconds,
        "message": step.message or None,
        "counts": step.counts,
    }


def _unit(unit: Unit) -> dict[str, Any]:
    return {"name": unit.name, **_outcome(unit)} | {
        "counts": unit_counts(unit),
        "kind": unit.kind,
        "id": unit.id or None,
        "superseded": unit.superseded,
        "properties": unit.properties,
        "stages": [{"name": stage.name, **_outcome(stage)} for stage in unit.stages],
        "units": [_unit(child) for child in unit.units],
    }


def run_data(assessment: Assessment, *, with_units: bool = True) -> dict[str, Any]:
    """A `RunJson` as plain data: the facts were validated when they were read, and there may be a million."""
    run = assessment.run
    origins = assessment.origins
    return {
        "source": run.source,
        "scope": run.scope,
        "job": run.job,
        **{name: getattr(run, name) or None for name in ("job_id", "id", "number", "mode", "started_by")},
        **_outcome(run),
        "verdict": assessment.verdict,
        "counts": assessment.counts,
        "partial_counts": sorted(assessment.partial),
        "unexplained": assessment.unexplained,
        "findings": assessment.findings,
        "rerun": assessment.rerun,
        **{
            name: getattr(run, name)
            for name in ("continuous", "test", "derived", "properties", "alerts", "series", "reasons", "log")
        },
        "assumptions": assessment.assumptions,
        "origins": [{"file": each.export.name, "sha256": each.export.sha256, "place": each.place} for each in origins],
        "units": [_unit(unit) for unit in run.units] if with_units else [],
    }
