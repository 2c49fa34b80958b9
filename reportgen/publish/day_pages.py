"""A page for each day, with every job's runs on one timeline, and the calendar that leads to them."""

import sqlite3
from calendar import monthrange
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from functools import partial
from itertools import groupby
from typing import NamedTuple

from markupsafe import Markup, escape

from reportgen.analysis.brief import Brief
from reportgen.analysis.cache import SUM_OF_STAMPS, open_cache
from reportgen.publish.folder import Shelf
from reportgen.publish.plan import Plan
from reportgen.render import charts
from reportgen.render.charts import Chart, Key
from reportgen.render.clock import day_words
from reportgen.render.paths import job_folder
from reportgen.render.run_charts import Gantt
from reportgen.render.run_lists import day_outcome, run_table
from reportgen.render.tables import TONES, WORDS

_DAY_RUNS = 500
_VERDICT_ORDER = {"failed": 0, "attention": 1, "pending": 2, "ok": 3}


class Day(NamedTuple):
    name: str
    runs: int
    stamp: int
    before: str  # the nearest days that have a page
    after: str


class Month(NamedTuple):
    name: str  # also the owner of its days' files
    days: list[Day]


def months_of(plan: Plan) -> list[Month]:
    with open_cache(plan.cache) as cache:
        rows = cache.execute(f"SELECT day, count(*), {SUM_OF_STAMPS} FROM days GROUP BY day").fetchall()
    names = ["", *(name for name, _, _ in rows), ""]
    days = map(Day._make, ((*row, before, after) for before, row, after in zip(names, rows, names[2:], strict=False)))
    return [Month(name, list(own)) for name, own in groupby(days, key=lambda day: day.name[:7])]


def publish_calendar(plan: Plan, shelf: Shelf, months: Sequence[Month]) -> None:
    calendar = [
        (
            first := date.fromisoformat(f"{month.name}-01"),
            monthrange(first.year, first.month)[1],
            {int(day.name[8:]): (day.name, day.runs) for day in month.days},
        )
        for month in reversed(months)
    ]
    plan.put_page(shelf, "days/index.html", calendar, "days.html", lambda: {"months": calendar})


@dataclass(frozen=True)
class DayPublisher:
    plan: Plan
    titles: Mapping[str, str]

    def __call__(self, month: Month) -> int:
        """Gives how many files it wrote."""
        with open_cache(self.plan.cache) as cache, cache:
            shelf = Shelf(self.plan.root, cache, month.name)
            for day in month.days:
                self.plan.put_page(shelf, f"days/{day.name}.html", day, "day.html", partial(self._day, cache, day))
            shelf.close()
        return shelf.written

    def _day(self, cache: sqlite3.Connection, page: Day) -> dict[str, object]:
        plan, clock, day = self.plan, self.plan.templates.clock, date.fromisoformat(page.name)
        start, end = clock.midnight(day), clock.midnight(day + timedelta(days=1))
        query = "SELECT job, body FROM days JOIN briefs USING (job, position) WHERE day = ? ORDER BY job, position"
        rows = cache.execute(query, (page.name,)).fetchall()
        runs = [(job, plan.listed(job, body, self.titles[job])) for job, body in rows]
        jobs = [(job, [run.brief for _, run in own]) for job, own in groupby(runs, key=lambda pair: pair[0])]
        jobs.sort(key=lambda pair: (max(pair[1][0].time, start), self.titles[pair[0]]))

        def outcome(brief: Brief) -> str:
            return day_outcome(brief, is_last_day=not brief.continuous or brief.heard < end)

        bars = [[(brief.time, brief.heard, TONES[outcome(brief)]) for brief in briefs] for _, briefs in jobs]
        tally = Counter(outcome(run.brief) for _, run in runs)
        # When clocks change the day is not 24 hours long, and its quarters are not round times.
        ticks = ["00:00", "06:00", "12:00", "18:00", "24:00"] if end - start == 86400 else ["00:00", "24:00"]
        chart = Chart(
            charts.gantt(f"When each job ran on {day_words(day)}", bars, start, end),
            x_labels=ticks,
            legend=[Key(TONES[each], f"{WORDS[each]}: {tally[each]:,}") for each in WORDS if each in tally],
        )
        links = (f'<a href="../{job_folder(job)}/index.html">{escape(self.titles[job])}</a>' for job, _ in jobs)
        ordered = sorted(
            (run for _, run in runs),
            key=lambda run: (run.brief.test, _VERDICT_ORDER[run.brief.verdict], run.brief.time),
        )
        return {
            "day": day,
            "before": page.before,
            "after": page.after,
            "timeline": Gantt(chart, Markup("\n".join(links))),
            "jobs": len(jobs),
            "runs": run_table(ordered[:_DAY_RUNS], clock),
            "count": len(runs),
        }
