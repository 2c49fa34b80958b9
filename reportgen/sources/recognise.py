"""Working out, from content alone, which source a document's records belong to, and handing them to it."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

from reportgen.exports.documents import Document, Value
from reportgen.exports.faults import MAX_NESTING, BadFile, NotAnExport
from reportgen.exports.labels import Columns, columns_of, main_spelling, plain, spellings
from reportgen.exports.layout import Gathered, Page, Pair, Table, Vocabulary, find_pages
from reportgen.exports.records import Record
from reportgen.exports.redact import clean
from reportgen.phrases import listed, shortened
from reportgen.sources.base import Pane, Payload, Source
from reportgen.sources.console import console_of, pane_of, read_page, source_by_type
from reportgen.sources.reading import Draft, Reading

_PANE_TITLES = ["Overview|Results|Job Properties|Job Results|Object Detail|File Events|Alerts|Performance|Past Run"]
_ERROR_TEXT = "description|message|errorMessage|error_description|detail|error"


class Unrecognised(BadFile):
    """No source knows these records."""


class Recogniser:
    """Answers which of some sources have a use for a set of columns."""

    def __init__(self, sources: tuple[Source, ...]) -> None:
        self.sources = sources
        self.consoles = [source for source in sources if source.console]
        runs = [console_of(source).run.fields.labels | spellings([console_of(source).id]) for source in self.consoles]
        labels = [pane.fields.labels for source in self.consoles for pane in _panes(source)]
        labels += [spellings(payload.needs) for source in sources for payload in source.payloads]
        self.vocabulary = Vocabulary(
            spellings(_PANE_TITLES).union(*runs, *labels), frozenset[str]().union(*runs), self.knows
        )

    def knows(self, columns: Columns) -> bool:
        return self._match(columns) != (None, [])

    def payload(self, columns: Columns) -> tuple[Source, Payload] | None:
        return self._match(columns)[0]

    def consoles_for(self, columns: Columns) -> list[Source]:
        return self._match(columns)[1]

    def _match(self, columns: Columns) -> tuple[tuple[Source, Payload] | None, list[Source]]:
        if self not in columns.plans:
            payloads = ((source, payload) for source in self.sources for payload in source.payloads)
            columns.plans[self] = (
                next(((source, payload) for source, payload in payloads if columns.has(*payload.needs)), None),
                [source for source in self.consoles if any(pane.fits(columns) for pane in _panes(source))],
            )
        match: tuple[tuple[Source, Payload] | None, list[Source]] = columns.plans[self]
        return match

    def best(self, record: Record, candidates: Sequence[Source]) -> Source | None:
        """The source that a record's Task Type names, else the one that knows most of its labels."""
        if typed := source_by_type(record, candidates):
            return typed
        if len(self.consoles) == 1:
            return self.consoles[0]
        scores = {
            source: len(
                set(record.columns.keys_by_label) & frozenset[str]().union(*(p.fields.labels for p in _panes(source)))
            )
            for source in candidates
            if any(pane.stands_alone and pane.fits(record.columns) for pane in _panes(source))
        }
        leaders = [source for source, score in scores.items() if score == max(scores.values())]
        if len(leaders) > 1:
            names = listed([source.name for source in leaders], 5)
            raise BadFile(f"{record.place}: these columns fit {names} alike; name one with --source")
        return leaders[0] if leaders else None

    def complaint(self, record: Record) -> str:
        """Say which columns were found, which source is nearest, and what it lacks."""
        columns = record.columns
        wants = [(source, payload.needs) for source in self.sources for payload in source.payloads]
        wants += [(source, needs) for source in self.consoles for pane in _panes(source) for needs in pane.needs]

        def nearness(want: tuple[Source, tuple[str, ...]]) -> tuple[int, float]:
            source, needs = want
            known = spellings(needs).union(*(pane.fields.labels for pane in _panes(source) if needs in pane.needs))
            return len(known.intersection(columns.keys_by_label)), sum(map(columns.has, needs)) / len(needs)

        found = listed([shortened(clean(label), 40) for label in columns.written.values()], 30)
        text = f"{record.place}: no source has these columns: {found or 'none'}."
        source, needs = max(wants, key=nearness)
        lacking = [main_spelling(label) for label in needs if not columns.has(label)]
        if nearness((source, needs))[0]:
            text += (
                f" The nearest is {source.name}, which also needs {listed(lacking, 6) or 'its job page above them'}."
            )
        return f"{text} A mapping reads any export: `reportgen inspect --draft-mapping` starts one."


