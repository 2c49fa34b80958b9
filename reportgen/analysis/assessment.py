"""What really happened in one run: its totals, findings and verdict."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from reportgen.analysis.checks import Subject, check, find_gaps
from reportgen.analysis.profiles import profiles
from reportgen.config import Config, JobSettings
from reportgen.exports.labels import plain
from reportgen.history.store import History, Origin, StoredRun, Version
from reportgen.metrics import Totals, duration_of, severity, walk, with_sums
from reportgen.model import ACTIVE, Counts, Finding, Run, Unit, Verdict
from reportgen.sources.base import Source
from reportgen.sources.registry import source_named

_LEVEL_ORDER = {"error": 0, "warning": 1, "info": 2}
_STATE_REASONS = {
    "failed": "The run failed.",
    "warning": "The run ended with warnings.",
    "degraded": "The job is running with problems.",
    "stopped": "The run was stopped before it finished.",
    "unknown": "The run's status is not known.",
    "queued": "The run has not started yet.",
    "running": "The run had not ended when it was last exported.",
    "skipped": "The run was skipped: there was nothing to do, or another run was under way.",
    "succeeded": "The run succeeded, and no check found anything wrong.",
}


@dataclass(frozen=True)
class Assessment:
    key: str
    run: Run
    source: Source
    versions: Sequence[Version]
    units: Sequence[Unit]  # the whole tree, without earlier attempts or outdated detail
    exceptions: Sequence[Unit]  # those that need attention, worst first
    counts: Counts  # the reported total, else the sum of the units
    partial: frozenset[str]  # sums that lack a unit's figure
    unexplained_gaps: Sequence[int]  # read less written and rejected, wherever no rule explains it
    findings: tuple[Finding, ...]  # worst first
    rerun: tuple[str, ...]
    duration: float | None

    @property
    def verdict(self) -> Verdict:
        run = self.run
        worst = self.findings[0].level if self.findings else "info"
        if run.state == "failed" or worst == "error":
            return "failed"
        if worst == "warning" or (
            run.state in ("warning", "degraded", "stopped", "unknown") and not self.stopped_on_purpose
        ):
            return "attention"
        return "pending" if run.state in ACTIVE and not run.continuous else "ok"

    @property
    def unexplained(self) -> int:
        return sum(map(abs, self.unexplained_gaps))

    @property
    def stopped_on_purpose(self) -> bool:
        return self.run.continuous and plain(self.run.status) in ("stopped", "undeployed")

    @property
    def time(self) -> datetime | None:
        return self.run.started or self.run.ended

    @property
    def origins(self) -> list[Origin]:
        return [origin for version in self.versions for origin in version.origins]

    @property
    def assumptions(self) -> list[str]:
        assumed = sorted({text for origin in self.origins for text in origin.export.assumptions})
        if self.run.derived:
            assumed.append("The export has only detail rows, so the run's status and times are derived from them.")
        return assumed

    @property
    def volume(self) -> int | None:
        return next((count for key in self.source.volume if (count := self.counts.get(key)) is not None), None)

    @property
    def throughput(self) -> float | None:
        """Rows written a second, whatever the status; None when nothing flowed."""
        written = self.counts.get("written")
        return written / self.duration if written and self.duration else None

    @property
    def state_reason(self) -> str:
        """What the state alone says, for when no finding decides the verdict."""
        if self.stopped_on_purpose:
            return "This continuous job was stopped on purpose."
        if self.run.continuous and self.run.state == "running":
            return "This continuous job was running when it was last exported."
        return _STATE_REASONS[self.run.state]

    @property
    def error(self) -> str:
        """The most telling message. A parent's is often only "One or more tasks failed"."""
        from_units = next((unit.message for unit in self.exceptions if unit.message and unit.state != "succeeded"), "")
        alert = self.run.alerts[-1].text if self.run.alerts and self.run.state in ("degraded", "failed") else ""
        return from_units or self.run.message or alert

    @property
    def cause(self) -> str:
        """Why the verdict is not ok, in one text; empty if it is."""
        if self.verdict in ("ok", "pending"):
            return ""
        serious = (finding.text for finding in self.findings if finding.level != "info")
        return self.error or next(serious, self.state_reason)

    def with_findings(self, more: Sequence[Finding], settings: JobSettings) -> "Assessment":
        return replace(self, findings=_ordered([*self.findings, *more], settings)) if more else self


def assess(stored: StoredRun, source: Source, settings: JobSettings) -> Assessment:
    run = source.settle(stored.run) if source.settle else stored.run
    judged = replace(run, units=()) if stored.detail_is_earlier else run
    units = walk(judged.units)
    unusual = [unit for unit in units if unit.state != "succeeded" and unit.state is not None]
    sums = source.sums(judged) if units else Totals({})
    totals = with_sums(run.counts, sums)
    subject = Subject(stored, judged, source, settings, units, unusual, sums, totals)
    gaps = find_gaps(subject)
    findings = [*check(subject, gaps), *(source.checks(judged, settings) if source.checks else ())]
    in_gap = {gap.name for gap in gaps if not gap.explanation}
    exceptions = [
        unit
        for unit in units
        if (unit.state != "succeeded" or unit.message or unit.counts.get("rejected") or unit.name in in_gap)
        and _needs_attention(unit, in_gap)
    ]
    return Assessment(
        key=stored.key,
        run=run,
        source=source,
        versions=stored.versions,
        units=units,
        exceptions=sorted(exceptions, key=lambda unit: (severity(unit.state), bool(unit.units), unit.name)),
        counts=totals.counts,
        partial=totals.partial,
        unexplained_gaps=[gap.rows for gap in gaps if not gap.explanation],
        findings=_ordered(findings, settings),
        rerun=tuple(unit.name for unit in source.rerun(judged)) if source.rerun else (),
        duration=duration_of(run),
    )


def each_alone(history: History, config: Config) -> Iterator[Assessment]:
    """Every run in history, judged by its own facts only."""
    for profile in profiles(history, config):
        source = source_named(profile.job.source, config)
        for entry in history.entries(profile.job):
            yield assess(history.load(entry.key), source, profile.settings)


def _needs_attention(unit: Unit, in_gap: set[str]) -> bool:
    if unit.units and not unit.message and any(child.state == unit.state for child in unit.units):
        return False  # its parts say it better
    troubled = unit.state in ("failed", "degraded", "warning", "stopped", "unknown")
    return (
        troubled
        or bool(unit.message)
        or (not unit.units and (bool(unit.counts.get("rejected")) or unit.name in in_gap))
    )


def _ordered(findings: Sequence[Finding], settings: JobSettings) -> tuple[Finding, ...]:
    findings = [accepted(finding, settings) for finding in findings]
    return tuple(sorted(findings, key=lambda finding: _LEVEL_ORDER[finding.level]))


def accepted(finding: Finding, settings: JobSettings) -> Finding:
    """A warning that the job's configuration accepts is still shown, but decides nothing."""
    if finding.level == "warning" and finding.rule in settings.accept:
        return Finding(rule=finding.rule, level="info", text=f"{finding.text} The job's configuration accepts this.")
    return finding
