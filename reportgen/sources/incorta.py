"""Incorta load jobs: a plan's groups and their attempts, each with schemas, tables and four stages."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

from reportgen.config import JobSettings
from reportgen.exports.labels import Columns, plain
from reportgen.exports.records import Fields, Record
from reportgen.metrics import combined_state, span_of, walk
from reportgen.model import ACTIVE, Counts, Finding, Run, Stage, Unit
from reportgen.phrases import listed
from reportgen.rules import finding
from reportgen.sources.base import Console, Facts, Pane, Source
from reportgen.sources.reading import Draft

_SCHEMA, _TABLE, _BOTH, _JOB_ID = "Schema Name|Schema", "Table Name|Table", "Schema / Table", "Load Job ID"
_EXTRACT, _LOAD, _SEND = "Extraction/Enrichment|Extraction", "Load/Post-Load|Load", "Send to Destination"
_LOAD_TYPES = {"f": "Full", "i": "Incremental", "s": "Staging"}
_SEPARATOR = re.compile(r" ?[/.>] ?")


def _nested(stage: str, column: str) -> str:
    return "|".join(f"{spelling} > {column}" for spelling in stage.split("|"))


_STAGES = {
    name: Fields(started=_nested(label, "Start"), duration=_nested(label, "Duration"))
    for name, label in (("Extraction", _EXTRACT), ("Deduplication", "Deduplication"), ("Load", _LOAD), ("Send", _SEND))
}
_COUNTS = {
    "read": _nested(_EXTRACT, "Extracted"),
    "rejected": _nested(_EXTRACT, "Rejected") + "|Rejected Rows",
    "written": _nested(_LOAD, "Loaded"),
    "total_rows": _nested(_LOAD, "Total Rows"),
    "sent": _nested(_SEND, "Sent Rows"),
    "destination_rows": _nested(_SEND, "Total Rows"),
}
_STAGE_LABELS = tuple(label for fields in _STAGES.values() for label in (fields.started, fields.duration))
_ROW = Fields(
    status="Status",
    started="Start Time",
    duration="Duration",
    message="Error Message",
    counts=_COUNTS,
    properties=("Loader Service",),
    other=("Group", _JOB_ID, _SCHEMA, _TABLE, _BOTH, "Load Type", *_STAGE_LABELS),
)
_RUN = Fields(
    name="Load Plan|Load Plan Name",
    status="Status",
    started="Job Starting Time|Start Time",
    ended="End Time",
    duration="Duration",
    message="Error Message",
    counts={"rejected": "Rejected Rows"},
    properties=("Type|Job Type", "Groups", "Schemas", "Objects", "Loader Service"),
    other=(_SCHEMA, _JOB_ID, "Run ID|Job ID", "Started By", "Invoked By"),
)


def _plan_columns(of_run: Columns, rows: Sequence[Record]) -> list[str]:
    if of_run.has(_RUN.status):
        return ["Start Time", "Duration"]
    if of_run.has(_RUN.started) or of_run.has("Run ID|Job ID") or not of_run.has(_RUN.name):
        return []
    # Each group is a load job, so that id stands for the run only where it does not part groups.
    groups: dict[str, set[str]] = {}
    for row in rows:
        groups.setdefault(row.text(_JOB_ID), set()).add(row.text("Group"))
    return [_JOB_ID] if len({min(names) for names in groups.values()}) == 1 else []


_ROWS = Pane(
    ((_BOTH,), (_SCHEMA, _TABLE, "Load Type|" + _COUNTS["read"]), (f"{_SCHEMA}|{_TABLE}", _COUNTS["read"])),
    _ROW,
    of_run=_plan_columns,
)


@dataclass
class _Attempt:
    """The rows of one load job: a summary, schemas and tables, which may come in any order."""

    group: str
    job_id: str
    summary: Facts = field(default_factory=dict)
    schemas: dict[str, Facts] = field(default_factory=dict)
    tables: dict[str, dict[str, Facts]] = field(default_factory=dict)

    def held(self, schema: str, table: str) -> Facts | None:
        if table:
            return self.tables.get(schema, {}).get(table)
        return self.schemas.get(schema) if schema else self.summary or None

    def put(self, schema: str, table: str, facts: Facts) -> None:
        if table:
            self.tables.setdefault(schema, {})[table] = facts
        elif schema:
            self.schemas[schema] = facts
        else:
            self.summary = facts

    def units(self) -> list[Unit]:
        units = []
        for schema in self.tables | self.schemas:
            tables = [
                Unit.of({"name": name, "kind": "table", **facts}) for name, facts in self.tables.get(schema, {}).items()
            ]
            units += [_parent(schema, "schema", self.schemas.get(schema, {}), tables)] if schema else tables
        if not (self.group or self.job_id or self.summary):
            return units
        name = f"Group {self.group}" if self.group.isdigit() else self.group or "Load job"
        return [_parent(name, "group", self.summary | {"id": self.job_id}, units)]


def _parent(name: str, kind: str, facts: Facts, units: list[Unit]) -> Unit:
    """Schemas in a group run together, so a parent's time is the span of its parts and never their sum."""
    if units and not facts.get("started"):
        started, ended = span_of(units)
        facts = facts | {"started": started, "ended": None if combined_state(units) in ACTIVE else ended}
    return Unit(name=name, kind=kind, units=tuple(units), **facts)


