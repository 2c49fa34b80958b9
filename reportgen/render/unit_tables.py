"""A run's units and stages as tables. A table has the columns that some row has, under its source's labels."""

import math
import re
from collections.abc import Callable, Sequence
from datetime import datetime
from functools import lru_cache
from heapq import nlargest
from typing import NamedTuple

from reportgen import phrases
from reportgen.analysis.assessment import Assessment
from reportgen.analysis.checks import count_label
from reportgen.history.identity import seconds
from reportgen.metrics import combined_state, duration_of, unit_counts, walk
from reportgen.model import ACTIVE, ENDED, Counts, Outcome, Stage, Unit
from reportgen.render.clock import Clock
from reportgen.render.tables import TONES, Column, Table, status_word, table_of
from reportgen.sources.base import Source

_MOST_COLUMNS = 9  # past this, properties go on a line of their own under each row
_COUNT_ORDER = {key: place for place, key in enumerate(("seen", "read", "written", "rejected"))}
_KIND_ORDER = {"source": 0, "transformation": 1}
_STORED_TIME = re.compile(r"\d{4}-\d\d-\d\dT[\d:.]+\+00:00")
_STARTED, _ENDED, _DURATION = Column("Started", "short"), Column("Ended", "short"), Column("Duration", "number")
_number = lru_cache(maxsize=1024)(phrases.number)
_duration = lru_cache(maxsize=4096)(phrases.duration)


class Placed(NamedTuple):
    """A unit with its place in the tree, and its times worked out once."""

    unit: Unit
    parents: tuple[Unit, ...]
    start: float  # epoch seconds; 0 if it has none
    duration: float | None

    @property
    def path(self) -> str:
        return " / ".join(map(unit_name, (*self.parents, self.unit))) if self.parents else unit_name(self.unit)


def unit_name(unit: Unit) -> str:
    return f"{unit.name} (earlier attempt)" if unit.superseded else unit.name


def placed(units: Sequence[Unit], parents: tuple[Unit, ...] = ()) -> list[Placed]:
    """The tree in an order that does not depend on the export's: by start, then by name."""
    siblings = [Placed(unit, parents, seconds(unit.started), duration_of(unit)) for unit in units]
    rows = []
    for row in sorted(siblings, key=_display_order):
        rows.append(row)
        if row.unit.units:
            rows += placed(row.unit.units, (*parents, row.unit))
    return rows


def _display_order(row: Placed) -> tuple[object, ...]:
    unit, _, start, _ = row
    if not start and unit.units:
        start = min((child.started.timestamp() for child in unit.units if child.started), default=0)
    return start or math.inf, _KIND_ORDER.get(unit.kind, 2), unit.name, unit.id


def count_keys(counts: Sequence[Counts]) -> list[str]:
    keys: dict[str, object] = {}
    for each in counts:
        keys |= each
    return sorted(keys, key=lambda key: _COUNT_ORDER.get(key, len(_COUNT_ORDER)))


def property_text(value: str, clock: Clock) -> str:
    return clock.second(datetime.fromisoformat(value)) if _STORED_TIME.fullmatch(value) else value


def plural(kind: str) -> str:
    return "sources and targets" if kind == "source or target" else f"{kind}s"


@lru_cache(maxsize=256)
def _count_column(key: str, source: Source) -> Column:
    return Column(count_label(key, source), "number")


