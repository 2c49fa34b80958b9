"""The checks that hold for every source. A source's own checks are in its file."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from reportgen.config import JobSettings
from reportgen.config.values import allowance
from reportgen.exports.labels import plain
from reportgen.history.store import StoredRun
from reportgen.metrics import Totals, sum_units
from reportgen.model import ACTIVE, ENDED, Counts, Finding, Run, Unit
from reportgen.phrases import counted, listed, number, percent, shortened
from reportgen.rules import finding
from reportgen.sources.base import Source
from reportgen.sources.statuses import is_listed


@dataclass(frozen=True)
class Subject:
    """A run with what every check needs, worked out once."""

    stored: StoredRun
    run: Run
    source: Source
    settings: JobSettings
    units: Sequence[Unit]  # the whole tree, without earlier attempts or outdated detail
    unusual: Sequence[Unit]  # those of them that did not simply succeed
    sums: Totals
    totals: Totals


class Gap(NamedTuple):
    """Read less written and rejected, for a unit or (with no name) for the run."""

    name: str
    rows: int
    explanation: str


def count_label(key: str, source: Source) -> str:
    return source.labels.get(key) or key.replace("_", " ").capitalize()


def difference(counts: Counts) -> int | None:
    read, written, rejected = counts.get("read"), counts.get("written"), counts.get("rejected", 0)
    return None if read is None or written is None or rejected is None else read - written - rejected


def find_gaps(subject: Subject) -> list[Gap]:
    """Gaps are sought unit by unit, since a loss in one table can hide behind a surplus in another."""
    run, source = subject.run, subject.source
    if not source.one_to_one or run.state not in ENDED:
        return []
    measured = [
        (unit.name, rows) for unit in subject.units if not unit.units and (rows := difference(unit.counts)) is not None
    ]
    gaps = [(name, rows) for name, rows in measured if rows]
    # Sums of read and written may be over different units, so only the run's own figures are compared.
    whole = difference(run.counts | {"rejected": subject.totals.counts.get("rejected", 0)})
    if whole and (rest := whole - sum(rows for _, rows in gaps)):
        gaps.append(("", rest))
    declared = subject.settings.expected_difference
    declared = declared and f"The job's configuration declares a difference expected: {declared.rstrip('.')}."
    return [Gap(name, rows, (source.explain_gap and source.explain_gap(run, rows)) or declared) for name, rows in gaps]


def check(subject: Subject, gaps: Sequence[Gap]) -> Iterator[Finding]:
    yield from _rejects(subject)
    yield from _gaps(subject, gaps)
    yield from _totals(subject)
    yield from _errors(subject)
    yield from _statuses(subject)
    yield from _evidence(subject)


def _rejects(subject: Subject) -> Iterator[Finding]:
    counts, noun = subject.totals.counts, subject.source.noun
    read, written, rejected = counts.get("read"), counts.get("written"), counts.get("rejected")
    if not rejected:
        return
    if (
        subject.run.state in ("succeeded", "warning")
        and read != 0
        and written == 0
        and "written" not in subject.totals.partial
    ):
        of_read = f"{counted(read, noun)} read, " if read else ""
        yield finding(
            "nothing-written", f"Nothing reached the target: {of_read}{rejected:,} rejected and none written."
        )
    share = f", {percent(rejected, read)} of those read" if read and rejected <= read else ""
    text = f"{counted(rejected, f'{noun} was', f'{noun}s were')} rejected{share}"
    if rejected > allowance(subject.settings.reject_tolerance, read or (written or 0) + rejected):
        where = [unit.name for unit in subject.units if not unit.units and unit.counts.get("rejected")]
        yield finding("rows-rejected", f"{text}{f', in {listed(where)}' if where else ''}.")
    else:
        yield finding(
            "rejects-tolerated", f"{text}: within this job's tolerance of {subject.settings.reject_tolerance}."
        )


def _gaps(subject: Subject, gaps: Sequence[Gap]) -> Iterator[Finding]:
    noun = subject.source.noun
    for explanation, surplus in dict.fromkeys((gap.explanation, gap.rows < 0) for gap in gaps):
        alike = [gap for gap in gaps if (gap.explanation, gap.rows < 0) == (explanation, surplus)]
        rows = abs(sum(gap.rows for gap in alike))
        names = [gap.name for gap in alike if gap.name]
        where = f", in {listed(names)}" if names and len(names) == len(alike) else ""
        if surplus:
            text = f"{counted(rows, f'more {noun} was', f'more {noun}s were')} written or rejected than read{where}."
        else:
            text = f"{counted(rows, f'{noun} was', f'{noun}s were')} read but neither written nor rejected{where}."
        yield finding("gap-explained", f"{text} {explanation}") if explanation else finding("rows-unaccounted", text)


def _totals(subject: Subject) -> Iterator[Finding]:
    """While a run goes on, its totals and its rows are not from the same instant."""
    if subject.run.state in ACTIVE or not subject.units:
        return
    parents = [("the run", subject.run.counts, subject.sums)]
    parents += [(unit.name, unit.counts, sum_units(unit.units)) for unit in subject.units if unit.units and unit.counts]
    differences = [
        f"{count_label(key, subject.source)}: {name} reports {number(reported)}, and its rows come to {number(summed)}"
        for name, counts, sums in parents
        for key in subject.source.reconciled
        if (reported := counts.get(key)) is not None and (summed := sums.counts.get(key)) is not None
        if summed > reported or (summed < reported and key not in sums.partial)
    ]
    if differences:
        more = f", and {len(differences) - 3} more" if len(differences) > 3 else ""
        yield finding("total-mismatch", f"{'; '.join(differences[:3])}{more}. The export may be partial.")


def _deepest(units: Sequence[Unit]) -> list[Unit]:
    """Without the parents that only repeat a child's state."""
    return [unit for unit in units if not any(child.state == unit.state for child in unit.units)]


