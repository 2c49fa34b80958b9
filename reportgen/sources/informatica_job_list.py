"""Informatica's job lists (OData), whose records are summaries of the other sources' runs."""

from dataclasses import replace

from reportgen.exports.labels import plain
from reportgen.exports.records import Fields, Record
from reportgen.sources import (
    informatica_dynamic,
    informatica_file,
    informatica_replication,
    informatica_streaming,
    informatica_task,
    informatica_taskflow,
)
from reportgen.sources.base import Facts, Payload, Source
from reportgen.sources.console import source_by_type
from reportgen.sources.reading import Draft

_TYPED = [
    module.SOURCE for module in (informatica_replication, informatica_file, informatica_streaming, informatica_dynamic)
]
_FIELDS = Fields(
    status="status",
    started="startTime",
    ended="endTime",
    duration="duration",
    duration_unit="ms",
    message="errorMessage",
    properties=("Task Location|location", "Runtime Environment|runtimeEnvName|runtimeEnv"),
)
_WITH_ROWS = replace(_FIELDS, counts={"written": "successRows", "rejected": "errorRows"})


def _read(record: Record, draft: Draft) -> Facts:
    kind = record.text("assetType").upper()
    source = source_by_type(record, _TYPED) or informatica_task.SOURCE
    # A taskflow's own status has these same fields, with its duration in seconds.
    if kind == "TASKFLOW":
        facts = informatica_taskflow.read_taskflow(record, draft)
        return facts | {"duration": None} if facts["ended"] else facts
    job, number = record.required("assetName"), record.identifier("runId")
    counts_rows = source in (informatica_task.SOURCE, informatica_dynamic.SOURCE)
    facts = draft.run_outcome(record, _WITH_ROWS if counts_rows else _FIELDS)
    return facts | {
        "source": source.name,
        "job": job,
        "id": number,
        "number": number,
        "started_by": record.text("startedBy"),
        "continuous": source is informatica_streaming.SOURCE or plain(facts["status"]) == "upandrunning",
        "start_is_shared": source is informatica_replication.SOURCE,
        "test": kind in informatica_task.TEST_TYPES,
        "properties": record.properties(_FIELDS),
        "known_as": informatica_task.by_run_number(job, number),
    }


SOURCE = Source(
    name="informatica-job-list",
    title="Informatica job list",
    reads="MIJobs and JobLogEntries; each record becomes a run of its own task type",
    evidence="fields only",
    payloads=(Payload(("assetName", "assetType", "runId", "status"), _read),),
)