class UnitTables:
    def __init__(self, assessment: Assessment, clock: Clock) -> None:
        self._assessment = assessment
        self._clock = clock
        self._day = clock.day(assessment.time) + " "

    def units(self, rows: Sequence[Placed], *, as_tree: bool) -> Table:
        units = [row.unit for row in rows]
        kinds = {unit.kind for unit in units}
        names = [unit_name(unit) for unit in units] if as_tree else [row.path for row in rows]
        heading = next(iter(kinds)).capitalize() if len(kinds) == 1 else "Name"
        statuses, tones = self._statuses(units)
        before = [(Column(heading, "name"), names), (Column("Status", "status"), statuses)]
        if len(kinds) > 1:
            before.append(
                (
                    Column("Kind", "short"),
                    [f"{unit.kind} {unit.id}".strip() if len(unit.id) < 9 else unit.kind for unit in units],
                )
            )
        if "file" in kinds:
            before.append((Column("Transfers"), [", ".join(stage.name for stage in unit.stages) for unit in units]))
        counts = [unit_counts(unit) if unit.units else unit.counts for unit in units]
        after = self._measures(units, [row.start for row in rows], [row.duration for row in rows], counts)
        labels = list(dict.fromkeys(label for unit in units for label in unit.properties))
        notes = [unit.message for unit in units]
        if len(before) + len(after) + len(labels) > _MOST_COLUMNS + 3 * (len(labels) == 1):
            notes = ["\n".join(filter(None, [unit.message, self._property_line(unit)])) for unit in units]
        else:
            before += [
                (Column(label), [property_text(unit.properties.get(label, ""), self._clock) for unit in units])
                for label in labels
            ]
        depths = [len(row.parents) for row in rows] if as_tree else [0] * len(rows)
        return table_of(before + after, tones, depths, notes)

    def stages(self, rows: Sequence[Placed]) -> Table:
        """One row a stage. For files, these are the transfer events."""
        pairs = [(row, stage) for row in rows for stage in row.unit.stages]
        stages = [stage for _, stage in pairs]
        of_files = all(row.unit.kind == "file" for row in rows)
        statuses, tones = self._statuses(stages)
        columns = [
            (Column("File" if of_files else "Name", "name"), [row.path for row, _ in pairs]),
            (Column("Transfer type" if of_files else "Stage"), [stage.name for stage in stages]),
            (Column("Status", "status"), statuses),
            *self._measures(
                stages,
                [seconds(stage.started) for stage in stages],
                list(map(duration_of, stages)),
                [row.unit.counts if of_files else stage.counts for row, stage in pairs],
            ),
        ]
        notes = [stage.message for stage in stages]
        if of_files:
            notes = ["\n".join(filter(None, [stage.message, self._property_line(row.unit)])) for row, stage in pairs]
        return table_of(columns, tones, [0] * len(pairs), notes)

    def _statuses(self, steps: Sequence[Unit] | Sequence[Stage]) -> tuple[list[str], list[str]]:
        words = [step.status for step in steps]
        tones = [TONES[step.state] for step in steps]
        job_ended = self._assessment.run.state in ENDED
        for at, step in enumerate(steps if set(tones) - {"ok", "failed"} or not all(words) else ()):
            if step.state is None and isinstance(step, Unit) and any(child.state for child in walk(step.units)):
                state = combined_state(step.units)
                words[at], tones[at] = state.capitalize(), TONES[state]
            elif job_ended and step.state in ACTIVE:
                words[at], tones[at] = f"{status_word(step.status, step.state)} (last seen)", "unknown"
            elif not step.status:
                words[at] = status_word("", step.state)
        return words, tones

    def _measures(
        self, steps: Sequence[Outcome], starts: Sequence[float], took: Sequence[float | None], counts: Sequence[Counts]
    ) -> list[tuple[Column, list[str]]]:
        second, day = self._clock.second, self._day
        columns = []
        if any(starts):
            columns.append((_STARTED, [second(start).removeprefix(day) for start in starts]))
        if None in took:  # start and duration say it all, so the end is shown only where they are missing
            ends = [
                second(step.ended).removeprefix(day) if step.ended and each is None else ""
                for step, each in zip(steps, took, strict=True)
            ]
            columns.append((_ENDED, ends))
        columns.append((_DURATION, list(map(_duration, took))))
        for key in count_keys(counts):
            cells = [_number(each[key]) if key in each else "" for each in counts]
            columns.append((_count_column(key, self._assessment.source), cells))
        return [(column, cells) for column, cells in columns if any(cells)]

    def _property_line(self, unit: Unit) -> str:
        return " · ".join(f"{label}: {property_text(value, self._clock)}" for label, value in unit.properties.items())

    def extremes(
        self, rows: Sequence[Placed], measure: Callable[[Unit], float | None], show: Callable[[float], str]
    ) -> list[tuple[str, str]]:
        measured = ((value, row.unit.name) for row in rows if (value := measure(row.unit)))
        return [(name, show(value)) for value, name in nlargest(5, measured)]
