"""How a run differs from the one before it."""

from typing import NamedTuple

from reportgen.analysis.assessment import Assessment
from reportgen.analysis.brief import Brief
from reportgen.analysis.timeline import Timeline


class Changes(NamedTuple):
    previous: Brief
    newly_failed: list[str]
    recovered: list[str]
    appeared: list[str]
    vanished: list[str]


def changes(timeline: Timeline, brief: Brief, now: Assessment, at_hand: Assessment | None = None) -> Changes | None:
    """`at_hand` spares loading the previous run again, if it is that run."""
    if not brief.previous or not brief.real:
        return None
    position = timeline.positions[brief.previous]
    if not now.units:
        return Changes(timeline[position], [], [], [], [])
    before = at_hand if at_hand and at_hand.key == brief.previous else timeline.assess_alone(position)
    failed_now, failed_before = (
        {unit.name for unit in run.exceptions if unit.state == "failed"} for run in (now, before)
    )
    # Files have new names every day, and one export may go into more detail than another.
    kinds = ({unit.kind for unit in now.units} & {unit.kind for unit in before.units}) - {"file", "attempt"}
    names_now, names_before = ({unit.name for unit in run.units if unit.kind in kinds} for run in (now, before))
    # A run that was cut short, or is of another mode, says nothing of what it lacks.
    comparable = now.run.mode == before.run.mode
    return Changes(
        timeline[position],
        newly_failed=sorted(failed_now - failed_before) if before.units or timeline[position].succeeded else [],
        recovered=sorted({unit.name for unit in now.units if unit.state == "succeeded"} & failed_before)
        if failed_before
        else [],
        appeared=sorted(names_now - names_before) if comparable and timeline[position].succeeded else [],
        vanished=sorted(names_before - names_now) if comparable and brief.succeeded else [],
    )
