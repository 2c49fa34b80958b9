"""Everything in one job's folder. A worker holds one long job or a few short ones, never all of history."""

import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from reportgen.analysis.cache import open_cache
from reportgen.analysis.health import figures, health
from reportgen.analysis.notes import JobNotes, Note
from reportgen.analysis.profiles import Profile
from reportgen.analysis.timeline import Timeline
from reportgen.history.identity import digest
from reportgen.history.store import History, open_for_worker
from reportgen.publish.badges import put_badges
from reportgen.publish.folder import Shelf
from reportgen.publish.incidents import IncidentRef, incident_table, incident_view
from reportgen.publish.job_view import CHART_RUNS, JobRow, failing_most, job_charts, job_row, recent_briefs
from reportgen.publish.plan import LIST_ROWS, Plan
from reportgen.publish.run_pages import RunPages
from reportgen.render.paths import job_folder
from reportgen.render.run_lists import Listed, run_table
from reportgen.render.tables import WORDS, Table

_LATEST_RUNS = 30
_LATEST_INCIDENTS = 10


class JobResult(NamedTuple):
    row: JobRow
    incidents: list[IncidentRef]
    pdfs_to_make: list[tuple[int, int]]
    written: int
    notes: list[Note]  # those that name this job
    unattached_notes: list[Note]


@dataclass(frozen=True)
class JobPublisher:
    plan: Plan

    def __call__(self, profiles: Sequence[Profile]) -> list[JobResult]:
        with open_for_worker(self.plan.history) as history, open_cache(self.plan.cache) as cache:
            folders = [_JobFolder(self.plan, history, cache, profile) for profile in profiles]
            results = [folder.publish() for folder in folders]
            with cache:  # once for all of them, since a commit holds up every other worker
                for folder in folders:
                    folder.save()
        return results


class RunShare(NamedTuple):
    profile: Profile
    positions: range


@dataclass(frozen=True)
class SharePublisher:
    """Writes some of a judged job's run pages ahead of `JobPublisher`, which then keeps them."""

    plan: Plan

    def __call__(self, share: RunShare) -> int:
        with open_for_worker(self.plan.history) as history, open_cache(self.plan.cache) as cache, cache:
            return _JobFolder(self.plan, history, cache, share.profile).publish_share(share.positions)


