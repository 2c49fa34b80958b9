"""A run as a self-contained HTML file and as a PDF."""

from collections.abc import Sequence
from datetime import UTC, datetime

from reportgen.analysis.brief import moment
from reportgen.analysis.contract import run_data
from reportgen.render.pdf.engine import PRINTED_ROWS, TAGGED_ROWS, Paper
from reportgen.render.pdf.evidence import Attached, evidence
from reportgen.render.run_view import SHORT_ROWS, RunView
from reportgen.render.spreadsheet import run_listing
from reportgen.render.templates import Templates

_UNDATED = datetime(2000, 1, 1, tzinfo=UTC)


def run_html(view: RunView, templates: Templates, *, all_rows: bool = False) -> str:
    """Past the limit of rows, the file carries its full listing as a link to itself."""
    from base64 import b64encode

    most = None if all_rows else PRINTED_ROWS
    cut = most is not None and view.printed_rows > most
    listing = f"data:text/csv;base64,{b64encode(run_listing(view)).decode()}" if cut else ""
    return templates.render(
        "report.html", view=view, most=most, csv=listing, css=templates.stylesheet("screen"), logo=templates.logo_data()
    )


def run_paper(
    view: RunView, templates: Templates, *, all_rows: bool = False, originals: Sequence[Attached] = ()
) -> Paper:
    """It is dated by its data and not by the clock, so the same run always gives the same bytes."""
    inputs = [origin.export for origin in view.provenance.origins]
    attached = evidence(
        "run", [run_data(view.assessment)], run_listing(view), inputs, templates.config, originals=originals
    )
    dated = moment(view.brief.heard) or _UNDATED
    # One drawn table leaves the whole file untagged, and then nothing is gained by laying out the others slowly.
    tagged_rows = TAGGED_ROWS if view.printed_rows <= TAGGED_ROWS else SHORT_ROWS
    most = None if all_rows else PRINTED_ROWS
    return Paper(templates, "paper_run.html", attached, dated, tagged_rows=tagged_rows, view=view, most=most)
