"""Matching labels however they are cased, spaced or punctuated.

A label in code may list its spellings, the vendor's first: "Start Time|Started at".
"""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any

from reportgen.exports.durations import SECONDS_IN

Key = str | int

_UNIT_SUFFIX = re.compile(r"[(\[] ?(?:in )?([a-z]+) ?[)\]]\W*$")


@lru_cache(maxsize=8192)
def plain(label: str) -> str:
    """A label or status word with only its letters and digits, in lower case, and without a unit in brackets."""
    text = unicodedata.normalize("NFKC", label[:200]).casefold()
    if (suffix := _UNIT_SUFFIX.search(text)) and (suffix[1] in SECONDS_IN or suffix[1] == "bytes"):
        text = text[: suffix.start()]
    letters = re.sub(r"[\W_]+", "", text)
    return f"@{letters}" if text.startswith("@") else letters  # "@type" and "type" are two fields


def unit_in(label: str) -> str | None:
    """The unit of time that a label such as "Duration (ms)" names."""
    suffix = _UNIT_SUFFIX.search(label.lower())
    return suffix[1] if suffix and suffix[1] in SECONDS_IN else None


def spellings(labels: Iterable[str]) -> frozenset[str]:
    return frozenset(plain(spelling) for label in labels if label for spelling in label.split("|"))


def main_spelling(label: str) -> str:
    return label.partition("|")[0]


class Columns(dict[str, Key | None]):
    """Where each label is in records of one shape: `columns[label]` is an index or key, or None. Look-ups are kept."""

    def __init__(self, written: Mapping[Any, str]) -> None:
        self.written = written
        self.keys_by_label = {plain(label): key for key, label in reversed(list(written.items())) if plain(label)}
        self.plans: dict[object, Any] = {}

    def __missing__(self, label: str) -> Key | None:
        found = (self.keys_by_label.get(plain(spelling)) for spelling in label.split("|"))
        key = self[label] = next((key for key in found if key is not None), None)
        return key

    def has(self, *labels: str) -> bool:
        return None not in map(self.__getitem__, labels)


@lru_cache(maxsize=512)
def columns_of(keys: tuple[str, ...]) -> Columns:
    return Columns({key: key for key in keys})