class _JobFolder:
    def __init__(self, plan: Plan, history: History, cache: sqlite3.Connection, profile: Profile) -> None:
        self._plan = plan
        self._timeline = timeline = Timeline(history, cache, profile, plan.config)
        self._job = timeline.job.key
        self._title = timeline.profile.title
        self._folder = job_folder(self._job)
        self._notes = JobNotes(plan.notes, timeline)
        self._shelf = Shelf(plan.root, cache, self._job)
        self._salt = digest(plan.salt, plan.oldest_page, self._job, timeline.profile.source_title, self._notes.all)
        self._run_pages = RunPages(plan, timeline, self._notes, self._shelf, self._salt)

    def publish_share(self, positions: range) -> int:
        self._run_pages.publish_judged(positions)
        self._shelf.record()
        return self._shelf.written

    def publish(self) -> JobResult:
        timeline, runs = self._timeline, self._run_pages
        runs.publish()
        incidents = [
            IncidentRef(timeline.entries[each.first].time, self._job, each, timeline.stamps[each.recovery or each.last])
            for each in timeline.incidents
        ]
        for incident in incidents:
            self._incident_page(incident)
        row = job_row(self._plan, timeline, health(timeline, self._plan.now))
        self._job_page(row, incidents)
        self._run_lists()
        return JobResult(
            row, incidents, runs.pdfs_to_make, self._shelf.written, self._notes.all, self._notes.unattached()
        )

    def save(self) -> None:
        self._timeline.save()
        self._shelf.close()

    def _runs(self, start: int, end: int | None, root: str) -> Table:
        plan = self._plan
        briefs = self._timeline.between(start, end)[::-1]
        return run_table(
            [Listed(plan.shown(brief), plan.link(self._job, brief, root)) for brief in briefs], plan.templates.clock
        )

    def _job_page(self, row: JobRow, incidents: list[IncidentRef]) -> None:
        plan, timeline, clock = self._plan, self._timeline, self._plan.templates.clock
        stamp = digest(
            self._salt, timeline.stamps[-1:], timeline.settings, row, plan.grid_days[-1], plan.data_as_of, plan.stale
        )
        if self._shelf.keeps(stamp):
            return
        charted = [plan.shown(brief) for brief in timeline.between(len(timeline) - CHART_RUNS)]
        recent = recent_briefs(plan, timeline)
        latest = [
            incident_view(plan, ref, self._title, self._timeline.__getitem__)
            for ref in incidents[: -_LATEST_INCIDENTS - 1 : -1]
        ]
        lists = [
            (
                f"runs-{number}.html",
                clock.day(timeline.entries[start].time),
                clock.day(timeline.entries[min(start + LIST_ROWS, len(timeline)) - 1].time),
            )
            for number, start in enumerate(self._list_starts, start=1)
        ]
        path = f"{self._folder}/index.html"
        page = plan.render(
            "job.html",
            path,
            row=row,
            settings=timeline.settings,
            size=len(timeline),
            days=plan.grid_days,
            data_as_of=plan.data_as_of,
            stale=plan.stale,
            # A job that has been quiet for a month is described by its last runs instead.
            figures=row.figures if recent else figures(charted),
            of_recent_days=bool(recent),
            charts=job_charts(plan, charted, timeline.source.noun),
            failing=failing_most(charted, plan),
            charted=len(charted),
            incidents=incident_table(plan, latest, "../../", with_job=False),
            incident_count=len(incidents),
            runs=self._runs(len(timeline) - _LATEST_RUNS, None, "../../"),
            lists=lists[::-1],
            notes=[] if plan.public else self._notes.on_job,
        )
        self._shelf.put(stamp, path, page)
        standing = "no data" if plan.stale and row.standing == "ok" else row.standing
        put_badges(plan, self._shelf, stamp, f"{self._folder}/", self._title, WORDS[standing].lower(), standing)

    @property
    def _list_starts(self) -> range:
        """Pages count from the oldest run, so a new run changes only the last of them."""
        return range(0, len(self._timeline) if len(self._timeline) > _LATEST_RUNS else 0, LIST_ROWS)

    def _run_lists(self) -> None:
        timeline = self._timeline
        for number, start in enumerate(self._list_starts, start=1):
            end = min(start + LIST_ROWS, len(timeline))
            newer = f"runs-{number + 1}.html" if end < len(timeline) else ""
            stamp = digest(self._salt, "runs", timeline.stamps[end - 1], newer)
            if not self._shelf.keeps(stamp):
                path = f"{self._folder}/runs-{number}.html"
                page = self._plan.render(
                    "list.html",
                    path,
                    parent=self._title,
                    heading=f"Runs {start + 1:,} to {end:,}",
                    table=self._runs(start, end, "../../"),
                    older=f"runs-{number - 1}.html" if start else "",
                    newer=newer,
                )
                self._shelf.put(stamp, path, page)

    def _incident_page(self, ref: IncidentRef) -> None:
        plan, incident = self._plan, ref.incident
        stamp = hash((self._salt, incident.first, ref.stamp))
        if self._shelf.keeps(stamp):
            return
        view = incident_view(plan, ref, self._title, self._timeline.__getitem__)
        end = (incident.recovery or incident.last) + 1
        page = plan.render(
            "incident.html",
            view.path,
            incident=view,
            runs=self._runs(max(incident.first, end - LIST_ROWS), end, "../../../"),
            first_link=plan.link(self._job, view.first, "../../../"),
            notes=[] if plan.public else self._notes.on_incident(view.first.key),
        )
        self._shelf.put(stamp, view.path, page)
