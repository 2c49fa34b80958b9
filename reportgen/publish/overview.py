"""The pages and files that say how things stand now: the overview, the list of jobs, status.json and the badge."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from itertools import groupby
from typing import NamedTuple

from pydantic import Field

from reportgen.analysis.brief import moment
from reportgen.analysis.health import Standing
from reportgen.model import Export, Frozen, State, Verdict
from reportgen.phrases import counted, listed
from reportgen.publish.badges import put_badges
from reportgen.publish.folder import Shelf
from reportgen.publish.job_view import JobRow
from reportgen.publish.plan import Plan

_GRID_JOBS = 150
_MOST_TROUBLES = 12
_ALWAYS = 0  # the stamp of files that are made afresh by every build
_TROUBLES: dict[Standing, tuple[str, str]] = {
    "failed": ("is failing", "are failing"),
    "missed": ("has missed a run", "have missed a run"),
    "attention": ("needs attention", "need attention"),
    "no data": ("has no data", "have no data"),
}


class LatestRun(Frozen):
    id: str | None
    status: str | None
    state: State
    verdict: Verdict
    started: datetime | None
    duration_seconds: float | None
    page: str | None


class JobStatus(Frozen):
    job: str
    title: str
    source: str
    group: str | None
    standing: Standing
    page: str = Field(description="Relative to status.json")
    last_success: datetime | None
    success_rate: float | None = Field(description="From 0 to 1, over the days of the overview's grid")
    latest_run: LatestRun | None


class SiteStatus(Frozen):
    """The site's status.json."""

    standing: Standing
    sentence: str
    data_as_of: datetime | None
    built: datetime
    stale: bool
    unreadable_exports: int
    jobs: list[JobStatus]


class Overall(NamedTuple):
    standing: Standing
    sentence: str


def overall(plan: Plan, rows: Sequence[JobRow], unreadable: int) -> Overall:
    """No data is never green: neither is old data, or a set of exports with one unread."""
    counts: Counter[Standing] = Counter(row.standing for row in rows if row.standing != "test")
    if troubles := [standing for standing in _TROUBLES if counts[standing]]:
        parts = [f"{counts[standing]:,} {_TROUBLES[standing][counts[standing] > 1]}" for standing in troubles]
        only_some_lack_data = troubles[0] == "no data" and counts["no data"] < counts.total()
        return Overall(
            "attention" if only_some_lack_data else troubles[0],
            f"Of {counted(counts.total(), 'job')}, {listed(parts, 4)}.",
        )
    active = counts.total() - counts["quiet"]
    if not active:
        return Overall("no data", "There are no runs to judge.")
    kind = "active job" if counts["quiet"] else "job"
    jobs = f"All {counted(active, kind)}" if active > 1 else f"The one {kind}"
    if plan.stale:
        return Overall("no data", f"{jobs} looked fine, but the data is {plan.stale} old.")
    if unreadable:
        return Overall(
            "attention", f"{jobs} looked fine, but {counted(unreadable, 'export')} could not be read in full."
        )
    if counts["pending"]:
        return Overall(
            "pending",
            f"Nothing is wrong so far, and {counted(counts['pending'], 'job has', 'jobs have')} yet to finish a run.",
        )
    quiet = f"; {counted(counts['quiet'], 'other has', 'others have')} no recent run" if counts["quiet"] else ""
    return Overall("ok", f"{jobs} {'are' if active > 1 else 'is'} all right{quiet}.")


def publish_overview(plan: Plan, shelf: Shelf, rows: Sequence[JobRow], unreadable: Sequence[Export]) -> Overall:
    state = overall(plan, rows, len(unreadable))
    worst_first = sorted(
        rows, key=lambda row: (row.rank, -row.since if row.standing in _TROUBLES else 0, row.title.casefold(), row.key)
    )
    troubled = [row for row in worst_first if row.standing in _TROUBLES]
    grids = [worst_first[start : start + _GRID_JOBS] for start in range(0, len(rows), _GRID_JOBS)] or [[]]
    pages = ["index.html", *(f"overview-{number}.html" for number in range(2, len(grids) + 1))]
    for number, (path, grid) in enumerate(zip(pages, grids, strict=True)):
        page = plan.render(
            "overview.html",
            path,
            state=state,
            stale=plan.stale,
            future=plan.latest_data if plan.latest_data > plan.data_as_of else None,
            data_as_of=plan.data_as_of,
            now=plan.now,
            unreadable=unreadable,
            troubled=troubled[:_MOST_TROUBLES] if not number else [],
            more_troubled=len(troubled) - _MOST_TROUBLES,
            groups=_grouped(grid),
            days=plan.grid_days,
            job_count=len(rows),
            pages=pages,
            number=number,
        )
        shelf.put(_ALWAYS, path, page)
    shelf.put(
        _ALWAYS, "jobs/index.html", plan.render("jobs.html", "jobs/index.html", rows=worst_first, days=plan.grid_days)
    )
    status = SiteStatus(
        standing=state.standing,
        sentence=state.sentence,
        data_as_of=moment(plan.data_as_of),
        built=plan.now,
        stale=bool(plan.stale),
        unreadable_exports=len(unreadable),
        jobs=[_job_status(row) for row in rows],
    )
    shelf.put(_ALWAYS, "status.json", status.model_dump_json(indent=1) + "\n")
    alike = sum(row.standing == state.standing for row in rows)
    message = f"{alike:,} {state.standing}" if alike and state.standing in ("failed", "missed") else state.standing
    put_badges(plan, shelf, _ALWAYS, "", "data jobs", message, state.standing)
    return state


def _grouped(rows: Sequence[JobRow]) -> list[tuple[str, list[JobRow]]]:
    """By the configured group, else by source. A designer's tests go last."""

    def heading(row: JobRow) -> tuple[bool, str]:
        return (
            (True, "Designers' tests")
            if row.standing == "test"
            else (False, row.group or row.source_title or "Expected")
        )

    return [(name, list(members)) for (_, name), members in groupby(sorted(rows, key=heading), key=heading)]


def _job_status(row: JobRow) -> JobStatus:
    run = row.latest
    return JobStatus(
        job=row.name,
        title=row.title,
        source=row.source,
        group=row.group or None,
        standing=row.standing,
        page=f"{row.folder}/index.html",
        last_success=moment(row.last_success),
        success_rate=row.figures.succeeded / row.figures.runs if row.figures.runs else None,
        latest_run=None
        if run is None
        else LatestRun(
            id=run.id or None,
            status=run.status or None,
            state=run.state,
            verdict=run.verdict,
            started=run.started,
            duration_seconds=run.duration,
            page=row.latest_link or None,
        ),
    )
