"""dbt's run_results.json. Its args hold paths and variables, and its nodes hold SQL: neither is kept."""

import re
from collections.abc import Iterator
from datetime import timedelta

from reportgen.config import JobSettings
from reportgen.exports.faults import BadFile, NotAnExport
from reportgen.exports.records import Fields, Record
from reportgen.metrics import combined_state, span_of
from reportgen.model import Counts, Finding, Run, Stage, Unit
from reportgen.redact import clean_name
from reportgen.rules import finding
from reportgen.sources.base import Facts, Payload, Source
from reportgen.sources.reading import Draft

_RUN_NOTHING = ("generate", "compile", "parse", "list")
_NODE = Fields(status="status", duration="execution_time", duration_unit="s", message="message")
_TIMING = Fields(started="started_at", ended="completed_at")
_WORDS = {"succeeded": "success", "failed": "error", "warning": "warn", "skipped": "nothing ran"}


def _node(row: Record, draft: Draft, *, ran: bool) -> Unit:
    facts = draft.outcome(row, _NODE)
    stages = draft.each(
        row.children("timing"), lambda step: Stage(name=step.text("name").capitalize(), **draft.outcome(step, _TIMING))
    )
    if len({(stage.started, stage.ended) for stage in stages}) == 1:
        stages = stages[-1:]  # Fusion gives compile and execute one interval
    facts["started"], facts["ended"] = span_of(stages)
    counts: Counts = {}
    response = row.nested("adapter_response")
    if response.text("rows_affected")[:1].isdigit():  # -1 is "not known"
        counts["written"] = response.count("rows_affected")
    if row.text("failures").isdecimal():  # some adapters put words here
        counts["failing_rows"] = row.count("failures")
    facts["counts"] = counts
    if facts["state"] in ("succeeded", "skipped"):
        facts |= {"message": "", "state": facts["state"] if ran else "skipped"}
    kind, _, rest = row.text("unique_id").partition(".")
    name = re.sub(r"\.[0-9a-f]{10}$", "", rest.partition(".")[2]) or rest or kind or "(unnamed node)"
    return Unit(
        name=name,
        kind=kind.replace("_", " ") if rest else "node",
        id=row.text("unique_id"),
        stages=tuple(stages),
        **facts,
    )


def _project(args: Record, draft: Draft) -> str:
    folders = [
        *re.split(r"[/\\]", str(args.raw("project_dir") or ""))[::-1],
        *(up.name for up in draft.reading.path.parents),
    ]
    return draft.reading.options.job_name or clean_name(
        next((name for name in folders if name not in ("", ".", "target")), "dbt")
    )


def _read(record: Record, draft: Draft) -> Facts:
    metadata, args = record.nested("metadata"), record.nested("args")
    if "run-results" not in (metadata.text("dbt_schema_version") or "run-results"):
        raise NotAnExport("it is a dbt artifact other than run_results.json", is_certain=True)
    command = args.text("which|rpc_method").removeprefix("docs.") or "run"
    ran = command not in _RUN_NOTHING
    units = draft.each(record.children("results"), lambda row: _node(row, draft, ran=ran))
    state = combined_state(units) if units or draft.unreadable else "skipped"
    ended, elapsed = metadata.time("generated_at"), record.decimal("elapsed_time")
    started = ended - timedelta(seconds=min(elapsed, 1e8)) if ended and elapsed is not None else None
    return {
        "job": f"{_project(args, draft)} {'docs generate' if command == 'generate' else command}",
        "id": metadata.identifier("invocation_id"),
        "status": _WORDS.get(state, state),
        "state": state,
        "started": started or metadata.time("invocation_started_at"),
        "ended": ended,
        "duration": elapsed,
        "units": units,
        "properties": {"Command": command, "dbt Version": metadata.text("dbt_version")},
    }


def _refuse_old(record: Record, draft: Draft) -> Facts:
    raise BadFile("it is a run_results.json from before dbt 0.19, which has no metadata; upgrade dbt and run again")


def _checks(run: Run, settings: JobSettings) -> Iterator[Finding]:
    if run.properties.get("Command") in _RUN_NOTHING:
        yield finding("nothing-ran", "This command marks every node a success, though it runs none.")
    elif not run.units and not run.unreadable:
        yield finding("nothing-ran", "The file has no results: no node was selected.")


SOURCE = Source(
    name="dbt",
    title="dbt",
    reads="run_results.json, v1 to v6 and Fusion",
    evidence="captured; v3 and Fusion: documented",
    payloads=(
        Payload(("metadata", "results", "elapsed_time|args"), _read),
        Payload(("metadata", "nodes", "sources"), _read),
        Payload(("results", "generated_at", "elapsed_time"), _refuse_old),
    ),
    labels={"written": "Rows affected"},
    checks=_checks,
)
