"""`audit` and `verify`."""

from datetime import datetime
from pathlib import Path

import click

from reportgen.cli import options
from reportgen.cli.terminal import finish, progress, say, tell
from reportgen.phrases import counted


@click.command()
@click.option("--from", "first", type=options.DAY, required=True, metavar="DATE", help="The period's first day.")
@click.option("--to", "last", type=options.DAY, required=True, metavar="DATE", help="Its last day, which is included.")
@click.option("--out", type=options.FILE, required=True, help="The PDF to write.")
@options.selecting
@click.option("--source", "sources", multiple=True, metavar="PATTERN", help="Only these sources. May be repeated.")
@click.option(
    "--sample",
    type=click.IntRange(0, 200),
    default=0,
    metavar="N",
    help="Add the reports of N runs, picked by the seed.",
)
@click.option("--seed", default="", metavar="TEXT", help="The sample's seed. [default: the period's two days]")
@click.option("--timezone", metavar="ZONE", help="The zone of the period and of all times. [default: the site's]")
@options.evidence
@options.history
@options.config
@options.now
def audit(
    first: datetime,
    last: datetime,
    out: Path,
    jobs: tuple[str, ...],
    groups: tuple[str, ...],
    sources: tuple[str, ...],
    sample: int,
    seed: str,
    timezone: str | None,
    paper: str | None,
    all_rows: bool,
    attach: tuple[str, ...],
    sign: Path | None,
    history: Path | None,
    config_path: Path | None,
    now: str | None,
) -> None:
    """Write a period's evidence pack from history, as one PDF/A-3 file.

    \b
    Example:
      reportgen audit --from 2026-10-01 --to 2026-12-31 --sample 25 --out q4.pdf
    """
    from reportgen.analysis.review import Selection
    from reportgen.api.reporting import write_audit_pack
    from reportgen.audit.population import Request

    options.check_days(first, last)
    options.check_output(out, attach)
    config = options.settings(config_path, history, paper, timezone=timezone)
    request = Request(
        first.date(), last.date(), options.moment(now, config), Selection(jobs, sources, groups), sample, seed
    )
    pack = write_audit_pack(
        request,
        out,
        config=config,
        all_rows=all_rows,
        attach=attach,
        certificate=options.certificate(sign),
        progress=progress,
    )
    tell(filter(None, [pack.pdf.notice, *pack.notices, *(f"{caveat}." for caveat in pack.result.caveats)]))
    read, reported, repeats, filtered_out, unreadable = pack.population.reconciliation
    say(f"{pack.result.headline}. {pack.result.explanation}")
    say(
        f"{counted(read, 'record')} read = {counted(reported, 'run')} + {counted(repeats, 'repeat')} "
        f"+ {filtered_out:,} filtered out + {unreadable:,} unreadable."
    )
    say(f"Open {out}")


@click.command()
@click.argument("file", type=options.EXISTING_FILE, metavar="FILE.pdf")
@click.option(
    "--exports",
    multiple=True,
    type=click.Path(exists=True),
    help="The original exports: a file, folder or zip. May be repeated.",
)
@click.option(
    "--trust",
    multiple=True,
    type=options.EXISTING_FILE,
    help="Require a signature that leads to this root certificate.",
)
def verify(file: Path, exports: tuple[str, ...], trust: tuple[Path, ...]) -> None:
    """Check a PDF against its attachments, its signature and the original exports.

    \b
    Example:
      reportgen verify q4.pdf --exports exports/
    """
    from reportgen.audit.verify import verify as verify_file

    found = verify_file(file, exports, trust)
    if found.report_id:
        say(f"Report {found.report_id}. The foot of every page should show this id.")
    for heading, lines, verdict in (
        ("Checked", found.proved, "ok"),
        ("Differences", found.differences, "failed"),
        ("Not proved", found.not_proved, ""),
    ):
        if lines:
            say(f"\n{heading}", verdict)
            say("\n".join(f"  - {line}" for line in lines))
    say(f"\n{counted(len(found.differences), 'difference')} found." if found.differences else "\nNo difference found.")
    finish(tripped=bool(found.differences))
