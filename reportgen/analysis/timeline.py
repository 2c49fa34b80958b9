"""A job's runs in order, each judged in the light of those before it."""

import sqlite3
from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property
from operator import attrgetter
from typing import NamedTuple

from reportgen.analysis.assessment import Assessment, assess
from reportgen.analysis.baseline import WINDOW_DAYS, WINDOW_RUNS, Baseline, anomalies
from reportgen.analysis.brief import Brief, Usual
from reportgen.analysis.briefing import brief_of, has_succeeded, restart_of
from reportgen.analysis.profiles import Profile
from reportgen.config import Config
from reportgen.history.identity import digest, seconds
from reportgen.history.store import History
from reportgen.sources.registry import source_named

_MOST_DECODED = 2000  # so that memory does not follow the length of a job's history
_BLOCK = 8


class Incident(NamedTuple):
    """From a first failure to the run that recovered. Runs are given by their position in the timeline."""

    first: int
    last: int  # the last run while it was open
    recovery: int | None


class Timeline:
    """A sequence of briefs, oldest first. Those that the cache has are decoded only when asked for."""

    def __init__(self, history: History, cache: sqlite3.Connection, profile: Profile, config: Config) -> None:
        self.history = history
        self.profile = profile
        self.job = profile.job
        self.settings = profile.settings
        self.source = source_named(self.job.source, config)
        self.zone = config.zone
        self.entries = history.entries(self.job)
        self._cache = cache
        # Each stamp covers its run and all before it, so a change spoils exactly the briefs from there on.
        self.stamps: list[int] = []
        stamp = digest(self.job.key, profile.title, vars(self.settings), self.zone.key, self.source.one_to_one)
        for entry in self.entries:
            self.stamps.append(stamp := (stamp * 1_000_003 + entry.stamp) % (2**61 - 1))
        rows = cache.execute(
            "SELECT stamp, incident, restarted, number FROM briefs WHERE job = ? ORDER BY position", (self.job.key,)
        ).fetchall()
        self._cached = len(rows)
        pairs = enumerate(zip(rows, self.stamps, strict=False))
        self.fresh = self._saved = next(
            (at for at, (row, stamp) in pairs if row[0] != stamp), min(len(rows), len(self))
        )
        self._incident_starts: list[int | None] = [row[1] for row in rows[: self.fresh]]
        self._restarted = {at for at, row in enumerate(rows[: self.fresh]) if row[2]}  # incidents within one run
        self.numbers: list[int | None] = [row[3] for row in rows[: self.fresh]]
        self._unsaved: dict[int, Brief] = {}
        self._decoded: dict[int, Brief] = {}

    def __len__(self) -> int:
        return len(self.entries)

    def __getitem__(self, position: int) -> Brief:
        if brief := self._unsaved.get(position) or self._decoded.get(position):
            return brief
        # Whoever asks for one brief soon asks for its neighbours, and a query costs as much as several of them.
        start = position - position % _BLOCK
        return self.between(start, start + _BLOCK)[position - start]

    def between(self, start: int, end: int | None = None) -> list[Brief]:
        start, end = max(start, 0), self.fresh if end is None else min(end, self.fresh)
        if len(self._decoded) > _MOST_DECODED:
            self._decoded.clear()
        if lacking := [at for at in range(start, min(end, self._saved)) if at not in self._decoded]:
            query = "SELECT position, body FROM briefs WHERE job = ? AND position BETWEEN ? AND ?"
            for position, body in self._cache.execute(query, (self.job.key, lacking[0], lacking[-1])):
                self._decoded[position] = Brief.model_validate_json(body)
        return [self._decoded[at] if at < self._saved else self._unsaved[at] for at in range(start, end)]

    def newest_first(self, before: int | None = None) -> Iterator[tuple[int, Brief]]:
        return ((position, self[position]) for position in reversed(range(len(self) if before is None else before)))

    def position_at(self, time: float) -> int:
        """Of the first run at or after a time."""
        return bisect_left(self.entries, time, key=attrgetter("time"))

    @cached_property
    def positions(self) -> dict[str, int]:
        return {entry.key: position for position, entry in enumerate(self.entries)}

    def assessment(self, position: int) -> Assessment:
        """A run in full, with the findings from history that its brief has."""
        return self.assess_alone(position).with_findings(self[position].anomalies, self.settings)

    def refresh(self, *, saving: bool = False) -> "Timeline":
        for _ in self.review(saving=saving):
            pass
        return self

    def review(self, *, saving: bool) -> Iterator[tuple[int, Assessment]]:
        """Judge each run that has no fresh brief, giving it in full while it is at hand.

        If `saving`, a long job's briefs go to the cache on the way, and the caller must `save` the last of them.
        """
        baseline = Baseline(self.zone)
        oldest = self._window_start(self.fresh) if self.fresh < len(self) else self.fresh
        for start in range(oldest, self.fresh, _MOST_DECODED):
            for position, brief in enumerate(self.between(start, start + _MOST_DECODED), start=start):
                baseline.add(position, brief)
        for position in range(self.fresh, len(self)):
            assessment = self.assess_alone(position)
            usual: tuple[Usual | None, Usual | None] = (None, None)
            if has_succeeded(assessment) and not (assessment.run.continuous or assessment.run.test):
                usual = baseline.usual(self._window_start(position), assessment.run.mode, seconds(assessment.time))
            # A restarted run's duration includes the wait for the restart.
            took = assessment.duration if usual[0] and not restart_of(assessment) else None
            found = tuple(anomalies(took, assessment.volume, usual, self.source.noun))
            assessment = assessment.with_findings(found, self.settings)
            before = self[position - 1] if position else None
            brief = self._unsaved[position] = brief_of(
                assessment, before, usual_duration=usual[0], usual_volume=usual[1], anomalies=found
            )
            baseline.add(position, brief)
            opened_here = brief.incident == brief.key
            self._incident_starts.append(
                position if opened_here else self._incident_starts[-1] if brief.incident else None
            )
            if brief.recovers == brief.key:
                self._restarted.add(position)
            counts_runs = self.source.numbered and brief.number.isdecimal() and len(brief.number) < 10
            self.numbers.append(int(brief.number) if counts_runs else None)
            self.fresh = position + 1
            yield position, assessment
            if saving and len(self._unsaved) >= _MOST_DECODED:
                with self._cache:
                    self.save()

    def save(self) -> None:
        """Write the new briefs to the cache, without committing."""
        if self._saved == self._cached == self.fresh:
            return
        job, new = self.job.key, self._unsaved.items()
        # Other workers wait while the cache is written, so the rows are made first.
        briefs = [self._row(at, brief) for at, brief in new]
        days = [(day.isoformat(), job, at, self.stamps[at]) for at, brief in new for day in brief.days(self.zone)]
        for table in ("briefs", "days"):
            self._cache.execute(f"DELETE FROM {table} WHERE job = ? AND position >= ?", (job, self._saved))
        self._cache.executemany("INSERT INTO briefs VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", briefs)
        self._cache.executemany("INSERT INTO days VALUES (?, ?, ?, ?)", days)
        self._saved = self._cached = self.fresh
        self._decoded, self._unsaved = self._unsaved or self._decoded, {}

    def _row(self, at: int, brief: Brief) -> tuple[object, ...]:
        marks = self._incident_starts[at], at in self._restarted, self.numbers[at]
        body = brief.model_dump_json(exclude_defaults=True)
        return self.job.key, at, self.stamps[at], brief.at, brief.cause_id, *marks, body

    @cached_property
    def incidents(self) -> list[Incident]:
        last = {first: position for position, first in enumerate(self._incident_starts) if first is not None}
        incidents = [Incident(first, end, end + 1 if end + 1 < len(self) else None) for first, end in last.items()]
        return sorted([*incidents, *(Incident(at, at, at) for at in self._restarted)])

    def assess_alone(self, position: int) -> Assessment:
        """A run in full, by its own facts only."""
        return assess(self.history.load(self.entries[position].key), self.source, self.settings)

    def _window_start(self, position: int) -> int:
        return max(0, min(position - WINDOW_RUNS, self.position_at(self.entries[position].time - WINDOW_DAYS * 86400)))
