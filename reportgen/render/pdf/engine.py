"""From a template to a PDF/A-3 file. WeasyPrint is imported here and nowhere else, and only when it is needed."""

import gc
import hashlib
import io
import platform
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from markupsafe import Markup

from reportgen.analysis.cache import code_version
from reportgen.errors import PdfUnavailable
from reportgen.phrases import listed
from reportgen.render.pdf import fonts
from reportgen.render.pdf.evidence import Evidence
from reportgen.render.pdf.listing import Listing
from reportgen.render.pdf.measure import GAP, column_rooms
from reportgen.render.tables import Table
from reportgen.render.templates import Templates

PRINTED_ROWS = 20_000
TAGGED_ROWS = 150
_FONT_URL = "font://own/"
_UNNUMBERED = "@page { @bottom-right { content: none } }"
_FONT_NOTICE = "<!-- font notice -->"
_INSTALL_LINES = {
    "debian": "sudo apt-get install libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0",
    "fedora": "sudo dnf install pango",
    "rhel": "sudo dnf install pango",
    "suse": "sudo zypper install pango",
    "arch": "sudo pacman -S pango",
    "alpine": "apk add pango",
    "darwin": "brew install pango",
    "win32": "install MSYS2, run `pacman -S mingw-w64-x86_64-pango`, and put its bin in WEASYPRINT_DLL_DIRECTORIES",
}


class Pdf(NamedTuple):
    content: bytes
    notice: str = ""


def install_line() -> str:
    systems = [sys.platform]
    with suppress(OSError):
        release = platform.freedesktop_os_release()
        systems += [release["ID"], *release.get("ID_LIKE", "").split()]
    return next(
        (_INSTALL_LINES[name] for name in systems if name in _INSTALL_LINES), "install your system's pango package"
    )


def _weasyprint() -> Any:
    try:
        with redirect_stdout(io.StringIO()):  # it prints advice of its own
            import weasyprint
    except (OSError, ImportError):
        raise PdfUnavailable(f"No PDF was made, because Pango is missing. To get it: {install_line()}") from None
    return weasyprint


@cache
def _toolkit(stylesheet: str) -> tuple[Any, Any, Any]:
    """A parsed stylesheet and its fonts, kept warm, and a fetcher that reads nothing but data URLs and our typeface."""
    weasyprint = _weasyprint()
    from weasyprint.text.fonts import FontConfiguration
    from weasyprint.urls import URLFetcher, URLFetcherResponse

    class Fetcher(URLFetcher):  # type: ignore[misc]
        def fetch(self, url: str, headers: object = None) -> Any:
            own = {f"{_FONT_URL}{weight}": path for weight, path in fonts.FILES.items()}
            return URLFetcherResponse(url, own[url].read_bytes()) if url in own else super().fetch(url, headers)

    fetcher, font_config = Fetcher(allowed_protocols=["data"]), FontConfiguration()
    faces = "".join(
        f"@font-face {{ font-family: '{fonts.FAMILY}'; font-weight: {weight}; src: url({_FONT_URL}{weight}) }}"
        for weight in fonts.FILES
    )
    with _own_temporary_folder():
        parsed = weasyprint.CSS(string=faces + stylesheet, font_config=font_config, url_fetcher=fetcher)
    return parsed, font_config, fetcher


@contextmanager
def _own_temporary_folder() -> Iterator[None]:
    """WeasyPrint copies fonts to a temporary folder, and removes it only if garbage is collected before the end."""
    from multiprocessing.util import Finalize  # unlike atexit, it runs in workers too

    usual, tempfile.tempdir = tempfile.tempdir, tempfile.mkdtemp(prefix="reportgen-fonts-")
    Finalize(None, shutil.rmtree, (tempfile.tempdir, True), exitpriority=0)
    Finalize(None, _toolkit.cache_clear, exitpriority=0)
    try:
        yield
    finally:
        tempfile.tempdir = usual


