"""A first mapping for an unrecognised export, from the names of its columns, for the user to edit."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from reportgen.exports.documents import Document
from reportgen.exports.faults import BadFile
from reportgen.redact import clean
from reportgen.sources.mapped import as_identifier, unwrapped
from reportgen.sources.statuses import is_listed

# For each field, the names to look for, likeliest first. A column serves one field at most.
_HINTS = {
    "status": ("(status|state)$", "result|outcome"),
    "started": ("start", "begin|began|creat"),
    "ended": (r"(\b|_)end|^end|complet|finish|stop",),
    "duration": ("duration|elapsed|executiontime|runtime$",),
    "job": ("(job|task|pipeline|workflow|process|dag|package).?name", "^(job|task|pipeline|process|dag.?id)$", "name$"),
    "id": ("(run|execution|batch|load|job).?id$", r"^id$"),
    "message": ("error.*(message|text|msg)|message|reason", "^error$"),
    "counts.rejected": ("reject|(error|fail|bad).*(rows|count|records)|(rows|records).*(error|fail|bad)",),
    "counts.read": (r"(?<!th)read|extract|(rows|records).?in$|parsed|source.?(rows|count)",),
    "counts.written": (r"writ|(rows|records).?(out|loaded)|loaded|insert|target.?(rows|count)|row.?count",),
}


def draft_mapping(document: Document, name: str) -> str:
    rows, path = _sample(document)
    columns = list(dict.fromkeys(column for row in rows for column in row))
    if not columns:
        raise BadFile("it has no records to draft a mapping from")
    lines = [f"[mapping.{re.sub(r'[^a-z0-9]+', '_', name.lower()).strip('_') or 'export'}]"]
    if path:
        lines.append(f"records = {_quoted(path)}")
    chosen: dict[str, str] = {}
    for field, hints in _HINTS.items():
        free = [column for column in columns if column not in chosen.values()]
        if found := next((column for hint in hints for column in free if re.search(hint, column.lower())), None):
            chosen[field] = found
        lines.append(f"{field} = {_quoted(found)}" if found else f'# {field} = ""')
        if field == "duration" and found:
            unit = "ms" if re.search("ms$|milli", found.lower()) else "s"
            lines.append(f'duration_unit = "{unit}"  # check this: ms, s, m, h or d')
    words = {clean(str(row.get(chosen.get("status", "")) or "")) for row in rows}
    for word in sorted(word for word in words if word and not is_listed(word))[:20]:
        lines.append(f'states.{_quoted(word)} = "unknown"  # succeeded, warning, failed, stopped, skipped or running')
    if unused := [_quoted(column) for column in columns if column not in chosen.values()]:
        lines.append(f"# Other columns: {', '.join(unused)}")
    return "\n".join(lines)


def _quoted(text: str) -> str:
    return json.dumps(clean(text), ensure_ascii=False)


def _sample(document: Document) -> tuple[list[dict[str, Any]], str]:
    if document.rows:
        rows = [cells for _, _, cells in islice(document.rows(), 500)]
        widths = [sum(cell != "" for cell in cells) for cells in rows[:30]]
        at = widths.index(max(widths)) if widths else 0
        header = [str(cell).strip() for cell in rows[at]] if rows else []
        return [
            {label: cell for label, cell in zip(header, cells, strict=False) if label} for cells in rows[at + 1 :]
        ], ""
    found = [unwrapped(value.data) for value in (document.values or [])[:500]]
    records = [record for items, _ in found for record in items[:500] if isinstance(record, dict)]
    return [dict(_flattened(record, "")) for record in records], found[0][1] if found else ""


def _flattened(record: dict[str, Any], path: str) -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        if isinstance(value, dict) and path.count(".") < 3:
            yield from _flattened(value, f"{path}{as_identifier(key)}.")
        elif not isinstance(value, dict | list):
            yield (f"{path}{as_identifier(key)}" if path else key), value
