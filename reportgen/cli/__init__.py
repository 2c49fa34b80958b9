"""The command line. Only this package uses Click or reads the clock, and each command imports its work when run."""

import gc
import io
import os
import sys
from typing import Any

import click

from reportgen.cli import auditing, keeping, publishing, reading, summarising
from reportgen.cli.terminal import warn
from reportgen.errors import ReportgenError
from reportgen.version import __version__

_INTERRUPTED = 130


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except ReportgenError as error:
            warn(f"Error: {error}")
            ctx.exit(error.exit_code)
        except KeyboardInterrupt:
            warn("Interrupted. History is whole, and the next build carries on.")
            ctx.exit(_INTERRUPTED)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, prog_name="reportgen")
def main() -> None:
    """Turn the job exports of Informatica, Hevo, Incorta, dbt, Airbyte and others into reports and a history site.

    \b
    Example:
      reportgen build exports/ --out site

    \b
    Exit codes: 0 done; 1 a gate tripped, or verify found a difference; 2 wrong usage or
    configuration; 3 some input could not be read; 4 output or history could not be written.
    """


for command in (
    publishing.build,
    publishing.report,
    reading.inspect,
    summarising.summary,
    auditing.audit,
    auditing.verify,
    reading.sources,
    keeping.init,
    keeping.history,
    keeping.schema,
):
    main.add_command(command)


def run() -> None:
    # Runs are trees with no cycles, so frequent collection finds nothing and costs a quarter of a large build.
    gc.set_threshold(100_000, 20, 20)
    # Looking for pydantic's plugins reads every installed package's metadata, and none of them should see an export.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        main(prog_name="reportgen")
    finally:
        gc.freeze()  # spares the last collection, of a process that is ending
