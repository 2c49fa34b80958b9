"""Informatica's activity log and activity monitor: mapping tasks, linear taskflows and a designer's test runs."""

import re
from datetime import tzinfo
from zoneinfo import ZoneInfo

from reportgen.exports.faults import MAX_NESTING, BadCell, BadRecord
from reportgen.exports.records import Fields, Record, Span
from reportgen.metrics import walk
from reportgen.model import Counts, State, Unit
from reportgen.sources.base import TASK_TYPE, Console, Facts, Pane, Payload, Source
from reportgen.sources.reading import Draft
from reportgen.sources.statuses import state_of

TEST_TYPES = {"MTT_TEST", "MTT_DP"}
TYPE_NAMES = {
    "MTT": "Mapping task",
    "MTT_TEST": "Mapping test run",
    "MTT_DP": "Data preview",
    "WORKFLOW": "Linear taskflow",
    "DSS": "Synchronization task",
    "DRS": "Replication task",
    "PCS": "PowerCenter task",
}
_STATUS_WORDS = {"1": "Success", "2": "Warning", "3": "Failed", "4": "Not Started"}
_USER_STOP = re.compile(r"\bwas stopped by user\b", re.IGNORECASE)
_UTC_TIMES = Fields(started="startTimeUtc", ended="endTimeUtc")
_EASTERN_TIMES = Fields(started="startTime", ended="endTime")
_FOUR_COUNTS = ("successSourceRows", "failedSourceRows", "successTargetRows", "failedTargetRows")
_STEP_COUNT = {"source": "read", "target": "written"}


# The names by which payloads refer to each other's runs: one name, or none if its part is missing.
def by_entry_id(log_id: str) -> tuple[str, ...]:
    return (f"entry {log_id}",) if log_id else ()


def by_run_number(task: str, number: str) -> tuple[str, ...]:
    return (f"task {task} #{number}",) if number else ()


def by_log_file(file_name: str) -> tuple[str, ...]:
    return (f"log {file_name.lower().removesuffix('.log')}",) if file_name else ()


def added(*parts: int | None) -> int | None:
    """A sum of reported figures, which is not known if any of them is not."""
    total = 0
    for part in parts:
        if part is None:
            return None
        total += part
    return total


def row_counts(record: Record, transformation_errors: int = 0) -> Counts:
    """The totals fields are 0 in real logs, so the four counts are the only source."""
    if not any(map(record.has, _FOUR_COUNTS)):
        return {}
    source, source_failed, target, target_failed = map(record.count, _FOUR_COUNTS)
    return {
        "read": added(source, source_failed),
        "written": target,
        "rejected": added(source_failed, target_failed, transformation_errors),
    }


def _span(record: Record, draft: Draft, within: Span | None) -> Span:
    if record.raw(_UTC_TIMES.started) or not record.raw(_EASTERN_TIMES.started):
        return record.span(_UTC_TIMES, within)
    if within is None and not re.search(r"[+-]\d\d:?\d\d$", record.text(_EASTERN_TIMES.started)):
        draft.reading.cells.times.assume("Times without a UTC twin were converted from America/New_York.")
    eastern: tzinfo = ZoneInfo("America/New_York")
    return record.span(_EASTERN_TIMES, within, wall_zone=eastern)


def _status(record: Record, message: str) -> tuple[str, State]:
    word = record.identifier("state|executionState")
    word = _STATUS_WORDS.get(word, word)
    state = state_of(word)
    return word, "stopped" if state == "failed" and _USER_STOP.search(message) else state


def _step(record: Record) -> Unit:
    kind = record.text("txType").lower()
    rejected = record.count("failedRows")
    counts: Counts = {"rejected": rejected}
    if kind in _STEP_COUNT:
        good = record.count("successRows")
        counts = {_STEP_COUNT[kind]: added(good, rejected) if kind == "source" else good, "rejected": rejected}
    if record.raw("affectedRows") is not None:
        counts["affected"] = record.count("affectedRows")
    name = record.name("txName") or "(unnamed)"
    return Unit.of({"name": name, "kind": kind if kind in _STEP_COUNT else "transformation", "counts": counts})


