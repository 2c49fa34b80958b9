"""The Jinja environment, with the user's own templates ahead of the built-in ones."""

from collections.abc import Iterator, MutableMapping
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from reportgen import phrases
from reportgen.analysis.cache import code_version, digest_of_files
from reportgen.config import Config
from reportgen.errors import UsageError
from reportgen.render.charts import COLOURS
from reportgen.render.clock import Clock, day_words
from reportgen.render.colour import legible_on
from reportgen.render.note_text import as_html
from reportgen.render.tables import TONES, WORDS, table_html
from reportgen.version import __version__

_PACKAGE = Path(__file__).parent.parent
# A wheel has the templates inside the package, and a checkout beside it.
BUILT_IN = next(folder for folder in (_PACKAGE / "templates", _PACKAGE.parent / "templates") if folder.is_dir())
_LOGO_TYPES = {
    ".svg": "image/svg+xml",
    ".png": "image/png",
    ".jpg": "image/jpeg",
    ".jpeg": "image/jpeg",
    ".webp": "image/webp",
}


class _Environment(jinja2.Environment):
    def make_globals(self, d: MutableMapping[str, Any] | None) -> MutableMapping[str, Any]:
        """A copy, since ours never change, and Jinja's live view of them is slow to read for every page."""
        return {**self.globals, **(d or {})}


@lru_cache(maxsize=4)
def _environment(own_folder: Path | None, files_digest: str) -> jinja2.Environment:
    """`files_digest` is only a key: templates that have changed get a new environment."""
    environment = _Environment(
        loader=jinja2.FileSystemLoader([*filter(None, [own_folder]), BUILT_IN]),
        autoescape=jinja2.select_autoescape(["html", "xml", "svg"]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
        # Compiling the templates takes longer than adding a night to a site.
        bytecode_cache=jinja2.FileSystemBytecodeCache(pattern=f"reportgen-{__version__}-%s.cache"),
    )
    environment.filters |= {
        "number": phrases.number,
        "counted": phrases.counted,
        "duration": phrases.duration,
        "percent": phrases.percent,
        "size": phrases.size,
        "listed": phrases.listed,
        "shortened": phrases.shortened,
        "day_words": day_words,
        "legible_on": legible_on,
        "table_html": table_html,
        "tone": TONES.__getitem__,
        "word": WORDS.__getitem__,
        "markdown": as_html,
    }
    environment.globals["version"] = __version__
    return environment


class Templates:
    """Renders with one configuration's title, zone, accent and logo."""

    def __init__(self, config: Config) -> None:
        site = config.site
        if site.templates and not site.templates.is_dir():
            raise UsageError(f"site.templates: {site.templates} is not a folder.")
        if site.logo and not (site.logo.is_file() and site.logo.suffix.lower() in _LOGO_TYPES):
            raise UsageError(f"site.logo: {site.logo} is not an SVG, PNG, JPEG or WebP file.")
        self.config = config
        self.clock = Clock(config.zone)
        folders = filter(None, [site.templates, BUILT_IN])
        files = [path for folder in folders for path in folder.rglob("*") if path.is_file()]
        self._digest = digest_of_files([*files, *filter(None, [site.logo])])

    def render(self, name: str, **context: Any) -> str:
        with self._explained(name):
            return (
                _environment(self.config.site.templates, self._digest)
                .get_template(name)
                .render(context, site=self.config.site, clock=self.clock)
            )

    def preload(self, *names: str) -> None:
        """So that forked workers need not each load them."""
        for name in names:
            with self._explained(name):
                _environment(self.config.site.templates, self._digest).get_template(name)

    def stylesheet(self, medium: str) -> Markup:
        return Markup(
            self.render("base.css", colours=COLOURS) + self.render(f"{medium}.css", size=self.config.pdf.paper)
        )

    def logo_data(self) -> str:
        """The logo as a data URL, for a file that must stand alone."""
        from base64 import b64encode

        logo = self.config.site.logo
        return f"data:{_LOGO_TYPES[logo.suffix.lower()]};base64,{b64encode(logo.read_bytes()).decode()}" if logo else ""

    def fingerprint(self) -> str:
        """Changes with anything but history that could change a page."""
        return f"{code_version()} {self._digest} {self.config.site.model_dump_json()} {self.config.pdf.paper}"

    @contextmanager
    def _explained(self, name: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if not self.config.site.templates:
                raise
            where = f"{error.name}, line {error.lineno}" if isinstance(error, jinja2.TemplateSyntaxError) else name
            raise UsageError(
                f"The template {where} failed, with those in {self.config.site.templates}: {error}"
            ) from None
