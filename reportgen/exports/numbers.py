"""Counts and rates as people and spreadsheets write them."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from decimal import Decimal
from functools import cached_property

from reportgen.exports.faults import AmbiguousCell, BadCell

# What a cell says when it has no value.
BLANKS = frozenset({"", "n/a", "na", "n.a.", "#n/a", "-", "--", "–", "—", "null", "none", "nil", "\\n", "(null)"})

_MAX_COUNT = 10**18
_GROUPED = r"[1-9]\d{0,2}(?:%s\d{2,3})*%s\d{3}"
_EXPONENT = r"(?:e[+-]?\d{1,2})?"  # never after thousands marks: 1.000E+03 is a thousand
_POINT_DECIMAL = re.compile(rf"\d+(?:\.\d*)?{_EXPONENT}|{_GROUPED % (',', ',')}(?:\.\d*)?")
_COMMA_DECIMAL = re.compile(rf"\d+(?:,\d*)?{_EXPONENT}|{_GROUPED % ('[.]', '[.]')}(?:,\d*)?")
_SPACED = re.compile(r"(?<=\d)[ '’_](?=\d{3}(?!\d))")


def is_blank(value: object) -> bool:
    return value is None or (isinstance(value, str) and value.strip().lower() in BLANKS)


def _readings(text: str) -> dict[str, Decimal]:
    """What a text means under each decimal mark that fits it."""
    text = _SPACED.sub("", unicodedata.normalize("NFKC", text).strip().lower().removesuffix(" bytes").lstrip("'+"))
    readings = {}
    if len(text) <= 40 and _POINT_DECIMAL.fullmatch(text):
        readings["."] = Decimal(text.replace(",", ""))
    if len(text) <= 40 and _COMMA_DECIMAL.fullmatch(text):
        readings[","] = Decimal(text.replace(".", "").replace(",", "."))
    return readings


class Numbers:
    """Reads one file's numbers. "1.250" has two readings; the option, the file or the kind of value settles it."""

    def __init__(self, texts: Callable[[], Iterable[str]], separator: str, decimal_mark: str | None) -> None:
        self._texts = texts
        self._separator = separator
        self._option = decimal_mark

    @cached_property
    def _mark(self) -> str | None:
        if self._option:
            return self._option
        candidates = (text for text in self._texts() if text[:1].isdigit() and ("," in text or "." in text))
        marks = {next(iter(readings)) for readings in map(_readings, candidates) if len(readings) == 1}
        return marks.pop() if len(marks) == 1 else None

    def count(self, value: object) -> int | None:
        if type(value) is str and len(value) < 19 and value.isdecimal():
            return int(value)
        if type(value) is int and 0 <= value < _MAX_COUNT:
            return value
        if is_blank(value):
            return None
        readings = self._read(value)
        whole = {mark: reading for mark, reading in readings.items() if reading == int(reading)}
        if not whole:
            raise BadCell("not a whole number of zero or more")
        # With nothing to say otherwise, "1.000" in a count is a thousand: nobody counts rows to three decimals.
        chosen = whole[self._mark] if len(set(whole.values())) > 1 and self._mark else max(whole.values())
        if isinstance(value, str) and chosen >= 10**11 and int(chosen.as_tuple().exponent) > 0:
            raise BadCell("which a spreadsheet has rounded; format the column as a number and save again")
        return int(chosen)

    def decimal(self, value: object) -> float | None:
        if is_blank(value):
            return None
        readings = self._read(value)
        if not readings:
            raise BadCell("not a number of zero or more")
        if len(set(readings.values())) == 1:
            return float(next(iter(readings.values())))
        # Spreadsheets separate with semicolons exactly where the comma is the decimal mark.
        mark = self._mark or {",": ".", ";": ",", "": "."}.get(self._separator)
        if mark is None:
            raise AmbiguousCell("whose mark may be for thousands or for decimals; pass --decimal-mark . or ,")
        return float(readings[mark])

    @staticmethod
    def _read(value: object) -> dict[str, Decimal]:
        if isinstance(value, str):
            return {mark: reading for mark, reading in _readings(value).items() if reading < _MAX_COUNT}
        if type(value) in (int, float) and isinstance(value, int | float) and 0 <= value < _MAX_COUNT:
            return {".": Decimal(value)}
        return {}
