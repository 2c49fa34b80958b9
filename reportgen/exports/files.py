"""Finding the files that the user means, and getting at their bytes."""

import gzip
import io
import os
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple

from reportgen.exports.faults import MAX_FILE_BYTES, MAX_UNPACKED_BYTES, MAX_ZIP_MEMBERS, BadFile

SITE_MANIFEST = ".reportgen-site"
STANDARD_INPUT = "-"

# A file in a folder that has one of these endings was meant as data, so failing to read it is a problem.
_DATA_SUFFIXES = {".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".xml", ".xlsx", ".xlsm", ".xls", ".ods", ".gz", ".zip"}
_OTHER_SUFFIXES = {".md", ".rst", ".toml", ".yml", ".yaml", ".html", ".htm", ".pdf", ".png", ".jpg", ".jpeg", ".gif"}
_OTHER_SUFFIXES |= {".svg", ".css", ".js", ".py", ".sh", ".ps1", ".sql", ".db", ".db-journal", ".docx", ".pptx"}
_GZIP, _ZIP = b"\x1f\x8b", b"PK\x03\x04"


class Given(NamedTuple):
    """A file to read: one that the user named, or one found in a folder or a zip."""

    path: Path
    named: bool = True
    content: bytes | None = None

    @property
    def meant_as_data(self) -> bool:
        return self.named or self.path.suffix.lower() in _DATA_SUFFIXES

    @property
    def plainly_other(self) -> bool:
        return not self.named and self.path.suffix.lower() in _OTHER_SUFFIXES


def discover(paths: Iterable[Path]) -> Iterator[Given]:
    """The files named, and those in the folders named, without hidden files or anything that a build wrote."""
    for path in paths:
        if not path.is_dir():
            yield Given(path)
            continue
        root = path.resolve()
        written = {file for above in root.parents for file in _site_files(above)}
        unlisted: list[OSError] = []
        for folder, folders, names in os.walk(path, onerror=unlisted.append):
            real = root / Path(folder).relative_to(path)
            if SITE_MANIFEST in names:
                written.update(_site_files(real))
            folders[:] = sorted(name for name in folders if not _is_hidden(name))
            for name in sorted(names):
                if not _is_hidden(name) and f"{real.as_posix()}/{name}" not in written:
                    yield Given(Path(folder, name), named=False)
        yield from (Given(Path(error.filename)) for error in unlisted)


def _site_files(folder: Path) -> list[str]:
    manifest = folder / SITE_MANIFEST
    lines = manifest.read_text(encoding="utf-8", errors="replace").splitlines() if manifest.is_file() else []
    return [f"{folder.as_posix()}/{line}" for line in lines]


def _is_hidden(name: str) -> bool:
    return name.startswith((".", "~$", "__MACOSX"))


def open_bytes(given: Given) -> IO[bytes]:
    return given.path.open("rb") if given.content is None else io.BytesIO(given.content)


def rereadable(given: Given, content: bytes) -> Given:
    """A pipe gives its bytes once, so they are kept."""
    return given if given.content is not None or given.path.is_file() else given._replace(content=content)


def read_bytes(given: Given) -> bytes:
    if given.content is not None:
        return given.content
    try:
        if not given.named and not given.path.is_file():
            raise BadFile("it is not a regular file")
        if given.path.stat().st_size > MAX_FILE_BYTES:
            raise _too_large()
        with given.path.open("rb") as stream:
            return read_limited(stream)
    except OSError as error:
        raise BadFile(f"it cannot be opened: {error.strerror}") from None


def read_limited(stream: IO[bytes] | gzip.GzipFile) -> bytes:
    # In pieces, because `read(limit)` sets aside the whole limit first.
    content = io.BytesIO()
    while piece := stream.read(2**20):
        content.write(piece)
        if content.tell() > MAX_FILE_BYTES:
            raise _too_large()
    return content.getvalue()


def _too_large() -> BadFile:
    return BadFile(f"it is larger than the limit of {MAX_FILE_BYTES >> 20} MiB a file; split it")


def gunzipped(content: bytes) -> bytes:
    if not content.startswith(_GZIP):
        return content
    try:
        return read_limited(gzip.GzipFile(fileobj=io.BytesIO(content)))
    except (OSError, EOFError, zlib.error) as error:
        raise BadFile(f"the gzip data is damaged: {error}") from None


def zip_members(given: Given, content: bytes) -> Iterator[Given] | None:
    """The files in a zip archive, or None if this is no archive. A workbook is a zip too, but not an archive."""
    if not content.startswith(_ZIP):
        return None
    import zipfile

    try:
        archive = zipfile.ZipFile(io.BytesIO(content))
    except (zipfile.BadZipFile, ValueError, NotImplementedError) as error:
        raise BadFile(f"the zip or workbook is damaged: {error}") from None
    members = sorted(archive.infolist(), key=lambda member: member.filename)
    # zipfile never reads past a member's declared size, so these sizes can be trusted.
    if len(members) > MAX_ZIP_MEMBERS or sum(member.file_size for member in members) > MAX_UNPACKED_BYTES:
        raise BadFile(f"it unpacks past the limit of {MAX_UNPACKED_BYTES >> 20} MiB or {MAX_ZIP_MEMBERS:,} files")
    if {"[Content_Types].xml", "mimetype"}.intersection(archive.namelist()):
        return None
    if given.content is not None and not given.named:
        raise BadFile("a zip inside a zip is not opened; unpack the outer one")

    def unpack() -> Iterator[Given]:
        for member in members:
            parts = [part for part in PurePosixPath(member.filename).parts if part not in ("/", "..")]
            if member.is_dir() or any(map(_is_hidden, parts)):
                continue
            try:
                with archive.open(member) as stream:
                    data = read_limited(stream)
            except (zipfile.BadZipFile, zlib.error, RuntimeError, OSError, EOFError, ValueError):
                raise BadFile(f"{member.filename} in it is damaged or needs a password") from None
            yield Given(given.path.joinpath(*parts), named=False, content=data)

    return unpack()


def is_database(content: bytes) -> bool:
    return content.startswith(b"SQLite format 3\0")


def is_workbook(content: bytes) -> bool:
    return content.startswith((_ZIP, b"\xd0\xcf\x11\xe0"))
