"""What every part of one build shares."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Literal

from markupsafe import Markup

from reportgen.analysis.brief import Brief
from reportgen.analysis.notes import Note
from reportgen.config import Config
from reportgen.history.identity import digest
from reportgen.phrases import counted, duration
from reportgen.publish.folder import Shelf
from reportgen.render.paths import run_path
from reportgen.render.privacy import public_brief
from reportgen.render.run_lists import Listed
from reportgen.render.templates import Templates

PdfChoice = Literal["latest", "all", "none"]

GRID_DAYS = 30
LIST_ROWS = 200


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
    latest_data: float  # later than that only if some run is dated in the future
    pdf: PdfChoice
    can_make_pdfs: bool
    oldest_page: float
    salt: int  # stands for the code, templates and settings in every stamp

    @property
    def public(self) -> bool:
        return self.config.site.public

    @cached_property
    def grid_days(self) -> list[date]:
        """Up to today, unless that would leave the grid all but empty."""
        clock = self.templates.clock
        today, latest = clock.local(self.now).date(), clock.local(self.data_as_of or self.now).date()
        last = today if 0 <= (today - latest).days <= 7 else latest
        return [last - timedelta(days=back) for back in reversed(range(GRID_DAYS))]

    @property
    def stale(self) -> str:
        """How old the data is, if it is too old to be shown as healthy."""
        age = self.now.timestamp() - self.data_as_of
        if not self.data_as_of or age <= self.config.site.stale_after.total_seconds():
            return ""
        return counted(int(age // 86400), "day") if age >= 2 * 86400 else duration(age)

    def shown(self, brief: Brief) -> Brief:
        return public_brief(brief) if self.public else brief

    def link(self, job_key: str, brief: Brief, root: str) -> str:
        return root + run_path(job_key, brief.key) if brief.heard >= self.oldest_page else ""

    def listed(self, job_key: str, cached_brief: str, title: str) -> Listed:
        """A run for a list of several jobs' runs, one folder below the root."""
        brief = self.shown(Brief.model_validate_json(cached_brief))
        return Listed(brief, self.link(job_key, brief, "../"), title)

    def put_page(
        self, shelf: Shelf, path: str, inputs: object, template: str, context: Callable[[], dict[str, object]]
    ) -> None:
        """Render a page, unless the one made from the same inputs is still there."""
        stamp = digest(self.salt, self.oldest_page, path, inputs)
        if not shelf.keeps(stamp):
            shelf.put(stamp, path, self.render(template, path, **context()))

    def render(self, template: str, path: str, **context: object) -> str:
        root, section = "../" * path.count("/"), path[: path.find("/") + 1]
        return self.templates.render(
            template, root=root, navigation=_navigation(self.templates, root, section), **context
        )


@lru_cache(maxsize=32)
def _navigation(templates: Templates, root: str, section: str) -> Markup:
    logo = templates.config.site.logo
    return Markup(templates.render("navigation.html", root=root, section=section, logo=logo and logo_path(logo)))


def logo_path(logo: Path) -> str:
    return f"assets/logo{logo.suffix.lower()}"
