"""Drawing listings onto the pages that WeasyPrint made for them, and numbering every page."""

import io
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any

import pikepdf
from reportlab.lib.colors import HexColor
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.pdfgen.canvas import Canvas

from reportgen.render.pdf import fonts
from reportgen.render.pdf.listing import MUTED, Listing, Piece, Sheet, is_ours
from reportgen.render.pdf.measure import LEADING, MARGIN_BOTTOM, MARGIN_TOP, MARGIN_X, PAGE_SIZES, SIZE, width_of

_RULE = "#dfe3e9"
_PAGE_NUMBER_CHARACTERS = "Page of 0123456789"


class _Face:
    """One weight of our typeface, embedded with the characters given.

    ReportLab encodes text a character at a time, which would take longer than all the rest of a listing. So it draws
    each character once, on a specimen page, and the codes that it chose there are read back.
    """

    def __init__(self, weight: int, characters: Sequence[str], document: pikepdf.Pdf) -> None:
        specimen = io.BytesIO()
        font_option: dict[str, Any] = {"initialFontName": _registered(weight)}  # its type stub wants a number
        canvas = Canvas(specimen, invariant=True, **font_option)
        for character in characters:
            canvas.drawString(0, 0, character)
        canvas.save()
        self.fonts: dict[str, pikepdf.Object] = {}  # a font holds 256 characters
        coded = []
        with pikepdf.open(specimen) as drawn:
            page = drawn.pages[0]
            for step in pikepdf.parse_content_stream(page, "Tf Tj"):
                if str(step.operator) == "Tf":
                    chosen = str(step.operands[0])
                    continue
                if (name := f"/W{weight}{chosen[1:]}") not in self.fonts:
                    self.fonts[name] = document.copy_foreign(page.Resources.Font[chosen])
                coded.append((f"{name} {SIZE} Tf", bytes(step.operands[0]).hex()))
        self._first = coded[0][0]
        self._codes = {
            ord(character): code if font == self._first else f">Tj {font}<{code}>Tj {self._first}<"
            for character, (font, code) in zip(characters, coded, strict=True)
        }

    def shown(self, text: str) -> str:
        return f"{self._first}<{text.translate(self._codes)}>Tj"


@cache
def _registered(weight: int) -> str:
    pdfmetrics.registerFont(TTFont(name := f"ReportSans{weight}", str(fonts.FILES[weight])))
    return name


@cache
def _rgb(colour: str) -> str:
    return " ".join(f"{channel:.3f}" for channel in HexColor(colour).rgb())


class _Pen:
    def __init__(self, characters: set[str], document: pikepdf.Pdf, paper: str) -> None:
        own = sorted(filter(is_ours, characters.union(_PAGE_NUMBER_CHARACTERS)))
        self._faces = {weight: _Face(weight, own, document) for weight in fonts.FILES}
        self.fonts = {name: font for face in self._faces.values() for name, font in face.fonts.items()}
        self._width, self._height = PAGE_SIZES[paper]
        self._piece = lru_cache(maxsize=4096)(self._set_piece)

    def _set_piece(self, piece: Piece) -> str:
        x, text, colour, weight = piece
        if not is_ours(text):
            return ""
        return f"1 0 0 1 {MARGIN_X + x:.2f} 0 Tm {_rgb(colour)} rg{self._faces[weight].shown(text)} "

    def page(self, sheet: Sheet, number: int, total: int) -> bytes:
        """A page's operators, with its number where paper.css would put it."""
        top, right = self._height - MARGIN_TOP, self._width - MARGIN_X
        label = f"Page {number} of {total}"
        footer = top - (MARGIN_BOTTOM + LEADING) / 2, [(right - MARGIN_X - width_of(label), label, MUTED, 400)]
        rules = "".join(f"{MARGIN_X} {top - y:.2f} m {right:.2f} {top - y:.2f} l\n" for y in sheet.rules)
        lines = "".join(
            f"q 1 0 0 1 0 {top - y - 0.78 * LEADING:.2f} cm BT {''.join(map(self._piece, line))}ET Q\n"
            for y, line in (*sheet.lines, footer)
        )
        return (f"{_rgb(_RULE)} RG 0.4 w\n{rules}S\n{lines}" if rules else lines).encode()


def _page_order(count: int, listings: Sequence[tuple[int, Listing]]) -> list[tuple[int, Sheet]]:
    """For each page of the result, which of WeasyPrint's is under it, and what is drawn on that."""
    order = [(page, Sheet([], [])) for page in range(count)]
    for first, listing in reversed(listings):
        own = zip(listing.background_of, listing.sheets, strict=True)
        order[first : first + len(listing.backgrounds)] = [(first + background, sheet) for background, sheet in own]
    return order


def drawn_onto(pdf: bytes, listings: Sequence[tuple[int, Listing]], paper: str) -> bytes:
    """Draw each listing, given with the first page that was made for it."""
    with pikepdf.open(io.BytesIO(pdf)) as document:
        pen = _Pen(set().union(*(listing.characters for _, listing in listings)), document, paper)
        made = [(page, page.Contents) for page in document.pages]
        for page, _ in made:
            page.Resources.Font = pikepdf.Dictionary({**page.Resources.Font, **pen.fonts})
        order = _page_order(len(made), listings)
        saving = document.make_stream(b"q\n")
        used: set[int] = set()
        for number, (under, sheet) in enumerate(order):
            page, contents = made[under]
            if under in used:
                page = pikepdf.Page(document.make_indirect(pikepdf.Dictionary({**page.obj})))
                document.pages.insert(number, page)
            used.add(under)
            drawn = document.make_stream(b"\nQ\n" + pen.page(sheet, number + 1, len(order)))
            page.Contents = pikepdf.Array([saving, contents, drawn])
        result = io.BytesIO()
        document.save(result, deterministic_id=True, fix_metadata_version=False)
    return result.getvalue()
