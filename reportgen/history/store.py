"""Putting exports into history, and getting runs out."""

import hashlib
import math
import sqlite3
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from pydantic import TypeAdapter, ValidationError

from reportgen.history import database, grouping, identity
from reportgen.history.identity import SEPARATOR, digest, seconds
from reportgen.history.merge import merge, with_parts
from reportgen.model import Export, Run

_RUN = TypeAdapter(Run)
FUTURE_SECONDS = 86400  # a time later than now by more than any zone could explain is a mistake


class Packed(NamedTuple):
    """A version made ready to store. Workers do this, so that the one writer has little left to do."""

    hash: bytes
    body: bytes
    key: str
    columns: tuple[str, str, bool, bool, float]
    offers: list[identity.Offer]
    claims: list[identity.Claim]


class Origin(NamedTuple):
    export: Export
    place: str


class Version(NamedTuple):
    run: Run
    origins: list[Origin]
    is_current: bool
    is_part: bool

    @property
    def is_own_account(self) -> bool:
        """Whether the export told of the run itself, and not only of its detail."""
        return not (self.is_part or self.run.derived)


class StoredRun(NamedTuple):
    key: str
    run: Run
    versions: list[Version]
    detail_is_earlier: bool


class Entry(NamedTuple):
    """A run's line in its job's index. The stamp changes whenever anything known of the run does."""

    time: float
    key: str
    stamp: int


@dataclass(frozen=True)
class Job:
    key: str
    names: tuple[str, ...]  # the current one last
    members: tuple[str, ...]  # its own key, and those of runs that know it only by name
    size: int

    @property
    def source(self) -> str:
        return self.key.split(SEPARATOR)[0]

    @property
    def scope(self) -> str:
        return self.key.split(SEPARATOR)[1]

    @property
    def id(self) -> str:
        _, _, kind, value = self.key.split(SEPARATOR)
        return value if kind == "id" else ""

    @property
    def name(self) -> str:
        return self.names[-1]


@lru_cache(maxsize=4096)
def _export_of(body: str) -> Export:
    """Every job's runs come from much the same exports."""
    return Export.model_validate_json(body)


def known_time(export: Export) -> float:
    """The time of an export's data or, if it has none, of history's when it came."""
    return seconds(export.last or export.came_after)


def pack(run: Run) -> Packed:
    body = _RUN.dump_json(run, exclude_defaults=True)
    columns = (identity.job_key(run), run.job, run.job_guessed, run.derived, seconds(run.started or run.ended))
    content_hash = hashlib.sha256(body).digest()[:16]
    return Packed(
        content_hash, zlib.compress(body, 1), identity.run_key(run), columns, identity.offers(run), identity.claims(run)
    )


def _stamp_and_body(export: Export) -> tuple[int, str]:
    return digest(export.model_dump_json(exclude={"fingerprint", "came_after"})), export.model_dump_json(
        exclude_defaults=True
    )


@contextmanager
def open_history(path: Path | None, on_wait: Callable[[], None] = lambda: None) -> Iterator["History"]:
    """Other commands wait until the block ends. Whatever was not committed by then is dropped."""
    with database.explained(path), closing(database.connect(path, on_wait)) as connection:
        grouping.begin(connection)
        yield History(connection, path, on_wait)


@contextmanager
def open_for_worker(path: Path) -> Iterator["History"]:
    with database.explained(path), closing(database.connect_beside_owner(path)) as connection:
        yield History(connection, path, lambda: None)


