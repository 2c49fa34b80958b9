"""Informatica taskflows and their subtasks."""

from reportgen.exports.faults import MAX_NESTING, BadRecord
from reportgen.exports.records import Fields, Record
from reportgen.model import Unit
from reportgen.sources.base import Facts, Payload, Source
from reportgen.sources.informatica_task import by_run_number
from reportgen.sources.reading import Draft

_FIELDS = Fields(
    name="assetName",
    status="status",
    started="startTime",
    ended="endTime",
    duration="duration",
    duration_unit="s",
    message="errorMessage",
    counts={"written": "successRows", "rejected": "errorRows"},
    properties=("Task Type|assetType", "Task Location|location", "Runtime Environment|runtimeEnvName|runtimeEnv"),
)


def _subtasks(record: Record, draft: Draft, depth: int) -> list[Unit]:
    if depth > MAX_NESTING:
        raise BadRecord(f"{draft.record.place}: its subtasks are nested more than {MAX_NESTING} deep")

    def subtask(row: Record) -> Unit:
        number = row.identifier("runId")
        links = by_run_number(row.name("assetName"), number)
        return draft.unit(
            row, _FIELDS, "task", unknown_too=False, id=number, links=links, units=_subtasks(row, draft, depth + 1)
        )

    return draft.each(record.nested("subtaskDetails").nested("details").children("tasks"), subtask)


def read_taskflow(record: Record, draft: Draft) -> Facts:
    job, number = record.required("assetName"), record.identifier("runId")
    return draft.run_outcome(record, _FIELDS) | {
        "source": SOURCE.name,
        "job": job,
        "id": number,
        "updated": record.time("updateTime"),
        "started_by": record.text("startedBy"),
        "properties": record.properties(_FIELDS),
        "units": _subtasks(record, draft, 0),
        "known_as": by_run_number(job, number),
    }


SOURCE = Source(
    name="informatica-taskflow",
    title="Informatica taskflow",
    reads="The API's taskflow status, with subtasks",
    evidence="fields only",
    payloads=(Payload(("assetName", "runId", "status", "subtaskDetails"), read_taskflow),),
    labels={"written": "Success rows", "rejected": "Error rows"},
)