def _named(units: Sequence[Unit]) -> str:
    kinds = {unit.kind for unit in units}
    return counted(len(units), kinds.pop() if len(kinds) == 1 else "part")


def _errors(subject: Subject) -> Iterator[Finding]:
    run = subject.run
    if run.state != "failed" and (failed := _deepest([unit for unit in subject.unusual if unit.state == "failed"])):
        said = f"though the run says {run.status}" if run.status else "so far"
        yield finding("unit-failed", f"{_named(failed)} failed, {said}: {listed([unit.name for unit in failed])}.")
    troubles = {"succeeded": ("warning", "stopped"), "running": ("degraded", "warning")}.get(run.state, ())
    troubled = [unit for unit in subject.unusual if unit.state in troubles and unit.kind != "file"]
    if troubled := _deepest(troubled):
        names = [f"{unit.name} ({unit.status})" for unit in troubled]
        yield finding("unit-trouble", f"{_named(troubled)} did not go cleanly: {listed(names)}.")
    if run.state == "succeeded":
        hidden = run.message or next(
            (unit.message for unit in subject.units if unit.message and unit.state in ("succeeded", None)), ""
        )
        if hidden:
            yield finding(
                "hidden-error",
                f"The run says {run.status or 'it succeeded'}, but carries an error: {shortened(hidden, 160)}",
            )
    if attempts := [unit.name for unit in run.units if unit.superseded]:
        names = list(dict.fromkeys(attempts))
        yield finding(
            "retried", f"{listed(names)} had to be tried again. Every attempt is shown, and only the last is totalled."
        )


def _statuses(subject: Subject) -> Iterator[Finding]:
    run = subject.run
    if run.state in ENDED and (stale := [unit for unit in subject.unusual if unit.state in ACTIVE]):
        names = listed([unit.name for unit in stale])
        yield finding("stale-status", f"{_named(stale)} last showed as active before the job ended: {names}.")
    unknown = [unit.status for unit in subject.unusual if unit.state == "unknown"]
    if run.state == "unknown" and not (run.derived and unknown):
        unknown.append(run.status)
    if words := sorted({word for word in unknown if not is_listed(word)}):
        quoted = [f"'{shortened(word, 40)}'" for word in words if word]
        said = f"The status {listed(quoted)} is not one that reportgen knows" if quoted else "A status is missing"
        yield finding("unknown-status", f"{said}, so it is not taken for success.")
    if words := sorted({word for word in unknown if plain(word) in ("unknown", "working") and run.state not in ACTIVE}):
        yield finding(
            "status-unavailable", f"{listed(words)} means that the status was not fetched. It is not a failure."
        )


def _evidence(subject: Subject) -> Iterator[Finding]:
    run, stored = subject.run, subject.stored
    if run.unreadable:
        lost = counted(len(run.unreadable), "record")
        yield finding(
            "record-unreadable", f"{lost} of this run could not be read, and may hide a failure: {run.unreadable[0]}."
        )
    if stored.detail_is_earlier:
        yield finding(
            "earlier-detail",
            "The latest export has no detail, so the detail shown is from an earlier one, and is not totalled.",
        )
    if len(stored.versions) > 1:
        own = [version.run for version in stored.versions if version.is_own_account]
        if words := sorted({other.status for other in own if other.state in ENDED and other.state != run.state}):
            yield finding(
                "status-changed", f"Another export of this run said {listed(words)}; the latest says {run.status}."
            )
