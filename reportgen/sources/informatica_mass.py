"""Informatica mass ingestion: a specification's runs, with source and target statistics for each table."""

from reportgen.exports.labels import plain
from reportgen.exports.records import Fields, Record
from reportgen.model import Counts, Run, Unit
from reportgen.sources.base import Console, Facts, Pane, Source
from reportgen.sources.informatica_task import added
from reportgen.sources.reading import Draft, without_repeats

_RUN = Fields(
    name="Mass Ingestion Specification|Specification|Name",
    status="Status|State",
    started="Start Time",
    ended="End Time",
    duration="Duration",
    message="Error Message",
    properties=(
        "Description",
        "Data Integration Service|Service Name",
        "Deployed on",
        "Hadoop Connection",
        "Operating System Profile",
        "Last modified by",
    ),
    times=("Last modified time",),
    other=("Started By", "Run ID|Job ID"),
)
_STATISTICS = {
    "source_rows": "Source Rows",
    "source_errors": "Source Errors",
    "target_rows": "Target Rows",
    "target_errors": "Target Errors",
}
_TABLE = Fields(
    name="Ingestion Objects|Ingestion Object|Source",
    status="Status",
    started="Start Time",
    ended="End Time",
    message="Error Message",
    properties=("Run-time Engine",),
    other=(*_STATISTICS.values(), "Logs"),
)
_TABLES = Pane(
    (("Ingestion Objects|Ingestion Object", "Status"), ("Source", "Status", "Source Rows|Run-time Engine|Logs")), _TABLE
)
_TABLE_LIST = Pane((("Source", "Status"),), _TABLE, stands_alone=False)


def _counts(given: Counts) -> Counts:
    """Read is both of the source's figures, and rejected both error figures."""
    if not given:
        return given
    source_errors, target_errors = given.get("source_errors", 0), given.get("target_errors", 0)
    counts: Counts = {
        "read": added(given.pop("source_rows", None), source_errors),
        "written": given.pop("target_rows", None),
    }
    if given:
        counts["rejected"] = added(source_errors, target_errors)
        counts |= given
    return counts


def _read(record: Record, draft: Draft) -> Facts:
    def table(row: Record) -> Unit:
        return draft.unit(row, _TABLE, "table", counts=_counts(row.counts(_STATISTICS)))

    detailed = without_repeats(draft.each(_TABLES, table))
    # The page lists its tables in one view and gives their statistics in another.
    with_statistics = {unit.name for unit in detailed if unit.counts}
    tables = [unit for unit in detailed if unit.counts or unit.name not in with_statistics]
    names = {unit.name for unit in tables}
    return {"units": tables + [unit for unit in draft.each(_TABLE_LIST, table) if unit.name not in names]}


def _restarted(run: Run) -> list[Unit]:
    """Aborted tables are not among them."""
    return [unit for unit in run.units if unit.state == "failed" or plain(unit.status) in ("canceled", "cancelled")]


SOURCE = Source(
    name="informatica-mass-ingestion",
    title="Informatica mass ingestion",
    reads="Overview and Execution Statistics pages of a specification",
    evidence="our layout",
    console=Console(
        run=Pane(
            (
                ("Mass Ingestion Specification", "Start Time|Status"),
                ("Data Integration Service|Service Name", "Start Time", "Status"),
            ),
            _RUN,
        ),
        read=_read,
        panes=(_TABLES, _TABLE_LIST),
    ),
    one_to_one=True,
    rerun=_restarted,
    rerun_title="Restart Failed Objects would rerun",
)
