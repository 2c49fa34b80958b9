"""What a summary says. `summary --format json` prints this."""

from collections.abc import Callable, Iterator
from datetime import datetime
from typing import Literal

from pydantic import Field

from reportgen.analysis.contract import ProblemJson
from reportgen.config.settings import FailOn
from reportgen.model import Frozen

Kind = Literal["new_failure", "still_failing", "recovery", "missed", "threshold", "attention", "anomaly"]
Gate = Literal["failed", "missed", "attention", "threshold", "silence"]

HEADINGS: dict[Kind, str] = {
    "new_failure": "New failures",
    "still_failing": "Still failing",
    "recovery": "Recovered",
    "missed": "Missed runs",
    "threshold": "Past a threshold",
    "attention": "Needs attention",
    "anomaly": "Anomalies",
}
TONE_OF: dict[Kind, str] = {
    "new_failure": "failed",
    "still_failing": "failed",
    "recovery": "ok",
    "missed": "missed",
    "threshold": "attention",
    "attention": "attention",
    "anomaly": "info",
}


class Item(Frozen):
    kind: Kind
    job: str
    source: str
    time: datetime | None
    detail: str = Field(description="In reportgen's own words")
    cause: str = Field(description="May quote an export")
    link: str | None
    gate: Gate | None = Field(description="The gate that this trips, if any")
    acknowledged: bool


class JobOutcome(Frozen):
    job: str
    source: str
    runs: int = Field(description="Real runs in the window")
    duration_seconds: float | None = Field(description="Of the last of them")


class Totals(Frozen):
    jobs: int
    runs: int
    ok: int
    attention: int
    failed: int
    pending: int
    skipped: int
    tests: int
    moved: dict[str, dict[str, int]] = Field(description="By what is counted (rows, events, files), then by count")


class Summary(Frozen):
    outcome: Literal["passed", "tripped", "incomplete", "reported"]
    headline: str
    since: datetime | None = Field(description="Null when the summary is of all the runs in the exports given")
    until: datetime
    fail_on: FailOn
    tripped: list[Gate]
    gate: str = Field(description="Which gate tripped and why, in words")
    items: list[Item]
    left_out: int = Field(default=0, description="Items dropped to fit a destination; never in JSON")
    totals: Totals
    jobs: list[JobOutcome]
    problems: list[ProblemJson]
    link: str | None

    def sections(self) -> Iterator[tuple[Kind, list[Item]]]:
        for kind in HEADINGS:
            if items := [item for item in self.items if item.kind == kind]:
                yield kind, items

    def worst(self, most: int) -> "Summary":
        """With only the items that matter most: those that trip a gate, then by kind, and recoveries last."""
        order = [kind for kind in HEADINGS if kind != "recovery"] + ["recovery"]
        kept = sorted(self.items, key=lambda item: (item.gate is None, order.index(item.kind)))[:most]
        problems = self.problems[: max(3, most // 5)]
        left_out = self.left_out + len(self.items) - len(kept) + len(self.problems) - len(problems)
        return self.model_copy(update={"items": kept, "problems": problems, "left_out": left_out})

    def fitted(self, render: Callable[["Summary"], str], most: int, fits: Callable[[str], bool]) -> str:
        """Rendered with as many items as fit, up to `most`."""
        most = min(most, max(len(self.items), 5 * len(self.problems)))
        while not fits(text := render(self.worst(most))) and most:
            most = most * 3 // 4
        return text
