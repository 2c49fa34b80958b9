"""The site's folder. Its manifest lists the files that builds wrote, and no other file is ever removed."""

import os
import sqlite3
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from reportgen.errors import UsageError
from reportgen.exports.files import SITE_MANIFEST
from reportgen.render.files import TEMPORARY_PREFIX, write_whole

_OWN_NAMES = ("index.html", "status.json", "feed.xml", "badge.svg", "badge.json", "assets/site.css", "assets/site.js")
_GENERATOR = b'<meta name="generator" content="reportgen'


def check_folder(root: Path) -> None:
    """Refuse to write over somebody else's site."""
    if not (root / SITE_MANIFEST).exists() and (taken := [name for name in _OWN_NAMES if (root / name).exists()]):
        pages = [page for page in (root / "index.html", root / "jobs/index.html") if page.is_file()]
        if not any(_GENERATOR in page.read_bytes() for page in pages):
            raise UsageError(f"{root / taken[0]} was not written by reportgen. Give --out a folder of the site's own.")


def prepare_folder(root: Path) -> None:
    """Clear away what a killed build left."""
    root.mkdir(parents=True, exist_ok=True)
    for leftover in root.glob(f"{TEMPORARY_PREFIX}*"):
        leftover.unlink(missing_ok=True)


class Shelf:
    """The files of one owner, such as a job. Files made from the same inputs share a stamp, which is their hash."""

    def __init__(self, root: str, cache: sqlite3.Connection, owner: str) -> None:
        self._root = root
        self._cache = cache
        self._owner = owner
        self._known: dict[int, list[tuple[str, int, int]]] = {}
        query = "SELECT stamp, path, size, modified FROM files WHERE site = ? AND owner = ?"
        for row in cache.execute(query, (root, owner)).fetchall():
            self._known.setdefault(row[0], []).append(row[1:])
        self._made: list[tuple[str, str, str, int, int, int]] = []
        self.written = 0

    def keeps(self, stamp: int) -> bool:
        """Whether the files with this stamp are as a build left them. If so, they stay."""
        try:
            for path, size, modified in self._known[stamp]:
                found = os.stat(f"{self._root}/{path}")  # noqa: PTH116 (once for every file of the site)
                if found.st_size != size or found.st_mtime_ns != modified:
                    return False
        except (KeyError, OSError):
            return False
        del self._known[stamp]
        return True

    def put(self, stamp: int, path: str, content: str | bytes) -> None:
        changed, size, modified = write_file(
            self._root, path, content.encode() if isinstance(content, str) else content
        )
        self.written += changed
        self._made.append((self._root, self._owner, path, stamp, size, modified))

    def record(self) -> None:
        """Note the files that were put, without committing, and leave the owner's others as they are."""
        record_files(self._cache, self._made)

    def close(self) -> None:
        """Also forget the files that were neither kept nor put, which `sweep` then removes."""
        gone = [(self._root, self._owner, path) for files in self._known.values() for path, _, _ in files]
        self._cache.executemany("DELETE FROM files WHERE site = ? AND owner = ? AND path = ?", gone)
        self.record()


def record_files(cache: sqlite3.Connection, rows: Iterable[tuple[str, str, str, int, int, int]]) -> None:
    cache.executemany("INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?)", rows)


def write_file(root: str, path: str, content: bytes) -> tuple[bool, int, int]:
    """Write a file unless it has this content already. Gives whether it changed, its size and its time."""
    full = f"{root}/{path}"
    try:
        same = os.stat(full).st_size == len(content) and Path(full).read_bytes() == content  # noqa: PTH116
    except OSError:
        same = False
        # It is listed before it exists, so that a build killed here leaves no file that the next would not know.
        manifest = os.open(f"{root}/{SITE_MANIFEST}", os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o666)
        try:
            os.write(manifest, f"\n{path}\n".encode())
        finally:
            os.close(manifest)
    if not same:
        write_whole(full, content, scratch=root)
    return not same, len(content), os.stat(full).st_mtime_ns  # noqa: PTH116


def sweep(root: Path, cache: sqlite3.Connection, owners: Iterable[str]) -> int:
    """Remove what earlier builds wrote and this one did not want. Gives how many files that was."""
    site = str(root)
    with cache:
        present = {owner for (owner,) in cache.execute("SELECT DISTINCT owner FROM files WHERE site = ?", (site,))}
        cache.executemany(
            "DELETE FROM files WHERE site = ? AND owner = ?", [(site, owner) for owner in present - set(owners)]
        )
    wanted = [path for (path,) in cache.execute("SELECT path FROM files WHERE site = ? ORDER BY owner, path", (site,))]
    manifest = root / SITE_MANIFEST
    before = manifest.read_text(encoding="utf-8", errors="replace") if manifest.exists() else ""
    after = "\n".join(wanted) + "\n"
    if before == after:
        return 0
    removed = 0
    for path in set(before.split("\n")).difference(wanted):
        file = root / path
        if path and "\0" not in path and file.is_file() and file.parent.resolve().is_relative_to(root):
            file.unlink()
            removed += 1
            with suppress(OSError):
                for folder in file.relative_to(root).parents[:-1]:
                    (root / folder).rmdir()
    write_whole(manifest, after.encode())
    return removed
