"""A file's bytes as what they are: JSON or XML values, rows of cells, or plain text."""

import csv
import io
import json
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

import chardet

from reportgen.exports.faults import MAX_FIELD_CHARACTERS, MAX_NESTING, MAX_SHEET_CELLS, BadFile, NotAnExport
from reportgen.exports.files import is_database, is_workbook

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

# A row's sheet ("" in a text file), its number there, and its cells.
Row = tuple[str, int, Sequence[Any]]

_SEPARATORS = ",;\t|"
_JSON_START = re.compile(r'\s*(\{\s*["}]|\[\s*([\[{\]]|$)|\{\s*$)')
_NEXT_VALUE = re.compile(r"^[\[{]", re.MULTILINE)
_BETWEEN_VALUES = re.compile(r"[\s,\ufeff]*")


class Value(NamedTuple):
    """One JSON value of a file, which may hold several: lines, or pages appended to each other."""

    line: int
    data: Any


@dataclass
class Document:
    text: str = ""
    values: list[Value] | None = None
    rows: Callable[[], Iterator[Row]] | None = None  # called anew for each pass, so that rows need not be held
    separator: str = ""
    faults: list[str] = field(default_factory=list)

    def texts(self) -> Iterator[str]:
        """Every text cell, for settling how the file writes dates and numbers."""
        if self.rows:
            yield from (cell for _, _, cells in self.rows() for cell in cells if type(cell) is str)
        waiting = [value.data for value in self.values or ()]
        while waiting:
            item = waiting.pop()
            if isinstance(item, str):
                yield item
            elif isinstance(item, dict | list):
                waiting.extend(item.values() if isinstance(item, dict) else item)


def open_document(content: bytes, encoding: str | None) -> Document:
    if is_workbook(content):
        return _workbook(content)
    if is_database(content):
        raise NotAnExport("it is a database (to merge another history, give the file that its `history export` writes)")
    text = _decode(content, encoding).lstrip("\ufeff")
    if not text or text.isspace():
        raise NotAnExport("it is empty")
    if _JSON_START.match(text):
        return _json(text)
    if re.match(r"\s*<", text):
        return _xml(text)
    return _delimited(text)


def _decode(content: bytes, encoding: str | None) -> str:
    encoding = encoding or chardet.detect(content, max_bytes=len(content) + 1, prefer_superset=True)["encoding"]
    if encoding is None:
        raise NotAnExport("it is neither text nor a workbook (if it is text, name its --encoding)")
    try:
        return content.decode(encoding)
    except UnicodeError as error:
        raise BadFile(f"it is not {encoding} text ({error}); name its --encoding") from None


def _json(text: str) -> Document:
    values: list[Value] = []
    faults = []
    decoder = json.JSONDecoder(strict=False)
    position, line, counted = 0, 1, 0
    while (gap := _BETWEEN_VALUES.match(text, position)) and (position := gap.end()) < len(text):
        line, counted = line + text.count("\n", counted, position), position
        try:
            data, position = decoder.raw_decode(text, position)
            values.append(Value(line, data))
        except RecursionError:
            raise BadFile(f"line {line}: the JSON is nested too deeply") from None
        except ValueError as error:
            stopped = getattr(error, "pos", position)
            faults.append(f"the JSON is damaged or cut short: {error}")
            # A line that was cut short is found out only on the next one, which may itself be whole.
            resumed = _NEXT_VALUE.search(text, max(position + 1, text.rfind("\n", 0, stopped) + 1))
            if resumed is None or len(faults) > 100:
                break
            position = resumed.start()
    if not values:
        raise BadFile(faults[0])
    return Document(values=values, faults=faults)


def _xml(text: str) -> Document:
    from defusedxml import DefusedXmlException
    from defusedxml.ElementTree import ParseError, fromstring

    if re.match(r"\s*<(!doctype )?html", text, re.IGNORECASE):
        raise NotAnExport("it is a web page, perhaps a login page saved in place of the export")
    # Appended pages each have a declaration and a root, so all go under one root.
    pages = re.sub(r"\ufeff?<\?xml[^>]{0,200}\?>", "", text)
    if "<!DOCTYPE" in pages:
        raise BadFile("the XML has a DOCTYPE, whose entities are never expanded; remove it")
    try:
        root = fromstring(f"<pages>{pages}</pages>", forbid_dtd=True)
    except (ParseError, DefusedXmlException) as error:
        raise BadFile(f"the XML is damaged or cut short: {error}") from None
    return Document(values=[Value(0, {_local(page.tag): _element(page, 0) or []}) for page in root])


