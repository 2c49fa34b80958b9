"""Reducing a judged run to its brief, and carrying its job's open incident along."""

from reportgen.analysis.assessment import Assessment
from reportgen.analysis.brief import Brief, Restart
from reportgen.analysis.causes import cause_id
from reportgen.history.identity import seconds
from reportgen.metrics import last_heard, reach_of, walk
from reportgen.phrases import listed, shortened

_MOST_FAILING_NAMES = 20
_LEAST_RESTART_SECONDS = 5
_BRIEF_COUNTS = ("read", "written", "rejected", "files_succeeded", "files_failed")


def has_succeeded(assessment: Assessment) -> bool:
    run = assessment.run
    if assessment.verdict == "failed":
        return False
    return (
        run.state in ("succeeded", "warning")
        or (run.continuous and run.state == "running")
        or assessment.stopped_on_purpose
    )


def brief_of(assessment: Assessment, before: Brief | None, **from_history: object) -> Brief:
    run, verdict, cause = assessment.run, assessment.verdict, assessment.cause
    real = not run.test and run.state != "skipped"
    succeeded = has_succeeded(assessment)
    incident, recovers = before.incident if before else "", ""
    restart = restart_of(assessment)
    if real and (verdict == "failed" or restart):
        incident = incident or assessment.key
    if real and succeeded:
        incident, recovers = "", incident
    error = assessment.error if cause else ""
    return Brief.model_validate(
        {
            "key": assessment.key,
            "id": run.id,
            "number": run.number,
            "status": shortened(run.status, 60),
            "state": run.state,
            "verdict": verdict,
            "mode": run.mode,
            "continuous": run.continuous,
            "test": run.test,
            "time": seconds(assessment.time),
            "heard": seconds(last_heard(run)),
            "duration": assessment.duration,
            "volume": assessment.volume,
            "counts": {key: assessment.counts[key] for key in _BRIEF_COUNTS if key in assessment.counts},
            "stages": _stage_seconds(assessment),
            "cause": cause and shortened(cause, 300),
            "cause_id": cause_id(error) if error else "",
            "rules": [finding.rule for finding in assessment.findings if finding.level != "info"],
            "failing": [unit.name for unit in assessment.exceptions if unit.state == "failed"][:_MOST_FAILING_NAMES],
            "restart": restart,
            "succeeded": succeeded,
            "incident": incident,
            "recovers": recovers,
            "previous": "" if not before else before.key if before.decided else before.previous,
            **from_history,
        }
    )


def restart_of(assessment: Assessment) -> Restart | None:
    """The run's last failure, if an earlier export shows one. Payloads of the same moment only disagree."""
    if len(assessment.versions) < 2 or assessment.verdict == "failed":
        return None
    versions = [version.run for version in assessment.versions if version.is_own_account]
    heard = sorted(((seconds(last_heard(run)), run) for run in versions), key=lambda pair: pair[0])
    failures = [
        (time, run) for time, run in heard if run.state == "failed" and time + _LEAST_RESTART_SECONDS < heard[-1][0]
    ]
    if not failures:
        return None
    failed, run = failures[-1]
    units = [unit for unit in walk(run.units) if unit.state == "failed"]
    named = f"{listed([unit.name for unit in units])} failed." if units else "The run failed."
    cause = next(filter(None, (*(unit.message for unit in units), run.message)), named)
    resumed = next(time for time, _ in heard if time > failed + _LEAST_RESTART_SECONDS)
    return Restart(status=shortened(run.status, 60), cause=shortened(cause, 300), failed=failed, resumed=resumed)


def _stage_seconds(assessment: Assessment) -> dict[str, float]:
    """How long each stage was under way. Tables run side by side, so overlapping time counts once."""
    spans: dict[str, list[tuple[float, float]]] = {}
    for unit in assessment.units:
        if unit.stages and not (unit.units and any(child.stages for child in unit.units)):
            for stage in unit.stages:
                if stage.started:
                    spans.setdefault(stage.name, []).append((stage.started.timestamp(), seconds(reach_of(stage))))
    totals = {}
    for name, intervals in sorted(spans.items(), key=lambda item: (min(item[1]), item[0])):
        total = reached = 0.0
        for start, end in sorted(intervals):
            total += max(0, end - max(start, reached))
            reached = max(reached, end)
        totals[name] = round(total, 3)
    return totals
