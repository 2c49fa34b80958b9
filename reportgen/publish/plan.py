"""What every part of one build shares, and where each page lives."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import lru_cache
from pathlib import Path
from typing import Literal

from reportgen.analysis.brief import Brief
from reportgen.analysis.notes import Note
from reportgen.config import Config
from reportgen.render.files import key_slug
from reportgen.render.privacy import public_brief
from reportgen.render.templates import Templates

PdfChoice = Literal["latest", "all", "none"]

GRID_DAYS = 30
LIST_ROWS = 200


@lru_cache(maxsize=4096)
def job_folder(job_key: str) -> str:
    return f"jobs/{key_slug(job_key)}"


run_name = lru_cache(maxsize=4096)(key_slug)


def run_path(job_key: str, run_key: str, suffix: str = ".html") -> str:
    return f"{job_folder(job_key)}/runs/{run_name(run_key)}{suffix}"


def incident_path(job_key: str, first_run_key: str) -> str:
    return f"{job_folder(job_key)}/incidents/{run_name(first_run_key)}.html"


def oldest_run_page(config: Config, now: datetime) -> float:
    """Runs last heard of before this have no page."""
    if config.site.run_page_days is None:
        return -1
    first = now.astimezone(config.zone).date() - timedelta(days=config.site.run_page_days)
    return datetime(first.year, first.month, first.day, tzinfo=config.zone).timestamp()


@dataclass(frozen=True)
class Plan:
    root: str
    history: Path
    cache: Path
    config: Config
    templates: Templates
    notes: Sequence[Note]
    now: datetime
    data_as_of: float
    pdf: PdfChoice
    can_make_pdfs: bool
    oldest_page: float
    salt: int  # stands for the code, templates and settings in every stamp

    @property
    def public(self) -> bool:
        return self.config.site.public

    @property
    def grid_days(self) -> list[date]:
        """Up to today, unless that would leave the grid all but empty."""
        clock = self.templates.clock
        today, latest = clock.local(self.now).date(), clock.local(self.data_as_of or self.now).date()
        last = today if 0 <= (today - latest).days <= 7 else latest
        return [last - timedelta(days=back) for back in reversed(range(GRID_DAYS))]

    def shown(self, brief: Brief) -> Brief:
        return public_brief(brief) if self.public else brief

    def link(self, job_key: str, brief: Brief, root: str) -> str:
        return root + run_path(job_key, brief.key) if brief.heard >= self.oldest_page else ""

    def render(self, template: str, path: str, **context: object) -> str:
        logo = self.config.site.logo
        return self.templates.render(template, root="../" * path.count("/"), logo=f"assets/logo{logo.suffix.lower()}" if logo else "", **context)
