"""`init`, `history` and `schema`."""

from importlib import import_module
from pathlib import Path

import click

from reportgen.cli import options
from reportgen.cli.terminal import emit, finish, progress, say, tell, tell_how_to_forget
from reportgen.errors import UsageError
from reportgen.phrases import counted, listed

SCHEMAS = {
    "inspect": ("analysis.contract", "Inspection"),
    "summary": ("summary.model", "Summary"),
    "status": ("publish.overview", "SiteStatus"),
    "history": ("history.dump", "Line"),
    "facts": ("render.pdf.evidence", "Facts"),
    "manifest": ("render.pdf.evidence", "Manifest"),
}


@click.command()
@click.option(
    "--config", "path", type=options.FILE, default="reportgen.toml", show_default=True, help="The file to write."
)
def init(path: Path) -> None:
    """Write a commented reportgen.toml.

    \b
    Example:
      reportgen init
    """
    from reportgen.render.files import write_whole
    from reportgen.render.templates import BUILT_IN

    if path.exists():
        raise UsageError(f"{path} exists already, and was left as it is.")
    write_whole(path, (BUILT_IN / "reportgen.toml").read_bytes())
    say(f"Wrote {path}. Every setting in it is optional.")


@click.group()
def history() -> None:
    """Back up, move or correct history.

    \b
    Example:
      reportgen history export --out history.jsonl
    """


@history.command()
@click.option("--out", type=options.FILE, help="Write this file, gzipped if it ends in .gz. [default: standard output]")
@options.history
@options.config
def export(out: Path | None, history: Path | None, config_path: Path | None) -> None:
    """Write history as JSON Lines, which `build` reads back with nothing lost.

    \b
    Example:
      reportgen history export --out history.jsonl
    """
    from reportgen.api.stored import stored_history
    from reportgen.history.dump import dump_lines, gzipped
    from reportgen.render.files import write_whole

    if out:
        options.check_output(out, is_backup=True)
    with stored_history(options.settings(config_path, history), progress) as stored:
        lines = (line + b"\n" for line in dump_lines(stored))
        if out:
            write_whole(out, gzipped(lines) if out.suffix.lower() == ".gz" else lines)
            say(f"Wrote {out}")
        else:
            for line in lines:
                emit(line, "json")


@history.command("import")
@click.argument("exports", nargs=-1, required=True, metavar="EXPORT...")
@options.history
@options.config
@options.reading
def import_(exports: tuple[str, ...], history: Path | None, config_path: Path | None, **reading: str | None) -> None:
    """Add exports, or another history's export, without building a site.

    \b
    Example:
      reportgen history import history.jsonl
    """
    from reportgen.api.stored import stored_history
    from reportgen.history.intake import take_in

    config, paths, given = (
        options.settings(config_path, history),
        options.export_paths(exports),
        options.read_options(reading),
    )
    with stored_history(config, progress, create=True) as stored:
        intake = take_in(stored, paths, config, given, progress)
        stored.commit()
    tell(intake.notices, intake.problems)
    tell_how_to_forget([intake.exports[sha256] for sha256 in sorted(intake.unreadable_now)])
    taken = sum(bool(export.sources or not export.problems) for export in intake.exports.values())
    say(f"Took {counted(taken, 'export')} into {config.history}.")
    finish(unread=bool(intake.problems))


@history.command()
@click.argument("export", metavar="FILE|NAME|SHA256")
@options.history
@options.config
def forget(export: str, history: Path | None, config_path: Path | None) -> None:
    """Remove one export from history, with the runs that only it holds.

    Give the file itself, its name, or the start of its SHA-256 as the site's Sources page shows it.

    \b
    Example:
      reportgen history forget wrong_org.json
    """
    from reportgen.api.stored import stored_history
    from reportgen.history.intake import exports_meant

    with stored_history(options.settings(config_path, history), progress) as stored:
        found = exports_meant(stored, export)
        if len(found) != 1:
            choices = f" Name one by its hash: {listed([each.sha256[:12] for each in found], 10)}." if found else ""
            raise UsageError(f"History has {len(found) or 'no'} exports that match '{export}'.{choices}")
        stored.forget(found[0].sha256)
        stored.commit()
    say(f"Removed {found[0].name}. Run `reportgen build` to bring the site up to date.")


@click.command()
@click.argument("name", type=click.Choice(list(SCHEMAS)))
def schema(name: str) -> None:
    """Print the JSON Schema of one of the JSON outputs.

    \b
    Example:
      reportgen schema summary
    """
    import json

    module, model = SCHEMAS[name]
    described = getattr(import_module(f"reportgen.{module}"), model).model_json_schema()
    emit(
        json.dumps({"$schema": "https://json-schema.org/draft/2020-12/schema", **described}, indent=1).encode() + b"\n",
        "json",
    )
