"""A record: one row of a table or one JSON object, whose cells are read by label and whose faults name their place."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from functools import cached_property, lru_cache
from itertools import product
from typing import Any, NamedTuple, TypeVar

from reportgen.config import ReadOptions
from reportgen.exports.documents import Document
from reportgen.exports.durations import read_duration
from reportgen.exports.faults import MAX_FIELD_CHARACTERS, AmbiguousCell, BadCell, BadFile, BadRecord
from reportgen.exports.labels import Columns, Key, columns_of, main_spelling, plain, spellings, unit_in
from reportgen.exports.numbers import Numbers, is_blank
from reportgen.exports.times import RepeatedTime, Times
from reportgen.model import Counts
from reportgen.phrases import shortened
from reportgen.redact import MASK, clean, clean_name, is_secret_label

T = TypeVar("T")

_NO_ERROR = frozenset({"noerrorsencountered", "noerrors", "noerror", "none", "null", "na", "ok", "success", ""})
_ROUNDED = re.compile(r"\d[.,]?\d*[eE]\+[1-9]\d")
_SHORT = 200  # names and statuses come again and again, so what cleaning makes of them is kept
_clean_short = lru_cache(maxsize=16384)(clean)


@dataclass(frozen=True, eq=False)
class Fields:
    """The labels under which a kind of record gives the fields of an `Outcome`, and its properties."""

    name: str = ""
    status: str = ""
    started: str = ""
    ended: str = ""
    duration: str = ""
    duration_unit: str | None = None
    message: str = ""
    counts: Mapping[str, str] = field(default_factory=dict)
    properties: tuple[str, ...] = ()
    times: tuple[str, ...] = ()  # properties that hold a time
    other: tuple[str, ...] = ()  # labels that the source reads itself, or that are buttons

    @cached_property
    def labels(self) -> frozenset[str]:
        own = (self.name, self.status, self.started, self.ended, self.duration, self.message)
        return spellings((*own, *self.counts.values(), *self.properties, *self.times, *self.other))


class Cells:
    """How one file writes its numbers and times."""

    def __init__(self, document: Document, options: ReadOptions) -> None:
        self.numbers = Numbers(document.texts, document.separator, options.decimal_mark)
        self.times = Times(document.texts, options)


class Span(NamedTuple):
    started: datetime | None
    ended: datetime | None
    duration: float | None


class Record:
    __slots__ = ("cells", "columns", "faults", "number", "values", "where")

    def __init__(self, values: Any, columns: Columns, cells: Cells, where: str, number: int | None = None) -> None:
        self.values = values
        self.columns = columns
        self.cells = cells
        self.where = where
        self.number = number
        self.faults: list[str] | None = None  # a list here takes the faults of cells that the record can do without

    @classmethod
    def of(cls, data: Mapping[str, Any], cells: Cells, where: str, number: int | None = None) -> "Record":
        return cls(data, columns_of(tuple(data)), cells, where, number)

    @property
    def place(self) -> str:
        return self.where if self.number is None else f"{self.where} {self.number}"

    def has(self, *labels: str) -> bool:
        return self.columns.has(*labels)

    def raw(self, label: str) -> Any:
        key = self.columns[label]
        return None if key is None else self.values[key]

    def text(self, label: str) -> str:
        if (key := self.columns[label]) is None:
            return ""
        value = self.values[key]
        return _clean_short(value) if type(value) is str and len(value) < _SHORT else self._text(key)

    def name(self, label: str) -> str:
        text = self.text(label)
        return clean_name(raw) if MASK in text and isinstance(raw := self.raw(label), str) else text

    def required(self, label: str) -> str:
        """A name that the record cannot do without."""
        if name := self.name(label):
            return name
        raise self.missing(label)

    def missing(self, label: str) -> BadRecord:
        return BadRecord(f"{self.place}: {self._name_of(label)} is empty, and is needed")

    def identifier(self, label: str) -> str:
        raw = self.raw(label)
        if type(raw) is int or raw is None:
            return "" if raw is None else str(raw)
        text = self.text(label)
        if (type(raw) is float and raw >= 1e15) or _ROUNDED.fullmatch(text):
            raise self.fault(label, BadCell("an id that a spreadsheet has rounded; format the column as text"))
        return "" if is_blank(text) else text.removesuffix(".0")

    def error_text(self, label: str) -> str:
        """A message, unless it only says that there is none."""
        text = self.text(label)
        return "" if text and len(text) < 30 and plain(text) in _NO_ERROR else text

    def count(self, label: str) -> int | None:
        key = self.columns[label]
        try:
            return None if key is None else self.cells.numbers.count(self.values[key])
        except BadCell as error:
            self._tolerate(label, error)
            return None

    def decimal(self, label: str) -> float | None:
        return self._read(label, self.cells.numbers.decimal)

    def counts(self, labels: Mapping[str, str]) -> Counts:
        """Only those that this record has a column for."""
        counts: Counts = {}
        columns, values, count = self.columns, self.values, self.cells.numbers.count
        for name, label in labels.items():
            if (key := columns[label]) is not None:
                try:
                    counts[name] = count(values[key])
                except BadCell:
                    counts[name] = self.count(label)
        return counts

    def time(self, label: str) -> datetime | None:
        moment = self._read(label, self.cells.times.read)
        return self._settle(label, moment, None, None, None)[0] if type(moment) is RepeatedTime else moment

    def span(self, fields: Fields, within: Span | None = None, wall_zone: tzinfo | None = None) -> Span:
        """Start, end and duration, each helping to read the others. `within` is the span of the run, for a unit."""
        columns, values, read = self.columns, self.values, self.cells.times.read
        started = ended = duration = None
        label = fields.started
        try:
            if (key := columns[label]) is not None:
                started = read(values[key], wall_zone)
            label = fields.ended
            if (key := columns[label]) is not None:
                ended = read(values[key], wall_zone)
        except BadCell as error:
            self._tolerate(label, error, needed=label is fields.started)
        if (key := columns[fields.duration]) is not None:
            unit = _unit_in(columns.written[key]) or fields.duration_unit
            elapsed = (ended - started).total_seconds() if started and ended else None
            try:
                duration = read_duration(values[key], unit, self.cells.numbers, elapsed)
            except BadCell as error:
                self._tolerate(fields.duration, error)
        if type(started) is RepeatedTime or type(ended) is RepeatedTime:
            label = fields.started if type(started) is RepeatedTime else fields.ended
            started, ended = self._settle(label, started, ended, duration, within, identifies=within is None)
        if started and ended and ended < started:
            self._tolerate(fields.ended, BadCell("which is before the start"))
            ended = None
        return Span(started, ended, duration)

    def properties(self, fields: Fields, *, unknown_too: bool = False) -> dict[str, str]:
        """Listed properties under the vendor's label, then any unrecognised columns under their own."""
        plan = self.columns.plans.get(fields)
        if plan is None:
            plan = self.columns.plans[fields] = _plan_properties(self.columns, fields)
        found = {}
        for key, label, kind in plan:
            if kind == "time":
                moment = self.time(label)
                value = moment.isoformat() if moment else ""
            elif kind == "listed" or unknown_too:
                value = self._text(key)
            else:
                continue
            if value:
                found[label] = MASK if kind == "secret" else value
        return found

    def filled(self, label: str) -> bool:
        return not is_blank(self.raw(label))

    def nested(self, label: str) -> "Record":
        value = self.raw(label)
        return Record.of(value if isinstance(value, dict) else {}, self.cells, f"{self.place}, {main_spelling(label)}")

    def children(self, label: str) -> Iterator["Record"]:
        value = self.raw(label)
        if not value:
            return
        where = f"{self.place}, {main_spelling(label)}"
        for number, item in enumerate(_items(value), start=1):
            if not isinstance(item, dict):
                raise self.fault(label, BadCell("not a list of records"))
            yield Record.of(item, self.cells, where, number)

    def fault(self, label: str, error: BadCell) -> Exception:
        raw = self.raw(label)
        value = "" if raw is None else shortened(clean(str(raw)[:2000]), 60)
        text = f"{self.place}: {self._name_of(label)} is '{value}', {error}"
        return BadFile(text) if isinstance(error, AmbiguousCell) else BadRecord(text)

    def _name_of(self, label: str) -> str:
        """The label as the export writes it."""
        key = self.columns[label]
        return main_spelling(label) if key is None else shortened(clean(self.columns.written[key]), 80)

    def _read(self, label: str, parse: Callable[[object], T | None]) -> T | None:
        try:
            return parse(self.raw(label))
        except BadCell as error:
            self._tolerate(label, error)
            return None

    def _tolerate(self, label: str, error: BadCell, *, needed: bool = False) -> None:
        fault = self.fault(label, error)
        if needed or self.faults is None or isinstance(fault, BadFile):
            raise fault from None
        self.faults.append(str(fault))

    def _text(self, key: Key) -> str:
        value = self.values[key]
        if type(value) is not str:
            if value is None:
                return ""
            if isinstance(value, float) and value.is_integer():
                return str(int(value))
            value = _as_text(value)
        if len(value) < _SHORT:
            return _clean_short(value)
        if len(value) > MAX_FIELD_CHARACTERS:
            label = shortened(clean(self.columns.written[key]), 80)
            raise BadRecord(f"{self.place}: {label} is longer than the limit of {MAX_FIELD_CHARACTERS:,} characters")
        return clean(value)

    def _settle(
        self,
        label: str,
        started: datetime | None,
        ended: datetime | None,
        duration: float | None,
        within: Span | None,
        *,
        identifies: bool = False,
    ) -> tuple[datetime | None, datetime | None]:
        """Pick among the instants of the repeated hour those that fit the order, the duration and the run."""
        times = self.cells.times
        fits = list(product(times.choose(started), times.choose(ended)))
        if started and ended:
            gaps = [((end - start).total_seconds(), (start, end)) for start, end in fits if start and end]
            fits = (
                [pair for gap, pair in gaps if duration is not None and abs(gap - duration) < 120]
                or [pair for gap, pair in gaps if gap >= 0]
                or fits
            )
        if within and within.started:
            first, last = within.started, within.ended
            fits = [
                pair for pair in fits if all(first <= time <= (last or time) for time in filter(None, pair))
            ] or fits
        if len(fits) > 1 and not times.repeated_hour_settled:
            if identifies:
                expected = "which came twice as the clocks went back; pass --repeated-hour first or second"
                raise self.fault(label, BadCell(expected))
            times.assume("A detail's time in the hour that repeats was read as the first; --repeated-hour sets this.")
        return fits[0]


_unit_in = lru_cache(maxsize=256)(unit_in)


def _as_text(value: object) -> str:
    if isinstance(value, dict | list):
        return json.dumps(value, ensure_ascii=False, default=str) if value else ""
    return str(value).lower() if isinstance(value, bool) else str(value)


def _items(value: Any) -> list[Any]:
    """A list's items, also as XML has them: a lone item bare, and the list inside an element named for the items."""
    if isinstance(value, dict) and len(value) == 1 and isinstance(inner := next(iter(value.values())), dict | list):
        value = inner
    return [item for item in value if item is not None] if isinstance(value, list) else [value]


def _plan_properties(columns: Columns, fields: Fields) -> list[tuple[Key, str, str]]:
    plan = []
    for kind, labels in (("listed", fields.properties), ("time", fields.times)):
        plan += [(key, main_spelling(label), kind) for label in labels if (key := columns[label]) is not None]
    for name, key in sorted(columns.keys_by_label.items()):
        if name not in fields.labels:
            label = shortened(clean(columns.written[key]), 80).rstrip(": ")
            plan.append((key, label, "secret" if is_secret_label(label) else "unknown"))
    return plan
