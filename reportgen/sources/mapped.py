"""Any table or JSON export, read through a mapping from `reportgen.toml`."""

import json
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import Any

import jmespath
from jmespath.exceptions import JMESPathError

from reportgen.config import Mapping
from reportgen.config.settings import MappedFields
from reportgen.errors import UsageError
from reportgen.exports.documents import Document
from reportgen.exports.faults import BadFile, BadRecord
from reportgen.exports.labels import Columns, plain
from reportgen.exports.layout import Page, Table, Vocabulary, find_pages
from reportgen.exports.records import Fields, Record
from reportgen.metrics import span_of
from reportgen.model import Unit
from reportgen.phrases import listed, shortened
from reportgen.redact import MASK, clean, is_secret_label
from reportgen.sources.base import Facts
from reportgen.sources.reading import Draft, Reading, without_repeats
from reportgen.sources.value_pages import is_envelope


class _Level:
    """A mapping's fields for runs or for units. It gives records whose labels are the mapping's own expressions."""

    def __init__(self, mapped: MappedFields, *naming: str | None) -> None:
        self.mapped = mapped
        self.fields = Fields(
            status=_label(mapped.status),
            started=_label(mapped.started),
            ended=_label(mapped.ended),
            duration=_label(mapped.duration),
            duration_unit=mapped.duration_unit,
            message=_label(mapped.message),
            counts={key: _label(path) for key, path in mapped.counts.items()},
        )
        own = (mapped.status, mapped.started, mapped.ended, mapped.duration, mapped.message, *naming)
        self.paths = list(dict.fromkeys(filter(None, (*own, *mapped.counts.values(), *mapped.properties.values()))))
        self._columns = Columns(dict(enumerate(self.paths)))
        self._columns.update({_label(path): at for at, path in enumerate(self.paths)})
        self._compiled = {path: _compiled(path) for path in self.paths}

    def view(self, record: Record) -> Record:
        return Record(
            [self.find(record, path) for path in self.paths], self._columns, record.cells, record.where, record.number
        )

    def find(self, record: Record, path: str) -> Any:
        if _names_column(record.columns, path):
            return record.raw(path)
        try:
            return compiled.search(_data(record)) if (compiled := self._compiled[path]) else None
        except (JMESPathError, TypeError) as error:
            raise BadRecord(
                f"{record.place}: {path} cannot be worked out: {shortened(clean(str(error)), 120)}"
            ) from None

    def properties(self, view: Record) -> dict[str, str]:
        texts = ((label, path, view.text(_label(path))) for label, path in self.mapped.properties.items())
        return {
            label: MASK if is_secret_label(label) or is_secret_label(path) else text
            for label, path, text in texts
            if text
        }


def _label(path: str | None) -> str:
    return path or ""


def _names_column(columns: Columns, path: str) -> bool:
    return not any(mark in path for mark in "|'`") and columns.has(path)


def _compiled(path: str) -> Any:
    """None for what is no expression, such as a column name with a space in it."""
    with suppress(JMESPathError):
        return jmespath.compile(path)
    return None


def _data(record: Record) -> Any:
    if isinstance(record.values, dict):
        return record.values
    return {label.strip(): record.values[key] for key, label in record.columns.written.items()}


def _search(path: str, data: Any) -> list[Any]:
    try:
        found = jmespath.search(path, data)
    except JMESPathError as error:
        raise UsageError(f"The mapping's records = '{path}' is no JMESPath expression: {error}") from None
    return found if isinstance(found, list) else [] if found is None else [found]


def unwrapped(data: Any, path: str = "") -> tuple[list[Any], str]:
    """The records inside whatever only wraps them, and the path to them."""
    while isinstance(data, dict) and is_envelope(data):
        inside = [key for key, value in data.items() if isinstance(value, list)] or [
            key for key, value in data.items() if isinstance(value, dict)
        ]
        if not inside:
            return [], path
        path, data = ".".join(filter(None, [path, as_identifier(inside[0])])), data[inside[0]]
    return data if isinstance(data, list) else [data], path


def as_identifier(key: str) -> str:
    return key if key.isascii() and key.isidentifier() else json.dumps(key, ensure_ascii=False)


