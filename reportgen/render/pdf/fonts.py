"""The typeface, which comes from a package so that pages are the same everywhere, and the system's fonts behind it."""

import re
import subprocess
import unicodedata
from functools import cache
from pathlib import Path

import font_source_sans_pro

_FOLDER = Path(font_source_sans_pro.font_directory)
FILES = {400: _FOLDER / "SourceSansPro-Regular.ttf", 600: _FOLDER / "SourceSansPro-Semibold.ttf"}
FAMILY = "Report Sans"


@cache
def own_widths(weight: int) -> dict[str, float]:
    """The characters of our typeface, and the width of each in ems."""
    from fontTools.ttLib import TTFont

    with TTFont(FILES[weight], lazy=True) as font:
        metrics, em = font["hmtx"], font["head"].unitsPerEm
        return {chr(code): metrics[glyph][0] / em for code, glyph in font.getBestCmap().items()}


@cache
def _system_ranges() -> list[tuple[int, int]]:
    """What the outline fonts on this machine cover. Bitmap emoji cannot go into PDF/A."""
    try:
        listing = subprocess.run(
            ["fc-list", "-f", "%{charset}\n", ":outline=true:color=false"], capture_output=True, text=True, check=False
        ).stdout
    except OSError:
        return []
    return [(int(first, 16), int(last or first, 16)) for first, last in set(re.findall(r"(\w+)(?:-(\w+))?", listing))]


@cache
def _printable(character: str) -> bool:
    if character in own_widths(400) or character in "\u200c\u200d":
        return True
    # PDF/A allows no private-use character without a reading of it.
    return unicodedata.category(character) not in ("Co", "Cn") and any(
        first <= ord(character) <= last for first, last in _system_ranges()
    )


def with_code_points(text: str, missing: set[str]) -> str:
    """Show each character that no font has as its code point, and add it to `missing`."""
    if text.isascii():
        return text
    text = re.sub("[\ufe0e\ufe0f]", "", text)  # these only ask for an emoji's text or colour form
    lacking = {character for character in set(text) if character > "\x7f" and not _printable(character)}
    missing |= lacking
    return text.translate({ord(character): f"[U+{ord(character):04X}]" for character in lacking}) if lacking else text
