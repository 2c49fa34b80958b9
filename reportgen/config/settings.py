"""What `reportgen.toml` can say."""

import hashlib
from datetime import date, datetime, timedelta
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, Self
from zoneinfo import ZoneInfo

from pydantic import Field, field_validator, model_validator

from reportgen.config.values import (
    Colour,
    Cron,
    Encoding,
    RelativePath,
    Span,
    Tolerance,
    WebAddress,
    Zone,
    suggestion,
)
from reportgen.model import Frozen, State
from reportgen.redact import clean_name
from reportgen.rules import RULES

FailOn = Literal["failed", "attention", "never"]
Paper = Literal["A4", "Letter"]


class Section(Frozen):
    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: Any) -> Any:
        for key in given if isinstance(given, dict) else ():
            if key not in cls.model_fields:
                hint = suggestion(key, list(cls.model_fields)) or f" The keys are {', '.join(cls.model_fields)}."
                raise ValueError(f"'{key}' is not a setting.{hint}")
        return given

    def given(self) -> dict[str, Any]:
        """Only what was set, for laying one section over another."""
        return {key: getattr(self, key) for key in self.model_fields_set}


class ReadOptions(Section):
    """What an export does not say about itself."""

    source: str | None = None
    job_name: str | None = None
    run_id: str | None = None
    scope: str = ""
    timezone: Zone | None = None
    date_order: Literal["dmy", "mdy"] | None = None
    repeated_hour: Literal["first", "second"] | None = None
    decimal_mark: Literal[".", ","] | None = None
    encoding: Encoding | None = None


class ExportRule(ReadOptions):
    path: str


class Maintenance(Section):
    """A time when no run is expected: once, from `start` to `end`, or for `duration` on a `schedule`."""

    start: datetime | None = None
    end: datetime | None = None
    schedule: Cron | None = None
    duration: Span | None = None

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        if self.model_fields_set not in ({"start", "end"}, {"schedule", "duration"}):
            raise ValueError("A maintenance window has start and end, or schedule and duration.")
        return self


class JobSettings(Section):
    display_name: str | None = None
    owner: str = ""
    group: str = ""
    reject_tolerance: Tolerance = 0
    expected_difference: str = ""
    accept: tuple[str, ...] = ()
    max_capture_lag: Span = timedelta(hours=1)
    schedule: Cron | None = None
    timezone: Zone | None = None
    max_age: Span | None = None
    grace: Span = timedelta(minutes=30)
    maintenance: tuple[Maintenance, ...] = ()
    min_success_rate: float | None = Field(default=None, ge=0, le=100)
    max_rejected: Tolerance | None = None
    max_duration: Span | None = None
    acknowledged_until: date | None = None
    acknowledged_reason: str = ""

    @property
    def is_watched(self) -> bool:
        """Whether runs are expected. If not, silence may be retirement, or a fault."""
        return bool(self.schedule or self.max_age)

    def is_acknowledged(self, today: date) -> bool:
        return self.acknowledged_until is not None and today <= self.acknowledged_until

    @field_validator("expected_difference", mode="before")
    @classmethod
    def _true_needs_no_reason(cls, value: object) -> object:
        return {True: "no reason is given", False: ""}[value] if isinstance(value, bool) else value

    @field_validator("accept")
    @classmethod
    def _known_warnings(cls, rules: tuple[str, ...]) -> tuple[str, ...]:
        acceptable = [name for name, rule in RULES.items() if rule.level == "warning" and name != "record-unreadable"]
        for rule in rules:
            if rule not in acceptable:
                raise ValueError(f"'{rule}' is not a warning that can be accepted.{suggestion(rule, acceptable)}")
        return rules


class MappedFields(Section):
    """Where a mapped record's fields are: each value is a column name or a JMESPath expression."""

    records: str | None = None
    status: str | None = None
    started: str | None = None
    ended: str | None = None
    duration: str | None = None
    duration_unit: Literal["ms", "s", "m", "h", "d"] | None = None
    message: str | None = None
    counts: dict[str, str] = Field(default_factory=dict)
    properties: dict[str, str] = Field(default_factory=dict)


class MappedUnit(MappedFields):
    name: str
    kind: str = "table"


