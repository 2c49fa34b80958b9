"""Hevo pipeline jobs, with their objects, the objects' ingestion and loading stages, and failures by reason."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from reportgen.config import JobSettings
from reportgen.exports.labels import Columns, main_spelling, plain
from reportgen.exports.records import Fields, Record, Span
from reportgen.metrics import combined_state, span_of, sum_units, with_sums
from reportgen.model import ENDED, Counts, Finding, Reason, Run, Stage, Unit
from reportgen.phrases import counted, duration
from reportgen.rules import finding
from reportgen.sources.base import Console, Facts, Pane, Payload, Source
from reportgen.sources.reading import UUID, Draft, stem_of, without_repeats

_INGESTED, _LOADED = "Events - Ingested|Ingested Events|Ingested", "Events - Loaded|Loaded Events|Loaded"
_FAILED, _READ = "Events - Failed|Failed Events|Failed", "Events - Read|Read"
_COUNTS = {
    "read": _INGESTED,
    "written": _LOADED,
    "rejected": _FAILED,
    "billable": "Events - Billable|Billable Events|Billable",
}
_NAME, _REASON = "Object|Object Name", "Failure Reason|Reason"
# Words in a path that say what a file is, not whose it is.
_FILLER = re.compile(
    rf"{UUID.pattern}|(?<![a-z0-9])(?:hevo|api|v[12]|pipelines?|jobs?|objects?|exports?|page\d*|p\d+|\d+(?:t\d+z?)?)(?![a-z0-9])",
    re.IGNORECASE,
)
_JOB_IN_NAME = re.compile(r"(?<![a-z])jobs?[_ -]([\w-]*\d[\w-]*?)[_ ./-]objects", re.IGNORECASE)

_RUN = Fields(
    name="Pipeline|Pipeline Name",
    status="Status",
    started="Started at|Start Time",
    ended="Ended at|End Time",
    duration="Duration",
    message="Error Message",
    counts=_COUNTS,
    properties=("Source", "Destination", "Latency"),
    other=("Mode", "Job ID", "Started By"),
)
_STAGES = {
    name: Fields(
        status=f"{name} Status",
        started=f"{name} Start|{name} Start Time|{name} Started at",
        duration=f"{name} Duration",
        counts={
            "seen": f"{name} Read|{name} Events Read",
            key: f"{name} {verb}|{name} Events {verb}",
            "rejected": f"{name} Failed|{name} Events Failed",
        },
    )
    for name, key, verb in (("Ingestion", "read", "Ingested"), ("Loading", "written", "Loaded"))
}
_STAGE_LABELS = sorted(label for fields in _STAGES.values() for label in fields.labels)
_OBJECT = Fields(
    name=_NAME,
    status="Status",
    started="Started at|Start Time",
    duration="Duration",
    message="Error Message",
    counts=_COUNTS | {"seen": _READ},
    other=("Stage", "Object ID|ID", _REASON, *_STAGE_LABELS),
)


def _job_columns(of_run: Columns, rows: Sequence[Record]) -> list[str]:
    """The list of jobs has these labels, and an object has them only where a sheet does not repeat that list."""
    if not of_run.has(_RUN.status):
        return []
    labels = ["Started at", "Duration"]
    if rows and rows[0].has("Ingested|Ingested Events|Ingestion Ingested"):
        labels += map(main_spelling, _COUNTS.values())
    return labels


_OBJECTS = Pane(((_NAME, "|".join([_INGESTED, _LOADED, *_STAGE_LABELS])),), _OBJECT, of_run=_job_columns)
_REASONS = Pane(
    ((_REASON, f"{_FAILED}|Count|Events"),),
    Fields(other=(_NAME, _REASON, f"{_FAILED}|Count|Events")),
    stands_alone=False,
)
_API_JOB = Fields(
    status="status",
    started="created_ts|created_at",
    duration="duration",
    duration_unit="ms",
    counts=_COUNTS | {f"objects_{word}": f"objects_{word}" for word in ("success", "queued", "skipped", "failed")},
)
_API_OBJECT = replace(_OBJECT, duration_unit="ms")


def _pipeline_in(path: Path) -> str:
    """The nearest part of the path that says more than "jobs, page 2"."""
    parts = [_JOB_IN_NAME.sub("", stem_of(part)) for part in path.parts[1:]]
    if "pipelines" in parts[:-2]:
        return parts[parts.index("pipelines") + 1]
    if len(parts) > 2 and parts[-3] == "jobs" and parts[-1].startswith("objects"):
        del parts[-2]  # the job's id
    names = (re.sub(r"([\W_])[\W_]+", r"\1", _FILLER.sub("", part)).strip(" _.-()") for part in reversed(parts))
    return next(filter(None, names), "")


def _job_id_in(path: Path) -> str:
    parts = [stem_of(part) for part in path.parts]
    if len(parts) > 2 and parts[-3] == "jobs" and parts[-1].startswith("objects"):
        return parts[-2]
    found = UUID.findall("/".join(parts[-2:])) or _JOB_IN_NAME.findall("/".join(parts[-2:]))
    return found[-1] if found else ""


def _mode(word: str) -> str:
    return word.replace("_", " ").capitalize()


def _counts_of(stages: list[Stage]) -> Counts:
    counts: Counts = {
        key: value for stage in stages for key, value in stage.counts.items() if key != "seen" and value is not None
    }
    if failed := [count for stage in stages if (count := stage.counts.get("rejected")) is not None]:
        counts["rejected"] = sum(failed)
    return counts


def _objects(draft: Draft) -> list[Unit]:
    """An object is one row, with its stages in further columns or in further rows."""
    staged: dict[str, list[Stage]] = {}

    def read(row: Record) -> Unit | None:
        fields = _API_OBJECT if "events_ingested" in row.columns.written else _OBJECT
        name = row.name(_NAME) or "(unnamed object)"
        if stage := row.text("Stage"):
            facts = draft.outcome(row, fields)
            if plain(stage).startswith("load"):  # what loading reads is what ingestion has already counted
                facts["counts"].pop("read", None)
            staged.setdefault(name, []).append(Stage(name=stage.capitalize(), **facts))
            return None
        given = {
            stage: fields
            for stage, fields in _STAGES.items()
            if not fields.labels.isdisjoint(row.columns.keys_by_label)
        }
        stages = [Stage.of({"name": stage, **draft.outcome(row, fields)}) for stage, fields in given.items()]
        more: Facts = {"stages": stages, "counts": _counts_of(stages) | row.counts(_COUNTS)} if stages else {}
        if stages and not row.has(fields.started):
            more["started"], more["ended"] = span_of(stages)
        unnamed_id = "" if row.name(_NAME) else f"{stem_of(draft.reading.path.name)}, {row.place}"
        return draft.unit(
            row,
            fields,
            "object",
            name=name,
            id=row.identifier("Object ID|ID") or unnamed_id,
            unknown_too=fields is _OBJECT,
            **more,
        )

    units = without_repeats(draft.each(_OBJECTS, read))
    for at, unit in enumerate(units):
        if stages := staged.pop(unit.name, []):
            units[at] = replace(unit, stages=tuple(stages), counts=_counts_of(stages) | unit.counts)
    for name, stages in staged.items():
        state = combined_state(stages) if any(stage.state for stage in stages) else None
        status = next((stage.status for stage in stages if stage.state == state), "")
        started, ended = span_of(stages)
        units.append(
            Unit(
                name=name,
                kind="object",
                status=status,
                state=state,
                started=started,
                ended=ended if state in ENDED else None,
                counts=_counts_of(stages),
                stages=tuple(stages),
            )
        )
    return units


def _reason(row: Record) -> Reason | None:
    text = row.text(_REASON)
    return Reason(text=text, count=row.count(f"{_FAILED}|Count|Events"), unit=row.name(_NAME)) if text else None


def _read_console(record: Record, draft: Draft) -> Facts:
    facts: Facts = {"mode": _mode(record.text("Mode")), "modes_overlap": True}
    if draft.rows:
        facts |= {"units": _objects(draft), "reasons": draft.each(_REASONS, _reason) + draft.each(_OBJECTS, _reason)}
    if not record.has(_RUN.name):
        draft.guessed_name = _pipeline_in(draft.reading.path)
    if draft.rows and not (record.has("Job ID") or record.has(_RUN.status)):
        facts["id"] = draft.reading.options.run_id or _job_id_in(draft.reading.path)
    return facts


def _is_end(updated: datetime | None, span: Span) -> bool:
    """The last change may come long after the end, so it stands for the end only if the duration agrees."""
    if not (updated and span.started) or span.duration is None:
        return True
    return abs((updated - span.started).total_seconds() - span.duration) < 5


def _read_api(record: Record, draft: Draft) -> Facts:
    facts = draft.run_outcome(record, _API_JOB)
    updated = record.time("updated_ts|updated_at")
    draft.guessed_name = _pipeline_in(draft.reading.path)
    latencies = {
        f"Latency ({word})": record.decimal(f"{word}_latency") or record.nested("latency").decimal(word)
        for word in ("min", "mean", "max")
    }
    return facts | {
        "id": record.identifier("job_id|id"),
        "mode": _mode(record.text("type")),
        "modes_overlap": True,
        "updated": updated,
        "ended": updated if facts["state"] in ENDED and _is_end(updated, draft.span) else None,
        "properties": {label: duration(value / 1000) for label, value in latencies.items() if value},  # 0: not measured
    }


def _checks(run: Run, settings: JobSettings) -> Iterator[Finding]:
    failed = with_sums(run.counts, sum_units(run.units)).counts.get("rejected") if run.state == "running" else 0
    if failed and plain(run.status) in ("inprogress", ""):
        yield finding("replaying", f"The job stays in progress while Hevo replays {counted(failed, 'failed event')}.")
    objects = run.counts.get("objects_failed")
    if objects and run.state != "failed" and not any(unit.state == "failed" for unit in run.units):
        yield finding("unit-failed", f"The job reports {counted(objects, 'failed object')}.")


SOURCE = Source(
    name="hevo",
    title="Hevo",
    reads="Console list of jobs and a job's objects, and the jobs API (v1 and v2) with its objects pages",
    evidence="documented; console: our layout",
    payloads=(
        Payload(
            ("job_id|id", "created_ts|created_at", "status", "events_ingested|events_loaded|objects_success"), _read_api
        ),
    ),
    console=Console(
        run=Pane(
            (
                ("Events - Ingested|Events - Loaded", "Started at|Job ID|Start Time", "Status"),
                ("Mode", "Started at", "Status", "Pipeline|Job ID|Ingested"),
            ),
            _RUN,
        ),
        read=_read_console,
        id="Job ID",
        panes=(_OBJECTS, _REASONS),
    ),
    noun="event",
    labels={
        "read": "Ingested",
        "written": "Loaded",
        "rejected": "Failed",
        "seen": "Read",
        "objects_success": "Objects succeeded",
    },
    reconciled=("read", "written", "rejected", "billable"),
    one_to_one=True,
    checks=_checks,
)
