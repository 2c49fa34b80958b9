"""Long tables, drawn straight onto pages: WeasyPrint takes milliseconds a table row, and this takes microseconds.

WeasyPrint still makes the pages under them, with their headers and bookmarks, and sets each line that needs shaping
or another font. Pages with no such line are copies of one blank page, so page numbers are drawn here too.
"""

import io
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

from reportgen.render.pdf import fonts
from reportgen.render.pdf.measure import (
    INDENT,
    LEADING,
    MARGIN_BOTTOM,
    MARGIN_TOP,
    MARGIN_X,
    MARK_WIDTH,
    PAGE_SIZES,
    SIZE,
    advances,
    column_rooms,
    width_of,
    wrapped,
)
from reportgen.render.tables import Row, Table

if TYPE_CHECKING:
    from reportlab.lib.colors import Color
    from reportlab.pdfgen.canvas import Canvas

_HEADING_HEIGHT = 48  # a heading and two lines of caption
_PAD = 3
_KEPT_WHOLE_LINES = 12
_INK, _MUTED, _RULE = "#1b2330", "#566173", "#dfe3e9"
_MARKS = {
    "ok": ("✓", "#17744a"),
    "failed": ("■", "#b92d26"),
    "missed": ("×", "#b92d26"),
    "attention": ("▲", "#8a5a00"),
    "pending": ("◌", "#2459b8"),
    "stopped": ("◆", _MUTED),
    "unknown": ("?", "#64509a"),
    "skipped": ("–", _MUTED),
    "info": ("•", _MUTED),
}

# One line of one cell: its left, its text, its colour and its weight.
Piece = tuple[float, str, str, int]


class Sheet(NamedTuple):
    lines: list[tuple[float, list[Piece]]]  # each at its distance from the top of the page's body
    rules: list[float]


def _is_ours(text: str) -> bool:
    return text.isascii() or all(map(advances().__contains__, text))


class Listing:
    """A table cut into pages."""

    def __init__(self, table: Table, paper: str) -> None:
        self._table = table
        page_width, self._page_height = PAGE_SIZES[paper]
        self._body_width = page_width - 2 * MARGIN_X
        self._rooms = column_rooms(table, paper)
        self._cell = lru_cache(maxsize=4096)(self._set_cell)
        self.sheets = list(self._sheets())
        # The pages that WeasyPrint makes, each with the lines that are left to it, and which is under each sheet.
        self.backgrounds: list[list[tuple[float, float, str]]] = []
        self.background_of: list[int] = []
        blank = None
        for number, sheet in enumerate(self.sheets):
            foreign = [(x, y, text) for y, line in sheet.lines for x, text, _, _ in line if not _is_ours(text)]
            if foreign or blank is None:
                blank = len(self.backgrounds) if number and not foreign else blank
                self.backgrounds.append(foreign)
                self.background_of.append(len(self.backgrounds) - 1)
            else:
                self.background_of.append(blank)

    def _set_cell(self, at: int, text: str, inset: float, colour: str, weight: int) -> list[Piece]:
        left, room, is_tight = self._rooms[at]
        lines = wrapped(text, room - inset, weight) if is_tight or weight > 400 or not text.isprintable() else [text]
        if self._table.columns[at].kind == "number":
            return [(left + room - width_of(line, weight), line, colour, weight) for line in lines]
        return [(left + inset, line, colour, weight) for line in lines]

    def _lines(self, row: Row, colour: str = _INK) -> list[list[Piece]]:
        cells: list[list[Piece]] = []
        weight = 600 if row.strong else 400
        for at, (text, column) in enumerate(zip(row.cells, self._table.columns, strict=True)):
            inset = INDENT * min(row.depth, 4) if column.kind == "name" else 0
            if column.kind == "status" and row.tone:
                inset = MARK_WIDTH
                cells.append([(self._rooms[at].left, *_MARKS[row.tone], 400)])
            if text:
                cells.append(self._cell(at, text, inset, colour, weight))
        lines = [[cell[at] for cell in cells if at < len(cell)] for at in range(max(map(len, cells), default=1))]
        if row.note:
            inset = INDENT * (min(row.depth, 4) + 1)
            lines += [[(inset, line, _MUTED, 400)] for line in wrapped(row.note, self._body_width - inset)]
        return lines

    def _sheets(self) -> Iterator[Sheet]:
        header = self._lines(Row([column.label for column in self._table.columns], strong=True), _MUTED)
        bottom = self._page_height - MARGIN_TOP - MARGIN_BOTTOM

        def headed(top: float) -> tuple[Sheet, float]:
            below = top + LEADING * len(header)
            return Sheet(
                [(top + LEADING * at, line) for at, line in enumerate(header)], [below + _PAD / 2]
            ), below + _PAD

        sheet, y = headed(_HEADING_HEIGHT)
        for row in self._table.rows:
            lines = self._lines(row)
            needed = len(lines) if len(lines) <= _KEPT_WHOLE_LINES else 1
            for line in lines:
                if y + LEADING * needed > bottom:
                    yield sheet
                    sheet, y = headed(0)
                sheet.lines.append((y, line))
                y, needed = y + LEADING, 1
            sheet.rules.append(y + _PAD / 2)
            y += _PAD
        yield sheet


