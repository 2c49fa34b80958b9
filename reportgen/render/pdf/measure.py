"""Measuring a table's text, to set its columns' widths and wrap its cells. All lengths are points."""

import re
import unicodedata
from functools import cache
from typing import NamedTuple

from reportgen.render.pdf import fonts
from reportgen.render.tables import Table

# These mirror paper.css.
PAGE_SIZES = {"A4": (595.276, 841.89), "Letter": (612.0, 792.0)}
MARGIN_X, MARGIN_TOP, MARGIN_BOTTOM = 45, 62, 54
SIZE, LEADING = 8, 10
GAP, INDENT, MARK_WIDTH = 7, 9, 10

_SLACK = 0.6  # kerning can widen a word a little
_LEAST_FLEXIBLE = 48
_BREAKS = re.compile(r"[^\s/_\-.,\\]*[\s/_\-.,\\]*")


class Advances(dict[str, float]):
    """The width of each character that our own typeface sets without shaping."""

    def __missing__(self, character: str) -> float:
        """A generous guess for another font's character."""
        if unicodedata.category(character) in ("Mn", "Cf"):
            return 0
        return SIZE * (0.75 if "\u0590" <= character < "\u0700" else 1.3 if character > "\uffff" else 1.05)


@cache
def advances(weight: int = 400) -> Advances:
    return Advances(
        {char: em * SIZE for char, em in fonts.own_widths(weight).items() if not unicodedata.combining(char)}
    )


def width_of(text: str, weight: int = 400) -> float:
    return sum(map(advances(weight).__getitem__, text))


def wrapped(text: str, room: float, weight: int = 400) -> list[str]:
    """Lines no wider than `room`, broken after spaces and punctuation where possible and anywhere if not."""
    if text.isprintable() and width_of(text, weight) <= room:
        return [text]
    lines = []
    for paragraph in text.replace("\t", " ").split("\n"):
        line, used = "", 0.0
        for word in _BREAKS.findall(paragraph):
            for piece in (word,) if width_of(word.rstrip(), weight) <= room else word:
                if line and piece.strip() and used + width_of(piece.rstrip(), weight) > room:
                    lines.append(line.rstrip())
                    line, used = "", 0.0
                line, used = line + piece, used + width_of(piece, weight)
        lines.append(line.rstrip())
    return lines


class Room(NamedTuple):
    left: float
    width: float
    is_tight: bool  # some cell must wrap


def column_rooms(table: Table, paper: str) -> list[Room]:
    """Each column gets what its widest cell needs. If that is too much, columns of text give way before figures."""
    needs, wants = [], []
    deepest = min(4, max((row.depth for row in table.rows), default=0))
    for at, column in enumerate(table.columns):
        texts = {row.cells[at] for row in table.rows}
        strong = [width_of(row.cells[at], 600) for row in table.rows[-2:] if row.strong]
        inset = {"status": MARK_WIDTH, "name": INDENT * deepest}.get(column.kind, 0)
        needs.append(inset + max([0, *map(width_of, texts), *strong]) + _SLACK)
        wants.append(max(needs[-1], *(width_of(word, 600) + _SLACK for word in [*column.label.split(), ""])))
    total = PAGE_SIZES[paper][0] - 2 * MARGIN_X - GAP * (len(wants) - 1)
    flexible = [at for at, column in enumerate(table.columns) if column.kind in ("name", "text", "status")]
    if sum(wants) <= total:
        widths = _widened(wants, [width_of(column.label, 600) + _SLACK for column in table.columns], total)
    else:
        fixed = sum(want for at, want in enumerate(wants) if at not in flexible)
        if total - fixed < _LEAST_FLEXIBLE * len(flexible) or not flexible:
            flexible, fixed = list(range(len(wants))), 0
        cap = _level([wants[at] for at in flexible], total - fixed)
        widths = [min(want, cap) if at in flexible else want for at, want in enumerate(wants)]
    return [
        Room(sum(widths[:at]) + GAP * at, width, need > width)
        for at, (need, width) in enumerate(zip(needs, widths, strict=True))
    ]


def _widened(wants: list[float], labels: list[float], total: float) -> list[float]:
    """Spare room keeps the labels on one line if it can, and the rest is shared in proportion."""
    whole = list(map(max, wants, labels))
    widths = whole if sum(whole) <= total else wants
    return [width * total / sum(widths) for width in widths]


def _level(wants: list[float], total: float) -> float:
    """The width to which the widest must be cut for all to fit."""
    for done, want in enumerate(sorted(wants)):
        if want > total / (len(wants) - done):
            return total / (len(wants) - done)
        total -= want
    return max(wants)