def _facts(row: Record, draft: Draft, *, is_table: bool) -> Facts:
    facts = draft.outcome(row, _ROW)
    spans = ((name, row.span(fields, draft.span)) for name, fields in _STAGES.items())
    stages = [
        Stage.of({"name": name, "started": span.started, "duration": span.duration})
        for name, span in spans
        if span.started or span.duration is not None
    ]
    if not (is_table or facts["status"]):
        facts["state"] = None
    if not facts["started"]:
        started, ended = span_of(stages)
        facts |= {"started": started, "ended": None if facts["state"] in ACTIVE or facts["duration"] else ended}
    counts: Counts = facts["counts"]
    load_type = row.text("Load Type")
    # A blank under a stage that a table does not have is no missing figure.
    optional = {"sent", "destination_rows", "total_rows"} if is_table else set(counts)
    if counts.get("total_rows") == 0 and counts.get("written") is None:
        optional.add("written")  # not performance-optimized: nothing is loaded into memory
    if plain(load_type)[:1] == "s":
        optional |= {"read", "rejected"}
    properties = {"Load Type": _LOAD_TYPES.get(load_type.lower(), load_type)} if load_type else {}
    return facts | {
        "counts": {key: value for key, value in counts.items() if value is not None or key not in optional},
        "stages": stages,
        "properties": properties | row.properties(_ROW, unknown_too=True),
    }


def _names(rows: list[Record], draft: Draft) -> dict[int, tuple[str, str]]:
    """Each row's schema and table. A schema's row has no table, and a summary row has neither."""
    names = {}
    merged = []
    for row in rows:
        schema, table = row.name(_SCHEMA), row.name(_TABLE)
        if plain(schema or table or row.name(_BOTH)) in ("summary", "") and not (schema and table):
            names[id(row)] = ("", "")
        elif row.has(_BOTH):
            merged.append(row)
        else:
            names[id(row)] = (schema, table)
    parts = [_SEPARATOR.split(row.name(_BOTH), maxsplit=1) for row in merged]
    if any(len(part) == 2 for part in parts):
        return names | {id(row): (part[0], "".join(part[1:])) for row, part in zip(merged, parts, strict=True)}
    # Bare names, as the page shows them: each schema, then the tables whose rows add up to its own.
    extracted = [sum(draft.each([row], lambda row: row.count(_COUNTS["read"]))) for row in merged]
    nested: dict[int, tuple[str, str]] = {}
    at = 0
    while at < len(merged):
        end, left = at + 1, extracted[at]
        while end < len(merged) and extracted[end] <= left:
            left, end = left - extracted[end], end + 1
        if left or end == at + 1:
            return names | {id(row): ("", row.name(_BOTH)) for row in merged}
        schema = merged[at].name(_BOTH)
        nested |= {id(merged[at]): (schema, "")} | {id(row): (schema, row.name(_BOTH)) for row in merged[at + 1 : end]}
        at = end
    return names | nested


