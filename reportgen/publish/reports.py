"""Self-contained files for single runs."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from pathlib import Path
from typing import NamedTuple

from reportgen.analysis.cache import open_cache, prepare_cache
from reportgen.analysis.notes import JobNotes, Note
from reportgen.analysis.profiles import Profile
from reportgen.analysis.review import WORTH_WORKERS_RUNS, Selection, timelines, unmatched, warm_cache
from reportgen.analysis.timeline import Timeline
from reportgen.errors import PdfUnavailable
from reportgen.history.intake import ExportPath
from reportgen.history.store import History, open_for_worker
from reportgen.render.files import key_mark, slug, write_whole
from reportgen.render.originals import Originals
from reportgen.render.pdf.signing import Certificate, sign
from reportgen.render.run_files import run_html, run_paper
from reportgen.render.run_view import RunView
from reportgen.render.templates import Templates
from reportgen.render.views import JobViews
from reportgen.workers import Progress, spread

_RUNS_A_TASK = 8


@dataclass(frozen=True)
class RunFilter:
    selection: Selection = field(default_factory=Selection)
    first_day: date | None = None
    last_day: date | None = None
    ids: Sequence[str] = ()
    latest: bool = False

    def positions(self, timeline: Timeline, templates: Templates) -> list[int]:
        midnight = templates.clock.midnight
        start = timeline.position_at(midnight(self.first_day)) if self.first_day else 0
        end = timeline.position_at(midnight(self.last_day + timedelta(days=1))) if self.last_day else len(timeline)
        found = [
            at
            for at in range(start, end)
            if not self.ids or timeline[at].id in self.ids or timeline[at].number in self.ids
        ]
        return found[-1:] if self.latest else found


@dataclass(frozen=True)
class ReportOptions:
    formats: Sequence[str] = ("html", "pdf")
    all_rows: bool = False
    attach: Sequence[ExportPath] = ()
    certificate: Certificate | None = None


@dataclass
class Reports:
    files: list[Path] = field(default_factory=list)
    runs: int = 0
    pdfs_made: int = 0
    notices: list[str] = field(default_factory=list)
    pdf_error: str = ""


class _Task(NamedTuple):
    profile: Profile
    positions: list[int]


@dataclass(frozen=True)
class _Writer:
    history: Path
    cache: Path | None
    out: Path
    templates: Templates
    notes: Sequence[Note]
    options: ReportOptions
    originals: Originals
    unread: Sequence[str]

    def __call__(self, task: _Task) -> Reports:
        done = Reports(runs=len(task.positions))
        with open_for_worker(self.history) as history, open_cache(self.cache) as cache:
            timeline = Timeline(history, cache, task.profile, self.templates.config).refresh()
            views = JobViews(timeline, JobNotes(self.notes, timeline))
            for view in map(views.run, task.positions):
                view.provenance.unread = self.unread
                when = slug(view.clock.second(view.brief.time).replace(":", ""))
                name = "_".join(filter(None, [slug(view.run.job, 60), when, key_mark(view.brief.key)]))
                if "html" in self.options.formats:
                    done.files.append(self.out / f"{name}.html")
                    write_whole(done.files[-1], run_html(view, self.templates, all_rows=self.options.all_rows).encode())
                if "pdf" in self.options.formats and not done.pdf_error:
                    self._pdf(view, self.out / f"{name}.pdf", done)
        return done

    def _pdf(self, view: RunView, path: Path, done: Reports) -> None:
        options = self.options
        originals = self.originals.of(origin.export for origin in view.provenance.origins)
        paper = run_paper(view, self.templates, all_rows=options.all_rows, originals=originals)
        if options.certificate or not paper.is_at(path):
            try:
                content = paper.pdf().content
            except PdfUnavailable as error:
                done.pdf_error = str(error)
                return
            write_whole(path, sign(content, options.certificate) if options.certificate else content)
            done.pdfs_made += 1
        done.files.append(path)
        if paper.notice:
            done.notices.append(f"{path}: {paper.notice}")


def write_reports(
    history: History,
    out: Path,
    templates: Templates,
    notes: Sequence[Note],
    wanted: RunFilter,
    options: ReportOptions,
    unread: Sequence[str],
    progress: Progress,
) -> Reports:
    """`history` must be committed: workers read its file."""
    assert history.path
    warm_cache(history, templates.config, progress)
    tasks = []
    for timeline in timelines(history, templates.config, wanted.selection):
        positions = wanted.positions(timeline, templates)
        size = max(_RUNS_A_TASK, len(timeline) // 50)  # each task opens the job's whole index
        tasks += [_Task(timeline.profile, positions[start : start + size]) for start in range(0, len(positions), size)]
    total = sum(len(task.positions) for task in tasks)
    originals = Originals(options.attach)
    writer = _Writer(history.path, prepare_cache(history.path), out, templates, notes, options, originals, unread)
    reports = Reports(notices=unmatched(wanted.selection, history, templates.config))
    for done in spread(writer, tasks, parallel=total > (2 if "pdf" in options.formats else WORTH_WORKERS_RUNS)):
        reports.files += done.files
        reports.runs += done.runs
        reports.pdfs_made += done.pdfs_made
        reports.notices += done.notices
        reports.pdf_error = reports.pdf_error or done.pdf_error
        progress("Writing reports", reports.runs, total)
    return reports