class Paper:
    """A document laid out as far as its HTML, which is enough to tell whether a PDF of it exists already."""

    def __init__(
        self,
        templates: Templates,
        template: str,
        evidence: Evidence,
        dated: datetime,
        *,
        tagged_rows: int = TAGGED_ROWS,
        **context: Any,
    ) -> None:
        self._size = templates.config.pdf.paper
        self._evidence = evidence
        self._dated = dated.replace(microsecond=0)
        self._tagged_rows = tagged_rows
        self._listings: list[Listing] = []
        self._missing: set[str] = set()
        self._stylesheet = str(templates.stylesheet("paper"))
        html = templates.render(
            template,
            paper=self,
            size=self._size,
            report_id=evidence.report_id,
            dated=self._dated,
            logo=templates.logo_data(),
            **context,
        )
        html = fonts.with_code_points(html, self._missing)
        self._html = html.replace(
            _FONT_NOTICE, Markup('<p class="notice">{}</p>').format(self.notice) if self.notice else ""
        )
        self.identifier = (
            hashlib.sha256(f"{code_version()}{self._html}{self._stylesheet}".encode()).hexdigest()[:32].encode()
        )

    @property
    def notice(self) -> str:
        points = listed([f"U+{ord(character):04X}" for character in sorted(self._missing)], 5)
        return (
            points
            and f"No font here has {points}: each is printed as its code point. The attachments have the text itself."
        )

    def is_at(self, path: Path) -> bool:
        """Whether this very document, unsigned, is there already. Its identifier is in a PDF's last lines."""
        content = path.read_bytes() if path.is_file() else b""
        forms = (self.identifier, self.identifier.hex().encode())
        return content.endswith(b"%%EOF\n") and b"/ByteRange" not in content and any(form in content for form in forms)

    def _printable(self, table: Table) -> Table:
        """Code points are put in before the text is measured."""

        def printable(text: str) -> str:
            return fonts.with_code_points(text, self._missing)

        rows = [
            row
            if (row.note + "".join(row.cells)).isascii()
            else row._replace(cells=list(map(printable, row.cells)), note=printable(row.note))
            for row in table.rows
        ]
        return Table([column._replace(label=printable(column.label)) for column in table.columns], rows)

    def widths(self, table: Table) -> list[float]:
        """For templates: a short table's columns. Left to find them itself, WeasyPrint takes ten times as long."""
        widths = [room.width + GAP for room in column_rooms(self._printable(table), self._size)]
        return [round(width, 1) for width in [*widths[:-1], widths[-1] - GAP]]

    def listing(self, table: Table) -> tuple[int, Listing] | None:
        """For templates: a long table's number and pages, or None if it is short enough to be an HTML table."""
        if (
            len(table.rows) <= self._tagged_rows
            and sum(len(row.note) + sum(map(len, row.cells)) for row in table.rows) < 150_000
        ):
            return None
        self._listings.append(Listing(self._printable(table), self._size))
        return len(self._listings), self._listings[-1]

    def pdf(self) -> Pdf:
        content, pages = self._laid_out()
        gc.collect(0)  # a layout is all cycles, and is quickest to free now, before the next one is built around it
        if self._listings:
            from reportgen.render.pdf.drawing import drawn_onto

            placed = [(pages[f"listing-{number}"], listing) for number, listing in enumerate(self._listings, start=1)]
            content = drawn_onto(content, placed, self._size)
        return Pdf(content, self.notice)

    def _laid_out(self) -> tuple[bytes, dict[str, int]]:
        """WeasyPrint's file, and the page of each anchor in it."""
        stylesheet, font_config, fetcher = _toolkit(self._stylesheet + (_UNNUMBERED if self._listings else ""))
        weasyprint = _weasyprint()
        attachments = [
            weasyprint.Attachment(
                file_obj=io.BytesIO(file.content),
                url_fetcher=fetcher,
                name=file.name,
                description=file.description,
                relationship=file.relationship,
                created=self._dated,
                modified=self._dated,
            )
            for file in self._evidence.files
        ]
        options = {
            "stylesheets": [stylesheet],
            "attachments": attachments,
            # Drawn listings have no tags, and level A would promise them.
            "pdf_variant": "pdf/a-3b" if self._listings else "pdf/a-3a",
            "pdf_identifier": self.identifier,
            "uncompressed_pdf": bool(self._listings),  # it is compressed, and faster, when saved with them
        }
        document = weasyprint.HTML(string=self._html, url_fetcher=fetcher).render(font_config=font_config, **options)
        pages = {anchor: number for number, page in enumerate(document.pages) for anchor in page.anchors}
        return document.write_pdf(**options), pages
