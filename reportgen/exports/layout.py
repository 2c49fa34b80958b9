"""Finding the tables in a sheet, and the label and value pairs around them."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

from reportgen.exports.documents import Row
from reportgen.exports.faults import BadCell
from reportgen.exports.labels import Columns, columns_of, plain
from reportgen.exports.records import Cells, Record
from reportgen.phrases import counted

_TOTAL_WORDS = frozenset({"total", "totals", "grandtotal", "sum", "summe", "gesamt", "subtotal"})
_DIGIT = re.compile(r"\d")
_FOOTER = re.compile(
    r"#|(page|showing|total|generated|exported|printed|end of)[ :]|\(?[\d–, -]{1,20} (of|rows?|items|records)\b",
    re.IGNORECASE,
)


class Vocabulary(NamedTuple):
    """What the layout needs to know of the sources."""

    labels: frozenset[str]
    run_labels: frozenset[str]
    is_header: Callable[[Columns], bool]
    job_labels: frozenset[str] = frozenset()  # those that name a run's job


class Pair(NamedTuple):
    label: str
    value: Any
    place: str


class Gathered(Record):
    """A record made of pairs from several rows, so that a fault names the row of its own pair."""

    __slots__ = ("pairs",)

    def __init__(self, pairs: Iterable[Pair], cells: Cells, place: str) -> None:
        self.pairs = {pair.label: pair for pair in pairs}
        values = {label: pair.value for label, pair in self.pairs.items()}
        super().__init__(values, columns_of(tuple(values)), cells, place)

    def fault(self, label: str, error: BadCell) -> Exception:
        pair = self.pairs.get(str(self.columns[label]))
        return Record(self.values, self.columns, self.cells, pair.place if pair else self.place).fault(label, error)


@dataclass
class Table:
    columns: Columns
    records: list[Record] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)  # rows that do not fit the header


@dataclass
class Page:
    """What one console page gives: pairs that describe a run, and its tables."""

    pairs: dict[str, Pair] = field(default_factory=dict)
    tables: list[Table] = field(default_factory=list)
    strays: list[Record] = field(default_factory=list)  # the first row of each table that no source knows


def find_pages(rows: Iterator[Row], cells: Cells, vocabulary: Vocabulary) -> list[Page]:
    scan = _Scan(cells, vocabulary)
    for row in rows:
        scan.take(*row)
    return scan.pages


def _filled(row: Sequence[Any]) -> list[int]:
    return [at for at, cell in enumerate(row) if cell is not None and (not isinstance(cell, str) or cell.strip())]


def _padded(row: Sequence[Any], width: int) -> list[Any]:
    return [*row, *[""] * (width - len(row))]


def _label(cell: Any) -> str:
    return plain(cell) if isinstance(cell, str) else ""


@lru_cache(maxsize=256)
def _columns(written: tuple[tuple[int, str], ...]) -> Columns:
    """A file repeats its headers, and a `Columns` keeps what has been worked out about it."""
    return Columns(dict(written))


class _Scan:
    def __init__(self, cells: Cells, vocabulary: Vocabulary) -> None:
        self.pages = [Page()]
        self._cells = cells
        self._vocabulary = vocabulary
        self._table: Table | None = None
        self._header: Sequence[Any] = ()
        self._first = 0  # the open table's first column
        self._sheet = ""
        self._where = "row"
        self._after_gap = True
        self._above: Sequence[Any] = ()
        self._in_stray = False

    def take(self, sheet: str, number: int, row: Sequence[Any]) -> None:
        if sheet != self._sheet:
            self._sheet, self._where, self._table, self._above = sheet, f"sheet '{sheet}', row", None, ()
            self._in_stray = False
        table = self._table
        if table and not self._after_gap and len(row) == len(self._header) and self._is_plain_data(row):
            table.records.append(Record(row, table.columns, self._cells, self._where, number))
            return
        filled = _filled(row)
        if not filled:
            self._after_gap, self._above = True, ()
            return
        place = f"{self._where} {number}"
        if not (self._take_header(row, filled, place) or self._take_pairs(row, filled, place)):
            self._take_data(row, filled, number)
        self._above = row

    def _is_plain_data(self, row: Sequence[Any]) -> bool:
        """The quick way through for nearly every row of a long table."""
        first = row[self._first]
        if type(first) is not str:
            return first is not None
        if not first.strip() or (len(row) > self._first + 1 and row[self._first + 1] == ""):
            return False
        # Labels have no digits, and most names and ids do.
        label = "" if _DIGIT.search(first) else plain(first)
        return label not in self._vocabulary.labels and label not in _TOTAL_WORDS and first != self._header[self._first]

    def _take_header(self, row: Sequence[Any], filled: list[int], place: str) -> bool:
        known = self._vocabulary.labels
        # A pair has one label; a header of one or two columns has nothing else.
        if not (all if len(filled) < 3 else any)(_label(row[at]) in known for at in filled):
            return False
        spellings = [{at: str(row[at]) for at in filled}]
        if self._above and not (self._table and not self._after_gap and self._table.records):
            spellings.append(self._under_groups(row))
        written = max(spellings, key=lambda labels: sum(map(known.__contains__, map(plain, labels.values()))))
        columns = _columns(tuple(written.items()))
        if len(row) > 1 and len(filled) == 1 and self._table and not self._after_gap:
            return False
        if not self._vocabulary.is_header(columns):
            mostly_labels = len(filled) > 2 and sum(_label(row[at]) in known for at in filled) > len(filled) / 2
            if mostly_labels and self._table and self._after_gap:
                self._table, self._in_stray = None, False
            return False
        page = self.pages[-1]
        if written is not spellings[0]:  # the row of groups was taken for something else
            page.pairs = {key: pair for key, pair in page.pairs.items() if pair.label not in self._above}
            page.strays = [stray for stray in page.strays if stray.values is not self._above]
            if page.tables and page.tables[-1] is self._table and not self._table.records:
                page.tables.pop()
        self._table = Table(columns)
        if len(columns.keys_by_label) < len(written):
            again = (label for at, label in written.items() if columns.keys_by_label.get(plain(label)) != at)
            if twice := next((label for label in again if plain(label) in known), None):
                self._table.faults.append(f"{place}: the column '{twice}' appears twice")
        if not page.tables and (pair := self._pair_in_reverse(page)):
            self._table.faults.append(f"{pair.place}: the label '{pair.value}' follows its value. Put labels first")
        page.tables.append(self._table)
        self._header = _padded(row, max(written) + 1)  # the row of groups may be the longer
        self._first, self._after_gap, self._in_stray = filled[0], False, False
        return True

    def _pair_in_reverse(self, page: Page) -> Pair | None:
        """Unnoticed, such pairs would lose the run's own status. One alone may be a title: "Sorted by, Status"."""
        run_labels = self._vocabulary.run_labels
        found = [pair for pair in page.pairs.values() if _label(pair.value) in run_labels]
        # A value may also be a label, as "Failed" is, so the side with more labels decides.
        return found[0] if len(found) > max(len(run_labels.intersection(page.pairs)), 1) else None

    def _under_groups(self, row: Sequence[Any]) -> dict[int, str]:
        """The labels of a two-row header, where "Extraction/Enrichment" spans "Start" and "Duration"."""
        written, group = {}, ""
        for at in range(max(len(row), len(self._above))):
            above = str(self._above[at]).strip() if at < len(self._above) else ""
            label = str(row[at]).strip() if at < len(row) else ""
            group = above or group
            if label and plain(f"{group} {label}") in self._vocabulary.labels:
                written[at] = f"{group} > {label}" if group else label
            elif label or above:
                written[at] = label or above
        return written

    def _take_pairs(self, row: Sequence[Any], filled: list[int], place: str) -> bool:
        run_labels = self._vocabulary.run_labels
        first = filled[0]
        found: list[tuple[Any, Any]] = []
        if len(filled) == 1 and (joined := re.fullmatch(r"([^:]{1,60}): +(.+)", str(row[first]), re.DOTALL)):
            found = [(joined[1], joined[2])]
        elif len(filled) == 2 or (len(filled) == 1 and _label(row[first]) in run_labels):
            found = [(row[first], row[filled[1]] if len(filled) == 2 else "")]
        elif len(filled) % 2 == 0 and all(_label(row[at]) in run_labels for at in filled[::2]):
            found = [(row[at], row[after]) for at, after in zip(filled[::2], filled[1::2], strict=True)]
            if any(_label(value) in run_labels for _, value in found):
                return False
        elif (
            not self._table
            and _label(row[first]) in run_labels
            and not any(_label(row[at]) in run_labels for at in filled[1:])
        ):
            found = [(row[first], ",".join(str(row[at]) for at in filled[1:]))]  # typed without quotes: 125,000
        if not found or not isinstance(found[0][0], str) or (self._in_stray and not self._after_gap):
            return False
        if self._table:
            narrow = len(self._table.columns.written) <= 2
            if plain(found[0][0]) not in run_labels or (narrow and not self._after_gap) or found[0][1] == "":
                return False
        for label, value in found:
            if plain(label) in self.pages[-1].pairs and plain(label) in run_labels:
                if self._same_again(label, value):
                    continue
                self.pages.append(Page())
            elif self._names_another_job(label):
                self.pages.append(Page())
            self.pages[-1].pairs[plain(label)] = Pair(label, value, place)
        self._table, self._after_gap, self._in_stray = None, False, False
        return True

    def _names_another_job(self, label: str) -> bool:
        """The next page may be another source's, and so open with a label that this one lacks."""
        page, job_labels = self.pages[-1], self._vocabulary.job_labels
        return bool(page.tables) and plain(label) in job_labels and not job_labels.isdisjoint(page.pairs)

    def _same_again(self, label: str, value: Any) -> bool:
        """A later pane may repeat a pair. Only the page's first label always starts the next run."""
        pairs = self.pages[-1].pairs
        opening = next(key for key in pairs if key in self._vocabulary.run_labels)
        return plain(label) != opening and pairs[plain(label)].value == value and not self.pages[-1].tables

    def _take_data(self, row: Sequence[Any], filled: list[int], number: int) -> None:
        table = self._table
        if table is None:
            if len(filled) > 2 and not self._in_stray:
                written = Columns({at: str(row[at]) for at in filled})
                self.pages[-1].strays.append(Record(row, written, self._cells, self._where, number))
                self._in_stray = True
            self._after_gap = False
            return
        is_caption = len(filled) == 1 and len(table.columns.written) > 1 and self._after_gap
        status = table.columns["Status|State"]
        if is_caption or (_label(row[filled[0]]) in _TOTAL_WORDS and status not in filled):
            return
        self._after_gap = False
        if len(filled) == 1 and len(table.columns.written) > 1 and not self._names_something(row[filled[0]]):
            return
        width = len(self._header)
        # People leave out empty cells at the end of a row, but a full row that stops before its status was cut short.
        is_cut = isinstance(status, int) and len(row) <= status and len(filled) == filled[-1] + 1
        if is_cut or filled[-1] >= width:
            cells = counted(filled[-1] + 1, "cell")
            table.faults.append(f"{self._where} {number}: it has {cells}, and the header has {width}")
        else:
            table.records.append(Record(_padded(row, width), table.columns, self._cells, self._where, number))

    def _names_something(self, cell: Any) -> bool:
        """A lone cell is a record cut short, unless it is a pane's title or a footer such as "Page 1 of 3"."""
        text = _label(cell)
        return bool(text) and text not in self._vocabulary.labels and not _FOOTER.match(str(cell).strip())
