"""Lists of runs, from their briefs."""

from collections.abc import Sequence
from typing import NamedTuple

from reportgen import phrases
from reportgen.analysis.brief import Brief
from reportgen.render.clock import Clock
from reportgen.render.tables import TONES, WORDS, Column, Table, table_of

_COUNTS = {
    "read": "Read",
    "written": "Written",
    "rejected": "Rejected",
    "files_succeeded": "Files",
    "files_failed": "Error files",
}


class Listed(NamedTuple):
    brief: Brief
    href: str = ""
    job: str = ""  # given where the list has several jobs


def shown_verdict(brief: Brief) -> str:
    """A skipped run is not a fault, and not a success either."""
    return "skipped" if brief.state == "skipped" and brief.verdict == "ok" else brief.verdict


def day_outcome(brief: Brief, *, is_last_day: bool = True) -> str:
    """A continuous run's verdict is of its last day. Of the days before, we know only that it was under way."""
    if brief.test:
        return "test"
    return shown_verdict(brief) if is_last_day or brief.verdict == "ok" else "pending"


def verdict_word(brief: Brief) -> str:
    return WORDS[shown_verdict(brief)] + (" (test)" if brief.test else "")


def short_id(label: str) -> str:
    return label if len(label) < 21 else label[:8] + "…"


def _restart_note(brief: Brief, clock: Clock) -> str:
    return (
        f"Restarted after failing at {clock.minute(brief.restart.failed)}. {brief.restart.cause}"
        if brief.restart
        else ""
    )


def run_table(runs: Sequence[Listed], clock: Clock, *, causes: bool = True) -> Table:
    briefs = [run.brief for run in runs]
    starts = [clock.second(brief.time) or "No time" for brief in briefs]
    jobs = [run.job for run in runs]
    columns = [
        (Column("Job", "name"), jobs) if any(jobs) else (Column("Started", "name"), starts),
        (Column("Verdict", "status"), [verdict_word(brief) for brief in briefs]),
        (Column("Started", "short"), starts if any(jobs) else []),
        (Column("Vendor says"), [brief.status for brief in briefs]),
        (Column("Run", "short"), [short_id(brief.label) for brief in briefs]),
        (Column("Mode"), [brief.mode for brief in briefs] if not any(jobs) else []),
        (Column("Duration", "number"), [phrases.duration(brief.duration) for brief in briefs]),
    ]
    for key, label in _COUNTS.items():
        columns.append(
            (
                Column(label, "number"),
                [phrases.number(brief.counts[key]) if key in brief.counts else "" for brief in briefs],
            )
        )
    return table_of(
        columns,
        [TONES[shown_verdict(brief)] for brief in briefs],
        [0] * len(runs),
        [(brief.cause or _restart_note(brief, clock)) if causes else "" for brief in briefs],
        [run.href for run in runs],
        [start[:10] if brief.time else "" for brief, start in zip(briefs, starts, strict=True)],
    )
