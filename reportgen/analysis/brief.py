"""A run in a few hundred bytes: what lists, charts and baselines need of it."""

from datetime import UTC, date, datetime, timedelta, tzinfo

from pydantic import Field

from reportgen.model import ENDED, Counts, Finding, Frozen, State, Verdict


class Usual(Frozen):
    """What earlier like runs lead one to expect, and the range outside which a run is flagged."""

    median: float
    low: float
    high: float


class Restart(Frozen):
    """A failure that an earlier export of a run showed, and that a restart or resume has since overwritten."""

    status: str
    cause: str
    failed: float  # epoch seconds
    resumed: float  # of the first later export that did not say failed


class Brief(Frozen):
    key: str
    id: str = ""
    number: str = ""
    status: str = ""
    state: State
    verdict: Verdict
    mode: str = ""
    continuous: bool = False
    test: bool = False
    time: float  # epoch seconds of the start; 0 if the export has no times
    heard: float  # the latest time in the run
    duration: float | None = None
    volume: int | None = None
    counts: Counts = Field(default_factory=dict)
    stages: dict[str, float] = Field(default_factory=dict)  # seconds that each stage was under way
    cause: str = ""
    cause_id: str = ""
    rules: tuple[str, ...] = ()  # of the findings that are warnings or errors
    failing: tuple[str, ...] = ()  # the first few units that failed
    usual_duration: Usual | None = None
    usual_volume: Usual | None = None
    anomalies: tuple[Finding, ...] = ()  # findings from history
    restart: Restart | None = None
    succeeded: bool = False  # it ended, or runs continuously, without failing or being cut short
    incident: str = ""  # the first failure of the incident that is open after this run
    recovers: str = ""  # the first failure of the incident that this run ends
    previous: str = ""  # the last earlier run that counts towards the success rate

    @property
    def real(self) -> bool:
        """Whether it says anything about the job's health."""
        return not self.test and self.state != "skipped"

    @property
    def decided(self) -> bool:
        """Whether it counts towards a success rate."""
        return self.real and (self.succeeded or self.state in ENDED or self.verdict == "failed")

    @property
    def started(self) -> datetime | None:
        return moment(self.time)

    @property
    def label(self) -> str:
        return self.number or self.id

    @property
    def failure(self) -> "Brief | None":
        """The run as it stood when it failed, if it ever did."""
        if self.real and self.verdict == "failed":
            return self
        if not (self.real and self.restart):
            return None
        then = {
            "status": self.restart.status,
            "cause": self.restart.cause,
            "heard": self.restart.failed,
            "cause_id": "",
        }
        return self.model_copy(update={"state": "failed", "verdict": "failed", "succeeded": False, **then})

    @property
    def recovered_at(self) -> float:
        """When it put an incident right: its end, or for a continuous run its start or resumption."""
        if not self.continuous:
            return self.heard
        return self.restart.resumed if self.restart else self.time

    @property
    def at(self) -> float:
        """When its outcome dates from: a continuous run may have started weeks before it failed."""
        return self.heard if self.continuous else self.time

    def days(self, zone: tzinfo) -> list[date]:
        """The days on which it is known to have been under way, up to a year's worth."""
        if not self.time:
            return []
        first, last = (datetime.fromtimestamp(time, zone).date() for time in (self.time, max(self.time, self.heard)))
        if first == last:
            return [first]
        return sorted({first, *(last - timedelta(days=back) for back in range(min((last - first).days, 366)))})


def time_to_recover(failure: Brief, recovery: Brief) -> float:
    return max(0, recovery.recovered_at - failure.heard)


def moment(seconds: float) -> datetime | None:
    return datetime.fromtimestamp(seconds, UTC) if seconds else None
