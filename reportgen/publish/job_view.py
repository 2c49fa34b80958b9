"""A job's figures and charts, and its row of the overview's grid."""

from collections import Counter
from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from markupsafe import Markup, escape

from reportgen import phrases
from reportgen.analysis.brief import Brief, Usual
from reportgen.analysis.health import STANDINGS_WORST_FIRST, Figures, Health, Standing, figures
from reportgen.analysis.timeline import Timeline
from reportgen.model import Finding
from reportgen.publish.plan import Plan
from reportgen.render import charts
from reportgen.render.charts import Chart, Key
from reportgen.render.paths import job_folder
from reportgen.render.privacy import public_findings
from reportgen.render.run_lists import day_outcome
from reportgen.render.tables import TONES, WORDS, Column, Table, table_of

CHART_RUNS = 60
_SPARK_RUNS = 30
_CELL_ORDER = ("failed", "missed", "attention", "pending", "ok", "skipped", "test")


class JobRow(NamedTuple):
    """All that the overview, the list of jobs and status.json need of a job."""

    key: str
    title: str
    name: str
    source: str
    source_title: str
    group: str
    folder: str
    standing: Standing
    why: str
    since: float  # when the trouble began
    latest: Brief | None
    latest_link: str  # from the site's root
    last_success: float
    figures: Figures
    findings: tuple[Finding, ...]
    acknowledged_until: date | None
    cells: Markup  # the grid's days, with links from the site's root
    duration_spark: Markup
    volume_spark: Markup

    @property
    def rank(self) -> int:
        return STANDINGS_WORST_FIRST.index(self.standing)


def recent_briefs(plan: Plan, timeline: Timeline) -> list[Brief]:
    """The runs of the grid's days, with any that began earlier and was still under way."""
    start = plan.templates.clock.midnight(plan.grid_days[0])
    briefs = timeline.between(timeline.position_at(start) - 1)
    return [brief for brief in briefs if brief.time >= start or (brief.continuous and brief.heard >= start)]


def job_row(plan: Plan, timeline: Timeline, health: Health) -> JobRow:
    profile, job = timeline.profile, timeline.job
    recent = recent_briefs(plan, timeline)
    latest = health.latest and plan.shown(health.latest)
    findings = public_findings(health.findings) if plan.public else health.findings
    why, since = latest.cause if latest else "", latest.at if latest else 0
    if health.standing == "missed" or (health.standing in ("attention", "no data") and not why):
        deciding = ("missed-run", "flapping")
        why = next(
            (finding.text for finding in findings if finding.rule in deciding),
            "Every run was skipped." if not latest else "",
        )
    if health.standing == "missed":
        since = next(
            lapse.due
            for lapse in health.attendance.missed
            if lapse.due > timeline.entries[-1].time or lapse is health.attendance.missed[-1]
        )
    elif health.failing_since:
        since = health.failing_since.at
    sparked = [
        brief for brief in timeline.between(len(timeline) - _SPARK_RUNS) if brief.decided and not brief.continuous
    ]
    sparked = [brief for brief in sparked if brief.mode == sparked[-1].mode]
    is_watched = profile.settings.is_watched
    is_acknowledged = profile.settings.is_acknowledged(plan.templates.clock.local(plan.now).date())
    return JobRow(
        key=job.key,
        title=profile.title,
        name=job.name,
        source=job.source,
        source_title=profile.source_title,
        group=profile.settings.group,
        folder=job_folder(job.key),
        standing="quiet" if health.standing == "ok" and not recent and not is_watched else health.standing,
        why=why,
        since=since,
        latest=latest,
        latest_link=plan.link(job.key, latest, "") if latest else "",
        last_success=health.last_success.heard if health.last_success else 0,
        figures=figures(recent),
        findings=findings,
        acknowledged_until=profile.settings.acknowledged_until if is_acknowledged else None,
        cells=_cells(plan, timeline, recent, health),
        duration_spark=charts.sparkline(
            "Duration of recent runs", [b.duration for b in sparked if b.duration is not None]
        ),
        volume_spark=charts.sparkline("Volume of recent runs", [b.volume for b in sparked if b.volume is not None]),
    )


