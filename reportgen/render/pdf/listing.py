"""Long tables, drawn straight onto pages: WeasyPrint takes milliseconds a table row, and this takes microseconds.

WeasyPrint still makes the pages, with their headers, numbers and bookmarks, and sets each piece of text that
needs shaping or another font, in a box that is kept for it here. All lengths are points.
"""

import io
import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

from reportgen.render.pdf import fonts
from reportgen.render.tables import Row, Table

if TYPE_CHECKING:
    from reportlab.pdfgen.canvas import Canvas

# These mirror paper.css.
PAGE_SIZES = {"A4": (595.276, 841.89), "Letter": (612.0, 792.0)}
MARGIN_X, MARGIN_TOP, MARGIN_BOTTOM = 45, 62, 54
SIZE, LEADING = 8, 10
HEADING_HEIGHT = 52
_PAD, _GAP, _INDENT, _MARK_WIDTH = 3, 8, 9, 10
_INK, _MUTED, _RULE = "#1b2330", "#566173", "#dfe3e9"
_MARKS = {
    "ok": ("✓", "#17744a"),
    "failed": ("■", "#b92d26"),
    "missed": ("×", "#b92d26"),
    "attention": ("▲", "#8a5a00"),
    "pending": ("◌", "#2459b8"),
    "stopped": ("◆", "#566173"),
    "unknown": ("?", "#64509a"),
    "skipped": ("–", "#566173"),
    "info": ("·", "#566173"),
}
_FONT = {400: "ReportSans", 600: "ReportSansSemibold"}
_BREAKS = re.compile(r"[^\s/_\-.,\\]*[\s/_\-.,\\]*")


class Text(NamedTuple):
    x: float
    y: float  # of the line's top, from the top of the page's body
    text: str
    colour: str = _INK
    weight: int = 400


class Box(NamedTuple):
    """Text left to WeasyPrint."""

    x: float
    y: float
    width: float
    text: str


class Sheet(NamedTuple):
    texts: list[Text]
    boxes: list[Box]
    rules: list[float]


class _Widths(dict[str, float]):
    def __missing__(self, character: str) -> float:
        """A generous guess for another font's character, so that its box is tall enough."""
        if unicodedata.category(character) in ("Mn", "Cf"):
            return 0
        return SIZE * (0.75 if "\u0590" <= character < "\u0700" else 1.05)


@cache
def _widths(weight: int) -> _Widths:
    from reportlab.pdfbase import pdfmetrics
    from reportlab.pdfbase.ttfonts import TTFont

    font = TTFont(_FONT[weight], str(fonts.FILES[weight]))
    pdfmetrics.registerFont(font)
    widths = _Widths({chr(code): width * SIZE / 1000 for code, width in font.face.charWidths.items()})
    for character in [character for character in widths if unicodedata.combining(character)]:
        del widths[character]  # placing an accent is shaping
    return widths


def _width(text: str, weight: int = 400) -> float:
    return sum(map(_widths(weight).__getitem__, text))


def wrapped(text: str, room: float, weight: int = 400) -> list[str]:
    """Lines no wider than `room`, broken after spaces and punctuation where possible and anywhere if not."""
    widths = _widths(weight)
    lines = []
    for paragraph in text.replace("\t", " ").split("\n"):
        line, used = "", 0.0
        for word in _BREAKS.findall(paragraph):
            for piece in (word,) if _width(word.rstrip(), weight) <= room else word:
                if line and used + sum(map(widths.__getitem__, piece.rstrip())) > room:
                    lines.append(line.rstrip())
                    line, used = "", 0.0
                line, used = line + piece, used + _width(piece, weight)
        lines.append(line.rstrip())
    return lines


