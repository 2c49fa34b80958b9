"""`build` and `report`."""

from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

import click

from reportgen.cli import options
from reportgen.cli.terminal import finish, progress, say, tell, tell_how_to_forget, warn
from reportgen.errors import UsageError
from reportgen.phrases import counted

if TYPE_CHECKING:
    from reportgen.config.settings import FailOn
    from reportgen.publish.plan import PdfChoice


@click.command()
@options.exports
@click.option("--out", type=options.FOLDER, default="site", show_default=True, help="The site's folder.")
@click.option(
    "--pdf",
    type=click.Choice(["latest", "all", "none"]),
    default="latest",
    show_default=True,
    help="Which runs get a PDF.",
)
@click.option("--public", is_flag=True, help="Leave out messages, people, hosts and file names.")
@click.option("--fail-on", type=options.FAIL_ON, help="Apply the gate of `summary` once the site is written.")
@options.since
@options.base_url
@options.paper
@options.history
@options.config
@options.now
@options.reading
def build(
    exports: tuple[str, ...],
    out: Path,
    pdf: "PdfChoice",
    public: bool,
    fail_on: "FailOn | None",
    since: str | None,
    base_url: str | None,
    paper: str | None,
    history: Path | None,
    config_path: Path | None,
    now: str | None,
    **reading: str | None,
) -> None:
    """Add exports to history and bring the site up to date.

    An EXPORT is a file, a folder, or - for standard input. With none, the site is built from history alone.

    \b
    Example:
      reportgen build exports/ --out site --timezone Europe/Berlin
    """
    from reportgen.api.building import build_site

    config = options.settings(config_path, history, paper, public=public, base_url=base_url)
    present = options.moment(now, config)
    built = build_site(
        options.export_paths(exports),
        out,
        now=present,
        config=config,
        options=options.read_options(reading),
        pdf=pdf,
        fail_on=fail_on,
        since=options.window_start(since, present, config),
        progress=progress,
    )
    intake, site = built.intake, built.site
    tell([*intake.notices, *site.notices], intake.problems)
    tell_how_to_forget(site.unread)
    if site.pdf_error:
        warn(site.pdf_error)
    tests = f", {site.test_jobs:,} of them only designers' tests" if site.test_jobs else ""
    read = f"Read {counted(len(intake.exports), 'export')}, {intake.newly_read:,} of them new. " if exports else ""
    say(f"{read}History has {counted(site.runs, 'run')} of {counted(site.jobs, 'job')}{tests}.")
    say(site.sentence)
    removed = f", and removed {site.removed:,}" if site.removed else ""
    say(f"Wrote {counted(site.written, 'file')} and {counted(site.pdfs_made, 'PDF')}{removed}.")
    if built.summary:
        say(built.summary.gate, "failed" if built.summary.tripped else "")
    say(f"Open {site.index}")
    finish(
        pdf_error=site.pdf_error, unread=bool(intake.problems), tripped=bool(built.summary and built.summary.tripped)
    )


@click.command()
@options.exports
@click.option("--out", type=options.FOLDER, required=True, help="The folder for the reports.")
@click.option("--format", "formats", default="html,pdf", show_default=True, metavar="html,pdf", help="Either or both.")
@options.selecting
@click.option("--from", "first", type=options.DAY, metavar="DATE", help="Only runs that started on or after this day.")
@click.option("--to", "last", type=options.DAY, metavar="DATE", help="Only runs that started on or before this day.")
@click.option("--run", "ids", multiple=True, metavar="ID", help="Only the run with this id or number. May be repeated.")
@click.option("--latest", is_flag=True, help="Only each job's latest run.")
@options.evidence
@options.history
@options.config
@options.now
@options.reading
def report(
    exports: tuple[str, ...],
    out: Path,
    formats: str,
    jobs: tuple[str, ...],
    groups: tuple[str, ...],
    first: datetime | None,
    last: datetime | None,
    ids: tuple[str, ...],
    latest: bool,
    paper: str | None,
    all_rows: bool,
    attach: tuple[str, ...],
    sign: Path | None,
    history: Path | None,
    config_path: Path | None,
    now: str | None,
    **reading: str | None,
) -> None:
    """Write a self-contained HTML file and a PDF for each run.

    Of the exports given, storing nothing. With none, of history, where --source is a filter too. A report is dated
    by its run, so --now does not change it.

    \b
    Example:
      reportgen report load_plan.csv --out reports
    """
    from reportgen.analysis.review import Selection
    from reportgen.api.reporting import render_reports
    from reportgen.publish.reports import ReportOptions, RunFilter

    wanted = formats.lower().replace(" ", "").split(",")
    if not set(wanted) <= {"html", "pdf"}:
        raise UsageError(f"--format: '{formats}' is not html, pdf or html,pdf.")
    if out.suffix.lower() in (".pdf", ".html") and not out.is_dir():
        raise UsageError(f"--out: give a folder, not '{out}', since each run gets files of its own.")
    options.check_days(first, last)
    source = None if exports else reading.pop("source")
    runs = RunFilter(
        Selection(jobs, [source] if source else [], groups), first and first.date(), last and last.date(), ids, latest
    )
    reports, intake = render_reports(
        options.export_paths(exports),
        out,
        config=options.settings(config_path, history, paper),
        options=options.read_options(reading),
        runs=runs,
        report=ReportOptions(wanted, all_rows, attach, options.certificate(sign)),
        progress=progress,
    )
    tell([*intake.notices, *reports.notices], intake.problems)
    if reports.pdf_error:
        warn(reports.pdf_error)
    if reports.files:
        say(
            f"{counted(len(reports.files), 'file')} for {counted(reports.runs, 'run')}; "
            f"{counted(reports.pdfs_made, 'PDF')} newly made."
        )
        say(f"Open {reports.files[0] if reports.runs == 1 else out}")
    elif not reports.runs:
        say("There is no such run, so nothing was written.")
    finish(pdf_error=reports.pdf_error, unread=bool(intake.problems))