def _draw(canvas: "Canvas", sheet: Sheet, paper: str) -> None:
    width, height = PAGE_SIZES[paper]
    top = height - MARGIN_TOP
    canvas.setStrokeColor(_colour(_RULE))
    canvas.setLineWidth(0.4)
    if sheet.rules:
        canvas.lines([(MARGIN_X, top - y, width - MARGIN_X, top - y) for y in sheet.rules])
    writer = canvas.beginText()
    last_colour, last_weight = "", 0
    for y, line in sheet.lines:
        baseline = top - y - 0.78 * LEADING
        for x, text, colour, weight in line:
            if text and _is_ours(text):
                if colour != last_colour:
                    writer.setFillColor(_colour(last_colour := colour))
                if weight != last_weight:
                    writer.setFont(_font_name(last_weight := weight), SIZE)
                writer.setTextOrigin(MARGIN_X + x, baseline)
                writer.textLine(text)
    canvas.drawText(writer)
    canvas.showPage()


def _numbered(sheet: Sheet, number: int, total: int, paper: str) -> Sheet:
    """With its page number where paper.css would put it."""
    width, height = PAGE_SIZES[paper]
    text = f"Page {number} of {total}"
    x, y = width - 2 * MARGIN_X - width_of(text), height - MARGIN_TOP - (MARGIN_BOTTOM + LEADING) / 2
    return Sheet([*sheet.lines, (y, [(x, text, _MUTED, 400)])], sheet.rules)


@cache
def _colour(code: str) -> "Color":
    from reportlab.lib.colors import HexColor

    return HexColor(code)


@cache
def _font_name(weight: int) -> str:
    from reportlab.pdfbase import pdfmetrics
    from reportlab.pdfbase.ttfonts import TTFont

    pdfmetrics.registerFont(TTFont(f"ReportSans{weight}", str(fonts.FILES[weight])))
    return f"ReportSans{weight}"


def _page_order(count: int, listings: Sequence[tuple[int, Listing]]) -> list[tuple[int, Sheet]]:
    """For each page of the result, which of WeasyPrint's is under it, and what is drawn on that."""
    order = [(page, Sheet([], [])) for page in range(count)]
    for first, listing in reversed(listings):
        own = zip(listing.background_of, listing.sheets, strict=True)
        order[first : first + len(listing.backgrounds)] = [(first + background, sheet) for background, sheet in own]
    return order


def drawn_onto(pdf: bytes, listings: Sequence[tuple[int, Listing]], paper: str) -> bytes:
    """Draw each listing, given with the first page that was made for it, and number all the pages."""
    import pikepdf
    from reportlab.pdfgen.canvas import Canvas

    with pikepdf.open(io.BytesIO(pdf)) as document:
        made = [(page, page.Contents, {**page.Resources}) for page in document.pages]
        order = _page_order(len(made), listings)
        drawing = io.BytesIO()
        # Its first font would otherwise be Helvetica, which is not embedded, as PDF/A requires.
        first_font: dict[str, Any] = {"initialFontName": _font_name(400)}
        canvas = Canvas(drawing, pagesize=PAGE_SIZES[paper], invariant=True, pageCompression=0, **first_font)
        for number, (_, sheet) in enumerate(order, start=1):
            _draw(canvas, _numbered(sheet, number, len(order), paper), paper)
        canvas.save()
        del canvas
        before, after = document.make_stream(b"q\n"), document.make_stream(b"\nQ /Drawn Do")
        used: set[int] = set()
        with pikepdf.open(drawing) as overlay:
            for number, ((under, _), layer) in enumerate(zip(order, list(overlay.pages), strict=True)):
                page, contents, resources = made[under]
                if under in used:
                    page = pikepdf.Page(document.make_indirect(pikepdf.Dictionary({**page.obj})))
                    document.pages.insert(number, page)
                used.add(under)
                drawn = {**resources.get("/XObject", {}), "/Drawn": document.copy_foreign(layer.as_form_xobject())}
                page.Resources = pikepdf.Dictionary({**resources, "/XObject": pikepdf.Dictionary(drawn)})
                page.Contents = pikepdf.Array([before, contents, after])
            result = io.BytesIO()
            document.save(result, deterministic_id=True, fix_metadata_version=False)
    return result.getvalue()
