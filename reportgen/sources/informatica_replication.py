"""Informatica application and database replication: initial, incremental and combined loads, and CDC staging."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime

from reportgen.config import JobSettings
from reportgen.exports.labels import Columns, plain
from reportgen.exports.records import Fields, Record
from reportgen.metrics import last_heard
from reportgen.model import Alert, Finding, Run, Unit
from reportgen.phrases import counted, duration, listed, shortened
from reportgen.rules import finding
from reportgen.sources.base import TASK_TYPE, Console, Facts, Pane, Source
from reportgen.sources.reading import Draft, without_repeats

INITIAL, INCREMENTAL, COMBINED, STAGING = (
    "Initial Load",
    "Incremental Load",
    "Initial and Incremental Load",
    "CDC Staging Group",
)
ENDS = (
    "Source|Source Connection",
    "Source Type|Source Connector",
    "Target|Target Connection",
    "Target Type|Target Connector",
)

_SCHEMA_CHANGE = re.compile(
    r"(?<![a-z])ddl(?![a-z])|schema[ _-]?(change|drift)|\bcolumn\b.{0,200}\b(added|dropped|renamed)", re.IGNORECASE
)
_CODE_AND_TIME = re.compile(r"(\S{1,80})[\s,-]{1,8}(.{0,40}\d:\d\d.{0,40})", re.DOTALL)

_RUN = Fields(
    name="Task Name|Job Name",
    status="Status|State",
    started="Start Time",
    ended="End Time",
    duration="Duration",
    message="Error Message",
    counts={"read": "Records Read", "written": "Records Written", "subtasks": "Subtasks"},
    properties=(
        TASK_TYPE,
        "Task Location",
        "Runtime Environment",
        "Agent Name",
        "Schedule",
        "CDC Staging Job",
        *ENDS,
        "Throughput",
    ),
    times=("Capture Progress",),
    other=("Started By", "Load Type", "Run ID|Job ID"),
)
_TABLE = Fields(
    name="Object|Source Object",
    status="Status",
    duration="Task Duration",
    message="Error Message",
    counts={
        "read": "Records Read",
        "written": "Records Written",
        "inserts": "Inserts",
        "updates": "Updates",
        "deletes": "Deletes",
        "lobs": "LOBs",
        "ddl": "DDL|DDL statements",
        "unloaded": "Unload Count",
    },
    properties=("Target Object", "Agent Name", "Unload Agent Name", "Stage", "Data Validation"),
    times=("CDV Last Run",),
    other=("Log", "Actions"),
)
_APPLY_JOB = Fields(
    name="Apply Job|Apply Jobs|Apply Job Name|Job Name|Name", status="Status", started="Start Time", ended="End Time"
)
_ALERT = Fields(other=("Level", "Code", "Time|Date|Date and Time", "Description|Details|Message"))


def _job_totals(of_run: Columns, rows: Sequence[Record]) -> tuple[str, ...]:
    """Where changes are counted for each table, records read and written are the job's."""
    counts_changes = any(row.filled("Inserts") or row.filled("Stage") for row in rows[:1])
    return ("Records Read", "Records Written", "Agent Name") if counts_changes and of_run.has(_RUN.status) else ()


def _job_times(of_run: Columns, rows: Sequence[Record]) -> tuple[str, ...]:
    return ("Start Time", "End Time") if of_run.has(_RUN.status) else ()


_TABLES = Pane(
    ((_TABLE.name, "Target Object|Records Read|Inserts|Task Duration|Unload Count|Status"),), _TABLE, of_run=_job_totals
)
_APPLY_JOBS = Pane((("Apply Job|Apply Jobs|Apply Job Name",),), _APPLY_JOB, of_run=_job_times)
_PLAIN_APPLY_JOBS = Pane((("Job Name|Name", "Status"),), _APPLY_JOB, stands_alone=False, nothing_else=True)
_ALERTS = Pane((("Level", "Code"),), _ALERT)


def _mode(record: Record, draft: Draft) -> str:
    """The load type as given, else as the columns show it."""
    given = plain(record.text("Load Type"))
    tables = draft.rows.get(_TABLES, [])
    if "staging" in given or "staging" in plain(record.text(TASK_TYPE)):
        return STAGING
    if ("initial" in given and "incremental" in given) or "combined" in given:
        return COMBINED
    if given:
        return INCREMENTAL if "incremental" in given else INITIAL if "initial" in given else record.text("Load Type")
    if any(table.filled("Stage") or table.filled("Unload Count") for table in tables):
        return COMBINED
    if record.filled("Capture Progress") or any(table.filled("Inserts") for table in tables):
        return INCREMENTAL
    return INITIAL if tables else ""


def _alert(row: Record) -> Alert:
    code, time = row.text("Code"), row.time("Time|Date|Date and Time")
    # The console prints the time in the same cell, after the code.
    if time is None and (both := _CODE_AND_TIME.fullmatch(code)):
        code, time = both[1], Record.of({"Code": both[2]}, row.cells, row.place).time("Code")
    return Alert(text=row.text("Description|Details|Message") or code, time=time, level=row.text("Level"), code=code)


