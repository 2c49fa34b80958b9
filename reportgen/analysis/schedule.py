"""Runs that should have happened: by a cron schedule, by a maximum age, or by the job's own run numbers."""

from collections.abc import Iterator
from datetime import datetime, timedelta, tzinfo
from itertools import pairwise
from typing import NamedTuple
from zoneinfo import ZoneInfo

from reportgen.analysis.timeline import Timeline
from reportgen.config import JobSettings
from reportgen.sources.informatica_task import by_run_number

_EARLY_SECONDS = 300  # an agent's clock may be a little ahead
_WIDEST_CHECKED_GAP = 2000


class Lapse(NamedTuple):
    due: float
    started: float | None = None  # of the run that came late; None if none came


class Attendance(NamedTuple):
    expected: int
    lapses: list[Lapse]
    overdue: bool  # the latest run that was due has not come

    @property
    def missed(self) -> list[Lapse]:
        return [lapse for lapse in self.lapses if lapse.started is None]

    @property
    def late(self) -> list[Lapse]:
        return [lapse for lapse in self.lapses if lapse.started is not None]


class NumberGap(NamedTuple):
    first: int
    last: int
    after: float  # the times of the runs on either side
    before: float


def _occurrences(expression: str, after: float, zone: tzinfo) -> Iterator[float]:
    from cronsim import CronSim

    return (moment.timestamp() for moment in CronSim(expression, datetime.fromtimestamp(after - 1, zone)))


def _maintenance(settings: JobSettings, start: float, end: float, zone: tzinfo) -> list[tuple[float, float]]:
    windows = []
    for window in settings.maintenance:
        if window.start and window.end:
            first, last = (time if time.tzinfo else time.replace(tzinfo=zone) for time in (window.start, window.end))
            windows.append((first.timestamp(), last.timestamp()))
        elif window.schedule and window.duration:
            length = window.duration.total_seconds()
            for opening in _occurrences(window.schedule, start - length, zone):
                if opening > end:
                    break
                windows.append((opening, opening + length))
    return sorted(windows)


def attendance(timeline: Timeline, start: float, end: float, now: float) -> Attendance:
    """The runs due from `start` to before `end`. Nothing is due before a job's first run, or in maintenance."""
    settings = timeline.settings
    if not settings.is_watched:
        return Attendance(0, [], overdue=False)
    zone = ZoneInfo(settings.timezone) if settings.timezone else timeline.zone
    first = timeline.position_at(1)
    if first < len(timeline):
        start = max(start, timeline.entries[first].time - _EARLY_SECONDS)
    end = min(end, now - settings.grace.total_seconds())
    windows = _maintenance(settings, start, end, zone)
    judge = _by_schedule if settings.schedule else _by_age
    found = judge(timeline, start, end, now, zone, windows)
    if settings.schedule and settings.max_age and not found.overdue:
        aged = _by_age(timeline, start, end, now, zone, windows)
        return Attendance(found.expected, [*found.lapses, *aged.lapses[-1:]], overdue=True) if aged.overdue else found
    return found


def _by_schedule(
    timeline: Timeline, start: float, end: float, now: float, zone: tzinfo, windows: list[tuple[float, float]]
) -> Attendance:
    assert timeline.settings.schedule
    grace = timeline.settings.grace.total_seconds()
    briefs = timeline.between(timeline.position_at(start - _EARLY_SECONDS), timeline.position_at(now + 1))
    # A skipped run shows that the scheduler fired; a designer's test does not.
    starts = [brief.time for brief in reversed(briefs) if not brief.test]
    expected, lapses, overdue = 0, [], False
    for due, following in pairwise(_occurrences(timeline.settings.schedule, start, zone)):
        if due >= end:
            break
        early = min(_EARLY_SECONDS, (following - due) / 4)
        while starts and starts[-1] < due - early:
            starts.pop()
        if any(opening <= due < closing for opening, closing in windows):
            continue
        expected += 1
        overdue = not starts
        if not starts or starts[-1] >= following - early:
            lapses.append(Lapse(due))
        elif starts[-1] > due + grace:
            lapses.append(Lapse(due, starts[-1]))
    return Attendance(expected, lapses, overdue)


def _after(windows: list[tuple[float, float]], time: float) -> float:
    """What falls due in maintenance is due when that ends."""
    for first, last in windows:
        time = last if first <= time < last else time
    return time


def _by_age(
    timeline: Timeline, start: float, end: float, now: float, zone: tzinfo, windows: list[tuple[float, float]]
) -> Attendance:
    age = max(60, (timeline.settings.max_age or timedelta()).total_seconds())
    grace = timeline.settings.grace.total_seconds()
    opening = timeline.position_at(start - age)
    before = next(([brief] for _, brief in timeline.newest_first(opening) if not brief.test), [])
    briefs = before + [brief for brief in timeline.between(opening, timeline.position_at(now + 1)) if not brief.test]
    if not briefs:
        return Attendance(1, [Lapse(end)], overdue=True)
    lapses, overdue = [], False
    for brief, following in zip(briefs, [*briefs[1:], None], strict=True):
        came = following.time if following else now
        due = (brief.heard if brief.continuous else brief.time) + age
        due += max(0, (start - due) // age) * age  # what lapsed long before the start is not asked about
        missed = []
        while (due := _after(windows, due)) < min(end, came - grace):
            missed.append(Lapse(due))
            due += age
        overdue = following is None and bool(missed) and now - end <= grace + 1
        lapses += [lapse for lapse in missed if lapse.due >= start] or (missed[-1:] if overdue else [])
    return Attendance(0, lapses, overdue)


def number_gaps(timeline: Timeline) -> list[NumberGap]:
    """Run numbers that no export has, as a run or as a taskflow's child."""
    times = {
        number: entry.time
        for number, entry in zip(timeline.numbers, timeline.entries, strict=True)
        if number is not None
    }
    job = timeline.job
    gaps: list[NumberGap] = []
    for before, after in pairwise(sorted(times)):
        if after - before > _WIDEST_CHECKED_GAP:
            gaps.append(NumberGap(before + 1, after - 1, times[before], times[after]))
            continue
        for number in range(before + 1, after):
            names = (link for name in job.names for link in by_run_number(name, str(number)))
            if any(timeline.history.holds_part(job.scope, name) for name in names):
                continue
            first = gaps.pop().first if gaps and gaps[-1].last == number - 1 else number
            gaps.append(NumberGap(first, number, times[before], times[after]))
    return gaps


def gap_text(gap: NumberGap) -> str:
    return str(gap.first) if gap.first == gap.last else f"{gap.first}–{gap.last}"
