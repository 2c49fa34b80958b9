"""Informatica file ingestion. Files are counted, not their events: one file may be downloaded, copied and uploaded."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import lru_cache

from reportgen.config import JobSettings
from reportgen.exports.labels import plain
from reportgen.exports.records import Fields, Record
from reportgen.metrics import Totals, duration_of, reach_of
from reportgen.model import ACTIVE, Counts, Finding, Run, Stage, Unit
from reportgen.phrases import counted, duration, listed, number
from reportgen.redact import MASK
from reportgen.rules import finding
from reportgen.sources.base import TASK_TYPE, Console, Facts, Pane, Payload, Source
from reportgen.sources.reading import Draft

_AGENT_TIMEOUT_SECONDS = 200 * 60
_NOT_DELIVERED = "Downloaded, but not delivered"
_NO_TIME = datetime.min.replace(tzinfo=UTC)

_RUN = Fields(
    name="Task Name|Job Name",
    status="State|Status",
    started="Start Time",
    ended="End Time",
    duration="Duration",
    message="Error Message",
    counts={"files_succeeded": "Success Files", "files_failed": "Error Files", "files_duplicate": "Duplicate Files"},
    properties=(TASK_TYPE, "Runtime Environment", "Task Location"),
    other=("Started By", "Run ID|Job ID", "Session Log"),
)
_EVENT = Fields(
    name="Name|File Name",
    status="Status",
    started="Start time",
    duration="Duration",
    duration_unit="ms",
    message="Remarks",
    other=("File size|Size", "Transfer Type"),
)
_EVENTS = Pane(((_EVENT.name, "Transfer Type"), (_EVENT.name, "File size", "Status")), _EVENT)
_API_RUN = Fields(
    status="status",
    started="startTime",
    ended="endTime",
    counts={"files_succeeded": "successFiles", "files_failed": "failedFiles"},
)


def _read_console(record: Record, draft: Draft) -> Facts:
    def event(row: Record) -> tuple[tuple[str, str], Stage, int | None, dict[str, str]]:
        facts = draft.outcome(row, _EVENT)
        if facts["state"] == "stopped" and plain(facts["status"]) == "interrupted":
            facts["state"] = "failed"
        facts["name"] = row.text("Transfer Type") or "Transfer"
        stage = Stage.of(facts)
        name = row.required(_EVENT.name)
        # Redaction may make two names alike, and the later file would then hide the earlier one's failure.
        file = name, str(row.raw(_EVENT.name)).strip() if MASK in name else ""
        return file, stage, row.count("File size|Size"), row.properties(_EVENT, unknown_too=True)

    files: dict[tuple[str, str], tuple[list[Stage], Counts, dict[str, str]]] = {}
    for file, stage, size, properties in draft.each(_EVENTS, event):
        stages, counts, known = files.setdefault(file, ([], {"bytes": None}, properties))
        if stage not in stages[-8:]:
            stages.append(stage)
        if size is not None and (counts["bytes"] is None or stage.state == "succeeded"):
            counts["bytes"] = size
        known.update(properties)
    units = [
        Unit.of({"name": name, "kind": "file", "counts": counts, "properties": properties, **_outcome(stages)})
        for (name, _), (stages, counts, properties) in files.items()
    ]
    return {"units": units}


def _outcome(events: Sequence[Stage]) -> Facts:
    """A file's outcome is that of its last event."""
    if len(events) > 1:
        events = sorted(events, key=lambda event: _delivers(event.name))
        if all(event.started for event in events):
            events.sort(key=lambda event: event.started or _NO_TIME)
    last = events[-1]
    durations = [event.duration for event in events if event.duration is not None]
    return {
        "status": last.status,
        "state": last.state,
        "started": events[0].started,
        "ended": reach_of(last) if len(events) > 1 and last.state not in ACTIVE else None,
        "duration": round(sum(durations), 6) if durations else None,
        "message": "" if last.state in ("succeeded", "skipped") else last.message,
        "stages": events,
    }


@lru_cache(maxsize=64)
def _delivers(transfer_type: str) -> bool:
    return not plain(transfer_type).endswith(("download", "copyfromsource"))


def _read_api(record: Record, draft: Draft) -> Facts:
    facts = draft.run_outcome(record, _API_RUN)
    task, text = record.identifier("taskId"), record.error_text("messageText")
    draft.guessed_name = task
    # The same field says "Job completed normally".
    is_error = facts["state"] != "succeeded" or re.search(r"\b(?<!no )(error|fail|exception)", text, re.IGNORECASE)
    return facts | {
        "job": record.name("taskName"),
        "job_id": task,
        "id": record.identifier("id") or record.identifier("runId"),
        "number": record.identifier("runId"),
        "started_by": record.text("startedBy"),
        "message": text if is_error else "",
        "properties": {"Message": text} if text and not is_error else {},
    }