class Listing:
    """A table cut into pages. Lines are set only when a page is asked for, so memory follows the page."""

    def __init__(self, table: Table, paper: str) -> None:
        self._table = table
        self._page_width, self._page_height = PAGE_SIZES[paper]
        self._body_width = self._page_width - 2 * MARGIN_X
        self._body_height = self._page_height - MARGIN_TOP - MARGIN_BOTTOM
        self._rooms, self._may_wrap = self._column_rooms()
        self._lefts = [sum(self._rooms[:at]) + _GAP * at for at in range(len(self._rooms))]
        self.boxes = [sheet.boxes for sheet in self._sheets()]

    def _column_rooms(self) -> tuple[list[float], list[bool]]:
        """Each column gets what its widest cell needs, and if that is too much the widest columns give way."""
        rows, needs, header_words = self._table.rows, [], []
        for at, column in enumerate(self._table.columns):
            extra = (
                _MARK_WIDTH
                if column.kind == "status"
                else _INDENT * max(row.depth for row in rows)
                if column.kind == "name"
                else 0
            )
            needs.append(extra + max(map(_width, {row.cells[at] for row in rows})) + 0.1)
            header_words.append(max(_width(word, 600) for word in [*column.label.split(), ""]) + 0.1)
        rooms = list(map(max, needs, header_words))
        spare = self._body_width - _GAP * (len(rooms) - 1)
        cap, left = spare, spare
        for done, room in enumerate(sorted(rooms)):
            if room > (cap := left / (len(rooms) - done)):
                break
            left -= room
        else:
            flexible = [at for at, column in enumerate(self._table.columns) if column.kind in ("name", "text")] or [0]
            return [room + (left / len(flexible) if at in flexible else 0) for at, room in enumerate(rooms)], [
                False
            ] * len(rooms)
        return [min(room, cap) for room in rooms], [need > cap for need in needs]

    def _lines(self, row: Row) -> Iterator[list[Text | Box]]:
        """A row, a line at a time. Text in another font is given a line at a time too, so a row can span pages."""
        own = _widths(400)
        cells = []
        for column, text, left, room, may_wrap in zip(
            self._table.columns, row.cells, self._lefts, self._rooms, self._may_wrap, strict=True
        ):
            inset = (
                _INDENT * row.depth
                if column.kind == "name"
                else _MARK_WIDTH
                if column.kind == "status" and row.tone
                else 0
            )
            lines = wrapped(text, room - inset) if may_wrap or not text.isprintable() else [text]
            if column.kind == "status" and row.tone:
                cells.append((left, 0.0, [_MARKS[row.tone][0]], False, _MARKS[row.tone][1]))
            cells.append((left + inset, room - inset, lines, column.kind == "number", _INK))
        blocks = [cells]
        if row.note:
            inset = _INDENT * (row.depth + 1)
            blocks.append(
                [(inset, self._body_width - inset, wrapped(row.note, self._body_width - inset), False, _MUTED)]
            )
        for block in blocks:
            for at in range(max(len(cell[2]) for cell in block)):
                yield [
                    Text(left + room - _width(line) if right else left, 0, line, colour)
                    if line.isascii() or all(character in own for character in line)
                    else Box(left, 0, room, line)
                    for left, room, lines, right, colour in block
                    if at < len(lines) and (line := lines[at])
                ]

    def _new_sheet(self, top: float) -> tuple[Sheet, float]:
        sheet, bottom = Sheet([], [], []), top
        for column, left, room in zip(self._table.columns, self._lefts, self._rooms, strict=True):
            for at, line in enumerate(wrapped(column.label, room, 600)):
                x, y = left + room - _width(line, 600) if column.kind == "number" else left, top + at * LEADING
                if all(character in _widths(600) for character in line):
                    sheet.texts.append(Text(x, y, line, _MUTED, 600))
                else:
                    sheet.boxes.append(Box(left, y, room, line))
                bottom = max(bottom, y + LEADING)
        sheet.rules.append(bottom + _PAD / 2)
        return sheet, bottom + _PAD

    def _sheets(self) -> Iterator[Sheet]:
        sheet, y = self._new_sheet(HEADING_HEIGHT)
        for row in self._table.rows:
            lines = list(self._lines(row))
            for at, line in enumerate(lines):
                needed = LEADING * (len(lines) if at == 0 and len(lines) < 12 else 1)
                if y + needed > self._body_height:
                    yield sheet
                    sheet, y = self._new_sheet(0)
                for piece in line:
                    if isinstance(piece, Text):
                        sheet.texts.append(Text(piece.x, y, piece.text, piece.colour))
                    else:
                        sheet.boxes.append(piece._replace(y=y))
                y += LEADING
            sheet.rules.append(y + _PAD / 2)
            y += _PAD
        yield sheet

    def draw(self, canvas: "Canvas") -> None:
        top = self._page_height - MARGIN_TOP
        for sheet in self._sheets():
            canvas.setStrokeColor(_RULE)
            canvas.setLineWidth(0.4)
            canvas.lines([(MARGIN_X, top - y, MARGIN_X + self._body_width, top - y) for y in sheet.rules])
            writer = canvas.beginText()
            colour, weight = "", 0
            for text in sheet.texts:
                if text.colour != colour:
                    writer.setFillColor(colour := text.colour)
                if text.weight != weight:
                    writer.setFont(_FONT[weight := text.weight], SIZE)
                writer.setTextOrigin(round(MARGIN_X + text.x, 1), round(top - text.y - 0.78 * LEADING, 1))
                writer.textLine(text.text)
            canvas.drawText(writer)
            canvas.showPage()


def drawn_onto(pdf: bytes, listings: Sequence[tuple[int, Listing]], paper: str) -> bytes:
    """Draw each listing onto the pages kept for it, from the given one on."""
    import pikepdf
    from reportlab.pdfgen.canvas import Canvas

    _widths(600)
    drawing = io.BytesIO()
    # Its first font would otherwise be Helvetica, which is not embedded, as PDF/A requires.
    first_font: dict[str, Any] = {"initialFontName": _FONT[400]}
    canvas = Canvas(drawing, pagesize=PAGE_SIZES[paper], invariant=True, pageCompression=0, **first_font)
    for _, listing in listings:
        listing.draw(canvas)
    canvas.save()
    numbers = (first + at for first, listing in listings for at in range(len(listing.boxes)))
    with pikepdf.open(io.BytesIO(pdf)) as document, pikepdf.open(drawing) as overlay:
        pages = list(document.pages)
        for number, layer in zip(numbers, overlay.pages, strict=True):
            page = pages[number]
            form = document.copy_foreign(layer.as_form_xobject())
            # WeasyPrint's pages share one set of resources, so each gets a copy to name its own layer in.
            page.Resources = pikepdf.Dictionary({**page.Resources, "/XObject": pikepdf.Dictionary(Listing=form)})
            page.contents_add(b"q\n", prepend=True)
            page.contents_add(b"\nQ /Listing Do")
        result = io.BytesIO()
        document.save(result, deterministic_id=True, fix_metadata_version=False)
    return result.getvalue()