class Mapping(MappedFields):
    """Turns any table or JSON export into runs, or renames its columns onto a built-in `source`."""

    title: str | None = None
    job: str | None = None
    id: str | None = None
    mode: str | None = None
    started_by: str | None = None
    states: dict[str, State] = Field(default_factory=dict)
    one_to_one: bool = False
    unit: MappedUnit | None = None
    source: str | None = None
    columns: dict[str, str] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        if self.source or self.columns:
            if not (self.source and self.columns) or self.model_fields_set - {"source", "columns", "records"}:
                raise ValueError("A mapping onto a built-in source has source, columns and at most records.")
        elif not (self.status or (self.unit and self.unit.status)):
            raise ValueError("A mapping needs a status, for the run or for its units.")
        elif not (self.id or self.started or self.ended or self.unit):
            raise ValueError("A mapping needs id, started or ended, to tell one run from another.")
        return self


class SiteSettings(Section):
    title: str = "Data ingestion status"
    logo: RelativePath | None = None
    accent: Colour | None = None
    timezone: Zone = "UTC"
    base_url: WebAddress | None = None
    templates: RelativePath | None = None
    notes: RelativePath | None = None
    public: bool = False
    run_page_days: int | None = Field(default=None, ge=1, le=36500)
    stale_after: Span = timedelta(hours=48)


class PdfSettings(Section):
    paper: Paper = "A4"


class AuditSettings(Section):
    organisation: str = ""
    control_id: str = ""
    prepared_by: str = ""
    reviewed_by: str = ""


class GateSettings(Section):
    fail_on: FailOn = "failed"


class Config(Section):
    history: RelativePath = Path(".reportgen/history.db")
    site: SiteSettings = Field(default_factory=SiteSettings)
    pdf: PdfSettings = Field(default_factory=PdfSettings)
    audit: AuditSettings = Field(default_factory=AuditSettings)
    gate: GateSettings = Field(default_factory=GateSettings)
    export: tuple[ExportRule, ...] = ()
    job: dict[str, JobSettings] = Field(default_factory=dict)
    mapping: dict[str, Mapping] = Field(default_factory=dict)
    _folder: Path = Path()
    _sha256: str = ""

    @field_validator("job")
    @classmethod
    def _named_as_in_history(cls, jobs: dict[str, JobSettings]) -> dict[str, JobSettings]:
        return {name if is_pattern(name) else clean_name(name): settings for name, settings in jobs.items()}

    @cached_property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.site.timezone)

    @property
    def sha256(self) -> str:
        """The hash of the file that these settings came from; empty if there was none."""
        return self._sha256

    def remember_file(self, path: Path, content: bytes) -> None:
        self._folder = path.parent
        self._sha256 = hashlib.sha256(content).hexdigest()

    def options_for(self, path: Path, overrides: ReadOptions) -> ReadOptions:
        """Later rules win over earlier ones, and the command line over all."""
        given: dict[str, Any] = {}
        for rule in self.export:
            # A bare name matches in any folder; a pattern that matches a folder covers all that is in it.
            where = str(path.resolve()) if "/" in rule.path else path.name
            pattern = str((self._folder / rule.path).resolve()) if "/" in rule.path else rule.path
            if fnmatchcase(where, pattern) or any(fnmatchcase(str(up), pattern) for up in Path(where).parents):
                given |= rule.given()
        given.pop("path", None)
        return ReadOptions(**(given | overrides.given()))

    def for_job(self, names: tuple[str, ...]) -> JobSettings:
        """The sections whose pattern matches one of a job's names, laid over each other with exact names last."""
        given: dict[str, Any] = {}
        for pattern in self._job_patterns:
            if any(fnmatchcase(name, pattern) for name in names):
                given |= self.job[pattern].given()
        for name in names:
            if name in self.job:
                given |= self.job[name].given()
        return JobSettings.model_construct(**given)

    @cached_property
    def _job_patterns(self) -> list[str]:
        return [key for key in self.job if is_pattern(key)]

    def with_site(self, **changes: object) -> "Config":
        site = SiteSettings.model_validate(self.site.given() | changes)
        changed = self.model_copy(update={"site": site})
        vars(changed).pop("zone", None)
        return changed


def is_pattern(name: str) -> bool:
    return "*" in name or "?" in name
