"""A run's charts: its units by status, its stages, its timeline and its throughput."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from reportgen import phrases
from reportgen.analysis.assessment import Assessment
from reportgen.history.identity import seconds
from reportgen.metrics import reach_of, severity
from reportgen.model import Unit
from reportgen.render import charts
from reportgen.render.charts import Bar, Chart, Key
from reportgen.render.clock import Clock
from reportgen.render.tables import TONES, status_word
from reportgen.render.unit_tables import Placed, unit_name

_TIMELINE_ROWS = 20


class Gantt(NamedTuple):
    chart: Chart
    labels: str  # a line for each row
    left_out: int = 0


@dataclass
class RunCharts:
    assessment: Assessment
    rows: Sequence[Placed]
    stages: Mapping[str, float]  # seconds that each was under way
    clock: Clock

    @property
    def tally_title(self) -> str:
        kinds = {unit.kind for unit in self._tallied}
        kind = kinds.pop() if len(kinds) == 1 else "part"
        events = sum(len(unit.stages) for unit in self._tallied) if kind == "file" else 0
        title = f"{phrases.counted(len(self._tallied), kind)} by status"
        return f"{title}, from {phrases.counted(events, 'transfer event')}" if events else title

    @cached_property
    def _tallied(self) -> list[Unit]:
        return [unit for unit in self.assessment.units if unit.state and not (unit.units and unit.units[0].state)]

    @property
    def tally(self) -> Chart | None:
        counted = Counter((unit.state, unit.status) for unit in self._tallied)
        if counted.total() < 2:
            return None
        ordered = sorted(counted.items(), key=lambda item: (severity(item[0][0]), item[0][1]))
        parts = [(TONES[state], count, f"{count:,} {status_word(status, state)}") for (state, status), count in ordered]
        return charts.shares("By status: " + ", ".join(caption for _, _, caption in parts), parts)

    @property
    def stage_bar(self) -> Chart | None:
        stages = self.stages
        if len(stages) < 2 or not any(stages.values()):
            return None
        parts = [
            (charts.series_colour(place), took, f"{name} {phrases.duration(took)}")
            for place, (name, took) in enumerate(stages.items())
        ]
        return charts.shares("Time in each stage: " + ", ".join(caption for _, _, caption in parts), parts)

    @property
    def timeline(self) -> Gantt | None:
        timed = [
            row
            for row in self.rows
            if row.start and not (row.unit.units and any(child.started for child in row.unit.units))
        ]
        if len(timed) < 2 and not (timed and len(timed[0].unit.stages) > 1):
            return None
        shown = timed
        if len(timed) > _TIMELINE_ROWS:
            telling = sorted(timed, key=lambda row: (row.unit.state != "failed", -(row.duration or 0)))
            shown = sorted(telling[:_TIMELINE_ROWS], key=lambda row: row.start)
        colours = {name: charts.series_colour(place) for place, name in enumerate(self.stages)}
        bars = [_bars(row, colours) for row in shown]
        starts, ends, tones = zip(*chain(*bars), strict=True)
        first, step = charts.time_axis(min(starts), max(ends))
        cut = slice(5, 16) if step >= 21600 else slice(11, 16 if step >= 60 else 19)
        used = dict.fromkeys(tones)
        words = {TONES[row.unit.state]: row.unit.status for row in reversed(shown)}
        legend = [Key(colour, name) for name, colour in colours.items() if colour in used]
        legend += [
            Key(tone, words.get(tone) or tone.capitalize()) for tone in used if tone and tone not in colours.values()
        ]
        chart = Chart(
            charts.gantt("When each part ran", bars, first, first + 4 * step),
            x_labels=[self.clock.second(first + tick * step)[cut] for tick in range(5)],
            legend=legend,
        )
        return Gantt(chart, "\n".join(map(_chart_label, shown)), len(timed) - len(shown))

    @property
    def series(self) -> list[Chart]:
        found = []
        for measure in sorted({series.measure for series in self.assessment.run.series}, reverse=True):
            own = [series for series in self.assessment.run.series if series.measure == measure]
            chart = charts.lines(
                measure.capitalize(),
                [(s.name, [(t.timestamp(), value) for t, value in s.points]) for s in own],
                phrases.rate,
            )
            ends = (min(s.points[0][0] for s in own), max(s.points[-1][0] for s in own))
            legend = [
                key._replace(label=f"{key.label}, last {phrases.rate(s.points[-1][1])}")
                for key, s in zip(chart.legend, own, strict=True)
            ]
            found.append(chart._replace(x_labels=[self.clock.minute(end) for end in ends], legend=legend))
        return found


def _bars(row: Placed, colours: dict[str, str]) -> list[Bar]:
    unit = row.unit
    failed = unit.state == "failed"
    if unit.stages and len(colours) > 1:
        bars = [
            (
                stage.started.timestamp(),
                seconds(reach_of(stage)),
                "failed" if failed and stage is unit.stages[-1] else colours.get(stage.name, ""),
            )
            for stage in unit.stages
            if stage.started
        ]
        if bars:
            return bars
    return [(row.start, row.start + (row.duration or 0), TONES[unit.state])]


def _chart_label(row: Placed) -> str:
    """The tables give every name in full, so a long one loses its middle here."""
    name = unit_name(row.unit)
    if row.parents and any(parent.superseded for parent in row.parents):
        name += " (earlier attempt)"
    name = name.replace("\n", " ")
    return name if len(name) <= 32 else f"{name[:15]}…{name[-16:]}"
