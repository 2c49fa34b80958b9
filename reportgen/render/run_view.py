"""One run, made ready for a template: the same data for a site's page, a report and a PDF."""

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
from reportgen.metrics import duration_of
from reportgen.model import ENDED
from reportgen.render.clock import Clock
from reportgen.render.run_charts import RunCharts
from reportgen.render.run_lists import short_id, shown_verdict
from reportgen.render.run_provenance import DIAGRAM_ENDS, Provenance
from reportgen.render.tables import TONES, WORDS, Column, Table, table_of
from reportgen.render.unit_tables import Placed, UnitTables, count_keys, placed, plural

SHORT_ROWS = 40  # about a page
_MOST_ALERTS = 200


class Tile(NamedTuple):
    label: str
    value: str
    note: str = ""
    tone: str = ""


@dataclass
class RunView:
    assessment: Assessment
    profile: Profile
    brief: Brief
    clock: Clock
    changes: Changes | None = None
    notes: Sequence[Note] = ()
    public: bool = False
    _tables: UnitTables = field(init=False)

    def __post_init__(self) -> None:
        self.run = run = self.assessment.run
        self.title = self.profile.title
        self.label = f"Run {short_id(number)}" if (number := run.number or run.id) else "Run"
        self.verdict = shown_verdict(self.brief)
        self.tone, self.word = TONES[self.verdict], WORDS[self.verdict]
        self.rows = placed(run.units)
        self.charts = RunCharts(self.assessment, self.rows, self.brief.stages, self.clock)
        self.provenance = Provenance(
            self.assessment, self.title, "" if self.public else self.profile.settings.owner, self.clock
        )
        self._tables = UnitTables(self.assessment, self.clock)
        units = [row.unit for row in self.rows]
        kinds = {unit.kind for unit in units if not unit.units}
        names = sorted(map(plural, kinds - {"source or target"} or kinds))
        self.kinds = " and ".join(names) if len(names) <= 2 else "parts"
        self.of_files = kinds == {"file"}
        self.stage_count = sum(len(unit.stages) for unit in units if unit.stages)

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
        return self.printed_rows > SHORT_ROWS

    @staticmethod
    def listing_caption(count: int, most: int | None) -> str:
        if most and count > most:
            return f"The first {most:,} of {count:,} rows, exceptions first."
        return f"{count:,} rows." if count > SHORT_ROWS else ""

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
        source, source_type, target, target_type = (self.run.properties.get(label, "") for label in DIAGRAM_ENDS)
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


def _usually(usual: Usual | None, show: Callable[[float], str]) -> str:
    return f"usually {show(usual.median)}" if usual else ""
