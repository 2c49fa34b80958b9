"""Naming output files, and writing each whole or not at all."""

import os
import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from reportgen.errors import OutputError
from reportgen.history.identity import SEPARATOR, digest

TEMPORARY_PREFIX = ".reportgen-writing-"


def slug(text: str, most: int = 40) -> str:
    ascii_text = text if text.isascii() else unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    return re.sub(r"[^a-z0-9]+", "-", ascii_text[: most * 2].lower())[:most].strip("-")


def key_mark(key: str) -> str:
    """What tells apart the files of keys whose readable names are alike."""
    return f"{digest(key) % 16**8:08x}"


def key_slug(key: str) -> str:
    """A name that is readable, safe on every file system, and the same for as long as the key is."""
    return f"{slug(key.rpartition(SEPARATOR)[2])}-{key_mark(key)}".lstrip("-")


def write_whole(path: str | Path, content: bytes | Iterable[bytes], scratch: str | Path | None = None) -> None:
    """`scratch` is a folder on the same file system, for the file while it is incomplete."""
    folder = os.path.dirname(path) or "."  # noqa: PTH120 (a build does this for every page, and pathlib is slow)
    temporary = f"{scratch or folder}/{TEMPORARY_PREFIX}{os.getpid()}"
    try:
        if scratch is None:
            Path(folder).mkdir(parents=True, exist_ok=True)
        with open(temporary, "wb") as file:  # noqa: PTH123
            file.writelines([content] if isinstance(content, bytes) else content)
        try:
            os.replace(temporary, path)  # noqa: PTH105
        except FileNotFoundError:
            Path(folder).mkdir(parents=True, exist_ok=True)
            os.replace(temporary, path)  # noqa: PTH105
    except BaseException as error:
        with suppress(OSError):
            Path(temporary).unlink()
        if isinstance(error, OSError):
            raise OutputError(f"{path} could not be written: {error.strerror}. What was there is intact.") from None
        raise
