"""The nightly summary, in whichever formats are asked for."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime

from reportgen.analysis.review import timelines, warm_cache
from reportgen.api.stored import stored_history
from reportgen.config import Config, ReadOptions
from reportgen.config.settings import FailOn
from reportgen.errors import PdfUnavailable
from reportgen.history.intake import ExportPath, take_in
from reportgen.history.store import open_history
from reportgen.render.clock import Clock
from reportgen.summary.compose import summarise, window_of
from reportgen.summary.formats import TEXT_FORMATS
from reportgen.summary.model import Summary
from reportgen.workers import Progress, no_progress


@dataclass(frozen=True)
class Summarised:
    summary: Summary
    rendered: dict[str, bytes]  # by format
    notices: list[str]
    pdf_error: str = ""


def summarise_runs(
    exports: Sequence[ExportPath],
    *,
    now: datetime,
    since: datetime | None = None,
    config: Config | None = None,
    options: ReadOptions | None = None,
    fail_on: FailOn | None = None,
    formats: Collection[str] = (),
    progress: Progress = no_progress,
) -> Summarised:
    """Summarise `exports`, or with none, the last day of history. History tells what is new, and is left unchanged."""
    config = config or Config()
    has_history = config.history.is_file() or not exports
    with stored_history(config, progress) if has_history else open_history(None) as history:
        warm_cache(history, config, progress)
        intake = take_in(history, exports, config, options, progress)  # never committed
        window = window_of(history, intake if exports else None, now, since)
        summary = summarise(timelines(history, config), window, config, fail_on or config.gate.fail_on, intake.problems)
        rendered = {
            name: TEXT_FORMATS[name](summary, Clock(config.zone)).encode() for name in formats if name in TEXT_FORMATS
        }
        if "html" in formats or "pdf" in formats:
            from reportgen.render.templates import Templates
            from reportgen.summary.page import as_html, as_pdf

            templates = Templates(config)
            if "html" in formats:
                rendered["html"] = as_html(summary, templates).encode()
            try:
                if "pdf" in formats:
                    rendered["pdf"], notice = as_pdf(summary, templates, timelines(history, config), window)
                    if notice:
                        intake.notices.append(notice)
            except PdfUnavailable as error:
                return Summarised(summary, rendered, intake.notices, str(error))
    return Summarised(summary, rendered, intake.notices)
