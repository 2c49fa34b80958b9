"""A job's run pages, and the PDFs that they link to."""

import zlib
from dataclasses import dataclass
from typing import NamedTuple

from reportgen.analysis.assessment import Assessment
from reportgen.analysis.cache import open_cache
from reportgen.analysis.notes import JobNotes
from reportgen.analysis.profiles import Profile
from reportgen.analysis.timeline import Timeline
from reportgen.history.identity import digest
from reportgen.history.store import open_for_worker
from reportgen.publish.folder import Shelf, record_files, write_file
from reportgen.publish.plan import LIST_ROWS, Plan
from reportgen.render.paths import incident_path, job_folder, run_name, run_path
from reportgen.render.run_view import RunView
from reportgen.render.spreadsheet import run_listing
from reportgen.render.views import JobViews

_FURTHER_ROWS = 1000
_ROOT = "../../../"
PDFS_A_TASK = 10


class PdfTask(NamedTuple):
    profile: Profile
    wanted: list[tuple[int, int]]  # each run's position, and its PDF's stamp


class _Links(NamedTuple):
    previous: str
    next: str
    compared: str  # the run that this one's changes are from
    day: str
    incident: str
    cause: str
    pdf: str


class RunPages:
    def __init__(self, plan: Plan, timeline: Timeline, notes: JobNotes, shelf: Shelf, salt: int) -> None:
        self._plan = plan
        self._timeline = timeline
        self._shelf = shelf
        self._salt = salt
        self._views = JobViews(timeline, notes, public=plan.public)
        self._notes = notes
        self._job = timeline.job.key
        self.pdfs_to_make: list[tuple[int, int]] = []

    def publish(self) -> None:
        """Each run is judged and rendered in one go, so a first build loads it only once."""
        if self._notes.on_incidents:  # a note may name a later run of the incident, which must be judged first
            self._timeline.refresh(saving=True)
        self.publish_judged(range(self._timeline.fresh))
        for position, assessment in self._timeline.review(saving=True):
            self._publish(position, assessment)

    def publish_judged(self, positions: range) -> None:
        for position in positions:
            self._publish(position, None)

    def _publish(self, position: int, assessment: Assessment | None) -> None:
        timeline, plan = self._timeline, self._plan
        if plan.oldest_page > 0 and timeline[position].heard < plan.oldest_page:
            return
        is_last = position + 1 == len(timeline)
        has_pdf = (plan.pdf == "all" or (plan.pdf == "latest" and is_last)) and self._plan_pdf(position)
        following = 0 if is_last else zlib.crc32(timeline.entries[position + 1].key.encode())
        later = timeline.stamps[-1] if self._notes.on_incidents and timeline[position].incident else 0
        stamp = hash((timeline.stamps[position], following, has_pdf, later, self._salt))
        if not self._shelf.keeps(stamp):
            self._render(self._views.run(position, assessment), position, stamp, has_pdf=has_pdf)

    def _plan_pdf(self, position: int) -> bool:
        """A PDF's stamp has only what is in it, so that an import of older runs does not have it made again."""
        timeline, brief = self._timeline, self._timeline[position]
        before = timeline.positions.get(brief.previous)
        previous = None if before is None else (timeline.entries[before].stamp, timeline[before].verdict)
        profile = timeline.profile
        stamp = digest(
            timeline.entries[position].stamp,
            brief,
            previous,
            self._notes.on_run(brief),
            profile.title,
            profile.source_title,
            profile.settings,
            self._plan.salt,
        )
        if self._shelf.keeps(stamp):
            return True
        if self._plan.can_make_pdfs:
            self.pdfs_to_make.append((position, stamp))
        return self._plan.can_make_pdfs

    def _render(self, view: RunView, position: int, stamp: int, *, has_pdf: bool) -> None:
        plan, timeline, brief = self._plan, self._timeline, view.brief
        path, name = run_path(self._job, brief.key), run_name(brief.key)
        starts = range(LIST_ROWS, len(view.rows), _FURTHER_ROWS)
        pages = [f"{name}.html", *(f"{name}-{number}.html" for number in range(2, len(starts) + 2))]
        has_csv = bool(starts) or view.stage_count > LIST_ROWS
        following = timeline.entries[position + 1] if position + 1 < len(timeline) else None
        incident = brief.recovers or (brief.incident if brief.failure else "")
        links = _Links(
            previous=plan.link(self._job, timeline[position - 1], _ROOT) if position else "",
            next=f"{run_name(following.key)}.html" if following and following.time >= plan.oldest_page else "",
            compared=plan.link(self._job, view.changes.previous, _ROOT) if view.changes else "",
            day=f"{_ROOT}days/{view.clock.day(brief.time)}.html" if brief.time else "",
            incident=_ROOT + incident_path(self._job, incident) if incident else "",
            cause=f"{_ROOT}errors/{brief.cause_id}.html" if brief.cause_id else "",
            pdf=f"{name}.pdf" if has_pdf else "",
        )
        csv = f"{name}.csv" if has_csv else ""
        self._shelf.put(
            stamp, path, plan.render("run.html", path, view=view, links=links, csv=csv, most=LIST_ROWS, pages=pages)
        )
        folder = f"{job_folder(self._job)}/runs"
        if has_csv:
            self._shelf.put(stamp, f"{folder}/{csv}", run_listing(view))
        for number, start in enumerate(starts, start=1):
            table = view.units(start, start + _FURTHER_ROWS)
            page = plan.render(
                "run_rows.html", path, view=view, table=table, start=start, pages=pages, number=number, csv=csv
            )
            self._shelf.put(stamp, f"{folder}/{pages[number]}", page)


@dataclass(frozen=True)
class PdfMaker:
    plan: Plan

    def __call__(self, task: PdfTask) -> list[str]:
        """Gives a notice for each PDF, empty if there is nothing to say."""
        from reportgen.render.run_files import run_paper

        plan, job = self.plan, task.profile.job.key
        notices = []
        with open_for_worker(plan.history) as history, open_cache(plan.cache) as cache:
            timeline = Timeline(history, cache, task.profile, plan.config)
            views = JobViews(timeline, JobNotes(plan.notes, timeline), public=plan.public)
            for position, stamp in task.wanted:
                pdf = run_paper(views.run(position), plan.templates).pdf()
                path = run_path(job, timeline.entries[position].key, ".pdf")
                _, size, modified = write_file(plan.root, path, pdf.content)
                with cache:
                    record_files(cache, [(plan.root, job, path, stamp, size, modified)])
                notices.append(pdf.notice and f"{path}: {pdf.notice}")
        return notices