def _local(tag: str) -> str:
    return tag.rpartition("}")[2]


def _element(element: "Element", depth: int) -> Any:
    """An element as JSON would have it: attributes and children by name, and a repeated name as a list."""
    if depth > MAX_NESTING * 2:
        raise BadFile("the XML is nested too deeply")
    attributes = {key: value for key, value in element.attrib.items() if "XMLSchema-instance" not in key}
    if not len(element) and (not attributes or (element.text or "").strip()):
        return (element.text or "").strip() or None
    named: dict[str, list[Any]] = {}
    for child in element:
        named.setdefault(_local(child.tag), []).append(_element(child, depth + 1))
    return attributes | {name: items[0] if len(items) == 1 else items for name, items in named.items()}


def _delimited(text: str) -> Document:
    # csv.Sniffer needs rows of one width, which a table under label and value pairs does not have.
    declared = re.match(r"sep=(.)\s", text)
    separator = declared[1] if declared else max(_SEPARATORS, key=lambda mark: _fit(text[:16_000], mark))
    # A StringIO would take four bytes a character. The added empty row is lost only inside an open quotation.
    encoded = text.encode(errors="replace") + b"\n\n"
    faults: list[str] = []

    def rows() -> Iterator[Row]:
        csv.field_size_limit(MAX_FIELD_CHARACTERS)
        lines = io.TextIOWrapper(io.BytesIO(encoded), encoding="utf-8", newline="")
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=separator != "\t")
        number = 0
        cells: list[str] = []
        try:
            for number, cells in enumerate(reader, start=1):
                if not (declared and number == 1):
                    yield "", number, cells
        except csv.Error as error:
            raise BadFile(f"row {number + 1}: {error}") from None
        if cells and not faults:
            faults.append(f"row {number}: a quotation mark is never closed, so the file is cut short or rows are lost")

    return Document(text=text, rows=rows, separator=separator, faults=faults)


def _fit(sample: str, separator: str) -> tuple[int, int]:
    """How well a separator splits a sample: by the rows that it splits at all, then by the cells that line up."""
    if separator not in sample:
        return 0, 0
    rows = csv.reader(io.StringIO(sample, newline=None), delimiter=separator, skipinitialspace=True)
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return widths.total(), max((width * count for width, count in widths.items()), default=0)


def _workbook(content: bytes) -> Document:
    from python_calamine import CalamineError, CalamineWorkbook

    _refuse_vast_sheets(content)
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = [workbook.get_sheet_by_name(name, load_merged_cells=False) for name in workbook.sheet_names]
    except CalamineError as error:
        raise NotAnExport(f"it cannot be opened as a workbook: {error}") from None

    def rows() -> Iterator[Row]:
        for sheet in sheets:
            if sheet.start is not None:
                for number, cells in enumerate(sheet.iter_rows(), start=1):
                    yield sheet.name, number, cells

    return Document(rows=rows)


def _refuse_vast_sheets(content: bytes) -> None:
    """The workbook reader sets aside the whole rectangle between the corners, so one far cell could exhaust memory."""
    import zipfile
    import zlib

    if not zipfile.is_zipfile(io.BytesIO(content)):
        return
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            for name in archive.namelist():
                if "worksheets/" in name:
                    sheet = archive.read(name)
                    columns = set(re.findall(rb' r="([A-Z]{1,3})\d', sheet))
                    width = max((_column_number(letters) for letters in columns), default=0)
                    height = max(map(int, re.findall(rb'row r="(\d{1,9})"', sheet)), default=0)
                    if width * height > MAX_SHEET_CELLS:
                        raise BadFile(f"a sheet spans more than the limit of {MAX_SHEET_CELLS:,} cells")
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, ValueError) as error:
        raise BadFile(f"the workbook is damaged: {error}") from None


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(letters[::-1]))
