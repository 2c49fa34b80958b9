"""A job's runs in order, each judged in the light of those before it."""

import sqlite3
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from reportgen.analysis.assessment import Assessment, assess
from reportgen.analysis.baseline import WINDOW_DAYS, WINDOW_RUNS, Baseline, anomalies
from reportgen.analysis.brief import Brief, Usual
from reportgen.analysis.causes import cause_id
from reportgen.config import Config, JobSettings
from reportgen.config.settings import is_pattern
from reportgen.history.identity import SEPARATOR, digest, seconds
from reportgen.history.store import History, Job
from reportgen.metrics import last_heard, reach_of
from reportgen.phrases import shortened
from reportgen.sources.registry import source_named

_MOST_FAILING_NAMES = 20
_MOST_DECODED = 2000  # so that memory does not follow the length of a job's history
_BRIEF_COUNTS = ("read", "written", "rejected", "files_succeeded", "files_failed")


class Incident(NamedTuple):
    """From a first failure to the run that recovered. Runs are given by their position in the timeline."""

    first: int
    last: int  # the last run while it was open
    recovery: int | None


@dataclass(frozen=True)
class Profile:
    """A job as people know it."""

    job: Job
    settings: JobSettings
    source_title: str
    title: str


def profiles(history: History, config: Config) -> list[Profile]:
    """Every job in history, and each one that the configuration expects and no export has shown."""
    jobs = history.jobs()
    known = {name for job in jobs for name in (*job.names, job.id, f"{job.scope}/{job.name}")}
    expected = [
        name
        for name, settings in config.job.items()
        if (settings.schedule or settings.max_age) and not is_pattern(name)
    ]
    jobs += [Job(SEPARATOR.join(("", "", "name", name)), (name,), (), 0) for name in expected if name not in known]
    settings = [config.for_job((*job.names, f"{job.scope}/{job.name}", job.id)) for job in jobs]
    titles = [own.display_name or job.name for job, own in zip(jobs, settings, strict=True)]
    namesakes: dict[str, list[Job]] = {}
    for title, job in zip(titles, jobs, strict=True):
        namesakes.setdefault(title, []).append(job)
    return [
        Profile(
            job,
            own,
            source_named(job.source, config).title if job.source else "",
            _told_apart(title, job, namesakes[title], config),
        )
        for job, own, title in zip(jobs, settings, titles, strict=True)
    ]


def _told_apart(title: str, job: Job, namesakes: Sequence[Job], config: Config) -> str:
    """Real names collide, so a shared one gets whatever differs: scope, source or the end of the task id."""
    if len(namesakes) == 1:
        return title
    marks = []
    if len({other.scope for other in namesakes}) > 1:
        marks.append(job.scope)
    if len({other.source for other in namesakes}) > 1:
        marks.append(source_named(job.source, config).title)
    if sum((other.scope, other.source) == (job.scope, job.source) for other in namesakes) > 1:
        marks.append(f"…{job.id[-4:]}" if job.id else job.name * (job.name != title))
    mark = ", ".join(filter(None, marks))
    return f"{title} ({mark})" if mark else title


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
            "SELECT stamp, incident, number FROM briefs WHERE job = ? ORDER BY position", (self.job.key,)
        ).fetchall()
        self._cached = len(rows)
        pairs = enumerate(zip(rows, self.stamps, strict=False))
        self.fresh = self._saved = next(
            (at for at, (row, stamp) in pairs if row[0] != stamp), min(len(rows), len(self))
        )
        self._incident_starts: list[int | None] = [row[1] for row in rows[: self.fresh]]
        self.numbers: list[int | None] = [row[2] for row in rows[: self.fresh]]
        self._unsaved: dict[int, Brief] = {}
        self._decoded: dict[int, Brief] = {}

    def __len__(self) -> int:
        return len(self.entries)

    def __getitem__(self, position: int) -> Brief:
        return self._unsaved.get(position) or self._decoded.get(position) or self.between(position, position + 1)[0]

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
        return bisect_left(self.entries, time, key=lambda entry: entry.time)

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
        """Judge each run that has no fresh brief, giving it in full while it is at hand."""
        baseline = Baseline(self.zone)
        oldest = self._window_start(self.fresh) if self.fresh < len(self) else self.fresh
        for start in range(oldest, self.fresh, _MOST_DECODED):
            for position, brief in enumerate(self.between(start, start + _MOST_DECODED), start=start):
                baseline.add(position, brief)
        for position in range(self.fresh, len(self)):
            assessment = self.assess_alone(position)
            usual: tuple[Usual | None, Usual | None] = (None, None)
            if _succeeded(assessment) and not (assessment.run.continuous or assessment.run.test):
                usual = baseline.usual(self._window_start(position), assessment.run.mode, seconds(assessment.time))
            found = tuple(anomalies(assessment.duration, assessment.volume, usual, self.source.noun))
            assessment = assessment.with_findings(found, self.settings)
            before = self[position - 1] if position else None
            brief = self._unsaved[position] = _brief(
                assessment, before, usual_duration=usual[0], usual_volume=usual[1], anomalies=found
            )
            baseline.add(position, brief)
            opened_here = brief.incident == brief.key
            self._incident_starts.append(
                position if opened_here else self._incident_starts[-1] if brief.incident else None
            )
            counts_runs = self.source.numbered and brief.number.isdecimal() and len(brief.number) < 10
            self.numbers.append(int(brief.number) if counts_runs else None)
            self.fresh = position + 1
            yield position, assessment
            if saving and len(self._unsaved) >= _MOST_DECODED:
                self._save()
        if saving:
            self._save()

    def _save(self) -> None:
        if self._saved == self._cached == self.fresh:
            return
        job = self.job.key
        new = self._unsaved.items()
        briefs = (
            (
                job,
                at,
                self.stamps[at],
                brief.at,
                brief.cause_id,
                self._incident_starts[at],
                self.numbers[at],
                brief.model_dump_json(exclude_defaults=True),
            )
            for at, brief in new
        )
        days = ((day.isoformat(), job, at, self.stamps[at]) for at, brief in new for day in brief.days(self.zone))
        with self._cache:
            for table in ("briefs", "days"):
                self._cache.execute(f"DELETE FROM {table} WHERE job = ? AND position >= ?", (job, self._saved))
            self._cache.executemany("INSERT INTO briefs VALUES (?, ?, ?, ?, ?, ?, ?, ?)", briefs)
            self._cache.executemany("INSERT INTO days VALUES (?, ?, ?, ?)", days)
        self._saved = self._cached = self.fresh
        self._decoded, self._unsaved = self._unsaved or self._decoded, {}

    @cached_property
    def incidents(self) -> list[Incident]:
        last = {first: position for position, first in enumerate(self._incident_starts) if first is not None}
        return [Incident(first, end, end + 1 if end + 1 < len(self) else None) for first, end in last.items()]

    def assess_alone(self, position: int) -> Assessment:
        """A run in full, by its own facts only."""
        return assess(self.history.load(self.entries[position].key), self.source, self.settings)

    def _window_start(self, position: int) -> int:
        return max(0, min(position - WINDOW_RUNS, self.position_at(self.entries[position].time - WINDOW_DAYS * 86400)))


