"""Informatica streaming ingestion: a deployment, its throughput and alerts, and its past runs."""

from datetime import datetime

from reportgen.exports.faults import BadCell
from reportgen.exports.records import Fields, Record
from reportgen.model import Alert, Series
from reportgen.sources.base import TASK_TYPE, Console, Facts, Pane, Payload, Source
from reportgen.sources.informatica_replication import ENDS
from reportgen.sources.reading import Draft

# The vendor's "totals" are averages, and its kb are kilobits.
_MEASURES = {"Total messages": "messages a second", "Total kb": "kilobits a second"}
_SIDES = ("Source", "Target")
_UNDEPLOYED: Facts = {"status": "Undeployed", "state": "stopped"}

_RUN = Fields(
    name="Job Name|Task Name",
    status="Status|State",
    started="Start Time",
    ended="End Time",
    duration="Duration",
    properties=("Version", TASK_TYPE, "Task Location", "Secure Agent", "Runtime Environment", *ENDS),
    other=("Started By", "Download Log", "Run ID|Job ID"),
)
_WIDE_LABELS = tuple(f"{side} {label}" for side in _SIDES for label in _MEASURES)
_THROUGHPUT = Pane(
    (("Time", "|".join((*_MEASURES, *_WIDE_LABELS))),),
    Fields(other=("Time", "Node|Side|Series", *_MEASURES, *_WIDE_LABELS)),
)
_ALERTS = Pane((("Alert", "Time"),), Fields(other=("Alert", "Time")))
_API_RUN = Fields(started="deployedAt", ended="undeployedAt")


def _points(row: Record) -> list[tuple[tuple[str, str], datetime, float]]:
    time = row.time("Time")
    if time is None:
        raise row.fault("Time", BadCell("not a date and time"))
    node = row.text("Node|Side|Series").capitalize() or "Job"
    places = [(node, label, measure) for label, measure in _MEASURES.items()]
    places += [(side, f"{side} {label}", measure) for side in _SIDES for label, measure in _MEASURES.items()]
    return [
        ((name, measure), time, value) for name, label, measure in places if (value := row.decimal(label)) is not None
    ]


def _alert(row: Record) -> Alert:
    if not (text := row.text("Alert")):
        raise row.missing("Alert")
    return Alert(text=text, time=row.time("Time"))


def _read_console(record: Record, draft: Draft) -> Facts:
    series: dict[tuple[str, str], dict[datetime, float]] = {}
    for points in draft.each(_THROUGHPUT, _points):
        for key, time, value in points:
            series.setdefault(key, {})[time] = value
    facts = {
        "continuous": True,
        "series": [
            Series(name=name, measure=measure, points=tuple(sorted(points.items())))
            for (name, measure), points in sorted(series.items())
        ],
        "alerts": draft.each(_ALERTS, _alert),
    }
    # A past run has no status: it ended by being undeployed.
    return facts | _UNDEPLOYED if not record.text(_RUN.status) and draft.span.ended else facts


def _read_api(record: Record, draft: Draft) -> Facts:
    facts = draft.run_outcome(record, _API_RUN)
    version = record.text("dataflowVersion")
    return (
        facts
        | (_UNDEPLOYED if facts["ended"] else {"status": "Deployed", "state": "running"})
        | {
            "job": record.name("dataflowName"),
            "job_id": record.identifier("dataflowId"),
            "id": record.identifier("runId"),
            "continuous": True,
            "properties": {"Version": version} if version else {},
        }
    )


SOURCE = Source(
    name="informatica-streaming",
    title="Informatica streaming",
    reads="Console page with its throughput, alerts and past runs, and the API's list of runs",
    evidence="our layout; API: fields only",
    payloads=(Payload(("dataflowId|dataflowName", "deployedAt"), _read_api),),
    console=Console(
        run=Pane(
            (
                ("Job Name", "Version", "Secure Agent|Runtime Environment|Task Location", "Status"),
                ("Job Name", "Secure Agent", "Status"),
            ),
            _RUN,
        ),
        read=_read_console,
        panes=(_THROUGHPUT, _ALERTS),
        past_runs=Pane((("Version", "Start Time", "End Time"),), _RUN),
        task_types="^(streaming|sidataflow)",
    ),
    noun="message",
    diagram=True,
)
