"""One run, made ready for a template: the same data for a site's page, a report and a PDF."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from reportgen import phrases
from reportgen.analysis.assessment import Assessment
from reportgen.analysis.brief import Brief, Usual
from reportgen.analysis.changes import Changes
from reportgen.analysis.checks import count_label, difference
from reportgen.analysis.notes import Note
from reportgen.analysis.profiles import Profile
from reportgen.history.identity import seconds
from reportgen.history.store import Origin
from reportgen.metrics import duration_of, last_heard, reach_of, severity
from reportgen.model import ENDED, Run, Unit
from reportgen.render import charts
from reportgen.render.charts import Bar, Chart, Key
from reportgen.render.clock import Clock
from reportgen.render.tables import TONES, WORDS, Column, Row, Table, status_word, table_of
from reportgen.render.unit_tables import Placed, UnitTables, count_keys, placed, plural, property_text, unit_name

_TIMELINE_ROWS = 20
_MOST_ALERTS = 200
_MOST_ORIGINS = 12
_DIAGRAM_ENDS = ("Source", "Source Type", "Target", "Target Type")


class Tile(NamedTuple):
    label: str
    value: str
    note: str = ""
    tone: str = ""


class Gantt(NamedTuple):
    chart: Chart
    labels: str  # a line for each row
    left_out: int = 0


def run_label(number: str) -> str:
    return f"Run {number if len(number) < 21 else number[:8] + '…'}" if number else "Run"


@dataclass
class RunView:
    assessment: Assessment
    profile: Profile
    brief: Brief
    clock: Clock
    changes: Changes | None = None
    notes: Sequence[Note] = ()
    public: bool = False
    unread: Sequence[str] = ()  # exports that were given with this run's and could not be read in full
    _tables: UnitTables = field(init=False)

    def __post_init__(self) -> None:
        self.run = run = self.assessment.run
        self.title = self.profile.title
        self.label = run_label(run.number or run.id)
        verdict = self.assessment.verdict
        self.verdict = "skipped" if verdict == "ok" and run.state == "skipped" else verdict
        self.tone, self.word = TONES[self.verdict], WORDS[self.verdict]
        self.rows = placed(run.units)
        self._tables = UnitTables(self.assessment, self.clock)
        kinds = list({row.unit.kind for row in self.rows if not row.unit.units})
        self.kinds = (
            plural(kinds[0])
            if len(kinds) == 1
            else phrases.listed(sorted(map(plural, kinds)))
            if len(kinds) == 2
            else "parts"
        )
        self.of_files = kinds == ["file"]
        self.stage_count = sum(len(row.unit.stages) for row in self.rows)

    @property
    def reason(self) -> str:
        """What the state says, unless a finding overrules it."""
        if self.run.state in ("failed", "warning") and self.run.status:
            return ""  # the vendor's word has said it
        overruled = any(finding.level != "info" for finding in self.assessment.findings)
        return (
            "" if overruled and self.run.state in ("succeeded", "running", "skipped") else self.assessment.state_reason
        )

    @property
    def previous(self) -> str:
        assert self.changes
        before = self.changes.previous
        took = "" if before.duration is None else f"in {phrases.duration(before.duration)}"
        moved = "" if before.volume is None else phrases.counted(before.volume, self.assessment.source.noun)
        word = WORDS[before.verdict]
        return ", ".join(filter(None, [word if word.isupper() else word.lower(), f"{moved} {took}".strip()]))

    @property
    def printed_rows(self) -> int:
        return max(len(self.rows), self.stage_count)

    @property
    def is_long(self) -> bool:
        return self.printed_rows > 40

    @staticmethod
    def listing_caption(count: int, most: int | None) -> str:
        if most and count > most:
            return f"The first {most:,} of {count:,} rows, exceptions first."
        return f"{count:,} rows." if count > 40 else ""

    @property
    def tally_title(self) -> str:
        kinds = {unit.kind for unit in self._tallied}
        title = phrases.counted(len(self._tallied), kinds.pop() if len(kinds) == 1 else "part") + " by status"
        return title + f", from {phrases.counted(self.stage_count, 'transfer event')}" * bool(
            self.of_files and self.stage_count
        )

    @cached_property
    def _tallied(self) -> list[Unit]:
        return [unit for unit in self.assessment.units if unit.state and not (unit.units and unit.units[0].state)]

    @property
    def caveats(self) -> list[str]:
        caveats = self.assessment.assumptions
        if len(self.origins) > _MOST_ORIGINS:
            caveats.append(f"{len(self.origins) - _MOST_ORIGINS:,} more records of this run are not listed.")
        if unread := sorted({*self.unread, *(origin.export.name for origin in self.origins if origin.export.problems)}):
            caveats.append(f"Not all of {phrases.listed(unread)} could be read, so runs or detail may be missing.")
        return caveats

    @property
    def errors(self) -> list[str]:
        """The most telling message first."""
        hidden = [unit.message for unit in self.assessment.exceptions[:1]]
        return list(dict.fromkeys(filter(None, [self.assessment.error, self.run.message, *hidden])))

    @property
    def tiles(self) -> list[Tile]:
        assessment, brief, run = self.assessment, self.brief, self.run
        noun = assessment.source.noun
        tiles = []
        if assessment.duration is not None:
            note = _usually(brief.usual_duration, phrases.duration) if run.state in ENDED else "so far"
            tiles.append(Tile("Duration", phrases.duration(assessment.duration), note))
        volume_key = next((key for key in assessment.source.volume if assessment.counts.get(key) is not None), "")
        for key in count_keys([assessment.counts]):
            value, read = assessment.counts[key], assessment.counts.get("read")
            note = f"{noun}s" if key in ("read", "written", "rejected", "billable") else ""
            if key in assessment.partial:
                note = "a partial sum"
            elif key == "rejected" and value and read and value <= read:
                note = f"{phrases.percent(value, read)} of those read"
            elif key == volume_key and brief.usual_volume:
                note = _usually(brief.usual_volume, lambda usual: phrases.number(round(usual)))
            label, text = count_label(key, assessment.source), phrases.number(value)
            if key == "bytes":
                label, text = "Delivered" if noun == "file" else "Size", phrases.size(value)
                note = note or (f"{value:,} bytes" if value and value > 999 else "")
            bad = bool(value) and key in ("rejected", "files_failed", "objects_failed", "failing_rows")
            tiles.append(Tile(label, text, note, "attention" if bad else ""))
        if assessment.unexplained:
            tiles.append(Tile("Unaccounted for", phrases.number(assessment.unexplained), f"{noun}s", "attention"))
        if assessment.throughput and not assessment.source.diagram:
            tiles.append(Tile("Throughput", phrases.rate(assessment.throughput), f"{noun}s a second"))
        return tiles

    @property
    def flow(self) -> dict[str, str] | None:
        if not self.assessment.source.diagram:
            return None
        source, source_type, target, target_type = (self.run.properties.get(label, "") for label in _DIAGRAM_ENDS)
        throughput = self.assessment.throughput
        if not (source or target or source_type or target_type or throughput):
            return None
        rate = f"{phrases.rate(throughput)} {self.assessment.source.noun}s a second" if throughput else ""
        return {
            "source": source or source_type,
            "source_type": source and source_type,
            "target": target or target_type,
            "target_type": target and target_type,
            "rate": rate,
        }

    @property
    def tally(self) -> Chart | None:
        counted = Counter((unit.state, unit.status) for unit in self._tallied)
        if counted.total() < 2:
            return None
        ordered = sorted(counted.items(), key=lambda item: (severity(item[0][0]), item[0][1]))
        parts = [(TONES[state], count, f"{count:,} {status_word(status, state)}") for (state, status), count in ordered]
        return charts.shares("By status: " + ", ".join(caption for _, _, caption in parts), parts)

    @cached_property
    def exception_rows(self) -> list[Placed]:
        if not self.assessment.exceptions:
            return []
        by_unit = {id(row.unit): row for row in self.rows}
        return [by_unit[id(unit)] for unit in self.assessment.exceptions]

    def exceptions(self, most: int, note_length: int = 0) -> Table:
        shown = self.exception_rows[:most]
        table = self._tables.units(shown, as_tree=False)
        rows = []
        for row, (unit, *_) in zip(table.rows, shown, strict=True):
            gap = difference(unit.counts) if self.assessment.unexplained and not unit.units else None
            note = "\n".join(filter(None, [f"{abs(gap):,} unaccounted for." if gap else "", row.note]))
            rows.append(row._replace(note=phrases.shortened(note, note_length) if note_length else note))
        return table._replace(rows=rows)

    def units(self, start: int = 0, end: int | None = None) -> Table:
        """The tree, if all of it is asked for; else a slice of the list with the exceptions first."""
        if not start and (end is None or end >= len(self.rows)):
            return self._tables.units(self.rows, as_tree=True)
        return self._tables.units(self._exceptions_first[start:end], as_tree=False)

    @cached_property
    def _exceptions_first(self) -> list[Placed]:
        first = {id(row.unit) for row in self.exception_rows}
        return self.exception_rows + [row for row in self.rows if id(row.unit) not in first]

    def stages(self, most: int | None = None) -> Table:
        if most is None or self.stage_count <= most:
            return self._tables.stages(self.rows)
        table = self._tables.stages(self._exceptions_first[:most])
        return table._replace(rows=table.rows[:most])

    @property
    def extremes(self) -> list[tuple[str, list[tuple[str, str]]]]:
        if not self.of_files or len(self.rows) < 3:
            return []
        slowest = self._tables.extremes(self.rows, duration_of, phrases.duration)
        largest = self._tables.extremes(self.rows, lambda unit: unit.counts.get("bytes"), phrases.size)
        return [(title, files) for title, files in (("Slowest files", slowest), ("Largest files", largest)) if files]

    @property
    def stage_bar(self) -> Chart | None:
        stages = self.brief.stages
        if len(stages) < 2 or not any(stages.values()):
            return None
        parts = [
            (charts.series_colour(place), took, f"{name} {phrases.duration(took)}")
            for place, (name, took) in enumerate(stages.items())
        ]
        return charts.shares("Time in each stage: " + ", ".join(caption for _, _, caption in parts), parts)

    @cached_property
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
        colours = {name: charts.series_colour(place) for place, name in enumerate(self.brief.stages)}
        bars = [_bars(row, colours) for row in shown]
        first, step = charts.time_axis(
            min(bar[0] for row in bars for bar in row), max(bar[1] for row in bars for bar in row)
        )
        cut = slice(5, 16) if step >= 21600 else slice(11, 16 if step >= 60 else 19)
        used = dict.fromkeys(bar[2] for row in bars for bar in row)
        words = {TONES[row.unit.state]: row.unit.status for row in reversed(shown)}
        legend = [Key(colour, name) for name, colour in colours.items() if colour in used]
        legend += [
            Key(tone, words.get(tone) or tone.capitalize()) for tone in used if tone and tone not in colours.values()
        ]
        chart = Chart(
            charts.gantt(f"When each of the {self.kinds} ran", bars, first, first + 4 * step),
            x_labels=[self.clock.second(first + tick * step)[cut] for tick in range(5)],
            legend=legend,
        )
        return Gantt(chart, "\n".join(map(_chart_label, shown)), len(timed) - len(shown))

    @property
    def series(self) -> list[Chart]:
        found = []
        for measure in sorted({series.measure for series in self.run.series}, reverse=True):
            own = [series for series in self.run.series if series.measure == measure]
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

    @property
    def alerts(self) -> Table:
        alerts = sorted(self.run.alerts, key=lambda alert: -seconds(alert.time))[:_MOST_ALERTS]
        columns = [
            (Column("Time", "short"), [self.clock.second(alert.time) for alert in alerts]),
            (Column("Level", "status"), [alert.level for alert in alerts]),
            (Column("Code"), [alert.code for alert in alerts]),
            (Column("Alert"), [alert.text for alert in alerts]),
        ]
        tones = {"critical": "failed", "error": "failed", "warning": "attention"}
        return table_of(columns, [tones.get(alert.level.lower(), "info") if alert.level else "" for alert in alerts])

    @property
    def reasons(self) -> Table:
        reasons = sorted(self.run.reasons, key=lambda reason: (-(reason.count or 0), reason.text, reason.unit))
        return table_of(
            [
                (Column("Reason", "name"), [reason.text for reason in reasons]),
                (Column("Object"), [reason.unit for reason in reasons]),
                (
                    Column(f"Failed {self.assessment.source.noun}s", "number"),
                    [phrases.number(reason.count) for reason in reasons],
                ),
            ]
        )

    @property
    def facts(self) -> list[tuple[str, str]]:
        run, clock = self.run, self.clock
        drawn = _DIAGRAM_ENDS if self.assessment.source.diagram else ()
        facts = [
            ("Started", clock.second(run.started)),
            (
                "Ended",
                clock.second(run.ended or (reach_of(run) if run.state in ENDED and run.duration is not None else None)),
            ),
            ("Started by", run.started_by),
            ("Mode", run.mode),
            ("Job", run.job if run.job != self.title else ""),
            ("Run id", run.id),
            ("Job id", run.job_id if run.job_id != run.job else ""),
            ("Scope", run.scope),
            ("Owner", "" if self.public else self.profile.settings.owner),
            *((label, property_text(value, clock)) for label, value in run.properties.items() if label not in drawn),
        ]
        return [(label, value) for label, value in facts if value]

    @cached_property
    def origins(self) -> list[Origin]:
        current_first = sorted(self.assessment.versions, key=lambda version: not version.is_current)
        return [origin for version in current_first for origin in version.origins]

    @property
    def origin_table(self) -> Table:
        rows = [
            Row((origin.export.name, origin.place, origin.export.sha256[:16]))
            for origin in self.origins[:_MOST_ORIGINS]
        ]
        return Table([Column("Export", "name"), Column("Place"), Column("SHA-256 begins", "short")], rows)

    @property
    def versions(self) -> Table | None:
        """Each different account of the run, oldest first; None if all exports agree."""
        own = [version for version in self.assessment.versions if not (version.is_part or version.run.derived)]
        if len(own) < 2 or all(_agree(version.run, self.run) for version in own):
            return None
        own = sorted(own, key=lambda version: (seconds(last_heard(version.run)), version.is_current))[-_MOST_ALERTS:]
        runs = [version.run for version in own]
        columns = [
            (Column("As of", "short"), [self.clock.second(last_heard(run)) for run in runs]),
            (Column("Status", "status"), [status_word(run.status, run.state) for run in runs]),
            (Column("Export"), [version.origins[0].export.name + " (current)" * version.is_current for version in own]),
        ]
        for key in count_keys([run.counts for run in runs])[:4]:
            cells = [phrases.number(run.counts[key]) if key in run.counts else "" for run in runs]
            columns.append((Column(count_label(key, self.assessment.source), "number"), cells))
        return table_of(columns, [TONES[run.state] for run in runs])


def _agree(version: Run, merged: Run) -> bool:
    same_counts = all(count in (None, merged.counts.get(key)) for key, count in version.counts.items())
    return version.state == merged.state and same_counts


def _usually(usual: Usual | None, show: Callable[[float], str]) -> str:
    return f"usually {show(usual.median)}" if usual else ""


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