def _succeeded(assessment: Assessment) -> bool:
    run = assessment.run
    if assessment.verdict == "failed":
        return False
    return (
        run.state in ("succeeded", "warning")
        or (run.continuous and run.state == "running")
        or assessment.stopped_on_purpose
    )


def _brief(assessment: Assessment, before: Brief | None, **from_history: object) -> Brief:
    run, verdict, cause = assessment.run, assessment.verdict, assessment.cause
    real = not run.test and run.state != "skipped"
    succeeded = _succeeded(assessment)
    incident, recovers = before.incident if before else "", ""
    if real and verdict == "failed":
        incident = incident or assessment.key
    elif real and succeeded:
        incident, recovers = "", incident
    error = assessment.error if cause else ""
    return Brief.model_validate(
        {
            "key": assessment.key,
            "id": run.id,
            "number": run.number,
            "status": shortened(run.status, 60),
            "state": run.state,
            "verdict": verdict,
            "mode": run.mode,
            "continuous": run.continuous,
            "test": run.test,
            "time": seconds(assessment.time),
            "heard": seconds(last_heard(run)),
            "duration": assessment.duration,
            "volume": assessment.volume,
            "counts": {key: assessment.counts[key] for key in _BRIEF_COUNTS if key in assessment.counts},
            "stages": stage_seconds(assessment),
            "cause": cause and shortened(cause, 300),
            "cause_id": cause_id(error) if error else "",
            "rules": [finding.rule for finding in assessment.findings if finding.level != "info"],
            "failing": [unit.name for unit in assessment.exceptions if unit.state == "failed"][:_MOST_FAILING_NAMES],
            "succeeded": succeeded,
            "incident": incident,
            "recovers": recovers,
            "previous": "" if not before else before.key if before.decided else before.previous,
            **from_history,
        }
    )


def stage_seconds(assessment: Assessment) -> dict[str, float]:
    """How long each stage was under way. Tables run side by side, so overlapping time counts once."""
    spans: dict[str, list[tuple[float, float]]] = {}
    for unit in assessment.units:
        if unit.stages and not (unit.units and any(child.stages for child in unit.units)):
            for stage in unit.stages:
                if stage.started:
                    spans.setdefault(stage.name, []).append((stage.started.timestamp(), seconds(reach_of(stage))))
    totals = {}
    for name, intervals in sorted(spans.items(), key=lambda item: (min(item[1]), item[0])):
        total = reached = 0.0
        for start, end in sorted(intervals):
            total += max(0, end - max(start, reached))
            reached = max(reached, end)
        totals[name] = round(total, 3)
    return totals
