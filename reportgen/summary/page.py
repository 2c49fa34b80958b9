"""A summary as one page of HTML or PDF."""

from collections.abc import Iterable
from typing import Any

from reportgen.analysis.contract import run_data
from reportgen.analysis.timeline import Timeline
from reportgen.render.pdf.engine import Paper, Pdf
from reportgen.render.pdf.evidence import evidence
from reportgen.render.spreadsheet import runs_listing
from reportgen.render.templates import Templates
from reportgen.summary.compose import Window
from reportgen.summary.formats import left_out_text, title, totals_text, window_text
from reportgen.summary.model import HEADINGS, TONE_OF, Summary

_ITEMS_A_PAGE = 9
_TONES = {"passed": "ok", "tripped": "failed", "incomplete": "attention", "reported": "info"}


def _context(summary: Summary, templates: Templates) -> dict[str, Any]:
    return {
        "summary": summary,
        "heading": title(summary),
        "tone": _TONES[summary.outcome],
        "sections": [(HEADINGS[kind], TONE_OF[kind], items) for kind, items in summary.sections()],
        "closing": [left_out_text(summary), totals_text(summary)],
        "window": window_text(summary, templates.clock),
    }


def as_html(summary: Summary, templates: Templates) -> str:
    context = _context(summary.worst(50), templates)
    return templates.render("summary.html", css=templates.stylesheet("screen"), logo=templates.logo_data(), **context)


def as_pdf(summary: Summary, templates: Templates, timelines: Iterable[Timeline], window: Window) -> Pdf:
    runs, inputs = [], []
    for timeline in timelines:
        for assessment in map(timeline.assessment, window.runs(timeline)):
            runs.append(run_data(assessment, with_units=False))
            inputs += [origin.export for origin in assessment.origins]
    attached = evidence("summary", runs, runs_listing(runs), inputs, templates.config)
    return Paper(
        templates, "paper_summary.html", attached, summary.until, **_context(summary.worst(_ITEMS_A_PAGE), templates)
    ).pdf()
