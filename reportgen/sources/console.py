"""Reading the runs of a console page."""

import re
from collections.abc import Sequence
from datetime import datetime
from functools import partial

from reportgen.exports.labels import plain
from reportgen.exports.layout import Page
from reportgen.exports.records import Record
from reportgen.metrics import span_of_tree
from reportgen.sources.base import TASK_TYPE, Console, Facts, Source
from reportgen.sources.page_runs import drafts_of
from reportgen.sources.reading import Draft, Reading


def console_of(source: Source) -> Console:
    assert source.console
    return source.console


def source_by_type(record: Record, sources: Sequence[Source]) -> Source | None:
    kind = plain(record.text(TASK_TYPE))
    typed = (source for source in sources if source.console and source.console.task_types)
    return next((source for source in typed if kind and re.search(console_of(source).task_types, kind)), None)


def read_page(page: Page, source: Source, sources: Sequence[Source], reading: Reading) -> None:
    """Read a page whose tables all belong to `source`. In a list of runs, each row's Task Type has the last word."""
    for draft in drafts_of(page, console_of(source), reading):
        if draft.rows:
            draft.suspect = reading.damage
        own = source if draft.rows else source_by_type(draft.record, sources) or source
        reading.add(own.name, draft, partial(_read_run, console_of(own)))


def _read_run(console: Console, record: Record, draft: Draft) -> Facts:
    fields = console.run.fields
    facts = draft.run_outcome(record, fields)
    facts["job"] = record.name(fields.name)
    facts["id"] = record.identifier(console.id)
    facts["started_by"] = record.text("Started By")
    facts["properties"] = record.properties(fields, unknown_too=True)
    if draft.rows and not record.has(fields.status):
        facts["derived"] = True
        facts["id"] = facts["id"] or draft.reading.options.run_id or ""
    more = console.read(record, draft)
    facts["properties"] |= more.pop("properties", {})
    facts |= more
    if record.has(fields.name) and not (facts["job"] or facts.get("derived") or draft.reading.options.job_name):
        record.required(fields.name)
    if facts.get("derived") and not facts["started"]:
        facts["started"] = _first_time(facts)
    return facts


def _first_time(facts: Facts) -> datetime | None:
    times = [span_of_tree(facts.get("units", ()))[0]]
    times += (alert.time for alert in facts.get("alerts", ()))
    times += (series.points[0][0] for series in facts.get("series", ()))
    return min(filter(None, times), default=None)
