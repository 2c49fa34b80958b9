"""Incidents as the site shows them: in tables, and in the feed."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from reportgen import phrases
from reportgen.analysis.brief import Brief, time_to_recover
from reportgen.analysis.timeline import Incident
from reportgen.publish.plan import Plan
from reportgen.render.paths import incident_path
from reportgen.render.tables import Column, Table, table_of


class IncidentRef(NamedTuple):
    """Enough to order an incident and tell whether it changed, without loading its runs."""

    time: float
    job: str
    incident: Incident
    stamp: int


class IncidentView(NamedTuple):
    job: str
    path: str
    first: Brief
    last: Brief
    recovery: Brief | None
    runs: int  # from the first failure to the last run before the recovery

    @property
    def time_to_recover(self) -> float | None:
        return time_to_recover(self.first, self.recovery) if self.recovery else None

    @property
    def updated(self) -> float:
        return self.recovery.recovered_at if self.recovery else self.last.heard


def incident_view(plan: Plan, ref: IncidentRef, title: str, brief_at: Callable[[int], Brief]) -> IncidentView:
    shown = {at: plan.shown(brief_at(at)) for at in set(ref.incident) if at is not None}
    first, last, recovery = (None if at is None else shown[at] for at in ref.incident)
    assert first and last and first.failure
    return IncidentView(
        title,
        incident_path(ref.job, first.key),
        first.failure,
        last,
        recovery,
        ref.incident.last - ref.incident.first + 1,
    )


def incident_table(plan: Plan, incidents: Sequence[IncidentView], root: str, *, with_job: bool) -> Table:
    clock = plan.templates.clock
    began = [clock.minute(each.first.at) or "No time" for each in incidents]
    columns = [
        (Column("Job" if with_job else "Began", "name"), [each.job for each in incidents] if with_job else began),
        (Column("Status", "status"), ["Recovered" if each.recovery else "Open" for each in incidents]),
        (Column("Began", "short"), began if with_job else []),
        (Column("Runs", "number"), [phrases.number(each.runs) for each in incidents]),
        (
            Column("Recovered", "short"),
            [clock.minute(each.recovery.recovered_at) if each.recovery else "" for each in incidents],
        ),
        (Column("Time to recover", "number"), [phrases.duration(each.time_to_recover) for each in incidents]),
    ]
    return table_of(
        columns,
        ["ok" if each.recovery else "failed" for each in incidents],
        [0] * len(incidents),
        [each.first.cause for each in incidents],
        [root + each.path for each in incidents],
        [clock.day(each.first.at) for each in incidents],
    )
