"""The options that several commands share, and turning them into the library's values."""

import os
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from reportgen.errors import InputRefused, UsageError

if TYPE_CHECKING:
    from reportgen.config import Config, ReadOptions
    from reportgen.history.intake import ExportPath
    from reportgen.render.pdf.signing import Certificate

Command = TypeVar("Command", bound=Callable[..., Any])

PASSPHRASE_VARIABLE = "REPORTGEN_SIGN_PASSPHRASE"
FILE = click.Path(dir_okay=False, path_type=Path)
EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)
DAY = click.DateTime(["%Y-%m-%d"])
FAIL_ON = click.Choice(["failed", "attention", "never"])


def _all(*decorators: Callable[[Any], Any]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


exports = click.argument("exports", nargs=-1, metavar="[EXPORT]...")
config = click.option("--config", "config_path", type=EXISTING_FILE, help="Settings. [default: ./reportgen.toml]")
history = click.option("--history", type=FILE, help="The history file. [default: .reportgen/history.db]")
now = click.option(
    "--now",
    envvar="REPORTGEN_NOW",
    metavar="TIME",
    help="Take this ISO 8601 time as the present, for repeatable output.",
)
since = click.option("--since", metavar="SPAN|TIME", help="Only runs that overlap the time since, such as 24h or 7d.")
base_url = click.option("--base-url", metavar="URL", help="Where the site is published, for links to it.")
paper = click.option("--paper", type=click.Choice(["A4", "Letter"], case_sensitive=False), help="[default: A4]")
reading = _all(
    click.option("--timezone", metavar="ZONE", help="The zone of times that carry none. [default: UTC]"),
    click.option("--date-order", type=click.Choice(["dmy", "mdy"]), help="For dates such as 03/04/2026."),
    click.option("--repeated-hour", type=click.Choice(["first", "second"]), help="For times when clocks go back."),
    click.option("--decimal-mark", type=click.Choice([".", ","]), help="For numbers such as 1.250."),
    click.option("--encoding", metavar="NAME", help="The text's encoding, if it is not detected rightly."),
    click.option("--source", metavar="NAME", help="Read as this source or mapping; see `reportgen sources`."),
    click.option("--job-name", metavar="NAME", help="The job, for exports that name none."),
    click.option("--run-id", metavar="ID", help="The run, for detail rows that name none."),
    click.option("--scope", metavar="NAME", help="Keeps apart jobs of one name, such as prod and test."),
)
selecting = _all(
    click.option("--job", "jobs", multiple=True, metavar="PATTERN", help="Only these jobs. May be repeated."),
    click.option("--group", "groups", multiple=True, metavar="PATTERN", help="Only these groups. May be repeated."),
)
evidence = _all(
    paper,
    click.option("--all-rows", is_flag=True, help="Print every row, even past 20,000."),
    click.option(
        "--attach-exports",
        "attach",
        multiple=True,
        type=click.Path(exists=True),
        help="Attach the originals found here. They are not redacted.",
    ),
    click.option(
        "--sign", type=EXISTING_FILE, help=f"Sign with this PKCS#12 file; ${PASSPHRASE_VARIABLE} or a prompt opens it."
    ),
)


def settings(
    config_path: Path | None, history: Path | None = None, paper: str | None = None, **site: object
) -> "Config":
    """The configuration, with the command line laid over it."""
    from pydantic import ValidationError

    from reportgen.config import describe, load_config
    from reportgen.config.settings import PdfSettings

    loaded = load_config(config_path)
    changes = {"history": history, "pdf": paper and PdfSettings.model_validate({"paper": paper})}
    loaded = loaded.model_copy(update={name: value for name, value in changes.items() if value})
    given = {name: value for name, value in site.items() if value}
    try:
        return loaded.with_site(**given) if given else loaded
    except ValidationError as error:
        raise UsageError(f"--{describe(error).replace('_', '-', 1)}") from None


def read_options(given: dict[str, str | None]) -> "ReadOptions":
    from pydantic import ValidationError

    from reportgen.config import ReadOptions, describe
    from reportgen.redact import clean_name

    try:
        return ReadOptions.model_validate({name: clean_name(value) for name, value in given.items() if value})
    except ValidationError as error:
        raise UsageError(f"--{describe(error)}") from None


def export_paths(names: Sequence[str]) -> list["ExportPath"]:
    """A path that does not exist is left for the reader to report, so that the others are still processed."""
    from reportgen.exports.faults import BadFile
    from reportgen.exports.files import STANDARD_INPUT, Given, read_limited

    paths: list[ExportPath] = [Path(name) for name in names if name != STANDARD_INPUT]
    if STANDARD_INPUT in names:
        try:
            paths.append(Given(Path("stdin"), content=read_limited(sys.stdin.buffer)))
        except BadFile as fault:
            raise InputRefused(f"standard input: {fault}") from None
    return paths


def check_output(path: Path, exports: Sequence[str] = (), *, is_backup: bool = False) -> None:
    """A slip in --out must not cost a history or an export."""
    from reportgen.exports.files import Given, is_database
    from reportgen.history.dump import is_dump

    with suppress(OSError):  # writing it will say what is wrong
        if not path.is_file():
            return
        with path.open("rb") as file:
            if is_database(file.read(16)):
                raise UsageError(f"--out: {path} is a history or another database, and was left as it is.")
        if not is_backup and is_dump(Given(path)):
            raise UsageError(f"--out: {path} is a history export, and was left as it is.")
        places = [path, *path.resolve().parents] if Given(path, named=False).meant_as_data else [path]
        if any(place.samefile(name) for name in exports if Path(name).exists() for place in places):
            raise UsageError(f"--out: {path} is one of the exports, and was left as it is.")


def moment(text: str | None, config: "Config", option: str = "--now") -> datetime:
    if text is None:
        return datetime.now(UTC).replace(microsecond=0)
    try:
        given = datetime.fromisoformat(text)
    except ValueError:
        raise UsageError(f"{option}: '{text}' is not a time such as 2026-11-03T06:00:00Z.") from None
    if not 1990 <= given.year < 2200:
        raise UsageError(f"{option}: '{text}' is not between the years 1990 and 2200.")
    return (given if given.tzinfo else given.replace(tzinfo=config.zone)).astimezone(UTC)


def window_start(text: str | None, now: datetime, config: "Config") -> datetime | None:
    from reportgen.config.values import parse_span

    if text is None:
        return None
    try:
        start = moment(text, config, "--since") if text[4:5] == "-" else now - parse_span(text)
    except ValueError as error:
        raise UsageError(f"--since: {error}") from None
    if start >= now:
        raise UsageError(f"--since: '{text}' is not before now.")
    return start


def check_days(first: datetime | None, last: datetime | None) -> None:
    days = [day for day in (first, last) if day]
    if days != sorted(days) or not all(1990 <= day.year < 2200 for day in days):
        raise UsageError("--from must not be after --to, and both must be between the years 1990 and 2200.")


def certificate(path: Path | None) -> "Certificate | None":
    """Opened at once, so that a wrong passphrase is found out before the work and not after it."""
    if path is None:
        return None
    from reportgen.render.pdf.signing import Certificate, load_signer

    passphrase = os.environ.get(PASSPHRASE_VARIABLE)
    if passphrase is None and sys.stdin.isatty():
        passphrase = click.prompt(f"Passphrase for {path}", hide_input=True, default="", show_default=False, err=True)
    opened = Certificate(path, passphrase or "")
    load_signer(opened)
    return opened
