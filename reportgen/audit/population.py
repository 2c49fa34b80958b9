"""The runs of a period, with what is needed to show that they are all there."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from itertools import islice
from typing import Any, NamedTuple

from reportgen.analysis.brief import Brief
from reportgen.analysis.checks import difference
from reportgen.analysis.contract import run_data
from reportgen.analysis.notes import JobNotes, Note
from reportgen.analysis.profiles import Profile
from reportgen.analysis.review import Selection
from reportgen.analysis.schedule import Attendance, NumberGap, attendance, number_gaps
from reportgen.analysis.timeline import Timeline
from reportgen.history.identity import seconds
from reportgen.history.store import FUTURE_SECONDS, History, known_time
from reportgen.model import Export
from reportgen.render.clock import Clock

_DAY = 86400
_VENDORS_KEEP = 35 * _DAY  # how far back an export that could not be read may have reached


@dataclass(frozen=True)
class Request:
    first_day: date
    last_day: date
    now: datetime
    selection: Selection = field(default_factory=Selection)
    sample: int = 0
    seed: str = ""


class Member(NamedTuple):
    """A run of the population."""

    profile: Profile
    position: int
    brief: Brief
    data: dict[str, Any]  # as `run_data` gives it
    measure: str
    error: str
    unexplained: int  # net, so that it adds up with the explained difference
    followed_by: Brief | None  # for an exception: the run that recovered it, or the next that was ok
    notes: Sequence[Note]
    reaches_outside: bool  # a continuous run, whose counts are of more than the period

    @property
    def exception(self) -> Brief | None:
        """The run as it stands if it needs attention, else as it stood when it failed."""
        return self.brief if self.brief.real and self.brief.verdict == "attention" else self.brief.failure

    @property
    def difference(self) -> int | None:
        return difference(self.data["counts"])


class JobCoverage(NamedTuple):
    profile: Profile
    attendance: Attendance
    gaps: list[NumberGap]
    runs: int
    unfinished: int
    numbered: bool
    only_tests: bool


class Reconciliation(NamedTuple):
    """read = reported + repeats + filtered_out + unreadable"""

    read: int
    reported: int
    repeats: int
    filtered_out: int
    unreadable: int


@dataclass
class Population:
    start: float
    end: float
    members: list[Member]
    coverage: list[JobCoverage]
    inputs: list[Export]
    reconciliation: Reconciliation
    uncovered: dict[str, list[tuple[date, date]]]  # by source: stretches of days that no export reaches
    undated: int  # runs with no time, which belong to no period

    def sample(self, size: int, seed: str) -> list[int]:
        """The numbers of the runs whose SHA-256 of "seed:number" is lowest, which anyone can work out again."""
        numbers = [number for number, member in enumerate(self.members, start=1) if not member.brief.test]
        return sorted(sorted(numbers, key=lambda number: hashlib.sha256(f"{seed}:{number}".encode()).digest())[:size])


def gather(
    history: History, timelines: Iterable[Timeline], request: Request, notes: Sequence[Note], clock: Clock
) -> Population:
    start, end = clock.midnight(request.first_day), clock.midnight(request.last_day + timedelta(days=1))
    members: list[Member] = []
    coverage = []
    sources: set[str] = set()
    undated = 0
    for timeline in timelines:
        own = _members(timeline, start, end, request.now.timestamp(), JobNotes(notes, timeline))
        members += own
        sources.add(timeline.job.source)
        undated += timeline.position_at(1)
        attended = attendance(timeline, start, end, request.now.timestamp())
        gaps = [gap for gap in number_gaps(timeline) if gap.after < end and gap.before >= start]
        if own or gaps or attended.expected or attended.lapses:
            coverage.append(
                JobCoverage(
                    timeline.profile,
                    attended,
                    gaps,
                    len(own),
                    sum(m.brief.verdict == "pending" for m in own),
                    timeline.source.numbered,
                    bool(own) and all(member.brief.test for member in own),
                )
            )
    members.sort(key=lambda member: (member.brief.time, member.profile.title, member.brief.key))
    inputs, reconciliation = _reconcile(history, {member.brief.key for member in members}, sources, start, end)
    last_day = min(request.last_day, clock.local(request.now).date())
    uncovered = {
        source: _uncovered(
            [_span(e, members, request.now) for e in inputs if source in e.sources], request.first_day, last_day, clock
        )
        for source in sorted(sources - {""})
    }
    coverage.sort(key=lambda job: job.profile.title.casefold())
    return Population(
        start,
        end,
        members,
        coverage,
        inputs,
        reconciliation,
        {source: days for source, days in uncovered.items() if days},
        undated,
    )


def _members(timeline: Timeline, start: float, end: float, now: float, notes: JobNotes) -> list[Member]:
    """The runs that started in the period, and any continuous run that started earlier and reaches into it."""
    first = max(0, timeline.position_at(start) - 3)
    members = []
    recoveries: dict[str, Brief] = {}
    next_ok = None
    for position, brief in islice(timeline.newest_first(), len(timeline) - first):
        if brief.time <= now and brief.recovers:
            recoveries[brief.recovers] = brief
        if brief.time < end and (brief.time >= start or (brief.continuous and brief.heard >= start)):
            assessment = timeline.assessment(position)
            # A restart that leaves the run needing attention has put nothing right.
            by_recovery = brief.failure and brief.verdict != "attention"
            members.append(
                Member(
                    timeline.profile,
                    position,
                    _within(brief, start, end),
                    run_data(assessment, with_units=False),
                    timeline.source.measure,
                    assessment.error,
                    sum(assessment.unexplained_gaps),
                    followed_by=recoveries.get(brief.incident or brief.recovers) if by_recovery else next_ok,
                    notes=notes.on_run(brief),
                    reaches_outside=brief.continuous and (brief.time < start or brief.heard >= end),
                )
            )
        if brief.time <= now and brief.real and brief.succeeded and brief.verdict == "ok":
            next_ok = brief
    return members


def _within(brief: Brief, start: float, end: float) -> Brief:
    """A continuous run's trouble belongs to the period in which it was seen."""
    if not brief.continuous:
        return brief
    restart = brief.restart if brief.restart and start <= brief.restart.failed < end else None
    verdict = "pending" if brief.heard >= end and brief.verdict != "ok" else brief.verdict
    return brief.model_copy(update={"restart": restart, "verdict": verdict})


