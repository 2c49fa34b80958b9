"""Handing each table of a document to the source that knows it."""

from dataclasses import replace

from reportgen.exports.documents import Document
from reportgen.exports.faults import BadFile, NotAnExport
from reportgen.exports.layout import Gathered, Page, find_pages
from reportgen.exports.records import Record
from reportgen.sources.base import Source
from reportgen.sources.console import console_of, read_page, source_by_type
from reportgen.sources.reading import Draft, Reading
from reportgen.sources.recognise import Recogniser
from reportgen.sources.value_pages import pages_of_values


class Unrecognised(BadFile):
    """No source knows these records."""


def read_document(document: Document, recogniser: Recogniser, reading: Reading) -> None:
    if document.values is not None:
        read_pages(pages_of_values(document.values, recogniser, reading), recogniser, reading)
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
            reading.runs.append((place, replace(run, unreadable=lost)))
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
        candidates = [s for s in candidates if console_of(s).pane_of(table.columns)] or candidates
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
