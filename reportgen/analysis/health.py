"""How a job stands now."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import islice, pairwise
from typing import Literal, NamedTuple

from reportgen.analysis.assessment import accepted
from reportgen.analysis.brief import Brief
from reportgen.analysis.schedule import Attendance, attendance, gap_text, number_gaps
from reportgen.analysis.timeline import Timeline
from reportgen.model import Finding
from reportgen.phrases import counted, listed
from reportgen.rules import finding

Standing = Literal["failed", "missed", "attention", "no data", "pending", "ok", "quiet", "test"]
STANDINGS_WORST_FIRST: tuple[Standing, ...] = (
    "failed",
    "missed",
    "attention",
    "no data",
    "pending",
    "ok",
    "quiet",
    "test",
)

RECENT_DAYS = 30
_FLAP_RUNS = 10
_FLAP_CHANGES = 4


class Figures(NamedTuple):
    """Of the runs that count: no tests, none skipped, none still under way."""

    runs: int
    succeeded: int
    median: float | None
    p95: float | None


@dataclass(frozen=True)
class Health:
    standing: Standing
    latest: Brief | None  # the run that the standing rests on
    last_success: Brief | None
    failing_since: Brief | None
    attendance: Attendance
    findings: tuple[Finding, ...]


def figures(briefs: Sequence[Brief]) -> Figures:
    decided = [brief for brief in briefs if brief.decided]
    times = sorted(
        brief.duration for brief in decided if brief.succeeded and not brief.continuous and brief.duration is not None
    )
    median = (times[(len(times) - 1) // 2] + times[len(times) // 2]) / 2 if times else None
    p95 = times[math.ceil(0.95 * len(times)) - 1] if times else None
    return Figures(len(decided), sum(brief.succeeded for brief in decided), median, p95)


def health(timeline: Timeline, now: datetime) -> Health:
    real = list(islice((brief for _, brief in timeline.newest_first() if brief.real), _FLAP_RUNS))
    # A run under way settles nothing, so the one before it stands.
    latest = next((brief for brief in real if brief.verdict != "pending"), real[0] if real else None)
    incident = timeline[len(timeline) - 1].incident if len(timeline) else ""
    since = timeline[timeline.positions[incident]].failure if incident else None
    if since and latest and latest.verdict != "failed":
        latest = next(filter(None, (brief.failure for _, brief in timeline.newest_first())))
    moment = now.timestamp()
    attended = attendance(timeline, moment - (RECENT_DAYS + 2) * 86400, moment, moment)
    findings = tuple(accepted(found, timeline.settings) for found in _findings(timeline, attended))
    standing: Standing = latest.verdict if latest else "no data"
    if latest is None and len(timeline) and all(brief.test for _, brief in timeline.newest_first()):
        standing = "test"
    if standing != "failed" and attended.overdue and len(timeline):
        standing = "missed"
    elif standing in ("ok", "pending") and any(
        found.rule == "flapping" and found.level != "info" for found in findings
    ):
        standing = "attention"
    last_success = next((brief for _, brief in timeline.newest_first() if brief.real and brief.succeeded), None)
    return Health(standing, latest, last_success, since, attended, findings)


def _findings(timeline: Timeline, attended: Attendance) -> list[Finding]:
    def when(time: float) -> str:
        return f"{datetime.fromtimestamp(time, timeline.zone):%Y-%m-%d %H:%M %Z}"

    found = []
    if not len(timeline):
        return [finding("missed-run", "The configuration expects this job, and no export has shown a run of it.")]
    if missed := attended.missed:
        text = f"The run due {when(missed[-1].due)} is in no export"
        found.append(
            finding(
                "missed-run", text + (f", nor {counted(len(missed) - 1, 'earlier one')}." if len(missed) > 1 else ".")
            )
        )
    if late := attended.late:
        found.append(
            finding("late-run", f"{counted(len(late), 'run')} started late, the last of them due {when(late[-1].due)}.")
        )
    if gaps := number_gaps(timeline):
        found.append(finding("run-number-gap", f"No export has run {listed([gap_text(gap) for gap in gaps], 6)}."))
    return found + list(filter(None, [flapping(timeline, len(timeline))]))


def flapping(timeline: Timeline, before: int) -> Finding | None:
    decided = islice((brief for _, brief in timeline.newest_first(before) if brief.decided), _FLAP_RUNS)
    outcomes = [brief.verdict == "failed" for brief in decided]
    changes = sum(one != other for one, other in pairwise(outcomes))
    if changes < _FLAP_CHANGES:
        return None
    return finding(
        "flapping", f"It changed between failing and working {changes} times in its last {len(outcomes)} runs."
    )