def _entry(record: Record, draft: Draft, depth: int) -> Facts:
    """An entry, with its own unnamed detail rows folded into it. Parameter values are never read."""
    if depth > MAX_NESTING:
        raise BadRecord(f"{draft.record.place}: its entries are nested more than {MAX_NESTING} deep")
    span = _span(record, draft, draft.span if depth else None)
    if not depth:
        draft.span = span
    attributes = record.nested("logEntryItemAttrs")
    log_file = attributes.text("Session Log File Name")
    messages = [record.error_text("errorMsg")]
    units = draft.each(record.children("transformationEntries"), _step)
    properties = {
        "Agent ID": record.text("agentId"),
        "Runtime Environment ID": record.text("runtimeEnvironmentId"),
        "Error Code": attributes.text("ERROR_CODE").lstrip("0"),
        "Session Log": log_file,
    }
    for label in filter(record.raw, ("entries", "items", "children", "subTaskEntries")):
        for child, facts in draft.each(record.children(label), lambda child: (child, _entry(child, draft, depth + 1))):
            if name := child.name("objectName"):
                number = child.identifier("runId")
                if name != record.name("taskName|objectName") or number != record.identifier("runId"):
                    facts |= {"properties": {}, "links": facts["links"] + by_run_number(name, number)}
                    units.append(Unit(name=name, kind="task", id=number, **facts))
                    continue
            messages.append(facts["message"])
            units += facts["units"]
            properties |= facts["properties"]
    message = next(filter(None, messages), "")
    status, state = _status(record, " ".join(messages))
    transformation_errors = sum(
        unit.counts.get("rejected") or 0 for unit in walk(units) if unit.kind == "transformation"
    )
    return {
        "status": status,
        "state": state,
        "started": span.started,
        "ended": span.ended,
        "message": message,
        "counts": row_counts(record, transformation_errors),
        "units": units,
        "properties": {label: value for label, value in properties.items() if value},
        "links": by_log_file(properties["Session Log"]),
    }


def _read_entry(record: Record, draft: Draft) -> Facts:
    if not record.text("state|executionState"):
        raise record.fault("state|executionState", BadCell("not a state from 1 to 4"))
    facts = _entry(record, draft, 0)
    job, number, kind = record.required("taskName|objectName"), record.identifier("runId"), record.text("type").upper()
    own = {
        "Task Type": TYPE_NAMES.get(kind, kind),
        "Schedule": record.text("scheduleName"),
        "Run Context": record.text("runContextType"),
    }
    return facts | {
        "job": job,
        "job_id": record.identifier("objectId|taskId"),
        "id": record.identifier("id") or number,
        "number": number,
        "started_by": record.text("startedBy") or record.text("scheduleName"),
        "test": kind in TEST_TYPES,
        "properties": {label: value for label, value in own.items() if value} | facts["properties"],
        "known_as": by_entry_id(record.identifier("id")) + by_run_number(job, number),
    }


_LISTED = Fields(
    name="Task Name|Asset Name|Job Name|Instance Name",
    status="Status|State",
    started="Start Time",
    ended="End Time",
    duration="Duration",
    message="Error Message",
    counts={"written": "Success Rows", "rejected": "Error Rows"},
    properties=(TASK_TYPE, "Task Location|Location", "Runtime Environment"),
    other=("Started By", "Run ID|Instance ID"),
)


def _read_listed(record: Record, draft: Draft) -> Facts:
    return {"number": record.identifier("Run ID|Instance ID")}


SOURCE = Source(
    name="informatica-task",
    title="Informatica task",
    reads="Activity log (JSON or XML; list or by id), activity monitor, and the console's list of jobs",
    evidence="captured; XML and console: fields only",
    payloads=(
        Payload(
            ("objectName|objectId", "runId", "state", "successTargetRows|startTimeUtc|objectId|@type"), _read_entry
        ),
        Payload(("taskName", "runId", "executionState"), _read_entry),
    ),
    console=Console(
        run=Pane(((_LISTED.name, TASK_TYPE, _LISTED.status, _LISTED.started),), _LISTED),
        read=_read_listed,
        id="Run ID|Instance ID",
        task_types="^(mapping(task)?|mtt.*|synchronizationtask|dss|drs|pcs|workflow|lineartaskflow)$",
    ),
    numbered=True,
)