def _panes(source: Source) -> list[Pane]:
    console = source.console
    return [console.run, *console.panes, *filter(None, [console.past_runs])] if console else []


@cache
def recogniser_for(sources: tuple[Source, ...]) -> Recogniser:
    return Recogniser(sources)


def read_document(document: Document, recogniser: Recogniser, reading: Reading) -> None:
    if document.values is not None:
        read_pages(_Values(recogniser, reading).pages_of(document.values), recogniser, reading)
        return
    if any(source.read_text(document.text, reading) for source in recogniser.sources if source.read_text):
        return
    assert document.rows
    pages = find_pages(document.rows(), reading.cells, recogniser.vocabulary)
    if not any(page.tables or page.strays or page.pairs for page in pages):
        raise NotAnExport("it holds no table")
    read_pages(pages, recogniser, reading)


def read_pages(pages: list[Page], recogniser: Recogniser, reading: Reading) -> None:
    strays: list[Record] = []
    understood = bool(reading.runs or reading.problems)
    for page in pages:
        tables = []
        for table in page.tables:
            if match := recogniser.payload(table.columns):
                understood = True
                for fault in table.faults:
                    reading.problem(fault, "run")
                for record in table.records:
                    reading.add(match[0].name, Draft(reading, record), match[1].read)
            else:
                tables.append(table)
        before = len(reading.runs)
        parts, unknown = _by_source(Page(page.pairs, tables), recogniser, reading)
        for source, part in parts.items():
            understood = True
            read_page(part, source, recogniser.sources, reading)
        unknown = [*page.strays, *unknown]
        strays += unknown
        if unknown and page.pairs and len(reading.runs) == before + 1:
            # The table that nobody knows is this run's, and may hold the row that failed.
            place, run = reading.runs.pop()
            lost = (*run.unreadable, f"{unknown[0].place}: a table of this run was not recognised")
            reading.runs.append((place, run.model_copy(update={"unreadable": lost})))
    if strays and not understood:
        raise Unrecognised(recogniser.complaint(strays[0]))
    for stray in strays:
        reading.problem(recogniser.complaint(stray), "detail" if stray.where.endswith("row") else "run")


def _by_source(page: Page, recogniser: Recogniser, reading: Reading) -> tuple[dict[Source, Page], list[Record]]:
    """Part a page's tables by source. Its pairs go with the source that they name, or else with its first table's."""
    parts: dict[Source, Page] = {}
    unknown = []
    pairs = Gathered(page.pairs.values(), reading.cells, next((pair.place for pair in page.pairs.values()), ""))
    if page.pairs:
        owner = source_by_type(pairs, recogniser.consoles)
        if owner is None and (fitting := [s for s in recogniser.consoles if console_of(s).run.fits(pairs.columns)]):
            owner = recogniser.best(pairs, fitting)
        if owner:
            parts[owner] = Page(page.pairs)
    waiting = []
    for table in page.tables:
        candidates = recogniser.consoles_for(table.columns)
        # A pane says more than a run's columns, which its rows may repeat.
        candidates = [s for s in candidates if pane_of(table.columns, console_of(s))] or candidates
        blank = Record(dict.fromkeys(table.columns.written), table.columns, reading.cells, "the header")
        first = table.records[0] if table.records else blank
        source = next((s for s in parts if s in candidates), None) or recogniser.best(first, candidates)
        if source:
            parts.setdefault(source, Page({} if parts else page.pairs)).tables.append(table)
        else:
            waiting.append((table, candidates, first))
    for table, candidates, first in waiting:
        if source := next((s for s in parts if s in candidates), None):
            parts[source].tables.append(table)
        else:
            unknown.append(first)
    if not parts and page.pairs and len(recogniser.consoles) == len(recogniser.sources) == 1:
        parts[recogniser.consoles[0]] = Page(page.pairs)
    elif not parts and not unknown and page.pairs and (not reading.runs or pairs.has("Status|State")):
        unknown.append(pairs)
    return parts, unknown


