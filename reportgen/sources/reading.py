"""Collecting one file's runs and problems, so that a bad record costs that record and no more."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, TypeVar

from pydantic import ValidationError

from reportgen.config import ReadOptions, describe
from reportgen.exports.faults import BadRecord
from reportgen.exports.records import Cells, Fields, Record, Span
from reportgen.model import Problem, Run, Unit
from reportgen.redact import clean, clean_name
from reportgen.sources.base import Facts, Pane
from reportgen.sources.statuses import state_of

T = TypeVar("T")

UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_FORMAT_SUFFIXES = re.compile(r"(\.(gz|zip|csv|tsv|txt|json|jsonl|ndjson|xml|xlsx?|xlsm|ods|log))+$", re.IGNORECASE)


def stem_of(name: str) -> str:
    return clean_name(_FORMAT_SUFFIXES.sub("", name))


@dataclass
class Reading:
    path: Path
    options: ReadOptions
    cells: Cells
    damage: list[str]  # records so broken that nothing says whose they were
    runs: list[tuple[str, Run]] = field(default_factory=list)  # each with its place in the file
    problems: list[Problem] = field(default_factory=list)

    def problem(self, message: str, lost: Literal["file", "run", "detail"]) -> None:
        self.problems.append(Problem(file=clean(self.path.name), message=message, lost=lost))

    def add(self, source: str, draft: "Draft", read: Callable[[Record, "Draft"], Facts]) -> None:
        """Make a run of the facts that `read` gives, or a problem if it cannot."""
        place = draft.place or draft.record.place
        try:
            facts: Facts = {"source": source, "scope": self.options.scope, **read(draft.record, draft)}
            if not facts.get("job"):
                facts["job"] = self.options.job_name or draft.guessed_name or stem_of(self.path.name) or "unnamed"
                facts["job_guessed"] = not self.options.job_name
            lost = [*draft.unreadable, *draft.suspect]
            run = Run.of(facts | {"unreadable": tuple(dict.fromkeys(lost))})
            if not (run.id or run.number or run.started or run.ended or run.units):
                raise BadRecord(f"{place}: it has neither an id nor a start time, so it cannot be told from other runs")
            self.runs.append((place, run))
        except BadRecord as fault:
            self.problem(str(fault), "run")
        except ValidationError as error:
            self.problem(f"{place}: {describe(error)}", "run")
        for message in draft.unreadable:
            self.problem(message, "detail")


@dataclass
class Draft:
    """A run while it is being read: its own record, the rows of its panes, and what could not be read of them."""

    reading: Reading
    record: Record
    place: str = ""
    rows: dict[Pane, list[Record]] = field(default_factory=dict)
    unreadable: list[str] = field(default_factory=list)
    suspect: Sequence[str] = ()  # faults that are reported already, and may be this run's
    span: Span = Span(None, None, None)  # noqa: RUF009 (immutable)
    guessed_name: str = ""

    def each(self, rows: Iterable[Record] | Pane, read: Callable[[Record], T | None]) -> list[T]:
        """What `read` makes of each row. A row that cannot be read is noted and left out."""
        found = []
        try:
            for row in self.rows.get(rows, ()) if isinstance(rows, Pane) else rows:
                try:
                    if (item := read(row)) is not None:
                        found.append(item)
                except BadRecord as fault:
                    self.unreadable.append(str(fault))
        except BadRecord as fault:
            self.unreadable.append(str(fault))
        return found

    def run_outcome(self, record: Record, fields: Fields) -> Facts:
        facts = _outcome(record, fields, None)
        facts["state"] = state_of(facts["status"])
        self.span = Span(facts["started"], facts["ended"], facts["duration"])
        return facts

    def outcome(self, record: Record, fields: Fields) -> Facts:
        """The outcome of a unit or stage, which need have no status."""
        return _outcome(record, fields, self.span)

    def unit(self, record: Record, fields: Fields, kind: str, *, unknown_too: bool = True, **more: object) -> Unit:
        facts = _outcome(record, fields, self.span)
        facts["kind"], facts["properties"] = kind, record.properties(fields, unknown_too=unknown_too)
        facts |= more
        facts["name"] = more.get("name") or record.required(fields.name)
        return Unit.of(facts)


def _outcome(record: Record, fields: Fields, within: Span | None) -> Facts:
    started, ended, duration = record.span(fields, within)
    status = record.text(fields.status)
    return {
        "status": status,
        "state": state_of(status) if status or record.has(fields.status) else None,
        "started": started,
        "ended": ended,
        "duration": duration,
        "message": record.error_text(fields.message),
        "counts": record.counts(fields.counts) if fields.counts else {},
    }


def without_repeats(units: list[Unit]) -> list[Unit]:
    """Pages that were pasted together may overlap."""
    if len({unit.name for unit in units}) == len(units):
        return units
    return list({repr(unit): unit for unit in units}.values())
