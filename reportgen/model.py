"""One model for every job type. It holds facts only: findings and verdicts are derived when a report is made."""

from datetime import datetime
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, Self

from pydantic import BaseModel, ConfigDict, Field
from pydantic.dataclasses import dataclass
from pydantic_core import SchemaValidator

State = Literal["queued", "running", "degraded", "succeeded", "warning", "failed", "stopped", "skipped", "unknown"]
Verdict = Literal["ok", "pending", "attention", "failed"]
Level = Literal["info", "warning", "error"]

ACTIVE: frozenset[State] = frozenset({"queued", "running", "degraded"})
ENDED: frozenset[State] = frozenset({"succeeded", "warning", "failed", "stopped", "skipped"})
WORST_FIRST: tuple[State, ...] = (
    "failed",
    "degraded",
    "warning",
    "unknown",
    "stopped",
    "running",
    "queued",
    "succeeded",
    "skipped",
)

# An absent key does not apply, None is N/A, and 0 is zero.
Counts = dict[str, Annotated[int, Field(ge=0)] | None]


# Validators are built on first use, so that a command pays only for the models that it needs.
_CONFIG = ConfigDict(defer_build=True, extra="forbid")


class Frozen(BaseModel):
    model_config = _CONFIG | ConfigDict(frozen=True)


# A run may have a million units, and as pydantic dataclasses with slots they take a quarter of the memory.
@dataclass(frozen=True, slots=True, kw_only=True, config=_CONFIG)
class Outcome:
    """What runs, units and stages have in common. Times are in UTC; `duration` is seconds, as reported."""

    status: str = ""
    state: State | None = None
    started: datetime | None = None
    ended: datetime | None = None
    duration: float | None = None
    message: str = ""
    counts: Counts = Field(default_factory=dict)

    if TYPE_CHECKING:
        __pydantic_validator__: ClassVar[SchemaValidator]

    @classmethod
    def of(cls, facts: dict[str, Any]) -> Self:
        """`cls(**facts)` in half the time, for code that runs for every row."""
        made: Self = cls.__pydantic_validator__.validate_python(facts)
        return made


@dataclass(frozen=True, slots=True, kw_only=True, config=_CONFIG)
class Stage(Outcome):
    """One step of a unit's work: an extraction, a load, a file's upload."""

    name: str


@dataclass(frozen=True, slots=True, kw_only=True, config=_CONFIG)
class Unit(Outcome):
    """A part of a run: a group, schema, table, file or child job."""

    name: str
    kind: str
    id: str = ""
    properties: dict[str, str] = Field(default_factory=dict)
    stages: tuple[Stage, ...] = ()
    units: tuple["Unit", ...] = ()
    links: tuple[str, ...] = Field(default=(), description="The `known_as` of records that tell more of this unit")
    superseded: bool = Field(default=False, description="An attempt that was tried again: shown, but never totalled")


class Alert(Frozen):
    text: str
    time: datetime | None = None
    level: str = ""
    code: str = ""


class Series(Frozen):
    """Averages over time, which are never summed."""

    name: str
    measure: str
    points: tuple[tuple[datetime, float], ...]


class Reason(Frozen):
    """How many events failed for one reason."""

    text: str
    count: int | None
    unit: str = ""


@dataclass(frozen=True, slots=True, kw_only=True, config=_CONFIG)
class Run(Outcome):
    """One run of a job, as one export tells it or as all of them do once merged."""

    state: State = "unknown"
    source: str
    scope: str = ""
    job: str = Field(min_length=1)
    job_id: str = ""
    job_guessed: bool = Field(default=False, description="The export names no job, so its path gave the name")
    id: str = ""
    number: str = Field(default="", description="The vendor's run number, where that is not the id")
    mode: str = Field(default="", description="Only runs of one mode are compared with each other")
    updated: datetime | None = None
    started_by: str = ""
    continuous: bool = False
    start_is_shared: bool = Field(default=False, description="The start is a deployment's, which later runs may share")
    modes_overlap: bool = Field(default=False, description="Runs of different modes may start at the same time")
    test: bool = Field(default=False, description="A designer's test or preview, left out of health figures and gates")
    derived: bool = Field(default=False, description="Only detail rows were seen: status and times come from them")
    properties: dict[str, str] = Field(default_factory=dict)
    units: tuple[Unit, ...] = ()
    alerts: tuple[Alert, ...] = ()
    series: tuple[Series, ...] = ()
    reasons: tuple[Reason, ...] = ()
    log: tuple[str, ...] = Field(default=(), description="Error lines from the run's log")
    unreadable: tuple[str, ...] = Field(default=(), description="Records of this run that could not be read")
    links: tuple[str, ...] = Field(default=(), description="The `known_as` of records that tell more of this run")
    known_as: tuple[str, ...] = Field(default=(), description="Names by which another run may hold this one")


class Finding(Frozen):
    rule: str
    level: Level
    text: str


class Problem(Frozen):
    """Input that could not be read. `lost` says how much: the file, one run's record, or a row of a run's detail."""

    file: str
    message: str
    lost: Literal["file", "run", "detail"] = "file"


class Export(Frozen):
    """A file that was read, known by its content."""

    sha256: str
    names: tuple[str, ...] = Field(min_length=1)
    size: int
    fingerprint: str = Field(default="", description="A hash of the reader's version and the options that applied")
    options: dict[str, str] = Field(default_factory=dict, description="The options that it was read with")
    sources: tuple[str, ...] = ()
    records: int = 0
    first: datetime | None = None
    last: datetime | None = None
    came_after: datetime | None = Field(
        default=None, description="If it has problems and no times: history's latest time when it came"
    )
    assumptions: tuple[str, ...] = ()
    problems: tuple[Problem, ...] = ()

    @property
    def name(self) -> str:
        return self.names[0]
