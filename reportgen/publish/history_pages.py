"""The pages that look across jobs: incidents with their feed, errors by cause, and sources."""

import sqlite3
import uuid
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime
from functools import partial

from reportgen import phrases
from reportgen.analysis.brief import Brief
from reportgen.analysis.cache import SUM_OF_STAMPS
from reportgen.history.identity import digest
from reportgen.history.store import History
from reportgen.model import Export
from reportgen.publish.folder import Shelf
from reportgen.publish.incidents import IncidentRef, IncidentView, incident_table, incident_view
from reportgen.publish.plan import LIST_ROWS, Plan
from reportgen.render.paths import job_folder
from reportgen.render.run_lists import Listed, run_table
from reportgen.render.tables import Column, Table, table_of
from reportgen.sources.registry import source_named

_FEED_ENTRIES = 50
_MOST_CAUSES = 1000


class HistoryPages:
    def __init__(self, plan: Plan, cache: sqlite3.Connection, shelf: Shelf, titles: Mapping[str, str]) -> None:
        self._plan = plan
        self._cache = cache
        self._titles = titles
        self._clock = plan.templates.clock
        self._page = partial(plan.put_page, shelf)

    def _archive(self, section: str, stamps: Sequence[int], table: Callable[[int, int], Table]) -> list[str]:
        """Pages of a long list, counted from its oldest row so that old pages stay as they are. Gives their names."""
        starts = range(0, len(stamps) if len(stamps) > LIST_ROWS else 0, LIST_ROWS)
        names = [f"page-{number}.html" for number in range(1, len(starts) + 1)]
        for start, older, name, newer in zip(starts, ["", *names], names, [*names[1:], ""], strict=False):
            end = min(start + LIST_ROWS, len(stamps))
            context = {"parent": section.capitalize(), "older": older, "newer": newer}
            context["heading"] = f"{section.capitalize()} {start + 1:,} to {end:,}"
            self._page(
                f"{section}/{name}",
                (hash(tuple(stamps[start:end])), newer),
                "list.html",
                partial(_with_table, context, table, start, end),
            )
        return names

    def incidents(self, refs: list[IncidentRef]) -> None:
        refs.sort(key=lambda ref: (ref.time, ref.job, ref.incident.first))

        def views(some: Sequence[IncidentRef]) -> list[IncidentView]:
            return [
                incident_view(self._plan, ref, self._titles[ref.job], partial(self._brief, ref.job))
                for ref in reversed(some)
            ]

        def table(some: Sequence[IncidentRef]) -> Table:
            return incident_table(self._plan, views(some), "../", with_job=True)

        stamps = [ref.stamp for ref in refs]
        pages = self._archive("incidents", stamps, lambda start, end: table(refs[start:end]))
        still_open = [ref for ref in refs if ref.incident.recovery is None]
        closed = [ref for ref in refs[-LIST_ROWS:] if ref.incident.recovery is not None]
        inputs = hash(tuple(stamps))
        self._page(
            "incidents/index.html",
            inputs,
            "incidents.html",
            lambda: {"table": table(closed + still_open), "open": len(still_open), "count": len(refs), "pages": pages},
        )
        self._page(
            "feed.xml",
            (inputs, self._plan.data_as_of),
            "feed.xml",
            lambda: self._feed(
                views(
                    sorted(
                        {*refs[-_FEED_ENTRIES:], *still_open[-LIST_ROWS:]}, key=lambda ref: ref[:2] + ref.incident[:1]
                    )
                )
            ),
        )

    def _brief(self, job: str, position: int) -> Brief:
        [(body,)] = self._cache.execute("SELECT body FROM briefs WHERE job = ? AND position = ?", (job, position))
        return Brief.model_validate_json(body)

    def _feed(self, incidents: list[IncidentView]) -> dict[str, object]:
        site = self._plan.config.site
        incidents.sort(key=lambda incident: -incident.updated)
        return {
            "id": uuid.uuid5(uuid.NAMESPACE_URL, site.base_url or site.title).urn,
            "updated": _atom_time((incidents[0].updated if incidents else 0) or self._plan.data_as_of),
            "entries": [
                (
                    each,
                    uuid.uuid5(uuid.NAMESPACE_URL, each.first.key).urn,
                    _atom_time(each.updated or self._plan.data_as_of),
                )
                for each in incidents
            ],
        }

    def errors(self) -> None:
        query = f"SELECT cause_id, count(*), count(DISTINCT job), min(time), max(time), {SUM_OF_STAMPS} "
        query += "FROM briefs WHERE cause_id != '' GROUP BY cause_id"
        causes = sorted(self._cache.execute(query), key=lambda cause: (-cause[4], cause[0]))
        for cause in causes:
            self._page(f"errors/{cause[0]}.html", cause, "error.html", partial(self._error, *cause[:5]))
        self._page(
            "errors/index.html",
            causes,
            "errors.html",
            lambda: {"table": self._cause_table(causes[:_MOST_CAUSES]), "count": len(causes)},
        )

    def _runs_with(self, cause: str, most: int) -> list[Listed]:
        query = "SELECT job, body FROM briefs WHERE cause_id != '' AND cause_id = ? "
        query += "ORDER BY time DESC, job DESC, stamp DESC LIMIT ?"
        return [
            self._plan.listed(job, body, self._titles[job]) for job, body in self._cache.execute(query, (cause, most))
        ]

    def _cause_table(self, causes: Sequence[tuple[str, int, int, float, float, int]]) -> Table:
        ids, runs, jobs, first, last, _ = zip(*causes, strict=True) if causes else [()] * 6
        columns = [
            (
                Column("Cause, as last worded", "name"),
                [phrases.shortened(self._runs_with(cause, 1)[0].brief.cause, 200) for cause in ids],
            ),
            (Column("Runs", "number"), list(map(phrases.number, runs))),
            (Column("Jobs", "number"), list(map(phrases.number, jobs))),
            (Column("First seen", "short"), list(map(self._clock.minute, first))),
            (Column("Last seen", "short"), list(map(self._clock.minute, last))),
        ]
        blank = [""] * len(ids)
        return table_of(
            columns, blank, [0] * len(ids), blank, [f"{cause}.html" for cause in ids], list(map(self._clock.day, last))
        )

    def _error(self, cause: str, count: int, job_count: int, first: float, last: float) -> dict[str, object]:
        runs = self._runs_with(cause, LIST_ROWS)
        query = (
            "SELECT job, count(*) FROM briefs WHERE cause_id != '' AND cause_id = ? GROUP BY job ORDER BY 2 DESC, job"
        )
        jobs = [
            (self._titles[job], f"../{job_folder(job)}/index.html", own)
            for job, own in self._cache.execute(query, (cause,))
        ]
        varied = len({run.brief.cause for run in runs}) > 1
        return {
            "text": runs[0].brief.cause,
            "count": count,
            "first": first,
            "last": last,
            "jobs": jobs,
            "runs": run_table(runs, self._clock, causes=varied),
        }

    def sources(self, history: History, unreadable: Sequence[Export]) -> None:
        stamps = history.export_stamps()

        def table(start: int, end: int) -> Table:
            return self._export_table(list(history.exports(start, end - start))[::-1])

        titles = [mapping.title for mapping in self._plan.config.mapping.values()]
        pages = self._archive("sources", [stamp ^ digest(titles) for stamp in stamps] if any(titles) else stamps, table)
        self._page(
            "sources/index.html",
            (hash(tuple(stamps)), titles, [export.sha256 for export in unreadable]),
            "sources.html",
            lambda: {
                "table": table(max(0, len(stamps) - LIST_ROWS), len(stamps)),
                "unreadable": self._export_table(unreadable[: -LIST_ROWS - 1 : -1]),
                "count": len(stamps),
                "pages": pages,
            },
        )

    def _export_table(self, exports: Sequence[Export]) -> Table:
        def title(source: str) -> str:
            return source_named(source, self._plan.config).title

        def note(export: Export) -> str:
            more = [f"… and {len(export.problems) - 10:,} more."] if len(export.problems) > 10 else []
            return "\n".join([*(problem.message for problem in export.problems[:10]), *more, *export.assumptions])

        read = ["Read" if not each.problems else "Read in part" if each.sources else "Not read" for each in exports]
        columns = [
            (Column("Export", "name"), [phrases.listed(each.names) for each in exports]),
            (Column("Status", "status"), read),
            (Column("Source"), [phrases.listed(list(map(title, each.sources))) for each in exports]),
            (Column("Records", "number"), [phrases.number(each.records) for each in exports]),
            (Column("First", "short"), [self._clock.minute(each.first) for each in exports]),
            (Column("Last", "short"), [self._clock.minute(each.last) for each in exports]),
            (Column("Size", "number"), [phrases.size(each.size) for each in exports]),
            (Column("SHA-256 begins", "short"), [each.sha256[:12] for each in exports]),
        ]
        tones = [{"Read": "ok", "Read in part": "attention", "Not read": "failed"}[word] for word in read]
        return table_of(
            columns,
            tones,
            [0] * len(exports),
            list(map(note, exports)),
            [""] * len(exports),
            [self._clock.day(each.last) for each in exports],
        )


def _with_table(
    context: Mapping[str, object], table: Callable[[int, int], Table], start: int, end: int
) -> dict[str, object]:
    return {**context, "table": table(start, end)}


def _atom_time(seconds: float) -> str:
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%dT%H:%M:%SZ}"
