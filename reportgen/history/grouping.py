"""Keeping `versions.head`, `versions.run` and `runs` true after an import, in time that follows the change."""

import sqlite3
from itertools import groupby

from reportgen.history.identity import NO_TIME, SEPARATOR, digest

_MATCH = f"c.token = o.token AND (o.at BETWEEN c.earliest AND c.latest OR o.at = {NO_TIME})"


def begin(database: sqlite3.Connection) -> None:
    database.execute("CREATE TEMP TABLE IF NOT EXISTS changed (key TEXT PRIMARY KEY) WITHOUT ROWID")


def regroup(database: sqlite3.Connection) -> None:
    """`changed` holds the keys of versions that came or went, and of the runs that those belonged to."""
    database.execute(f"""
        INSERT OR IGNORE INTO changed SELECT theirs.key FROM changed CROSS JOIN versions ours ON ours.key = changed.key
        CROSS JOIN claims c ON c.version = ours.id CROSS JOIN offers o ON {_MATCH}
        CROSS JOIN versions theirs ON theirs.id = o.version""")
    _add_whole_runs(database)
    claimants = _claimants(database)
    database.execute("UPDATE versions SET head = key, run = key WHERE key IN changed AND (head != key OR run != key)")
    places = [(*_place(key, claimants, database), key) for key in claimants]
    database.executemany("UPDATE versions SET head = ?, run = ? WHERE key = ?", places)
    database.executemany("INSERT OR IGNORE INTO changed VALUES (?)", [(run,) for _, run, _ in places])
    _rewrite_runs(database)
    database.execute("DELETE FROM changed")


def _add_whole_runs(database: sqlite3.Connection) -> None:
    database.execute("INSERT OR IGNORE INTO changed SELECT run FROM versions WHERE key IN changed AND run != key")
    database.execute("INSERT OR IGNORE INTO changed SELECT key FROM versions WHERE run IN changed AND run != key")


def _claimants(database: sqlite3.Connection) -> dict[str, tuple[str, bool]]:
    """For each changed key that is claimed, its best claimant: the same run before a holder, then the nearest."""
    matches = database.execute(f"""
        SELECT ours.key, theirs.key, c.as_part FROM changed CROSS JOIN versions ours ON ours.key = changed.key
        CROSS JOIN offers o ON o.version = ours.id CROSS JOIN claims c ON {_MATCH}
        CROSS JOIN versions theirs ON theirs.id = c.version AND theirs.key != ours.key
        ORDER BY c.as_part DESC, abs(theirs.time - o.at) DESC, theirs.key DESC""")
    return {key: (claimant, as_part) for key, claimant, as_part in matches}


def _place(key: str, claimants: dict[str, tuple[str, bool]], database: sqlite3.Connection) -> tuple[str, str]:
    """Follow claims upward to the record's head and run."""
    head = None
    path = [key]
    while key in claimants:
        claimant, as_part = claimants[key]
        if claimant in path:  # records that claim each other are one run, under the least of their keys
            least = min(path[path.index(claimant) :])
            return (head if head and head not in path[path.index(claimant) :] else least), least
        head = head or (key if as_part else None)
        path.append(key := claimant)
    own_head, run = database.execute("SELECT head, run FROM versions WHERE key = ?", (key,)).fetchone()
    return head or own_head, run


def _rewrite_runs(database: sqlite3.Connection) -> None:
    database.execute("DELETE FROM runs WHERE key IN changed")
    rows = database.execute("""
        SELECT v.run, v.head = v.run, v.job, v.name, v.guessed, v.derived, v.time, v.hash, e.stamp, s.place
        FROM changed CROSS JOIN versions v ON v.run = changed.key CROSS JOIN sightings s ON s.version = v.id
        CROSS JOIN exports e ON e.id = s.export ORDER BY changed.key""")

    def summarised(
        key: str, members: list[tuple[str, bool, str, str, bool, bool, float, bytes, int, str]]
    ) -> tuple[object, ...]:
        own = [member for member in members if member[1]]
        # A task id is the better identity for the job, and a name that the export gave the better name.
        job = min((job.split(SEPARATOR)[2], guessed, job) for _, _, job, _, guessed, *_ in own)[2]
        guessed, name = min((guessed, name) for _, _, _, name, guessed, *_ in own)
        time = min((time == NO_TIME, derived, time) for _, _, _, _, _, derived, time, *_ in own)[2]
        return job, time, key, name, guessed, digest(*sorted(member[7:] for member in members))

    runs = (summarised(key, list(members)) for key, members in groupby(rows, key=lambda row: row[0]))
    database.executemany("INSERT INTO runs VALUES (?, ?, ?, ?, ?, ?)", runs)
