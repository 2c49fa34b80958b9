"""Figures derived from a run's facts."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from reportgen.model import ACTIVE, WORST_FIRST, Counts, Outcome, Run, State, Unit

# Levels and figures with no direction, whose sum over units would mean nothing.
NEVER_SUMMED = frozenset({"total_rows", "destination_rows", "rows"})

_SEVERITY = {state: rank for rank, state in enumerate(WORST_FIRST)}


class Totals(NamedTuple):
    counts: Counts
    partial: frozenset[str] = frozenset()  # sums that lack a unit's figure


def walk(units: Iterable[Unit], *, superseded: bool = False) -> list[Unit]:
    """Every unit of a tree, parents first. Earlier attempts are left out unless asked for."""
    found = []
    for unit in units:
        if superseded or not unit.superseded:
            found.append(unit)
            if unit.units:
                found += walk(unit.units, superseded=superseded)
    return found


def sum_units(units: Iterable[Unit]) -> Totals:
    sums: Counts = {}
    partial: set[str] = set()
    for unit in units:
        if unit.superseded:
            continue
        counts = unit.counts
        if unit.units:
            counts, lacking = with_sums(counts, sum_units(unit.units))
            partial |= lacking
        for key, value in counts.items():
            if value is not None:
                sums[key] = (sums.get(key) or 0) + value
            elif unit.state != "skipped":
                sums.setdefault(key, None)
                partial.add(key)
    for key in NEVER_SUMMED.intersection(sums):
        del sums[key]
    return Totals(sums, frozenset(key for key in partial if sums.get(key) is not None))


def with_sums(reported: Counts, sums: Totals) -> Totals:
    """The reported figures, and the sum of the units wherever none is reported."""
    derived = {key: value for key, value in sums.counts.items() if reported.get(key) is None}
    return Totals({**reported, **derived}, sums.partial.intersection(derived))


def unit_counts(unit: Unit) -> Counts:
    return with_sums(unit.counts, sum_units(unit.units)).counts if unit.units else unit.counts


def duration_of(step: Outcome) -> float | None:
    if step.duration is None and step.started and step.ended:
        return (step.ended - step.started).total_seconds()
    return step.duration


def reach_of(step: Outcome) -> datetime | None:
    """The last moment that a step's own times tell of."""
    if step.ended is None and step.started and step.duration:
        return step.started + timedelta(seconds=step.duration)
    return step.ended or step.started


def span_of(steps: Sequence[Outcome]) -> tuple[datetime | None, datetime | None]:
    """From the first start to the last moment of some steps."""
    return (
        min((step.started for step in steps if step.started), default=None),
        max(filter(None, map(reach_of, steps)), default=None),
    )


def span_of_tree(units: Sequence[Unit]) -> tuple[datetime | None, datetime | None]:
    """The same for units at any depth, since a group may have no times of its own."""
    return span_of(walk(units, superseded=True))


def last_heard(run: Run) -> datetime | None:
    """The latest time anywhere in a run: how recent this account of it is."""
    times = [reach_of(run), run.updated]
    if run.state in ACTIVE or (run.ended is None and run.duration is None):
        times += map(reach_of, walk(run.units, superseded=True))
        times += (alert.time for alert in run.alerts)
        times += (series.points[-1][0] for series in run.series if series.points)
    return max(filter(None, times), default=None)


def severity(state: State | None) -> int:
    """0 for the worst state. A unit with no status of its own ranks as one that succeeded."""
    return _SEVERITY[state or "succeeded"]


def combined_state(steps: Iterable[Outcome]) -> State:
    """The state of something known only by its parts."""
    return min(_states(steps), key=severity, default="unknown")


def _states(steps: Iterable[Outcome]) -> Iterator[State]:
    for step in steps:
        if isinstance(step, Unit) and step.superseded:
            continue
        if step.state:
            yield step.state
        elif isinstance(step, Unit):
            yield from _states(step.units)
