"""Finding the records in JSON or XML, under whatever envelope, and sorting them into pages."""

from collections.abc import Iterable
from typing import Any

from reportgen.exports.documents import Value
from reportgen.exports.faults import MAX_NESTING, BadFile
from reportgen.exports.labels import columns_of, plain
from reportgen.exports.layout import Page, Pair, Table, find_pages
from reportgen.exports.records import Record
from reportgen.phrases import shortened
from reportgen.redact import clean
from reportgen.sources.console import console_of
from reportgen.sources.reading import Reading
from reportgen.sources.recognise import Recogniser

_ERROR_TEXT = "description|message|errorMessage|error_description|detail|error"


def pages_of_values(values: list[Value], recogniser: Recogniser, reading: Reading) -> list[Page]:
    search = _Search(recogniser, reading)
    for number, (line, data) in enumerate(values, start=1):
        where = "" if len(values) == 1 else f"line {line}" if line else f"page {number}"
        search.visit(data, where, None, 0)
    return search.pages


class _Search:
    def __init__(self, recogniser: Recogniser, reading: Reading) -> None:
        self._recogniser = recogniser
        self._reading = reading
        self.pages = [Page()]
        self._kind: object = None  # what the open table holds

    def visit(self, data: Any, where: str, number: int | None, depth: int) -> None:
        if depth > MAX_NESTING:
            raise BadFile(f"it is nested more than {MAX_NESTING} deep")
        if isinstance(data, list):
            if data and all(isinstance(row, list) and not _containers(row) for row in data) and any(data):
                rows = (("", at, row) for at, row in enumerate(data, start=1))
                self.pages += find_pages(rows, self._reading.cells, self._recogniser.vocabulary)
                return
            inside = ", ".join(filter(None, [where, f"page {number}" if number else ""]))
            for at, item in enumerate(data, start=1):
                self.visit(item, inside, at, depth + 1)
            return
        place = ", ".join(filter(None, [where, "record" if number else ""])) or "record 1"
        if not isinstance(data, dict):
            value = shortened(clean(str(data)[:2000]), 40)
            self._reading.damage.append(f"{place} {number or ''}".strip() + f": it is '{value}', not a record")
            return
        record = Record.of(data, self._reading.cells, place, number)
        if not self._take(record):
            self._open_envelope(record, record.place if number else where, depth)

    def _take(self, record: Record) -> bool:
        columns = record.columns
        payload = self._recogniser.payload(columns)
        consoles = self._recogniser.consoles_for(columns)
        panes = [console_of(source).pane_of(columns) for source in consoles]
        if (
            not payload
            and not any(panes)
            and (not consoles or any(map(self._holds_records, _containers(record.values.values()))))
        ):
            return False
        kind = payload or (consoles, panes)
        if kind != self._kind:
            self._kind = kind
            self.pages[-1].tables.append(Table(columns))
        self.pages[-1].tables[-1].records.append(record)
        return True

    def _open_envelope(self, record: Record, where: str, depth: int) -> None:
        data = record.values
        containers = _containers(data.values())
        facts = {key: value for key, value in data.items() if not isinstance(value, dict | list)}
        if containers and self._continues_table(record) and self._is_like_table(record):
            self.pages[-1].tables[-1].records.append(record)  # its children must not be taken for runs
        elif error := _saved_error(record):
            self._reading.problem(f"it is a saved API error, not an export: {error}", "file")
        elif holding := [item for item in containers if self._holds_records(item)]:
            describes_run = len(self._recogniser.vocabulary.run_labels.intersection(map(plain, facts))) > 1
            if describes_run:
                pairs = {plain(key): Pair(key, value, record.place) for key, value in facts.items()}
                self.pages.append(Page(pairs))
                self._kind = None
            for item in holding:
                self.visit(item, where, None, depth + 1)
            if describes_run:
                self.pages.append(Page())
                self._kind = None
        elif is_envelope(data):
            for item in [item for item in containers if isinstance(item, list)] or containers:
                self.visit(item, where, None, depth + 1)
        elif self._continues_table(record):
            self.pages[-1].tables[-1].records.append(record)
        else:
            self.pages[-1].strays.append(record)

    def _continues_table(self, record: Record) -> bool:
        """One of a list, or of JSON Lines, may lack a field: its reader then names it, or does without."""
        return bool(self._kind and self.pages[-1].tables and (record.number or self._is_like_table(record)))

    def _is_like_table(self, record: Record) -> bool:
        labels = record.columns.keys_by_label.keys()
        return len(labels & self.pages[-1].tables[-1].columns.keys_by_label.keys()) > max(len(labels) / 2, 1)

    def _holds_records(self, data: Any, depth: int = 0) -> bool:
        if depth > 6:
            return False
        if isinstance(data, dict) and self._recogniser.knows(columns_of(tuple(data))):
            return True
        inside = _containers(data.values() if isinstance(data, dict) else data[:20])
        return any(self._holds_records(item, depth + 1) for item in inside)


def _containers(values: Iterable[Any]) -> list[Any]:
    return [value for value in values if isinstance(value, dict | list)]


def is_envelope(data: dict[str, Any]) -> bool:
    """Whether an object only wraps records: it has a list or one object inside, and little else but paging."""
    paging = ("page", "next", "prev", "more", "count", "total", "cursor", "odata", "limit", "offset", "code", "token")
    own = [key for key, value in data.items() if not isinstance(value, dict | list)]
    own = [key for key in own if not any(word in key.lower() for word in paging)]
    containers = _containers(data.values())
    wraps = len(containers) == 1 or any(isinstance(item, list) for item in containers)
    return bool(data) and (len(own) < 3 if wraps else not own and not containers)


def _saved_error(record: Record) -> str:
    if isinstance(record.raw("error"), dict) and len(record.values) < 4:
        record = record.nested("error")
    elif record.text("@type") != "error":
        has_list = any(isinstance(value, list) for value in record.values.values())
        if has_list or (len(record.values) > 2 and not record.has("code|statusCode|errorCode|error|title")):
            return ""
    return shortened(record.text(_ERROR_TEXT), 300) if len(record.values) < 9 else ""