def _settle(run: Run) -> Run:
    """A download alone is no delivery where the run has uploads, or did not succeed."""
    has_uploads = any(_delivers(event.name) for file in run.units for event in file.stages)
    downloads_suffice = not has_uploads and run.state == "succeeded"

    def settled(file: Unit) -> Unit:
        if len(file.stages) > 1 and file.started != min(event.started or _NO_TIME for event in file.stages):
            file = replace(file, **_outcome(file.stages))  # its events came from several exports
        if file.state != "succeeded" or downloads_suffice:
            return file
        if any(event.state == "succeeded" and _delivers(event.name) for event in file.stages):
            return file
        return replace(file, state="running" if run.state in ACTIVE else "warning", message=_NOT_DELIVERED)

    return replace(run, units=tuple(map(settled, run.units)))


def _sums(run: Run) -> Totals:
    if not run.units:
        return Totals({})
    states = Counter(file.state for file in run.units)
    sizes = [file.counts.get("bytes") for file in run.units if file.state == "succeeded"]
    known = [size for size in sizes if size is not None]
    counts: Counts = {
        "files_succeeded": states["succeeded"],
        "files_failed": states["failed"],
        "files_duplicate": states["skipped"],
        "bytes": sum(known) if known or not sizes else None,
    }
    return Totals(counts, frozenset({"bytes"}) if 0 < len(known) < len(sizes) else frozenset())


def _named(run: Run, status: str) -> list[Unit]:
    return [file for file in run.units if file.state != "succeeded" and plain(file.status) == status]


def _checks(run: Run, settings: JobSettings) -> Iterator[Finding]:
    if infected := _named(run, "quarantined"):
        names = listed([file.name for file in infected])
        yield finding(
            "quarantined", f"{counted(len(infected), 'infected file was', 'infected files were')} quarantined: {names}."
        )
    if doubtful := _named(run, "indoubt"):
        names = listed([file.name for file in doubtful])
        yield finding("in-doubt", f"The previous run met errors while transferring {names}.")
    if run.state in ACTIVE:
        return
    if stuck := [file.name for file in run.units if file.message == _NOT_DELIVERED]:
        yield finding(
            "not-delivered",
            f"{counted(len(stuck), 'file was', 'files were')} downloaded and never delivered: {listed(stuck)}.",
        )
    reported = run.counts.get("files_failed")
    failed = sum(file.state == "failed" for file in run.units)
    # The vendor does not say whether a file that is in doubt, or was never uploaded, is an error file.
    unclear = sum(file.state not in ("failed", "succeeded", "skipped") for file in run.units)
    if run.units and reported is not None and not failed <= reported <= failed + unclear:
        yield finding(
            "total-mismatch",
            f"Error files: the run reports {number(reported)}, and its files come to {number(failed)}. "
            "The export may be partial.",
        )
    if reported and not failed and run.state != "failed":
        yield finding("unit-failed", f"The run reports {counted(reported, 'error file')}.")
    took = duration_of(run) or 0
    if plain(run.status) == "aborted" and took >= _AGENT_TIMEOUT_SECONDS:
        yield finding(
            "agent-timeout",
            f"Aborted after {duration(took)}. A job whose agent is unavailable is aborted after 200 minutes, "
            "so that may be the cause.",
        )


SOURCE = Source(
    name="informatica-file",
    title="Informatica file ingestion",
    reads="Console page with its file events, and the API's list of runs",
    evidence="our layout; API: fields only",
    payloads=(Payload(("taskId", "runId", "status", "startTime", "id|messageText"), _read_api),),
    console=Console(
        run=Pane((("Success Files|Error Files|Duplicate Files", _RUN.status),), _RUN),
        read=_read_console,
        panes=(_EVENTS,),
        task_types="^file|^mitask$",
    ),
    noun="file",
    labels={"files_succeeded": "Success files", "files_failed": "Error files", "files_duplicate": "Duplicate files"},
    volume=("files_succeeded",),
    settle=_settle,
    sums=_sums,
    reconciled=("files_succeeded", "files_duplicate"),
    checks=_checks,
    rerun=lambda run: _named(run, "interrupted"),
    rerun_title="The next run resumes",
)
