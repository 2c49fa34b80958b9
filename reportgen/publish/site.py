"""Bringing a site up to date. It is a function of history, configuration, templates and the time given as now."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from reportgen.analysis.cache import open_cache, prepare_cache
from reportgen.analysis.notes import Note
from reportgen.analysis.profiles import Profile, profiles, unused_settings
from reportgen.analysis.review import WORTH_WORKERS_RUNS, backlog, judge_backlog
from reportgen.errors import PdfUnavailable
from reportgen.history.identity import digest
from reportgen.history.store import FUTURE_SECONDS, History, known_time
from reportgen.model import Export
from reportgen.publish.day_pages import DayPublisher, months_of, publish_calendar
from reportgen.publish.folder import Shelf, prepare_folder, sweep
from reportgen.publish.history_pages import HistoryPages
from reportgen.publish.job_pages import JobPublisher, JobResult, RunShare, SharePublisher
from reportgen.publish.overview import publish_overview
from reportgen.publish.plan import PdfChoice, Plan, logo_path
from reportgen.publish.run_pages import PDFS_A_TASK, PdfMaker, PdfTask
from reportgen.render.paths import oldest_run_page
from reportgen.render.templates import Templates
from reportgen.workers import Progress, in_batches, spread, usable_cores

_SHARED = ""  # the owner of the files that belong to no one job or month
_WORTH_SHARING_RUNS = 2000
_BATCH_RUNS = 2000


@dataclass
class SiteResult:
    index: Path
    sentence: str = ""
    jobs: int = 0
    test_jobs: int = 0
    runs: int = 0
    written: int = 0
    pdfs_made: int = 0
    removed: int = 0
    notices: list[str] = field(default_factory=list)
    unread: list[Export] = field(default_factory=list)  # those that the overview warns of
    pdf_error: str = ""  # why the site has no new PDFs


def publish_site(
    history: History,
    out: Path,
    templates: Templates,
    notes: Sequence[Note],
    now: datetime,
    pdf: PdfChoice,
    progress: Progress,
) -> SiteResult:
    """`history` must be committed: workers read its file."""
    assert history.path
    config = templates.config
    prepare_folder(out)
    latest_data = history.data_as_of()
    with TemporaryDirectory() as spare:
        plan = Plan(
            root=str(out.resolve()),
            history=history.path,
            cache=prepare_cache(history.path) or Path(spare, "cache.db"),
            config=config,
            templates=templates,
            notes=notes,
            now=now,
            data_as_of=history.data_as_of(not_after=now.timestamp() + FUTURE_SECONDS) or latest_data,
            latest_data=latest_data,
            pdf=pdf,
            can_make_pdfs=True,
            oldest_page=oldest_run_page(config, now),
            salt=digest(templates.fingerprint()),
        )
        jobs = profiles(history, config)
        result = SiteResult(out / "index.html", jobs=len(jobs), runs=sum(profile.job.size for profile in jobs))
        published = _publish_jobs(plan, jobs, result, progress)
        if not _make_pdfs(plan, jobs, published, result, progress):
            # The pages link to PDFs that cannot be made here, so they are rendered again without those links.
            published = _publish_jobs(replace(plan, can_make_pdfs=False), jobs, result, progress)
        _publish_shared(plan, history, published, result)
    result.test_jobs = sum(job.row.standing == "test" for job in published)
    result.notices += _stray_notes(notes, published) + unused_settings(jobs, config)
    return result


def _publish_jobs(plan: Plan, jobs: Sequence[Profile], result: SiteResult, progress: Progress) -> list[JobResult]:
    with open_cache(plan.cache) as cache, cache:
        gone = {job for (job,) in cache.execute("SELECT DISTINCT job FROM briefs")} - {
            profile.job.key for profile in jobs
        }
        for table in ("briefs", "days"):
            cache.executemany(f"DELETE FROM {table} WHERE job = ?", [(job,) for job in gone])
    plan.templates.preload("layout.html", "parts.html", "run_parts.html", "run.html", "job.html")
    if result.runs > _WORTH_SHARING_RUNS:
        _share_out_long_jobs(plan, jobs, result, progress)
    batches = in_batches(jobs, lambda profile: profile.job.size + 1, most=_BATCH_RUNS)
    published: list[JobResult] = []
    done = 0
    for batch, results in zip(
        batches, spread(JobPublisher(plan), batches, parallel=result.runs > WORTH_WORKERS_RUNS), strict=True
    ):
        progress("Writing pages", done := done + sum(profile.job.size for profile in batch), result.runs)
        published += results
    result.written += sum(job.written for job in published)
    return published


def _share_out_long_jobs(plan: Plan, jobs: Sequence[Profile], result: SiteResult, progress: Progress) -> None:
    """A job with most of the work would leave cores idle. Its runs are judged in order, but not their pages."""
    behind, cores = backlog(jobs, plan.cache), usable_cores()
    # Its runs are then loaded twice, which pays only well above one core's share.
    least = max(_WORTH_SHARING_RUNS, 1.5 * sum(runs for _, runs in behind) / cores)
    long = [(profile, runs) for profile, runs in behind if runs > least]
    judge_backlog(long, plan.history, plan.cache, plan.config, progress)
    shares = [
        RunShare(profile, range(profile.job.size)[start : start + step])
        for profile, runs in long
        for step in [math.ceil(runs / (2 * cores))]
        for start in range(profile.job.size - runs, profile.job.size, step)
    ]
    for done, written in enumerate(spread(SharePublisher(plan), shares, parallel=True), start=1):
        progress("Writing long jobs' pages", done, len(shares))
        result.written += written


def _make_pdfs(
    plan: Plan, jobs: Sequence[Profile], published: Sequence[JobResult], result: SiteResult, progress: Progress
) -> bool:
    tasks = [
        PdfTask(profile, job.pdfs_to_make[start : start + PDFS_A_TASK])
        for profile, job in zip(jobs, published, strict=True)
        for start in range(0, len(job.pdfs_to_make), PDFS_A_TASK)
    ]
    total = sum(len(task.wanted) for task in tasks)
    try:
        for notices in spread(PdfMaker(plan), tasks, parallel=total > 2):
            result.pdfs_made += len(notices)
            result.notices += filter(None, notices)
            progress("Making PDFs", result.pdfs_made, total)
    except PdfUnavailable as error:
        result.pdf_error = str(error)
    return not result.pdf_error


def _publish_shared(plan: Plan, history: History, published: Sequence[JobResult], result: SiteResult) -> None:
    rows = [job.row for job in published]
    titles, months = {row.key: row.title for row in rows}, months_of(plan)
    unreadable = history.unresolved_exports()
    result.written += sum(spread(DayPublisher(plan, titles), months, parallel=result.written > _WORTH_SHARING_RUNS))
    with open_cache(plan.cache) as cache, cache:
        cache.execute("BEGIN")  # outside a transaction, each of these pages' many queries would lock the file anew
        shelf = Shelf(plan.root, cache, _SHARED)
        _publish_assets(plan, shelf)
        publish_calendar(plan, shelf, months)
        pages = HistoryPages(plan, cache, shelf, titles)
        pages.incidents([incident for job in published for incident in job.incidents])
        if not plan.public:  # these pages are all messages and file names
            pages.errors()
            pages.sources(history, unreadable)
        since = plan.templates.clock.midnight(plan.grid_days[0])
        result.unread = [export for export in unreadable if not 0 < known_time(export) < since]
        result.sentence = publish_overview(plan, shelf, rows, result.unread).sentence
        shelf.close()
        result.written += shelf.written
        result.removed = sweep(Path(plan.root), cache, [_SHARED, *titles, *(month.name for month in months)])


def _publish_assets(plan: Plan, shelf: Shelf) -> None:
    if shelf.keeps(plan.salt):
        return
    shelf.put(plan.salt, ".nojekyll", "")
    shelf.put(plan.salt, "assets/site.css", plan.templates.stylesheet("screen"))
    shelf.put(plan.salt, "assets/site.js", plan.templates.render("site.js"))
    shelf.put(plan.salt, "assets/icon.svg", plan.templates.render("icon.svg"))
    if logo := plan.config.site.logo:
        shelf.put(plan.salt, logo_path(logo), logo.read_bytes())


def _stray_notes(notes: Sequence[Note], published: Sequence[JobResult]) -> list[str]:
    attached = {note for job in published for note in job.notes if note not in job.unattached_notes}
    return [
        f"The note {note.file} names a job, run or incident that history does not have."
        for note in notes
        if note not in attached
    ]
