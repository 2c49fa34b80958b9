"""Opening the history file: its format, its checks and its lock."""

import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from reportgen.errors import OutputError

FORMAT_VERSION = 1
_APPLICATION_ID = 0x52505447  # "RPTG"

# `versions.key` is a record's own identity, `head` that of the record it is a version of, and `run` that of the
# run it belongs to, which differs from `head` for a part. These three, `offers`, `claims` and `runs` follow from
# `facts` (see identity.py).
_SCHEMA = """
CREATE TABLE exports (id INTEGER PRIMARY KEY, sha256 TEXT NOT NULL UNIQUE, last REAL NOT NULL,
    has_problems INTEGER NOT NULL, stamp INTEGER NOT NULL, body TEXT NOT NULL);
CREATE INDEX exports_in_order ON exports (last, sha256, stamp, has_problems);
CREATE TABLE versions (id INTEGER PRIMARY KEY, hash BLOB NOT NULL UNIQUE, key TEXT NOT NULL, head TEXT NOT NULL,
    run TEXT NOT NULL, job TEXT NOT NULL, name TEXT NOT NULL, guessed INTEGER NOT NULL, derived INTEGER NOT NULL,
    time REAL NOT NULL);
CREATE INDEX versions_by_key ON versions (key);
CREATE INDEX versions_by_run ON versions (run);
CREATE TABLE facts (version INTEGER PRIMARY KEY, body BLOB NOT NULL);
CREATE TABLE sightings (version INTEGER, export INTEGER, place TEXT,
    PRIMARY KEY (version, export, place)) WITHOUT ROWID;
CREATE INDEX sightings_by_export ON sightings (export);
CREATE TABLE offers (version INTEGER, token INTEGER, at REAL, PRIMARY KEY (version, token)) WITHOUT ROWID;
CREATE INDEX offers_by_token ON offers (token, at);
CREATE TABLE claims (version INTEGER, token INTEGER, earliest REAL, latest REAL, as_part INTEGER,
    PRIMARY KEY (version, token)) WITHOUT ROWID;
CREATE INDEX claims_by_token ON claims (token);
CREATE TABLE runs (job TEXT, time REAL, key TEXT, name TEXT NOT NULL, guessed INTEGER NOT NULL, stamp INTEGER NOT NULL,
    PRIMARY KEY (job, time, key)) WITHOUT ROWID;
CREATE UNIQUE INDEX runs_by_key ON runs (key);
"""


def damaged(path: Path | None, why: object) -> OutputError:
    return OutputError(
        f"The history {path} is damaged ({why}), and was left untouched. Restore it from a copy, or move it aside "
        "and build again from a `history export` or the original exports."
    )


@contextmanager
def explained(path: Path | None) -> Iterator[None]:
    """Put SQLite's failures in the user's terms."""
    try:
        yield
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR):
            raise damaged(path, error) from None
        raise OutputError(f"The history {path} could not be written ({error}). What was in it is intact.") from None


def connect(path: Path | None, on_wait: Callable[[], None]) -> sqlite3.Connection:
    """Open a history, or make one, inside a transaction that keeps other commands out. None is one in memory."""
    if path:
        path.parent.mkdir(parents=True, exist_ok=True)
    # A short timeout and our own loop, because SQLite does not notice Ctrl-C while it waits.
    database = sqlite3.connect(path or ":memory:", timeout=0.25, isolation_level=None)
    try:
        database.execute("PRAGMA temp_store = MEMORY")
        lock(database, path, on_wait)
        _check(database, path)
        database.execute("PRAGMA cache_size = -32000")  # kB. An import writes all over the indexes of hashes
    except BaseException:
        database.close()
        raise
    return database


def connect_beside_owner(path: Path) -> sqlite3.Connection:
    """For a worker, whose parent holds the lock and has committed."""
    return sqlite3.connect(f"{path.absolute().as_uri()}?immutable=1", uri=True)


def lock(database: sqlite3.Connection, path: Path | None, on_wait: Callable[[], None]) -> None:
    read_only = path is not None and path.exists() and not os.access(path, os.W_OK)
    patiently(database, "BEGIN" if read_only else "BEGIN IMMEDIATE", on_wait)


def patiently(database: sqlite3.Connection, statement: str, on_wait: Callable[[], None]) -> None:
    waited = False
    while True:
        try:
            database.execute(statement)
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY:
                raise
            if not waited:
                on_wait()
            waited = True
        else:
            return


def _check(database: sqlite3.Connection, path: Path | None) -> None:
    [(application, version)] = database.execute("SELECT * FROM pragma_application_id, pragma_user_version")
    if not application and not database.execute("SELECT 1 FROM sqlite_schema").fetchone():
        for statement in _SCHEMA.split(";"):  # executescript would give up the lock
            database.execute(statement)
        database.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
        database.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
    elif application != _APPLICATION_ID:
        raise OutputError(f"{path} is a database, but not a reportgen history. It was left untouched.")
    elif version > FORMAT_VERSION:
        raise OutputError(
            f"The history {path} has format {version}, from a newer reportgen; this one reads format {FORMAT_VERSION}. "
            "It was left untouched. Upgrade reportgen."
        )
    elif (verdict := database.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
        raise damaged(path, verdict.splitlines()[-1])