def _cells(plan: Plan, timeline: Timeline, briefs: Sequence[Brief], health: Health) -> Markup:
    """A day shows its worst outcome, and links to that run."""
    clock = plan.templates.clock
    days: dict[date, list[tuple[str, Brief | None]]] = {}
    for brief in briefs:
        covered = brief.days(clock.zone) if brief.continuous else [clock.local(brief.time).date()]
        for day in covered:
            days.setdefault(day, []).append((day_outcome(brief, is_last_day=day == covered[-1]), brief))
        if brief.restart and brief.real:
            days.setdefault(clock.local(brief.restart.failed).date(), []).append(("failed", brief))
    for lapse in health.attendance.missed:
        days.setdefault(clock.local(lapse.due).date(), []).append(("missed", None))
    cells = []
    for day in plan.grid_days:
        if day not in days:
            cells.append("<i></i>")
            continue
        outcome, worst = min(reversed(days[day]), key=lambda entry: _CELL_ORDER.index(entry[0]))
        tally = Counter(outcome for outcome, _ in days[day])
        said = (
            ", ".join(f"{count} {WORDS[each].lower()}" for each, count in tally.items())
            if len(days[day]) > 1
            else WORDS[outcome]
        )
        href = (worst and plan.link(timeline.job.key, worst, "")) or f"{job_folder(timeline.job.key)}/index.html"
        cells.append(f'<a class="{TONES[outcome]}" href="{escape(href)}" title="{day}: {said}" tabindex="-1"></a>')
    return Markup("".join(cells))


def job_charts(plan: Plan, briefs: Sequence[Brief], noun: str) -> list[Chart]:
    briefs = [brief for brief in briefs if brief.decided and brief.time]
    found = []
    if len(timed := [brief for brief in briefs if brief.duration is not None]) > 1:
        names = list(dict.fromkeys(name for brief in reversed(timed) for name in brief.stages))
        colours = {name: charts.series_colour(place) for place, name in enumerate(names)} if len(names) > 1 else {}
        stacks = [_duration_stack(brief, colours) for brief in timed]
        chart = charts.columns(
            "Duration", stacks, [_band(brief.usual_duration) for brief in timed], phrases.duration, of_time=True
        )
        found.append(_labelled(plan, chart, timed, stacks, [Key(colour, name) for name, colour in colours.items()]))
    if len(measured := [brief for brief in briefs if brief.volume is not None]) > 1:
        stacks = [[(float(brief.volume or 0), _tone(brief))] for brief in measured]
        chart = charts.columns(
            f"{noun.capitalize()}s moved", stacks, [_band(brief.usual_volume) for brief in measured], _amount
        )
        found.append(_labelled(plan, chart, measured, stacks, []))
    return found


def _amount(value: float) -> str:
    scale, letter = next(
        ((scale, letter) for scale, letter in ((1e9, "B"), (1e6, "M"), (1e3, "k")) if value >= scale), (1, "")
    )
    return f"{value / scale:g}{letter}"


def _tone(brief: Brief) -> str:
    return "" if brief.verdict == "ok" else TONES[brief.verdict]


def _band(usual: Usual | None) -> tuple[float, float] | None:
    return (usual.low, usual.high) if usual else None


def _duration_stack(brief: Brief, colours: dict[str, str]) -> list[tuple[float, str]]:
    """Stages overlap, so each gets its share of the run's elapsed time."""
    total, took = sum(brief.stages.values()), brief.duration or 0
    if brief.verdict != "ok" or not (colours and total):
        return [(took, _tone(brief))]
    return [(took * brief.stages[name] / total, colour) for name, colour in colours.items() if name in brief.stages]


def _labelled(
    plan: Plan, chart: Chart, briefs: Sequence[Brief], stacks: Sequence[Sequence[tuple[float, str]]], stages: list[Key]
) -> Chart:
    clock = plan.templates.clock
    used = {colour for stack in stacks for _, colour in stack}
    keys = [*stages, Key("", "OK"), Key("attention", WORDS["attention"]), Key("failed", WORDS["failed"])]
    legend = [key for key in keys if key.colour in used] + (
        [Key("band", "Usual range")] if "f-band" in chart.svg else []
    )
    return chart._replace(x_labels=[clock.minute(briefs[0].time), clock.minute(briefs[-1].time)], legend=legend)


def failing_most(briefs: Sequence[Brief], plan: Plan) -> Table:
    counts = Counter(name for brief in briefs if brief.real for name in brief.failing)
    last = {name: brief.at for brief in briefs if brief.real for name in brief.failing}
    worst = sorted(counts, key=lambda name: (-counts[name], -last[name], name))[:10]
    return table_of(
        [
            (Column("Name", "name"), worst),
            (Column("Runs failed", "number"), [phrases.number(counts[name]) for name in worst]),
            (Column("Last failed", "short"), [plan.templates.clock.minute(last[name]) for name in worst]),
        ]
    )
