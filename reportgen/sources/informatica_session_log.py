"""Informatica session logs. Logs hold SQL and parameter values, so only counts and error lines are taken."""

import re
from collections.abc import Iterator

from reportgen.exports.records import Fields, Record
from reportgen.model import Counts, Unit
from reportgen.phrases import shortened
from reportgen.redact import clean, clean_name
from reportgen.sources.base import Facts, Source
from reportgen.sources.informatica_task import by_log_file
from reportgen.sources.reading import Draft, Reading, stem_of

_MOST_ERROR_LINES = 50
_TIMES = Fields(started="start", ended="end")

_ENTRY = re.compile(
    r"^[\w*:.-]{1,80}> ?(?P<code>[A-Za-z][\w.]{1,40})? ?\[(?P<time>\d{4}-\d\d-\d\d \d\d:\d\d:\d\d(?:\.\d{1,9})?)\] ?",
    re.MULTILINE,
)
_START = re.compile(r"Initializing session \[([^\]\n]{1,300})\] at \[([^\]\n]{1,60})\]")
_END = re.compile(r"Session \[([^\]\n]{1,300})\] completed at \[([^\]\n]{1,60})\]")
_SOURCE = re.compile(
    r"Read \[(\d{1,18})\] rows, read \[(\d{1,18})\] error rows "
    r"for source table \[[^\]\n]{0,300}\] instance name \[([^\]\n]{1,300})\]"
)
_TARGET = re.compile(
    r"Target: [^\n]{1,300}? \(Instance Name: \[(?P<name>[^\]\n]{1,300})\]\)|"
    r"(?P<operation>Inserted|Updated|Deleted)\s+rows\s+-\s+Requested:\s*\d+\s+Applied:\s*(?P<written>\d{1,18})\s+"
    r"Rejected:\s*(?P<rejected>\d{1,18})\s+Affected:\s*(?P<affected>\d{1,18})"
)
_TRANSFORMATION_ERRORS = re.compile(r"The session completed with \[(\d{1,18})\] row transformation errors")
_OUTCOME = re.compile(r"Session run completed (successfully|with failure)")
_ERROR = re.compile(
    r"\[(ERROR|FATAL)\]|\bORA-\d{5}|"
    r"\b(error|errors occurred|failed|fatal)\b(?! (rows|threshold|log|file|handling|count|table))",
    re.IGNORECASE,
)
_NOT_AN_ERROR = re.compile(
    r"SQL [Qq]uery|(override|default|initial|persisted) value|\b(SELECT|INSERT INTO|UPDATE|DELETE FROM) |"
    r"\bno errors?\b|(stop|rollback \w+) on error|error (rows|threshold)",
    re.IGNORECASE,
)
_SQL_OR_ROW = re.compile(
    r"\b(SQL (statement|query)|Rowdata|Row data|SELECT |INSERT INTO |UPDATE \S+ SET |DELETE FROM )", re.IGNORECASE
)


def _error_lines(text: str) -> Iterator[str]:
    entries = list(_ENTRY.finditer(text))
    for entry, end in zip(entries, [*(entry.start() for entry in entries[1:]), len(text)], strict=True):
        body = text[entry.end() : min(end, entry.end() + 8000)].strip()
        first = body.partition("\n")[0]
        error = _ERROR.search(first)
        if error and not _NOT_AN_ERROR.search(first[: error.end() + 12]):
            # A driver's own words follow on further lines, among the statement and the row that failed.
            lines = [first, *(line for line in body.splitlines()[1:] if re.search(r"FnName|ORA-\d|SQLSTATE", line))]
            said = " ".join(_SQL_OR_ROW.split(clean(line))[0] for line in lines)
            yield shortened(f"{entry['code'] or ''} {said}", 600)


def _targets(text: str) -> list[Unit]:
    """Each commit repeats a target's running totals, so its last figures stand."""
    figures: dict[str, dict[str, re.Match[str]]] = {}
    current: dict[str, re.Match[str]] = {}
    for match in _TARGET.finditer(text):
        if match["name"]:
            current = figures.setdefault(clean_name(match["name"]), {})
        else:
            current[match["operation"]] = match
    units = []
    for name, operations in figures.items():
        counts: Counts = {
            key: sum(int(match[key]) for match in operations.values()) for key in ("written", "rejected", "affected")
        }
        counts |= {operation.lower(): int(match["written"]) for operation, match in operations.items()}
        units.append(Unit(name=name, kind="target", counts=counts))
    return units


def _read_text(text: str, reading: Reading) -> bool:
    first = _ENTRY.search(text[:20_000].replace("\xa0", " "))
    if first is None or text.count('"', 0, first.start()) % 2:  # a table's cell may quote a log
        return False
    text = text.replace("\r\n", "\n").replace("\r", "\n").replace("\xa0", " ")
    start, end, outcome = _START.search(text), _END.search(text), _OUTCOME.search(text)
    times = {"start": start[2] if start else first["time"], "end": end[2] if end else None}
    if outcome and not end:
        times["end"] = [entry["time"] for entry in _ENTRY.finditer(text)][-1]

    def read(record: Record, draft: Draft) -> Facts:
        sources = {clean_name(match[3]): (int(match[1]), int(match[2])) for match in _SOURCE.finditer(text)}
        units = [
            Unit(name=name, kind="source", counts={"read": good + bad, "rejected": bad})
            for name, (good, bad) in sources.items()
        ]
        units += _targets(text)
        if (errors := _TRANSFORMATION_ERRORS.search(text)) and int(errors[1]):
            units.append(Unit(name="Transformations", kind="transformation", counts={"rejected": int(errors[1])}))
        lines = list(dict.fromkeys(_error_lines(text)))
        if len(lines) > _MOST_ERROR_LINES:
            lines[_MOST_ERROR_LINES:] = [f"… and {len(lines) - _MOST_ERROR_LINES:,} more error lines"]
        named = start or end
        state = "unknown" if end else "running"
        return draft.run_outcome(record, _TIMES) | {
            "job": clean_name(named[1]) if named else "",
            "status": f"Completed {outcome[1]}" if outcome else "",
            "state": {"successfully": "succeeded", "with failure": "failed"}[outcome[1]] if outcome else state,
            "message": lines[0] if lines else "",
            "units": units,
            "log": lines,
            "known_as": by_log_file(stem_of(reading.path.name)),
        }

    reading.add(SOURCE.name, Draft(reading, Record.of(times, reading.cells, "the whole log")), read)
    return True


SOURCE = Source(
    name="informatica-session-log",
    title="Informatica session",
    reads="A session log: a run by itself, or detail for the activity log entry that names it",
    evidence="fields only",
    read_text=_read_text,
)
