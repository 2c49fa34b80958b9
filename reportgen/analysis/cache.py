"""A second SQLite file beside history, holding what was derived from it. Deleting it costs only time."""

import hashlib
import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import cache
from pathlib import Path

from reportgen.errors import OutputError
from reportgen.history.identity import digest
from reportgen.history.intake import cache_path

_SCHEMA = """
CREATE TABLE briefs (job TEXT, position INTEGER, stamp INTEGER, time REAL, cause_id TEXT, incident INTEGER,
    restarted INTEGER, number INTEGER, body TEXT, PRIMARY KEY (job, position));
CREATE INDEX briefs_in_order ON briefs (job, position, stamp, incident, restarted, number);
CREATE TABLE days (day TEXT, job TEXT, position INTEGER, stamp INTEGER, PRIMARY KEY (day, job, position)) WITHOUT ROWID;
CREATE INDEX days_by_job ON days (job, position);
CREATE INDEX briefs_by_cause ON briefs (cause_id, time, job, stamp) WHERE cause_id != '';
CREATE TABLE files (site TEXT, owner TEXT, path TEXT, stamp INTEGER, size INTEGER, modified INTEGER,
    PRIMARY KEY (site, owner, path)) WITHOUT ROWID;
"""
SUM_OF_STAMPS = "sum(stamp % 1099511627776)"  # small enough that no sum of them overflows


class CacheFailed(OutputError):
    """The cache has been removed, so trying again starts it afresh."""


def digest_of_files(paths: Iterable[Path]) -> str:
    total = hashlib.sha256()
    for name, content in sorted((path.name, path.read_bytes()) for path in paths):
        total.update(name.encode(errors="replace") + content)
    return total.hexdigest()


@cache
def code_version() -> int:
    """Changes with any line of the code, so that a corrected rule corrects old reports."""
    return digest(digest_of_files(Path(__file__).parents[1].rglob("*.py"))) % 2**31


@contextmanager
def open_cache(path: Path | None) -> Iterator[sqlite3.Connection]:
    """Workers each open their own connection, so none is ever carried across a fork. None is a cache in memory."""
    try:
        with closing(sqlite3.connect(path or ":memory:", timeout=600)) as connection:
            connection.execute("PRAGMA synchronous = OFF")
            if connection.execute("PRAGMA user_version").fetchone()[0] != code_version():
                connection.executescript(f"BEGIN; {_SCHEMA} PRAGMA user_version = {code_version()}; COMMIT;")
            yield connection
    except sqlite3.DatabaseError as error:
        if path is None:
            raise
        with suppress(OSError):
            path.unlink()
        raise CacheFailed(f"The cache {path} could not be used ({error}). History is intact: run again.") from None


def prepare_cache(history_path: Path | None) -> Path | None:
    """The cache's path, once one that is damaged or from other code is out of the way; None if there can be none."""
    if history_path is None or not os.access(history_path.parent, os.W_OK):
        return None
    path = cache_path(history_path)
    usable = False
    with suppress(sqlite3.DatabaseError), closing(sqlite3.connect(path)) as connection:
        usable = connection.execute("PRAGMA user_version").fetchone()[0] == code_version()
        connection.execute("SELECT 1 FROM sqlite_schema")
    if not usable:
        path.unlink(missing_ok=True)
    with open_cache(path):
        return path
