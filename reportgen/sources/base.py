"""What a source is: how its exports are recognised and read, and the rules that are its own."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

from reportgen.config import JobSettings
from reportgen.exports.labels import Columns, spellings
from reportgen.exports.records import Fields, Record
from reportgen.metrics import Totals, sum_units
from reportgen.model import Finding, Run, Unit

if TYPE_CHECKING:
    from reportgen.sources.reading import Draft, Reading

Facts = dict[str, Any]  # keyword arguments for a model

TASK_TYPE = "Task Type|Asset Type"


@dataclass(frozen=True, eq=False)
class Payload:
    """An API record that has all the labels in `needs`. `read` gives its run's facts."""

    needs: tuple[str, ...]
    read: Callable[[Record, "Draft"], Facts]


@dataclass(frozen=True, eq=False)
class Pane:
    """A table on a console page, recognised by having all the labels of one entry of `needs`."""

    needs: tuple[tuple[str, ...], ...]
    fields: Fields
    stands_alone: bool = True  # false if its labels are too common to tell the source by
    nothing_else: bool = False  # the table has only the columns that it needs
    # Labels that both levels use but that mean the run here, given the run's other columns and the table's rows.
    of_run: Callable[[Columns, Sequence[Record]], Iterable[str]] | None = None

    def fits(self, columns: Columns) -> bool:
        if self.needs not in columns.plans:
            columns.plans[self.needs] = any(
                columns.has(*labels) and (not self.nothing_else or len(labels) == len(columns.written))
                for labels in self.needs
            )
        return bool(columns.plans[self.needs])


@dataclass(frozen=True, eq=False)
class Console:
    """A job's page as people copy it. `read` adds to the facts that `run.fields` gives."""

    run: Pane
    read: Callable[[Record, "Draft"], Facts]
    id: str = "Run ID|Job ID"
    panes: tuple[Pane, ...] = ()
    past_runs: Pane | None = None
    task_types: str = ""  # a pattern for the Task Type values that belong to this source

    @cached_property
    def run_labels(self) -> frozenset[str]:
        return self.run.fields.labels | spellings([self.id])

    @cached_property
    def all_panes(self) -> tuple[Pane, ...]:
        return (self.run, *self.panes, *filter(None, [self.past_runs]))

    @cached_property
    def labels(self) -> frozenset[str]:
        return self.run_labels.union(*(pane.fields.labels for pane in self.all_panes))

    def pane_of(self, columns: Columns) -> Pane | None:
        """The detail table that has these columns; None for a list of runs."""
        return next((pane for pane in self.panes if pane.fits(columns)), None)


def _sum_of_units(run: Run) -> Totals:
    return sum_units(run.units)


@dataclass(frozen=True, eq=False)
class Source:
    name: str
    title: str
    reads: str = ""
    evidence: str = ""

    payloads: tuple[Payload, ...] = ()
    console: Console | None = None
    read_text: Callable[[str, "Reading"], bool] | None = None  # false if the text is not this source's

    noun: str = "row"
    labels: Mapping[str, str] = field(default_factory=dict)  # the vendor's names for its counts
    volume: tuple[str, ...] = ("written", "read")  # the first of these that a run has is its volume
    diagram: bool = False  # it has one source and one target, to be drawn with the flow between them
    numbered: bool = False  # run numbers count one job's runs, so a gap is a missing run

    settle: Callable[[Run], Run] | None = None  # derives what can be known only once all exports are merged
    sums: Callable[[Run], Totals] = _sum_of_units
    reconciled: tuple[str, ...] = ()  # reported counts that must equal the sum of the units
    one_to_one: bool = False
    explain_gap: Callable[[Run, int], str] | None = None  # why read less written and rejected may be this, or ""
    checks: Callable[[Run, JobSettings], Iterable[Finding]] | None = None
    rerun: Callable[[Run], Sequence[Unit]] | None = None
    rerun_title: str = ""

    @property
    def measure(self) -> str:
        """Counts of one measure may be added across sources. A record is a row by another name."""
        return "row" if self.noun == "record" else self.noun
