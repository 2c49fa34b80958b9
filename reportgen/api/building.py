"""The main job: exports into history, and history into a site."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from reportgen.analysis.cache import CacheFailed
from reportgen.analysis.notes import load_notes
from reportgen.analysis.review import timelines
from reportgen.api.stored import stored_history
from reportgen.config import Config, ReadOptions
from reportgen.config.settings import FailOn
from reportgen.errors import UsageError
from reportgen.history.intake import ExportPath, Intake, take_in
from reportgen.publish.folder import check_folder
from reportgen.publish.plan import PdfChoice
from reportgen.publish.site import SiteResult, publish_site
from reportgen.render.templates import Templates
from reportgen.workers import Progress, no_progress

if TYPE_CHECKING:
    from reportgen.summary.model import Summary


@dataclass(frozen=True)
class Built:
    intake: Intake
    site: SiteResult
    summary: "Summary | None"  # if a gate was asked for


def build_site(
    exports: Sequence[ExportPath],
    out: Path | str,
    *,
    now: datetime,
    config: Config | None = None,
    options: ReadOptions | None = None,
    pdf: PdfChoice = "latest",
    fail_on: FailOn | None = None,
    since: datetime | None = None,
    progress: Progress = no_progress,
) -> Built:
    """Add exports to the configuration's history and bring the site in `out` up to date."""
    config, out = config or Config(), Path(out)
    if config.history.resolve().is_relative_to(out.resolve()):
        raise UsageError(
            f"The history {config.history} is inside the site {out}, and would be published with it. Move one."
        )
    check_folder(out)
    templates, notes = Templates(config), load_notes(config)
    with stored_history(config, progress, create=bool(exports)) as history:
        intake = take_in(history, exports, config, options, progress)
        history.commit()
        publish = partial(publish_site, history, out, templates, notes, now, pdf, progress)
        try:
            site = publish()
        except CacheFailed:
            site = publish()
        summary = None
        if fail_on:
            from reportgen.summary.compose import summarise, window_of

            window = window_of(history, intake if exports else None, now, since)
            summary = summarise(timelines(history, config), window, config, fail_on, intake.problems)
    return Built(intake, site, summary)
