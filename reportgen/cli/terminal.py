"""Everything that a command prints goes through here, so that no export's text can act on a terminal or a CI runner."""

import re
import sys
import time
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import click

from reportgen.phrases import counted, listed

if TYPE_CHECKING:
    from reportgen.analysis.contract import ProblemJson
    from reportgen.model import Export, Problem

GATE_TRIPPED, INPUT_UNREAD, OUTPUT_UNWRITTEN = 1, 3, 4
_MOST_PROBLEMS = 50
_COLOURS = {"failed": "red", "attention": "yellow", "ok": "green", "pending": "blue"}


def harmless(text: str) -> str:
    """A runner obeys a line that starts with :: or holds ##[, and a terminal obeys control characters."""
    text = re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "?", text)
    return re.sub(r"(?m)^(\s{0,200}:)(?=:)|(##(?:vso)?)(?=\[)", r"\1\2 ", text)


def say(text: str, verdict: str = "") -> None:
    click.secho(harmless(text), fg=_COLOURS.get(verdict))


def warn(text: str) -> None:
    progress.clear()
    click.echo(harmless(text), err=True)


def emit(document: bytes, form: str) -> None:
    """Print a document as UTF-8. In JSON and XML the runner's marker is escaped, which leaves the data the same."""
    escapes = {"json": rb"#\\u0023", "slack": rb"#\\u0023", "junit": b"#&#35;", "html": b"#&#35;"}
    if form in escapes:
        document = re.sub(rb"##(?=(?:vso)?\[)", escapes[form], document)
        document = re.sub(rb"(?m)^(\s{0,200}:):", rb"\1&#58;", document) if form == "html" else document
    else:
        document = harmless(document.decode()).encode()
    click.echo(document, nl=False)


class _Progress:
    """A line that rewrites itself, at a terminal only, once the work has taken long enough to wonder about."""

    def __init__(self) -> None:
        self._shown_at = time.monotonic() + 0.4
        self._showing = False

    def __call__(self, label: str, done: int, total: int) -> None:
        if not total:
            warn(f"{label}…")
        elif done == total:
            self.clear()
        elif sys.stderr.isatty() and time.monotonic() > self._shown_at + 0.1:
            self._shown_at, self._showing = time.monotonic(), True
            filled = 24 * done // total
            click.echo(f"\r\x1b[K{label} [{'#' * filled:<24}] {done:,} of {total:,}", err=True, nl=False)

    def clear(self) -> None:
        if self._showing:
            click.echo("\r\x1b[K", err=True, nl=False)
        self._showing = False


progress = _Progress()


def tell(notices: Iterable[str], problems: Sequence["Problem | ProblemJson"] = ()) -> None:
    for notice in notices:
        warn(f"Notice: {notice}")
    for problem in problems[:_MOST_PROBLEMS]:
        warn(f"Not read: {problem.file}: {problem.message}")
    if problems:
        files = counted(len({problem.file for problem in problems}), "file")
        more = f"; `reportgen inspect --json` lists all {len(problems):,} problems" * (len(problems) > _MOST_PROBLEMS)
        warn(f"Input is missing from this result: {files} could not be read in full{more}.")


def tell_how_to_forget(unread: Sequence["Export"]) -> None:
    if unread:
        warn(
            f"History holds {listed([export.name for export in unread])} as not read in full, and the site and audits "
            f"say so. If {unread[0].name} was given by mistake: reportgen history forget {unread[0].sha256[:12]}"
        )


def finish(*, pdf_error: str = "", unread: bool = False, tripped: bool = False) -> None:
    code = OUTPUT_UNWRITTEN if pdf_error else INPUT_UNREAD if unread else GATE_TRIPPED if tripped else 0
    click.get_current_context().exit(code)
