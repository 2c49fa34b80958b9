"""Airbyte jobs, from the public API or, with attempts and streams, from the configuration API."""

from dataclasses import replace

from reportgen.exports.records import Fields, Record
from reportgen.model import ENDED, Unit
from reportgen.sources.base import Facts, Payload, Source
from reportgen.sources.reading import Draft

_PUBLIC = Fields(
    status="status", started="startTime", duration="duration", counts={"written": "rowsSynced", "bytes": "bytesSynced"}
)
_JOB = Fields(status="status", started="startedAt|createdAt")
_ATTEMPT = replace(_JOB, ended="endedAt", counts={"written": "recordsSynced", "bytes": "bytesSynced"})
_STATISTICS = {"read": "recordsEmitted", "written": "recordsCommitted"}


def _run(job: Record, draft: Draft, fields: Fields) -> Facts:
    facts = draft.run_outcome(job, fields)
    updated = job.time("lastUpdatedAt|updatedAt")
    draft.guessed_name = connection = job.identifier("connectionId|configId")
    return facts | {
        "job": job.name("connectionName"),
        "job_id": connection,
        "id": job.identifier("jobId|id"),
        "mode": job.text("jobType|configType").replace("_", " ").capitalize(),
        "started": facts["started"] or job.time("createdAt"),
        "updated": updated,
        "ended": updated if facts["state"] in ENDED else None,
    }


def _stream(row: Record) -> Unit:
    name = ".".join(filter(None, [row.name("streamNamespace"), row.required("streamName")]))
    return Unit(name=name, kind="stream", counts=row.nested("stats").counts(_STATISTICS))


def _read_config(record: Record, draft: Draft) -> Facts:
    def attempt(row: Record) -> Facts:
        row = row.nested("attempt") if row.has("attempt") else row  # a single job wraps each attempt once more
        facts = draft.outcome(row, _ATTEMPT)
        failures = draft.each(
            row.nested("failureSummary").children("failures"),
            lambda f: f.text("externalMessage|internalMessage") or None,
        )
        return facts | {
            "message": "\n".join(dict.fromkeys(failures)),
            "counts": facts["counts"] | row.nested("totalStats").counts(_STATISTICS),
            "units": draft.each(row.children("streamStats"), _stream),
        }

    facts = _run(record.nested("job"), draft, _JOB)
    attempts = draft.each(record.children("attempts"), attempt)
    if all(each["started"] for each in attempts):
        attempts.sort(key=lambda each: each["started"])
    units = [
        Unit(name=f"Attempt {at}", kind="attempt", superseded=at < len(attempts), **each)
        for at, each in enumerate(attempts, start=1)
    ]
    return facts | {"units": units, "message": units[-1].message if units else ""}


SOURCE = Source(
    name="airbyte",
    title="Airbyte",
    reads="Jobs from the public API, and from the configuration API with attempts and streams",
    evidence="documented",
    payloads=(
        Payload(("jobId", "connectionId", "status"), lambda record, draft: _run(record, draft, _PUBLIC)),
        Payload(("job", "attempts"), _read_config),
    ),
    noun="record",
    labels={"read": "Emitted", "written": "Committed"},
    one_to_one=True,
)
