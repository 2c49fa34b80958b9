"""The audit pack: one PDF that says what ran in a period, and shows that nothing was left out."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from reportgen.analysis.cache import open_cache, prepare_cache
from reportgen.analysis.notes import JobNotes, Note
from reportgen.analysis.review import timelines, unmatched
from reportgen.analysis.timeline import Timeline
from reportgen.audit import tables
from reportgen.audit.population import Member, Population, Request, gather
from reportgen.history.intake import ExportPath
from reportgen.history.store import History
from reportgen.phrases import counted, listed
from reportgen.render.originals import Originals
from reportgen.render.pdf.engine import PRINTED_ROWS, Paper, Pdf
from reportgen.render.pdf.evidence import Period, evidence
from reportgen.render.run_view import RunView
from reportgen.render.spreadsheet import runs_listing
from reportgen.render.templates import Templates
from reportgen.render.views import JobViews
from reportgen.sources.registry import source_named

_TAGGED_ROWS = 300


class Result(NamedTuple):
    tone: str
    headline: str
    explanation: str
    caveats: list[str]  # reasons to doubt that the evidence is complete


class Pack(NamedTuple):
    pdf: Pdf
    result: Result
    population: Population
    notices: list[str]


def result_of(population: Population) -> Result:
    members = population.members
    real = [member for member in members if member.brief.real]
    exceptions = [member for member in real if member.exception]
    still_open = sum(member.followed_by is None for member in exceptions)
    caveats = _caveats(population)
    if not real:
        what = "only skipped runs and designers' tests" if members else "no runs"
        return Result(
            "unknown",
            "No runs in this period",
            f"The exports show {what} in this period. That is an absence of evidence, and not a pass.",
            caveats,
        )
    of_runs = f"Of {counted(len(real), 'production run')}"
    if exceptions:
        verdicts = Counter[str](member.brief.verdict for member in exceptions)
        verdicts["restarted"] = len(exceptions) - verdicts["failed"] - verdicts["attention"]
        kinds = {"failed": "failed", "attention": "needed attention", "restarted": "failed and then restarted"}
        found = f"{of_runs}, {listed([f'{verdicts[kind]:,} {did}' for kind, did in kinds.items() if verdicts[kind]])}."
        if still_open:
            return Result(
                "failed",
                f"{counted(still_open, 'exception is', 'exceptions are')} open",
                f"{found} An exception is open if no later run of its job put it right.",
                caveats,
            )
        return Result(
            "attention",
            f"{counted(len(exceptions), 'exception')}, none open",
            f"{found} The same job succeeded after each.",
            caveats,
        )
    clean = f"{of_runs}, none failed or needed attention."
    return (
        Result("attention", "No exceptions, but the evidence has gaps", clean, caveats)
        if caveats
        else Result("ok", "No exceptions found", clean, [])
    )


def _caveats(population: Population) -> list[str]:
    coverage = population.coverage
    days = {
        day
        for stretches in population.uncovered.values()
        for first, last in stretches
        for day in range(first.toordinal(), last.toordinal() + 1)
    }
    counts = [
        (
            sum(bool(export.problems) for export in population.inputs),
            "export could not be read in full",
            "exports could not be read in full",
        ),
        (sum(len(job.attendance.missed) for job in coverage), "expected run is missing", "expected runs are missing"),
        (
            sum(gap.last - gap.first + 1 for job in coverage for gap in job.gaps),
            "run number is in no export",
            "run numbers are in no export",
        ),
        (sum(job.unfinished for job in coverage), "run had not ended", "runs had not ended"),
        (len(days), "day lacks an export from a system", "days lack an export from a system"),
        (population.undated, "run has no time, and so is in no period", "runs have no time, and so are in no period"),
    ]
    return [counted(*count) for count in counts if count[0]]


def _sampled(
    history: History, population: Population, numbers: Sequence[int], templates: Templates, notes: Sequence[Note]
) -> list[tuple[int, RunView]]:
    views = []
    with open_cache(prepare_cache(history.path)) as cache:
        for number in numbers:
            member = population.members[number - 1]
            timeline = Timeline(history, cache, member.profile, templates.config).refresh()
            views.append((number, JobViews(timeline, JobNotes(notes, timeline)).run(member.position)))
    return views


def make_pack(
    history: History,
    request: Request,
    templates: Templates,
    notes: Sequence[Note],
    *,
    all_rows: bool = False,
    attach: Sequence[ExportPath] = (),
) -> Pack:
    config, clock, selection = templates.config, templates.clock, request.selection
    population = gather(history, timelines(history, config, selection), request, notes, clock)
    members, result = population.members, result_of(population)
    runs = [member.data for member in members]
    filters = {"Jobs": selection.jobs, "Sources": selection.sources, "Groups": selection.groups}
    period = Period(
        start=clock.local(population.start), end=clock.local(population.end), filtered=any(filters.values())
    )
    originals = Originals(attach).of(population.inputs)
    attached = evidence(
        "audit", runs, runs_listing(runs), population.inputs, config, period=period, originals=originals
    )
    seed = request.seed or f"{request.first_day}/{request.last_day}"
    most = len(members) if all_rows else PRINTED_ROWS
    register = tables.exception_register(population, clock)
    paper = Paper(
        templates,
        "paper_audit.html",
        attached,
        request.now,
        tagged_rows=_TAGGED_ROWS,
        request=request,
        settings=config.audit,
        config_hash=config.sha256,
        period=period,
        filters=[f"{label}: {listed(values, 50)}" for label, values in filters.items() if values],
        result=result,
        population=population,
        systems=sorted({member.profile.source_title for member in members}),
        job_count=len({member.profile.job.key for member in members}),
        verdicts=tables.verdict_counts(members),
        vendor_words=_vendor_words(members),
        assumptions=_assumptions(population),
        uncovered={source_named(source, config).title: days for source, days in population.uncovered.items()},
        open_exceptions=tables.open_exceptions(members, clock),
        inputs=tables.inputs_table(population.inputs, clock),
        thresholds=tables.thresholds_table(population.coverage),
        coverage=tables.coverage_table(population.coverage, clock),
        control_totals=tables.control_totals(members),
        register=register._replace(rows=register.rows[:most]),
        exception_count=len(register.rows),
        listing=tables.population_table(members[:most], clock),
        seed=seed,
        sample=_sampled(history, population, population.sample(request.sample, seed), templates, notes),
        attachments=attached.files,
    )
    return Pack(paper.pdf(), result, population, unmatched(selection, history, config))


def _vendor_words(members: Sequence[Member]) -> list[tuple[str, int]]:
    words = Counter(member.brief.status.replace("_", " ").capitalize() or "with no status" for member in members)
    commonest = words.most_common(7)
    others = words.total() - sum(count for _, count in commonest)
    return [*commonest, ("others", others)] if others else commonest


def _assumptions(population: Population) -> list[str]:
    exports: dict[str, list[str]] = {}
    for export in population.inputs:
        for assumption in export.assumptions:
            exports.setdefault(assumption, []).append(export.name)
    return [f"{assumption} ({listed(names, 4)})" for assumption, names in sorted(exports.items())]