def _attempts(draft: Draft) -> list[_Attempt]:
    rows = draft.rows.get(_ROWS, [])
    names = _names(rows, draft)
    attempts: list[_Attempt] = []
    open_attempt: dict[str, _Attempt] = {}

    def place(row: Record) -> None:
        schema, table = names[id(row)]
        facts = _facts(row, draft, is_table=bool(table))
        group, job_id = row.identifier("Group"), row.identifier(_JOB_ID)
        if not (group or job_id) and attempts and (schema or table):
            group = attempts[-1].group
        attempt = next((a for a in attempts if a.job_id == job_id), None) if job_id else open_attempt.get(group)
        held = attempt.held(schema, table) if attempt else None
        if attempt is None or (held and held != facts):  # the same table again, with other figures, is a retry
            attempt = _Attempt(group, job_id)
            attempts.append(attempt)
        open_attempt[group] = attempt
        attempt.put(schema, table, facts)

    draft.each(rows, place)
    # A plan's own summary row stands above its groups, and only repeats them.
    return [attempt for attempt in attempts if attempt.tables or attempt.schemas or attempt.group or len(attempts) == 1]


def _read(record: Record, draft: Draft) -> Facts:
    attempts = _attempts(draft)
    facts: Facts = {"units": [unit for attempt in attempts for unit in attempt.units()]}
    facts["started_by"] = record.text("Started By|Invoked By")
    # A schema's history joins its manual runs and its single-schema plans.
    schema = record.name(_SCHEMA)
    schemas = {name for attempt in attempts for name in attempt.tables | attempt.schemas if name}
    unnamed = not (record.name(_RUN.name) or draft.reading.options.job_name)
    if not schema and unnamed and record.has(_RUN.status) and len(schemas) == 1:
        schema = schemas.pop()
    if schema and not re.search(r"[,;]", schema) and len(schemas) <= 1:
        facts |= {"job": schema, "job_id": schema}
        facts["properties"] = {"Load Plan": plan} if (plan := record.name(_RUN.name)) else {}
    types = {
        table["properties"].get("Load Type")
        for attempt in attempts
        for tables in attempt.tables.values()
        for table in tables.values()
    }
    return facts | {"mode": "Full" if types == {"Full"} else "Staging" if types == {"Staging"} else ""}


def _settle(run: Run) -> Run:
    """Of the attempts at one group, only the last counts."""
    groups = [unit for unit in run.units if unit.kind == "group"]
    if len(groups) < 2:
        return run
    if all(group.started for group in groups):
        groups.sort(key=lambda group: group.started or datetime.min.replace(tzinfo=UTC))
    else:
        groups.sort(key=lambda group: (len(group.id), group.id))

    def retried(group: Unit, later: Unit) -> bool:
        same_schemas = bool(group.units) and {unit.name for unit in group.units} == {unit.name for unit in later.units}
        failed = (group.state or combined_state(group.units)) == "failed"
        return (group.name == later.name and group.name != "Load job") or (failed and same_schemas)

    settled = [
        replace(group, superseded=True) if any(retried(group, later) for later in groups[at + 1 :]) else group
        for at, group in enumerate(groups)
    ]
    return replace(run, units=(*settled, *(unit for unit in run.units if unit.kind != "group")))


def _explain_gap(run: Run, gap: int) -> str:
    return "Loaded includes duplicates in memory and rows left by earlier jobs." if gap < 0 else ""


def _checks(run: Run, settings: JobSettings) -> Iterator[Finding]:
    unloaded = [unit for unit in walk(run.units) if unit.kind == "table" and unit.counts.get("total_rows") == 0]
    if names := [unit.name for unit in unloaded if "written" not in unit.counts and unit.counts.get("read")]:
        yield finding("not-in-memory", f"Not performance-optimized, and so extracted but not loaded: {listed(names)}.")


SOURCE = Source(
    name="incorta",
    title="Incorta",
    reads="Load Job Details Viewer: a job's groups, schemas and tables, and the list of load jobs",
    evidence="our layout",
    console=Console(
        run=Pane((("Job Starting Time", "Status"), (_RUN.name, _RUN.started)), _RUN),
        read=_read,
        id=f"Run ID|Job ID|{_JOB_ID}",
        panes=(_ROWS,),
    ),
    labels={
        "read": "Extracted",
        "written": "Loaded",
        "total_rows": "Total in memory",
        "destination_rows": "Total at destination",
    },
    volume=("read", "written"),
    settle=_settle,
    reconciled=("read", "written", "rejected"),
    one_to_one=True,
    explain_gap=_explain_gap,
    checks=_checks,
)