class _Values:
    """Finds the records in JSON or XML, under whatever envelope, and sorts them into pages."""

    def __init__(self, recogniser: Recogniser, reading: Reading) -> None:
        self._recogniser = recogniser
        self._reading = reading
        self._pages = [Page()]
        self._kind: object = None  # what the open table holds

    def pages_of(self, values: list[Value]) -> list[Page]:
        for number, (line, data) in enumerate(values, start=1):
            where = "" if len(values) == 1 else f"line {line}" if line else f"page {number}"
            self._visit(data, where, None, 0)
        return self._pages

    def _visit(self, data: Any, where: str, number: int | None, depth: int) -> None:
        if depth > MAX_NESTING:
            raise BadFile(f"it is nested more than {MAX_NESTING} deep")
        if isinstance(data, list):
            if data and all(isinstance(row, list) and not _containers(row) for row in data) and any(data):
                rows = (("", at, row) for at, row in enumerate(data, start=1))
                self._pages += find_pages(rows, self._reading.cells, self._recogniser.vocabulary)
                return
            inside = ", ".join(filter(None, [where, f"page {number}" if number else ""]))
            for at, item in enumerate(data, start=1):
                self._visit(item, inside, at, depth + 1)
            return
        place = ", ".join(filter(None, [where, "record" if number else ""])) or "record 1"
        if not isinstance(data, dict):
            value = shortened(clean(str(data)[:2000]), 40)
            self._reading.problem(f"{place} {number or ''}".strip() + f": it is '{value}', not a record", "run")
            return
        record = Record.of(data, self._reading.cells, place, number)
        if not self._take(record):
            self._open_envelope(record, record.place if number else where, depth)

    def _take(self, record: Record) -> bool:
        columns = record.columns
        payload = self._recogniser.payload(columns)
        consoles = self._recogniser.consoles_for(columns)
        panes = [pane_of(columns, console_of(source)) for source in consoles]
        if (
            not payload
            and not any(panes)
            and (not consoles or any(map(self._holds_records, _containers(record.values.values()))))
        ):
            return False
        kind = payload or (consoles, panes)
        if kind != self._kind:
            self._kind = kind
            self._pages[-1].tables.append(Table(columns))
        self._pages[-1].tables[-1].records.append(record)
        return True

    def _open_envelope(self, record: Record, where: str, depth: int) -> None:
        data = record.values
        containers = _containers(data.values())
        facts = {key: value for key, value in data.items() if not isinstance(value, dict | list)}
        if error := _saved_error(record):
            self._reading.problem(f"it is a saved API error, not an export: {error}", "file")
        elif holding := [item for item in containers if self._holds_records(item)]:
            describes_run = len(self._recogniser.vocabulary.run_labels.intersection(map(plain, facts))) > 1
            if describes_run:
                pairs = {plain(key): Pair(key, value, record.place) for key, value in facts.items()}
                self._pages.append(Page(pairs))
                self._kind = None
            for item in holding:
                self._visit(item, where, None, depth + 1)
            if describes_run:
                self._pages.append(Page())
                self._kind = None
        elif is_envelope(data):
            for item in [item for item in containers if isinstance(item, list)] or containers:
                self._visit(item, where, None, depth + 1)
        elif self._kind and record.number:
            self._pages[-1].tables[-1].records.append(record)  # one of a list, lacking a field: its reader names it
        else:
            self._pages[-1].strays.append(record)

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
