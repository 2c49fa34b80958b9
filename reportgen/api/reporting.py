"""Reports of single runs, and the audit pack."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from reportgen.analysis.notes import load_notes
from reportgen.analysis.review import warm_cache
from reportgen.api.stored import stored_history
from reportgen.audit.pack import Pack, make_pack
from reportgen.audit.population import Request
from reportgen.config import Config, ReadOptions
from reportgen.history.intake import ExportPath, Intake, take_in
from reportgen.publish.reports import ReportOptions, Reports, RunFilter, write_reports
from reportgen.render.files import write_whole
from reportgen.render.pdf.signing import Certificate, sign
from reportgen.render.templates import Templates
from reportgen.workers import Progress, no_progress


def render_reports(
    exports: Sequence[ExportPath],
    out: Path | str,
    *,
    config: Config | None = None,
    options: ReadOptions | None = None,
    runs: RunFilter | None = None,
    report: ReportOptions | None = None,
    progress: Progress = no_progress,
) -> tuple[Reports, Intake]:
    """Write self-contained files for each run of `exports`, or with none, of the configuration's history."""
    config = config or Config()
    templates, notes = Templates(config), load_notes(config)
    with ExitStack() as stack:
        if exports:
            config = config.model_copy(
                update={"history": Path(stack.enter_context(TemporaryDirectory()), "history.db")}
            )
        history = stack.enter_context(stored_history(config, progress, create=bool(exports)))
        intake = take_in(history, exports, config, options, progress)
        history.commit()
        unread = [export.name for export in intake.exports.values() if export.problems]
        return write_reports(
            history, Path(out), templates, notes, runs or RunFilter(), report or ReportOptions(), unread, progress
        ), intake


def write_audit_pack(
    request: Request,
    out: Path | str,
    *,
    config: Config | None = None,
    all_rows: bool = False,
    attach: Sequence[ExportPath] = (),
    certificate: Certificate | None = None,
    progress: Progress = no_progress,
) -> Pack:
    """Write a period's evidence pack from the configuration's history."""
    config = config or Config()
    templates, notes = Templates(config), load_notes(config)
    with stored_history(config, progress) as history:
        warm_cache(history, config, progress)
        progress("Laying out the pack", 0, 1)
        pack = make_pack(history, request, templates, notes, all_rows=all_rows, attach=attach)
        progress("Laying out the pack", 1, 1)
    write_whole(out, sign(pack.pdf.content, certificate) if certificate else pack.pdf.content)
    return pack
