"""Working out what a window of runs means for the team, and whether it trips the gate."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass
from datetime import datetime, timedelta

from reportgen import phrases
from reportgen.analysis.brief import Brief, moment, time_to_recover
from reportgen.analysis.contract import ProblemJson
from reportgen.analysis.health import figures, flapping
from reportgen.analysis.schedule import attendance, gap_text, number_gaps
from reportgen.analysis.timeline import Timeline
from reportgen.config import Config
from reportgen.config.settings import FailOn
from reportgen.config.values import allowance
from reportgen.history.intake import Intake
from reportgen.history.store import History
from reportgen.model import ACTIVE, Problem
from reportgen.phrases import counted, listed
from reportgen.render.clock import Clock
from reportgen.render.paths import job_folder, oldest_run_page, run_path
from reportgen.summary.model import Gate, Item, JobOutcome, Kind, Summary, Totals

DEFAULT_SINCE = timedelta(hours=24)
_LONGEST_OVERLAP_DAYS = 35  # how long before the window a run may start and be overtaken by later runs
_GATES: dict[FailOn, tuple[Gate, ...]] = {
    "failed": ("failed", "missed", "threshold", "silence"),
    "attention": ("failed", "missed", "threshold", "attention", "silence"),
    "never": (),
}
_GATE_REASONS: dict[Gate, tuple[str, str]] = {
    "failed": ("job's last run failed", "jobs' last runs failed"),
    "missed": ("job missed a run", "jobs missed a run"),
    "threshold": ("job is past a threshold", "jobs are past a threshold"),
    "attention": ("job's last run needs attention", "jobs' last runs need attention"),
}
_HEADLINES: dict[Kind, tuple[str, str]] = {
    "new_failure": ("new failure", "new failures"),
    "still_failing": ("still failing", "still failing"),
    "missed": ("missed a run", "missed a run"),
    "threshold": ("past a threshold", "past a threshold"),
    "attention": ("needs attention", "need attention"),
    "recovery": ("recovered", "recovered"),
}


@dataclass(frozen=True)
class Window:
    now: datetime
    since: datetime | None  # None is all the runs given
    given: Set[str] | None = None  # the keys of the runs in the exports given; None is all of history

    def runs(self, timeline: Timeline) -> list[int]:
        if self.since is None:
            return [at for at, entry in enumerate(timeline.entries) if self.given is None or entry.key in self.given]
        start, end = self.since.timestamp(), timeline.position_at(self.now.timestamp() + 1)
        first = max(0, min(end - 3, timeline.position_at(start - _LONGEST_OVERLAP_DAYS * 86400)))
        # A run with no time may be tonight's, so one that was given cannot be left out.
        undated = [at for at in range(timeline.position_at(1)) if timeline.entries[at].key in (self.given or ())]
        return undated + [
            at
            for at, brief in enumerate(timeline.between(first, end), start=first)
            if at not in undated
            if self.given is None or brief.key in self.given
            if brief.heard >= start or (at == end - 1 and _has_no_end(brief))
        ]

    def shows_life(self, brief: Brief) -> bool:
        """A job last seen running weeks ago overlaps the window, but does not show that anything ran in it."""
        time_unknown = self.given is not None and brief.duration is None  # such an export may well be tonight's
        return brief.real and (self.since is None or time_unknown or brief.heard >= self.since.timestamp())


def window_of(history: History, given: Intake | None, now: datetime, since: datetime | None) -> Window:
    """The runs of the exports given, else the last day of history."""
    return Window(now, since, history.runs_in(given.exports)) if given else Window(now, since or now - DEFAULT_SINCE)


def _has_no_end(brief: Brief) -> bool:
    return brief.state in ACTIVE or (brief.continuous and brief.duration is None and brief.state == "failed")


class _JobReview:
    def __init__(self, timeline: Timeline, window: Window, config: Config, fail_on: FailOn) -> None:
        self._timeline = timeline
        self._window = window
        self._config = config
        self._gates = _GATES[fail_on]
        self._clock = Clock(config.zone)
        self._positions = window.runs(timeline)
        self.briefs = [timeline[at] for at in self._positions]
        self.real = [brief for brief in self.briefs if brief.real]
        self._acknowledged = timeline.settings.is_acknowledged(self._clock.local(window.now).date())

    def items(self) -> Iterator[Item]:
        yield from self._incidents()
        yield from self._missed()
        yield from self._thresholds()
        yield from self._attention()
        yield from self._anomalies()

    def _item(
        self, kind: Kind, brief: Brief | None, detail: str, cause: str, gate: Gate | None = None, time: float = 0
    ) -> Item:
        job, settings, base = self._timeline.job, self._timeline.settings, self._config.site.base_url
        has_page = brief is not None and brief.heard >= oldest_run_page(self._config, self._window.now)
        path = run_path(job.key, brief.key) if brief and has_page else f"{job_folder(job.key)}/index.html"
        acknowledged = self._acknowledged and kind not in ("recovery", "anomaly")
        if acknowledged:
            detail += f"; acknowledged until {settings.acknowledged_until}"
            cause += f" ({settings.acknowledged_reason})" if settings.acknowledged_reason else ""
        return Item(
            kind=kind,
            job=self._timeline.profile.title,
            source=job.source,
            time=moment(brief.at if brief else time),
            detail=detail,
            cause=cause,
            link=base and base + path,
            gate=gate if gate in self._gates and not acknowledged else None,
            acknowledged=acknowledged,
        )

    def _incidents(self) -> Iterator[Item]:
        timeline, minute, inside = self._timeline, self._clock.minute, set(self._positions)
        known = len(timeline) if self._window.since is None else timeline.position_at(self._window.now.timestamp() + 1)
        since = self._window.since.timestamp() if self._window.since else 0
        recovered = []
        for first, last, recovery in timeline.incidents:
            failures = [failure for at in range(first, last + 1) if at in inside and (failure := timeline[at].failure)]
            if recovery is not None and recovery < known:
                if (failures or recovery in inside) and timeline[recovery].recovered_at >= since:
                    recovered.append((first, recovery))
                continue
            opening = timeline[first].failure
            assert opening
            if failures and first in inside:
                times = f"{len(failures):,} times, last " if len(failures) > 1 else ""
                yield self._item(
                    "new_failure",
                    failures[-1],
                    f"failed {times}{minute(failures[-1].at)}".strip(),
                    failures[-1].cause,
                    "failed",
                )
            elif failures:
                yield self._item(
                    "still_failing", failures[-1], f"since {minute(opening.at)}", failures[-1].cause, "failed"
                )
            elif first < known and since:
                latest = next(filter(None, (brief.failure for _, brief in timeline.newest_first(min(last + 1, known)))))
                yield self._item(
                    "still_failing", latest, f"since {minute(opening.at)}, last seen {minute(latest.at)}", latest.cause
                )
        if recovered:
            failure, success = timeline[recovered[-1][0]].failure, timeline[recovered[-1][1]]
            assert failure
            detail = (
                f"{minute(success.recovered_at)}, {phrases.duration(time_to_recover(failure, success))} after failing"
            )
            detail += f", the last of {len(recovered):,} incidents" if len(recovered) > 1 else ""
            yield self._item("recovery", success, detail, failure.cause)

    def _missed(self) -> Iterator[Item]:
        now = self._window.now
        # A run is missed once its grace is over, so windows that follow each other count each miss once.
        start = (self._window.since or now - DEFAULT_SINCE) - self._timeline.settings.grace
        attended = attendance(self._timeline, start.timestamp(), now.timestamp(), now.timestamp())
        if missed := attended.missed:
            detail = f"{_last_of(len(missed))}due {self._clock.minute(missed[-1].due)}"
            yield self._item("missed", None, detail, "", "missed", missed[-1].due)
        if late := attended.late:
            detail = f"{counted(len(late), 'run')} started late, the last due {self._clock.minute(late[-1].due)}"
            yield self._item("anomaly", None, detail, "", time=late[-1].due)

    def _thresholds(self) -> Iterator[Item]:
        settings, counts = self._timeline.settings, figures(self.real)
        if settings.min_success_rate is not None and 100 * counts.succeeded < settings.min_success_rate * counts.runs:
            rate = phrases.percent(counts.succeeded, counts.runs)
            detail = f"{rate} of runs succeeded, under {settings.min_success_rate:g}%"
            yield self._item("threshold", self.real[-1], detail, "", "threshold")
        if (most := settings.max_rejected) is not None:
            over = [
                brief
                for brief in self.real
                if (brief.counts.get("rejected") or 0) > allowance(most, brief.counts.get("read"))
            ]
            for brief in over[-1:]:
                yield self._item(
                    "threshold",
                    brief,
                    f"{phrases.number(brief.counts['rejected'])} rejected, over {most}",
                    "",
                    "threshold",
                )
        if settings.max_duration:
            longest = settings.max_duration.total_seconds()
            for brief in [brief for brief in self.real if not brief.continuous and (brief.duration or 0) > longest][
                -1:
            ]:
                yield self._item(
                    "threshold",
                    brief,
                    f"took {phrases.duration(brief.duration)}, over {phrases.duration(longest)}",
                    "",
                    "threshold",
                )

    def _attention(self) -> Iterator[Item]:
        troubled = [brief for brief in self.real if brief.verdict == "attention" and not _only_unusual(brief)]
        if troubled:
            detail = f"{_last_of(len(troubled))}{self._clock.minute(troubled[-1].at)}"
            yield self._item("attention", troubled[-1], detail, troubled[-1].cause, self._attention_gate(troubled[-1]))

    def _attention_gate(self, brief: Brief) -> Gate | None:
        settled = [each for each in self.real if each.verdict != "pending"]
        return "attention" if brief is settled[-1] and brief.verdict == "attention" else None

    def _anomalies(self) -> Iterator[Item]:
        for brief in [brief for brief in self.real if brief.anomalies][-1:]:
            cause = " ".join(finding.text for finding in brief.anomalies)
            yield self._item("anomaly", brief, self._clock.minute(brief.at), cause, self._attention_gate(brief))
        if not self.real:
            return
        if found := flapping(self._timeline, self._positions[-1] + 1):
            yield self._item("anomaly", self.real[-1], "flapping", found.text)
        if gaps := [
            gap_text(gap)
            for gap in number_gaps(self._timeline)
            if self.briefs[0].time <= gap.before <= self.briefs[-1].time
        ]:
            yield self._item("anomaly", None, f"no export has run {listed(gaps)}", "")


def _last_of(runs: int) -> str:
    return f"{runs:,} runs, the last " if runs > 1 else ""


def _only_unusual(brief: Brief) -> bool:
    return brief.state == "succeeded" and set(brief.rules) <= {finding.rule for finding in brief.anomalies}


def summarise(
    timelines: Iterable[Timeline], window: Window, config: Config, fail_on: FailOn, problems: Sequence[Problem]
) -> Summary:
    items: list[Item] = []
    jobs = []
    tally: Counter[str] = Counter()
    moved: dict[str, Counter[str]] = {}
    alive = False
    for timeline in timelines:
        review = _JobReview(timeline, window, config, fail_on)
        found = list(review.items())
        items += found
        alive = alive or any(map(window.shows_life, review.briefs))
        tally.update("tests" if brief.test else brief.verdict if brief.real else "skipped" for brief in review.briefs)
        for brief in review.real:
            # A continuous job's counts are since it started, and not of this window.
            if known := {
                key: count for key, count in brief.counts.items() if count is not None and not brief.continuous
            }:
                moved.setdefault(f"{timeline.source.measure}s", Counter()).update(known)
        if review.briefs or found:
            last = review.real[-1].duration if review.real else None
            jobs.append(
                JobOutcome(
                    job=timeline.profile.title, source=timeline.job.source, runs=len(review.real), duration_seconds=last
                )
            )
    items.sort(key=lambda item: (item.gate is None, -(item.time.timestamp() if item.time else 0), item.job))
    counts = {name: tally[name] for name in ("ok", "attention", "failed", "pending", "skipped", "tests")}
    totals = Totals(
        jobs=sum(job.runs > 0 for job in jobs),
        runs=tally.total(),
        moved={noun: dict(moved[noun]) for noun in sorted(moved)},
        **counts,
    )
    tripped = [
        gate
        for gate in _GATES[fail_on]
        if (gate == "silence" and not alive) or any(item.gate == gate for item in items)
    ]
    return Summary(
        outcome="tripped" if tripped else "incomplete" if problems else "reported" if fail_on == "never" else "passed",
        headline=_headline(items, totals, len({problem.file for problem in problems}), alive=alive),
        since=window.since,
        until=window.now,
        fail_on=fail_on,
        tripped=tripped,
        gate=_gate_text(fail_on, tripped, items),
        items=items,
        totals=totals,
        jobs=jobs,
        problems=[ProblemJson(file=problem.file, message=problem.message) for problem in problems],
        link=config.site.base_url,
    )


def _headline(items: Sequence[Item], totals: Totals, unread: int, *, alive: bool) -> str:
    jobs = {kind: len({(item.source, item.job) for item in items if item.kind == kind}) for kind in _HEADLINES}
    parts = [f"{jobs[kind]:,} {words[jobs[kind] > 1]}" for kind, words in _HEADLINES.items() if jobs[kind]]
    if unread:
        parts.append(f"{counted(unread, 'export')} not read in full")
    real = totals.runs - totals.skipped - totals.tests
    if not alive:
        parts.insert(0, "No runs" if not totals.runs else "No real runs" if not real else "No sign of any run")
    elif not parts:
        notes = ([counted(len(items), "anomaly", "anomalies")] if items else []) + (
            [f"{totals.pending:,} in progress"] if totals.pending else []
        )
        parts = (
            [f"No failures in {counted(real, 'run')}", *notes]
            if notes
            else [f"All {real:,} runs OK" if real > 1 else "The one run is OK"]
        )
    return ", ".join(parts)


def _gate_text(fail_on: FailOn, tripped: Sequence[Gate], items: Sequence[Item]) -> str:
    if not tripped:
        return (
            "No gate: --fail-on never only reports."
            if fail_on == "never"
            else f"The gate (--fail-on {fail_on}) passed."
        )
    reasons = [
        "no real run is in the window, and silence is not success"
        if gate == "silence"
        else counted(len({(item.source, item.job) for item in items if item.gate == gate}), *_GATE_REASONS[gate])
        for gate in tripped
    ]
    return f"The gate (--fail-on {fail_on}) tripped: {listed(reasons, 5)}."