def _reconcile(
    history: History, reported: set[str], sources: set[str], start: float, end: float
) -> tuple[list[Export], Reconciliation]:
    """The inputs are the exports that hold a reported run, that reach the period, or that might have if read."""
    of_reported: Counter[str] = Counter()
    of_others: Counter[str] = Counter()
    for sha256, run, count in history.sighting_counts():
        (of_reported if run in reported else of_others)[sha256] += count
    unresolved = {
        export.sha256
        for export in history.unresolved_exports()
        if not export.last and (not export.came_after or start - _DAY <= known_time(export) < end + _VENDORS_KEEP)
    }
    inputs = [
        export
        for export in history.exports()
        if export.sha256 in of_reported
        or export.sha256 in unresolved
        or (
            sources.intersection(export.sources)
            and export.first
            and seconds(export.first) < end
            and seconds(export.last) >= start
        )
    ]
    read = sum(export.records for export in inputs)
    filtered_out = sum(of_others[export.sha256] for export in inputs)
    unreadable = read - of_reported.total() - filtered_out
    return inputs, Reconciliation(read, len(reported), of_reported.total() - len(reported), filtered_out, unreadable)


def _span(export: Export, members: Sequence[Member], now: datetime) -> tuple[float, float]:
    """One run with a mistyped year must not make its export cover every day until then."""
    first, last = seconds(export.first), seconds(export.last)
    if last > now.timestamp() + FUTURE_SECONDS:
        own = (m.brief.heard for m in members if any(origin["sha256"] == export.sha256 for origin in m.data["origins"]))
        last = max(own, default=first)
    return first, last


def _uncovered(
    times: Sequence[tuple[float, float]], first_day: date, last_day: date, clock: Clock
) -> list[tuple[date, date]]:
    """An export covers the days from its first run to its last."""
    one_day = timedelta(days=1)
    spans = sorted((clock.local(first).date(), clock.local(last).date()) for first, last in times if first)
    stretches, day = [], first_day
    for opening, closing in [*spans, (last_day + one_day, last_day)]:
        if day < opening and day <= last_day:
            stretches.append((day, min(opening - one_day, last_day)))
        day = max(day, closing + one_day)
    return stretches