class MappedReader:
    def __init__(self, name: str, mapping: Mapping) -> None:
        self.name = name
        self.mapping = mapping
        self._states = {plain(word): state for word, state in mapping.states.items()}
        self._run = _Level(mapping, mapping.job, mapping.id, mapping.mode, mapping.started_by)
        self._unit = _Level(mapping.unit, mapping.unit.name) if mapping.unit else None
        self._rows_are_units = bool(mapping.unit and not mapping.unit.records)
        naming = [mapping.job, mapping.id, mapping.status, mapping.started or mapping.ended]
        self._needs = [(self._run, path) for path in naming if path]
        if self._unit and mapping.unit and self._rows_are_units:
            self._needs.append((self._unit, mapping.unit.name))

    def tables(self, document: Document, reading: Reading) -> list[Table]:
        """The document's records, if they are of the kind that this mapping is for."""
        if document.rows:
            paths = [*self._run.paths, *(self._unit.paths if self._unit else ()), *self.mapping.columns.values()]
            vocabulary = Vocabulary(frozenset(map(plain, paths)), frozenset(), self._is_header)
            return [table for page in find_pages(document.rows(), reading.cells, vocabulary) for table in page.tables]
        records = list(self._records(document, reading))
        with suppress(BadRecord):
            if any(map(self._fits, records[:200])):
                return [Table(records[0].columns, records)]
        return []

    def complaint(self, document: Document, reading: Reading) -> str:
        """Why `tables` found nothing; empty if the document simply has no records."""
        if document.rows:
            widest = max((cells for _, _, cells in islice(document.rows(), 30)), key=len, default=())
            found = list(map(str, widest))
        else:
            found = next((list(record.values) for record in self._records(document, reading)), [])
            if not found and not any(unwrapped(value.data)[0] for value in document.values or ()):
                return ""
        needs = list(self.mapping.columns.values()) or [path for _, path in self._needs]
        names = listed([shortened(clean(label), 40) for label in found], 30)
        return (
            f"the mapping '{self.name}' needs {listed(needs, 12)}, and the file has {names or 'no records at its path'}"
        )

    def renamed(self, tables: list[Table]) -> list[Page]:
        """The tables under a built-in source's labels."""
        labels = {plain(theirs): ours for ours, theirs in self.mapping.columns.items()}
        shapes: dict[int, tuple[Columns, Columns]] = {}
        for holder in [*tables, *(record for table in tables for record in table.records)]:
            assert isinstance(holder, Table | Record)
            old = holder.columns
            if id(old) not in shapes:
                shapes[id(old)] = (
                    old,
                    Columns({key: labels.get(plain(label), label) for key, label in old.written.items()}),
                )
            holder.columns = shapes[id(old)][1]
        return [Page(tables=tables)]

    def read(self, tables: list[Table], reading: Reading) -> None:
        runs: dict[object, tuple[Draft, list[Record]]] = {}
        for table in tables:
            self._require_columns(table)
            for record in table.records:
                try:
                    view = self._run.view(record)
                    naming = (self.mapping.job, self.mapping.id or self.mapping.started or self.mapping.ended)
                    key = tuple(view.name(_label(path)) for path in naming) if self._rows_are_units else id(record)
                except BadRecord as fault:
                    reading.problem(str(fault), "run")
                    continue
                if key not in runs:
                    runs[key] = Draft(reading, view), []
                runs[key][1].append(record)
            for message in table.faults:
                reading.problem(message, "run")
        # Where rows are units, one that could not be read may be any run's.
        lost = [problem.message for problem in reading.problems] + reading.damage if self._rows_are_units else []
        for draft, rows in runs.values():
            draft.suspect = lost
            reading.add(self.name, draft, partial(self._read_run, rows))

    def _require_columns(self, table: Table) -> None:
        """In a sheet every row has every column, so one that is missing is a mistake and not a blank."""
        if table.records and not isinstance(table.records[0].values, dict):
            paths = [*self._run.paths, *(self._unit.paths if self._unit else ())]
            plain_names = [path for path in paths if path.replace(" ", "_").isidentifier()]
            if missing := [path for path in plain_names if not table.columns.has(path)]:
                raise BadFile(
                    f"the mapping '{self.name}' names {listed(missing, 12)}, which the file has no column for"
                )

    def _records(self, document: Document, reading: Reading) -> Iterator[Record]:
        values = document.values or []
        for line, data in values:
            items = _search(self.mapping.records, data) if self.mapping.records else unwrapped(data)[0]
            where = f"line {line}, record" if len(values) > 1 else "record"
            for number, item in enumerate(items, start=1):
                yield Record.of(item if isinstance(item, dict) else {}, reading.cells, where, number)

    def _is_header(self, columns: Columns) -> bool:
        if self.mapping.columns:
            return columns.has(*self.mapping.columns.values())
        names = [path for _, path in self._needs if path.replace(" ", "_").isidentifier() or _compiled(path) is None]
        return bool(names) and columns.has(*names)

    def _fits(self, record: Record) -> bool:
        if self.mapping.columns:
            return self._is_header(record.columns)
        return all(
            _names_column(record.columns, path) or level.find(record, path) is not None for level, path in self._needs
        )

    def _with_own_words(self, facts: Facts) -> Facts:
        return facts | {"state": self._states.get(plain(facts["status"]), facts["state"])}

    def _read_run(self, rows: list[Record], view: Record, draft: Draft) -> Facts:
        mapping = self.mapping
        facts = self._with_own_words(draft.run_outcome(view, self._run.fields))
        units = without_repeats(draft.each(self._unit_records(rows), lambda row: self._read_unit(row, draft)))
        return facts | {
            "job": view.required(mapping.job) if mapping.job else "",
            "id": view.identifier(_label(mapping.id)),
            "mode": view.text(_label(mapping.mode)),
            "started_by": view.text(_label(mapping.started_by)),
            "started": facts["started"] or span_of(units)[0],
            "derived": not mapping.status,
            "properties": self._run.properties(view),
            "units": units,
        }

    def _unit_records(self, rows: list[Record]) -> list[Record]:
        if not self.mapping.unit or not self.mapping.unit.records:
            return rows if self.mapping.unit else []
        items = _search(self.mapping.unit.records, _data(rows[0]))
        where = f"{rows[0].place}, {self.mapping.unit.records}"
        return [
            Record.of(item if isinstance(item, dict) else {}, rows[0].cells, where, at)
            for at, item in enumerate(items, start=1)
        ]

    def _read_unit(self, row: Record, draft: Draft) -> Unit:
        assert self._unit and self.mapping.unit
        view = self._unit.view(row)
        facts = self._with_own_words(draft.outcome(view, self._unit.fields))
        name, kind = view.required(self.mapping.unit.name), self.mapping.unit.kind
        return Unit.of({"name": name, "kind": kind, "properties": self._unit.properties(view), **facts})
