"""`inspect` and `sources`."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

import click

from reportgen.cli import options
from reportgen.cli.terminal import emit, finish, progress, say, tell
from reportgen.phrases import counted, duration, listed, number, shortened

if TYPE_CHECKING:
    from reportgen.api.reading import Inspected
    from reportgen.config import Config

_MOST_RUNS_SHOWN = 50


@click.command()
@click.argument("exports", nargs=-1, required=True, metavar="EXPORT...")
@click.option("--json", "as_json", is_flag=True, help="Print every run in full, as JSON.")
@click.option("--draft-mapping", is_flag=True, help="Print a mapping for reportgen.toml, from each file's columns.")
@options.config
@click.option("--history", hidden=True, expose_value=False)
@click.option("--now", hidden=True, expose_value=False)
@options.reading
def inspect(
    exports: tuple[str, ...], as_json: bool, draft_mapping: bool, config_path: Path | None, **reading: str | None
) -> None:
    """Show how exports are read. Nothing is stored.

    \b
    Example:
      reportgen inspect exports/hevo_jobs.csv --json
    """
    from reportgen.api.reading import draft_mappings, inspection_json, read_exports

    config, paths, given = options.settings(config_path), options.export_paths(exports), options.read_options(reading)
    if draft_mapping:
        say(draft_mappings(paths, given))
        return
    found = read_exports(paths, config=config, options=given, progress=progress)
    tell(found.notices, found.problems)
    if as_json:
        for piece in inspection_json(found):
            emit(piece, "json")
    else:
        _describe(found, config)
    finish(unread=bool(found.problems))


def _describe(found: "Inspected", config: "Config") -> None:
    from reportgen.render.clock import Clock

    clock = Clock(config.zone)
    for export in found.exports:
        if export.sources or not export.problems:
            of = f" of {listed(export.sources)}" if export.sources else ""
            say(" ".join([f"{export.name}: {counted(export.records, 'record')}{of}.", *export.assumptions]))
    if earlier := found.runs[:-_MOST_RUNS_SHOWN]:
        say(f"\n{counted(len(earlier), 'earlier run')} not shown; --json has them all.")
    for each in found.runs[-_MOST_RUNS_SHOWN:]:
        run = each.run
        said = [
            run.status or f"{run.state} (derived)",
            run.id and f"run {run.id}",
            clock.second(each.time),
            duration(each.duration),
            "test" if run.test else "",
        ]
        say(f"\n{each.verdict.upper():<10}{shortened(run.job, 100)}", each.verdict)
        counts = [f"{key.replace('_', ' ')} {number(count)}" for key, count in each.counts.items()]
        counts += [counted(count, kind) for kind, count in Counter(unit.kind for unit in each.units).items()]
        lines = [
            ", ".join(filter(None, said)),
            ", ".join(counts),
            each.error and f"error: {shortened(each.error, 200)}",
        ]
        for line in filter(None, [*lines, *(f"{finding.rule}: {finding.text}" for finding in each.findings)]):
            say(f"          {line}")
    verdicts = ", ".join(
        f"{count:,} {verdict}" for verdict, count in Counter(run.verdict for run in found.runs).most_common()
    )
    say(f"\n{counted(len(found.runs), 'run')}{': ' if verdicts else ''}{verdicts}. Times are in {clock.name}.")


@click.command()
@options.config
def sources(config_path: Path | None) -> None:
    """List the formats that are read, and how well each is attested.

    \b
    Example:
      reportgen sources
    """
    from reportgen.sources.registry import SOURCES

    for source in sorted(SOURCES, key=lambda source: source.name):
        say(f"{source.name}\n    {source.reads}.\n    Evidence: {source.evidence}.")
    for name, mapping in options.settings(config_path).mapping.items():
        say(f"{name}\n    Your mapping{f' onto {mapping.source}' if mapping.source else ''}.")
    say("\nFiles may be CSV, TSV, XLSX, JSON, JSON Lines or XML, gzipped or in a zip. Sources are told by content.")