class History:
    def __init__(self, connection: sqlite3.Connection, path: Path | None, on_wait: Callable[[], None]) -> None:
        self._db = connection
        self.path = path
        self._on_wait = on_wait

    def commit(self) -> None:
        self.regroup()
        database.patiently(self._db, "COMMIT", self._on_wait)
        database.lock(self._db, self.path, self._on_wait)

    def regroup(self) -> None:
        """Bring the runs up to date with the exports added or removed."""
        grouping.regroup(self._db)

    @contextmanager
    def all_or_nothing(self) -> Iterator[None]:
        self._db.execute("SAVEPOINT whole")
        try:
            yield
        except Exception:
            if self._db.in_transaction:
                self._db.execute("ROLLBACK TO whole")
            raise
        self._db.execute("RELEASE whole")

    def add_export(self, export: Export) -> int:
        """Store an export in place of whatever the same bytes gave before, and give its row for `add_version`."""
        if earlier := self.export(export.sha256):
            export = export.model_copy(update={"names": tuple(sorted({*earlier.names, *export.names}))})
            self.forget(export.sha256)
        row = (export.sha256, seconds(export.last), bool(export.problems), *_stamp_and_body(export))
        return self._db.execute("INSERT INTO exports VALUES (NULL, ?, ?, ?, ?, ?)", row).lastrowid or 0

    def amend_export(self, export: Export) -> None:
        """Change what is noted of a stored export, and keep what it gave."""
        self._db.execute(
            "UPDATE exports SET stamp = ?, body = ? WHERE sha256 = ?", (*_stamp_and_body(export), export.sha256)
        )
        self._db.executemany(
            "INSERT OR IGNORE INTO changed VALUES (?)", [(key,) for key in self.runs_in([export.sha256])]
        )

    def add_version(self, packed: Packed, export: int, place: str) -> None:
        db = self._db
        row = (packed.hash, packed.key, packed.key, packed.key, *packed.columns)
        inserted = db.execute("INSERT OR IGNORE INTO versions VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)", row)
        if not inserted.rowcount:
            [(version,)] = db.execute("SELECT id FROM versions WHERE hash = ?", (packed.hash,))
        else:
            version = inserted.lastrowid
            db.execute("INSERT INTO facts VALUES (?, ?)", (version, packed.body))
            db.executemany(
                "INSERT OR IGNORE INTO offers VALUES (?, ?, ?)", [(version, *offer) for offer in packed.offers]
            )
            db.executemany(
                "INSERT OR IGNORE INTO claims VALUES (?, ?, ?, ?, ?)", [(version, *claim) for claim in packed.claims]
            )
        db.execute("INSERT OR IGNORE INTO sightings VALUES (?, ?, ?)", (version, export, place))
        db.execute("INSERT OR IGNORE INTO changed VALUES (?)", (packed.key,))

    def forget(self, sha256: str) -> None:
        """Remove an export, and every version that no other export holds."""
        db = self._db
        db.execute("PRAGMA secure_delete = ON")  # it may be going because it holds a secret
        [(export,)] = db.execute("DELETE FROM exports WHERE sha256 = ? RETURNING id", (sha256,))
        seen = db.execute("DELETE FROM sightings WHERE export = ? RETURNING version", (export,)).fetchall()
        db.executemany(
            "INSERT OR IGNORE INTO changed SELECT key FROM versions WHERE id = ?1 "
            "UNION SELECT run FROM versions WHERE id = ?1",
            seen,
        )
        unseen = "= ?1 AND NOT EXISTS (SELECT 1 FROM sightings WHERE sightings.version = ?1)"
        for table, column in (("versions", "id"), ("facts", "version"), ("offers", "version"), ("claims", "version")):
            db.executemany(f"DELETE FROM {table} WHERE {column} {unseen}", seen)

    def export(self, sha256: str) -> Export | None:
        row = self._db.execute("SELECT body FROM exports WHERE sha256 = ?", (sha256,)).fetchone()
        return Export.model_validate_json(row[0]) if row else None

    def exports(self, start: int = 0, count: int = -1) -> Iterator[Export]:
        """In the order of their data, oldest first."""
        rows = self._db.execute("SELECT body FROM exports ORDER BY last, sha256 LIMIT ? OFFSET ?", (count, start))
        return (Export.model_validate_json(body) for (body,) in rows)

    def export_stamps(self) -> list[int]:
        return [stamp for (stamp,) in self._db.execute("SELECT stamp FROM exports ORDER BY last, sha256")]

    def unresolved_exports(self) -> list[Export]:
        """Exports with problems, less those that a clean one of the same name has since made good."""
        rows = self._db.execute(
            "SELECT body FROM exports INDEXED BY exports_in_order WHERE has_problems ORDER BY last, sha256"
        )
        faulty = [Export.model_validate_json(body) for (body,) in rows]
        if not faulty:
            return []
        query = """SELECT name.value, max(last) FROM exports, json_each(body, '$.names') name
            WHERE NOT has_problems GROUP BY 1"""
        clean = dict(self._db.execute(query))
        # One with no times of its own is made good only by data that history lacked when it came.
        return [export for export in faulty if clean.get(export.name, -1) < known_time(export) + (export.last is None)]

    def data_as_of(self, not_after: float = math.inf) -> float:
        [(latest,)] = self._db.execute("SELECT coalesce(max(last), 0) FROM exports")
        if latest <= not_after:
            return float(latest)
        query = "SELECT last FROM exports WHERE last <= ?1 UNION SELECT time FROM runs WHERE time <= ?1 UNION SELECT 0"
        return float(max(self._db.execute(query, (not_after,)))[0])

    def jobs(self) -> list[Job]:
        """Runs that know their job only by name join the one job of that name that has an id, if there is just one."""
        rows = self._db.execute(
            "SELECT job, name, min(guessed), max(time), count(*) FROM runs GROUP BY job, name"
        ).fetchall()
        with_id: dict[str, set[str]] = {}
        for key, name, *_ in rows:
            source, scope, kind, _ = key.split(SEPARATOR)
            if kind == "id":
                with_id.setdefault(SEPARATOR.join((source, scope, "name", name)), set()).add(key)
        found: dict[str, list[tuple[str, str, int]]] = {}
        for key, name, _, _, size in sorted(rows, key=lambda row: (-row[2], row[3], row[1], row[0])):
            owners = with_id.get(key, ())
            found.setdefault(min(owners) if len(owners) == 1 else key, []).append((key, name, size))
        return [
            Job(
                key,
                names=tuple(dict.fromkeys(name for _, name, _ in parts[::-1]))[::-1],
                members=tuple(sorted({member for member, _, _ in parts})),
                size=sum(size for _, _, size in parts),
            )
            for key, parts in sorted(found.items())
        ]

    def entries(self, job: Job) -> list[Entry]:
        """A job's runs, oldest first."""
        query = "SELECT time, key, stamp FROM runs WHERE job = ? ORDER BY time, key"
        rows = [row for member in job.members for row in self._db.execute(query, (member,))]
        return list(map(Entry._make, sorted(rows)))

    def holds_part(self, scope: str, name: str) -> bool:
        """Whether some run has a part by this name, as a taskflow has the runs of its tasks."""
        return bool(
            self._db.execute("SELECT 1 FROM claims WHERE token = ?", (identity.part_token(scope, name),)).fetchone()
        )

    def runs_in(self, exports: Iterable[str]) -> set[str]:
        query = """SELECT run FROM exports e JOIN sightings s ON s.export = e.id JOIN versions v ON v.id = s.version
            WHERE sha256 = ?"""
        return {key for sha256 in exports for (key,) in self._db.execute(query, (sha256,))}

    def sighting_counts(self) -> Iterator[tuple[str, str, int]]:
        """How many of each export's records belong to each run."""
        return self._db.execute("""
            SELECT e.sha256, v.run, count(*) FROM exports e JOIN sightings s ON s.export = e.id
            JOIN versions v ON v.id = s.version GROUP BY e.id, v.run""")

    def load(self, key: str) -> StoredRun:
        heads: dict[str, list[tuple[Run, list[Origin]]]] = {key: []}
        query = "SELECT hash, id, head, body FROM versions JOIN facts ON version = id WHERE run = ?"
        for _, version, head, body in sorted(self._db.execute(query, (key,))):
            heads.setdefault(head, []).append((self._unpack(body), self._origins(version)))
        merged = {head: merge([run for run, _ in versions]) for head, versions in heads.items()}
        own = merged.pop(key)
        run = with_parts(own.run, [part.run for part in merged.values()]) if merged else own.run
        versions = [
            Version(each, origins, each is own.current, head != key)
            for head, found in heads.items()
            for each, origins in found
        ]
        return StoredRun(key, run, versions, own.detail_is_earlier)

    def versions(self) -> Iterator[tuple[bytes, list[Origin]]]:
        """Every version as JSON, in an order that depends only on the facts."""
        for (version,) in self._db.execute("SELECT id FROM versions ORDER BY time, key, hash"):
            [(body,)] = self._db.execute("SELECT body FROM facts WHERE version = ?", (version,))
            yield self._inflate(body), self._origins(version)

    def _origins(self, version: int) -> list[Origin]:
        query = "SELECT body, place FROM sightings JOIN exports ON id = export WHERE version = ?"
        origins = [Origin(_export_of(body), place) for body, place in self._db.execute(query, (version,))]
        return sorted(
            origins, key=lambda origin: (origin.export.name, origin.export.sha256, len(origin.place), origin.place)
        )

    def _inflate(self, body: bytes) -> bytes:
        try:
            return zlib.decompress(body)
        except zlib.error:
            raise database.damaged(self.path, "a run's checksum is wrong") from None

    def _unpack(self, body: bytes) -> Run:
        try:
            return _RUN.validate_json(self._inflate(body))
        except ValidationError:
            raise database.damaged(self.path, "a run in it is not valid") from None
