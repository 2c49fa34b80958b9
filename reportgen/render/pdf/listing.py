"""Long tables, cut into pages here: WeasyPrint takes milliseconds a table row, and this takes microseconds.

WeasyPrint still makes the pages under them, with their headers and bookmarks, and sets each line that needs shaping
or another font. Pages with no such line are copies of one blank page.
"""

from collections.abc import Iterator
from functools import lru_cache, partial
from itertools import chain, zip_longest
from typing import NamedTuple

from reportgen.render.pdf.measure import (
    INDENT,
    LEADING,
    MARGIN_BOTTOM,
    MARGIN_TOP,
    MARGIN_X,
    MARK_WIDTH,
    PAGE_SIZES,
    advances,
    column_rooms,
    width_of,
    wrapped,
)
from reportgen.render.tables import Row, Table

_HEADING_HEIGHT = 48  # a heading and two lines of caption
_PAD = 3
_KEPT_WHOLE_LINES = 12
_INK, MUTED = "#1b2330", "#566173"
_MARKS = {
    "ok": ("✓", "#17744a"),
    "failed": ("■", "#b92d26"),
    "missed": ("×", "#b92d26"),
    "attention": ("▲", "#8a5a00"),
    "pending": ("◌", "#2459b8"),
    "stopped": ("◆", MUTED),
    "unknown": ("?", "#64509a"),
    "skipped": ("–", MUTED),
    "info": ("•", MUTED),
}

# One line of one cell: its left, its text, its colour and its weight.
Piece = tuple[float, str, str, int]


class Sheet(NamedTuple):
    lines: list[tuple[float, list[Piece]]]  # each at its distance from the top of the page's body
    rules: list[float]


def is_ours(text: str) -> bool:
    return text.isascii() or all(map(advances().__contains__, text))


class Listing:
    """A table cut into pages."""

    def __init__(self, table: Table, paper: str) -> None:
        self._table = table
        page_width, self._page_height = PAGE_SIZES[paper]
        self._body_width = page_width - 2 * MARGIN_X
        self._rooms = column_rooms(table, paper)
        self._setters = [lru_cache(maxsize=1024)(partial(self._set_cell, at)) for at in range(len(table.columns))]
        self.characters = {mark for mark, _ in _MARKS.values()} | {" "}
        self.sheets = list(self._sheets())
        # The pages that WeasyPrint makes, each with the lines that are left to it, and which is under each sheet.
        self.backgrounds: list[list[tuple[float, float, str]]] = []
        self.background_of: list[int] = []
        blank = None
        all_ours = is_ours("".join(self.characters))
        for number, sheet in enumerate(self.sheets):
            lines = () if all_ours else sheet.lines
            foreign = [(x, y, text) for y, line in lines for x, text, _, _ in line if not is_ours(text)]
            if foreign or blank is None:
                blank = len(self.backgrounds) if number and not foreign else blank
                self.backgrounds.append(foreign)
                self.background_of.append(len(self.backgrounds) - 1)
            else:
                self.background_of.append(blank)

    def _set_cell(self, at: int, text: str, tone: str, depth: int, colour: str, weight: int) -> list[list[Piece]]:
        """A cell's pieces, line by line."""
        left, room, is_tight = self._rooms[at]
        kind = self._table.columns[at].kind
        mark = [(left, *_MARKS[tone], 400)] if kind == "status" and tone else []
        inset = MARK_WIDTH if mark else INDENT * depth if kind == "name" else 0
        texts = wrapped(text, room - inset, weight) if is_tight or weight > 400 or not text.isprintable() else [text]
        lines = []
        for line in texts:
            x = left + room - width_of(line, weight) if kind == "number" else left + inset
            lines.append([*mark, (x, line, colour, weight)] if line else mark)
            mark = []
        self.characters.update(*texts)
        return lines

    def _lines(self, row: Row, colour: str = _INK) -> list[list[Piece]]:
        tone, depth, weight = row.tone, min(row.depth, 4), 600 if row.strong else 400
        cells = [
            set_cell(text, tone, depth, colour, weight) for set_cell, text in zip(self._setters, row.cells, strict=True)
        ]
        lines = [list(chain(*line)) for line in zip_longest(*cells, fillvalue=[])]
        if row.note:
            inset = INDENT * (depth + 1)
            texts = wrapped(row.note, self._body_width - inset)
            self.characters.update(*texts)
            lines += [[(inset, text, MUTED, 400)] for text in texts]
        return lines

    def _sheets(self) -> Iterator[Sheet]:
        header = self._lines(Row([column.label for column in self._table.columns], strong=True), MUTED)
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
