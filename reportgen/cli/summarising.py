"""`summary`."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

import click

from reportgen.cli import options
from reportgen.cli.terminal import emit, finish, progress, tell, warn
from reportgen.errors import UsageError

if TYPE_CHECKING:
    from reportgen.config import Config
    from reportgen.config.settings import FailOn
    from reportgen.summary.model import Summary

_SUFFIXES = {
    ".slack.json": "slack",
    ".json": "json",
    ".md": "markdown",
    ".xml": "junit",
    ".txt": "text",
    ".html": "html",
    ".pdf": "pdf",
}


def _destination(text: str) -> tuple[str, Path]:
    form, named, path = text.partition("=")
    if named and form in _SUFFIXES.values():
        return form, Path(path)
    name = f".{Path(text).name.lower()}"
    if by_suffix := next((form for suffix, form in _SUFFIXES.items() if name.endswith(suffix)), None):
        return by_suffix, Path(text)
    raise UsageError(f"--out: '{text}' ends in none of {', '.join(_SUFFIXES)}. Write it as FORMAT=FILE.")


@click.command()
@options.exports
@options.since
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "markdown", "junit", "json", "slack", "html"]),
    default="text",
    show_default=True,
    help="For standard output.",
)
@click.option(
    "--out",
    "outputs",
    multiple=True,
    metavar="[FORMAT=]FILE",
    help=f"Also write a file: {', '.join(_SUFFIXES)}. May be repeated.",
)
@click.option("--fail-on", type=options.FAIL_ON, help="What makes the exit code 1. [default: failed]")
@options.base_url
@options.paper
@options.history
@options.config
@options.now
@options.reading
def summary(
    exports: tuple[str, ...],
    since: str | None,
    form: str,
    outputs: tuple[str, ...],
    fail_on: "FailOn | None",
    base_url: str | None,
    paper: str | None,
    history: Path | None,
    config_path: Path | None,
    now: str | None,
    **reading: str | None,
) -> None:
    """Say what matters in a night's runs, and trip a gate if it should.

    Of the exports given (all their runs, unless --since is given), else of history's last 24 hours. Nothing is stored.

    \b
    Example:
      reportgen summary --since 24h --out summary.md --out junit.xml
    """
    from reportgen.api.summarising import summarise_runs
    from reportgen.render.files import write_whole

    config = options.settings(config_path, history, paper, base_url=base_url)
    present, destinations = options.moment(now, config), list(map(_destination, outputs))
    for _, path in destinations:
        options.check_output(path, exports)
    result = summarise_runs(
        options.export_paths(exports),
        now=present,
        since=options.window_start(since, present, config),
        config=config,
        options=options.read_options(reading),
        fail_on=fail_on,
        formats={form, *(each for each, _ in destinations)},
        progress=progress,
    )
    tell(result.notices, [] if form == "text" else result.summary.problems)
    emit(result.rendered[form], form)
    for each, path in destinations:
        if each in result.rendered:
            write_whole(path, result.rendered[each])
    if os.environ.get("GITHUB_ACTIONS") == "true":
        _tell_github(result.summary, config, stdout_is_data=form != "text")
    if result.pdf_error:
        warn(result.pdf_error)
    finish(pdf_error=result.pdf_error, unread=bool(result.summary.problems), tripped=bool(result.summary.tripped))


def _tell_github(summary: "Summary", config: "Config", *, stdout_is_data: bool) -> None:
    from reportgen.api.stored import writing
    from reportgen.render.clock import Clock
    from reportgen.summary.formats import GITHUB_SUMMARY_BYTES, annotations, as_markdown

    for command in annotations(summary):
        click.echo(command, err=stdout_is_data)  # the runner reads both streams
    if name := os.environ.get("GITHUB_STEP_SUMMARY"):
        with writing(), Path(name).open("ab") as file:
            room = GITHUB_SUMMARY_BYTES - file.tell() - 1
            if len(text := as_markdown(summary, Clock(config.zone), room).encode()) <= room:
                file.write((b"\n" if file.tell() else b"") + text)
