"""Informatica dynamic mapping tasks: groups of jobs, with their sources and targets."""

from dataclasses import replace

from reportgen.exports.records import Fields, Record
from reportgen.metrics import walk
from reportgen.model import ENDED, Run, Unit
from reportgen.sources.base import TASK_TYPE, Console, Facts, Pane, Payload, Source
from reportgen.sources.informatica_task import by_entry_id, row_counts
from reportgen.sources.reading import Draft, without_repeats

_DISABLED = "Disabled"

_RUN = Fields(
    name="Task name|Job Name",
    status="Status|State",
    started="Start time",
    ended="End time",
    duration="Duration",
    message="Error Message",
    counts={"written": "Success Rows", "rejected": "Error Rows"},
    properties=(TASK_TYPE, "Runtime Environment"),
    other=("Started by", "Instance ID|Run ID"),
)
_JOB = Fields(
    name="Name",
    status="Status",
    started="Start Time",
    ended="End Time",
    message="Error Message",
    counts={"written": "Success Rows", "affected": "Affected Rows", "rejected": "Error Rows"},
    other=("Group",),
)
# The table does not say which of these rows are sources and which targets, so their rows have no direction.
_ENDPOINT = replace(
    _JOB,
    status="",
    counts={"rows": "Success Rows", "affected": "Affected Rows", "rejected": "Error Rows"},
    other=("Group", "Status"),
)
_RESULTS = Pane((("Name", "Success Rows", "Group|Affected Rows"),), _JOB)
_API_RUN = replace(_RUN, properties=("Runtime Environment", "Schedule|scheduleName", "Run Context"))
_API_JOB = replace(_JOB, name="jobName", counts={})


def _in_groups(jobs: list[tuple[str, Unit]]) -> list[Unit]:
    groups: dict[str, list[Unit]] = {}
    for group, job in jobs:
        groups.setdefault(group, []).append(job)
    loose = without_repeats(groups.pop("", []))
    return [
        Unit(name=name, kind="group", units=tuple(without_repeats(units))) for name, units in groups.items()
    ] + loose


def _read_console(record: Record, draft: Draft) -> Facts:
    jobs: dict[str, tuple[Record, list[Record]]] = {}  # by the row's cells, since pasted pages may overlap
    endpoints: list[Record] = []
    rows = draft.rows.get(_RESULTS, ())
    marks_job = "Group" if any(row.filled("Group") for row in rows) else "Status"
    for row in rows:
        if row.filled(marks_job) or not jobs:
            _, endpoints = jobs.setdefault(str(row.values), (row, []))
        else:
            endpoints.append(row)

    def job(row: Record) -> tuple[str, Unit]:
        _, below = jobs[str(row.values)]
        units = draft.each(below, lambda endpoint: draft.unit(endpoint, _ENDPOINT, "source or target"))
        return row.name("Group"), draft.unit(row, _JOB, "job", units=without_repeats(units))

    units = _in_groups(draft.each((row for row, _ in jobs.values()), job))
    return {"units": units, "number": record.identifier("Instance ID|Run ID")}


def _read_api(record: Record, draft: Draft) -> Facts:
    def job(row: Record) -> tuple[str, Unit]:
        more: Facts = {"counts": row_counts(row), "links": by_entry_id(row.identifier("saasLogId"))}
        if row.text("enabled") == "false":
            more |= {"status": _DISABLED, "state": "skipped"}
        return row.name("groupName"), draft.unit(row, _API_JOB, "job", unknown_too=False, **more)

    number = record.identifier("instanceId")
    return draft.run_outcome(record, _API_RUN) | {
        "job": record.name("taskName"),
        "job_id": record.identifier("taskId"),
        "id": number,
        "number": number,
        "updated": record.time("updateTime"),
        "started_by": record.text("startedBy") or record.text("scheduleName"),
        "properties": record.properties(_API_RUN),
        "units": _in_groups(draft.each(record.children("jobs"), job)),
    }


def _resumed(run: Run) -> list[Unit]:
    """Failed and skipped jobs. With jobs skipped and none failed, a warning stopped the task, and is rerun too."""
    jobs = [unit for unit in walk(run.units) if unit.kind == "job" and unit.status != _DISABLED]
    states = {job.state for job in jobs}
    if run.state not in ENDED or not ("failed" in states or {"warning", "skipped"} <= states):
        return []
    again = ("failed", "skipped") if "failed" in states else ("warning", "skipped")
    return [job for job in jobs if job.state in again]


SOURCE = Source(
    name="informatica-dynamic-mapping",
    title="Informatica dynamic mapping",
    reads="Console page with its job results, and the API's run",
    evidence="documented; console: our layout",
    payloads=(Payload(("taskId", "instanceId", "status", "jobs|taskName"), _read_api),),
    console=Console(
        run=Pane((("Instance ID", "Success Rows|Error Rows", _RUN.status),), _RUN),
        read=_read_console,
        id="Instance ID|Run ID",
        panes=(_RESULTS,),
        task_types="^(dynamicmapping|batchmapping)",
    ),
    labels={
        "written": "Success rows",
        "rejected": "Error rows",
        "affected": "Affected rows",
        "rows": "Source or target rows",
    },
    numbered=True,
    reconciled=("written",),
    rerun=_resumed,
    rerun_title="Resume would rerun",
)