def _read(record: Record, draft: Draft) -> Facts:
    mode = _mode(record, draft)
    continuous = mode in (INCREMENTAL, COMBINED, STAGING) if mode else plain(record.text(_RUN.status)) == "upandrunning"
    tables = without_repeats(draft.each(_TABLES, lambda row: draft.unit(row, _TABLE, "table")))
    apply_jobs = [*draft.rows.get(_APPLY_JOBS, ()), *draft.rows.get(_PLAIN_APPLY_JOBS, ())]
    return {
        "mode": mode,
        "continuous": continuous,
        "updated": record.time("Capture Progress"),  # a running job's page may have no later time
        "start_is_shared": not continuous,
        "units": tables + draft.each(apply_jobs, lambda row: draft.unit(row, _APPLY_JOB, "apply job")),
        "alerts": draft.each(_ALERTS, _alert),
    }


def _can_resync(table: Unit) -> bool:
    return plain(table.properties.get("Stage", "")) == "normal" and plain(table.status) not in ("queued", "starting")


def _settle(run: Run) -> Run:
    update: Facts = {}
    if run.mode == COMBINED:
        update["units"] = tuple(
            replace(unit, properties=unit.properties | {"Resync": "Possible" if _can_resync(unit) else "No"})
            if unit.kind == "table"
            else unit
            for unit in run.units
        )
    if (lag := _capture_lag(run)) is not None:
        update["properties"] = run.properties | {"Capture Lag": duration(lag)}
    return replace(run, **update) if update else run


def _capture_lag(run: Run) -> float | None:
    """How far capture was behind at the last moment that the export tells of."""
    progress, heard = run.properties.get("Capture Progress"), last_heard(run)
    if not progress or heard is None or (run.ended is None and run.duration is None):
        return None
    return max(0, (heard - datetime.fromisoformat(progress)).total_seconds())


def _explain_gap(run: Run, gap: int) -> str:
    if run.mode == COMBINED and gap > 0:
        return "A combined load discards the changes that it reads before its unload ends."
    return ""


def _with_property(run: Run, label: str, *values: str) -> list[str]:
    return [unit.name for unit in run.units if label in unit.properties and plain(unit.properties[label]) in values]


def _checks(run: Run, settings: JobSettings) -> Iterator[Finding]:
    tables = sum(unit.kind == "table" for unit in run.units)
    reported = run.counts.get("subtasks")
    if tables and reported is not None and reported != tables:
        yield finding(
            "total-mismatch",
            f"The job reports {counted(reported, 'subtask')}, one a table, and the export lists {tables:,}. "
            "It may be partial.",
        )
    changes = [alert.text for alert in run.alerts if _SCHEMA_CHANGE.search(f"{alert.code} {alert.text[:2000]}")]
    if changes:
        yield finding("schema-change", f"The source's schema changed: {listed(changes).rstrip('.')}.")
    critical = [
        alert for alert in run.alerts if plain(alert.level) in ("critical", "error") and alert.text not in changes
    ]
    if critical:
        yield finding(
            "alert-raised",
            f"{counted(len(critical), 'critical alert')}, the latest: {shortened(critical[-1].text, 200)}",
        )
    in_error = set(_with_property(run, "Stage", "error"))
    if names := [unit.name for unit in run.units if unit.name in in_error and unit.state not in ("failed", "degraded")]:
        yield finding("unit-trouble", f"The stage of {listed(names)} is Error.")
    if names := _with_property(run, "Data Validation", "error", "failed"):
        yield finding("validation-failed", f"Data validation ended in an error for {listed(names)}.")
    if names := _with_property(run, "Data Validation", "reportpending"):
        yield finding("validation-pending", f"The validation service was down, so {listed(names)} has no report yet.")
    lag = _capture_lag(run)
    if lag is not None and lag > settings.max_capture_lag.total_seconds():
        yield finding("capture-lag", f"Change capture was {duration(lag)} behind the source.")


SOURCE = Source(
    name="informatica-replication",
    title="Informatica replication",
    reads="Console page of an application or database job, with its objects, apply jobs and alerts",
    evidence="our layout",
    console=Console(
        run=Pane(
            (
                (
                    _RUN.name,
                    _RUN.status,
                    "Subtasks|Capture Progress|Load Type",
                    "Records Read|Records Written|Start Time",
                ),
                ("Task Name", _RUN.status, "Records Read", "Records Written"),
            ),
            _RUN,
        ),
        read=_read,
        panes=(_TABLES, _APPLY_JOBS, _PLAIN_APPLY_JOBS, _ALERTS),
        task_types="^(application|database|cdcstaging|dbmi|appmi)",
    ),
    noun="record",
    diagram=True,
    labels={"lobs": "LOBs", "ddl": "DDL", "unloaded": "Unload count"},
    settle=_settle,
    reconciled=("read", "written"),
    one_to_one=True,
    explain_gap=_explain_gap,
    checks=_checks,
)
