"""The table model that HTML, and the PDF's fast listing both draw from."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

from markupsafe import Markup, escape

from reportgen.model import State

# A tone is a shape and a colour; the word beside it says the rest.
TONES: dict[str | None, str] = {
    "ok": "ok",
    "succeeded": "ok",
    "failed": "failed",
    "error": "failed",
    "missed": "missed",
    "attention": "attention",
    "warning": "attention",
    "degraded": "attention",
    "unknown": "unknown",
    "no data": "unknown",
    "pending": "pending",
    "running": "pending",
    "queued": "pending",
    "stopped": "stopped",
    "skipped": "skipped",
    "test": "skipped",
    "quiet": "skipped",
    "info": "info",
    None: "",
}
WORDS = {
    "ok": "OK",
    "failed": "Failed",
    "attention": "Needs attention",
    "pending": "In progress",
    "missed": "Missed a run",
    "no data": "No data",
    "quiet": "No recent run",
    "test": "Tests only",
    "skipped": "Skipped",
}

ColumnKind = Literal["name", "status", "text", "short", "number"]  # "short" is never wrapped


class Column(NamedTuple):
    label: str
    kind: ColumnKind = "text"


class Row(NamedTuple):
    cells: Sequence[str]
    tone: str = ""  # of the status cell
    depth: int = 0
    note: str = ""  # runs the full width, under the cells
    href: str = ""  # of the name cell
    day: str = ""  # for the date filter
    strong: bool = False  # a total


class Table(NamedTuple):
    columns: Sequence[Column]
    rows: Sequence[Row]


def table_of(columns: Sequence[tuple[Column, Sequence[str]]], *more: Sequence[object]) -> Table:
    """From whole columns, leaving out the empty ones. `more` has the other fields of `Row`, in their order."""
    kept = [(column, cells) for column, cells in columns if any(cells)]
    cells = zip(*(cells for _, cells in kept), strict=True)
    return Table([column for column, _ in kept], list(map(Row, cells, *more)))


def status_word(status: str, state: State | None) -> str:
    return status or (state or "").capitalize()


_CELL = {
    "name": "<th scope=row{indent}>{link}%s{unlink}</th>",
    "status": "<td>{mark}%s{unmark}</td>",
    "text": "<td>%s</td>",
    "short": "<td class=s>%s</td>",
    "number": "<td class=n>%s</td>",
}


@lru_cache(maxsize=256)
def _head(columns: tuple[Column, ...]) -> str:
    cells = (f"<th scope=col{' class=n' if kind == 'number' else ''}>{escape(label)}</th>" for label, kind in columns)
    return f"<thead><tr>{''.join(cells)}</tr></thead>"


@lru_cache(maxsize=1024)
def _row_pattern(kinds: tuple[ColumnKind, ...], tone: str, depth: int, noted: bool, linked: bool, strong: bool) -> str:
    """The row after "<tr". It takes the cells, with any link before the name, and then any note."""
    depth = min(depth, 4)
    cells = "".join(_CELL[kind] for kind in kinds).format(
        indent=f" class=d{depth}" if depth else "",
        mark=f'<span class="mark {tone}">' if tone else "",
        unmark="</span>" if tone else "",
        link='<a href="%s">' if linked else "",
        unlink="</a>" if linked else "",
    )
    note = f'<tr class="note d{depth}"><td colspan={len(kinds)}>%s</td></tr>' if noted else ""
    return f"{' class=noted' if noted else ' class=total' if strong else ''}>{cells}</tr>{note}\n"


def table_html(table: Table) -> Markup:
    """A table's head and body. This is the hottest loop of a build, so a table is escaped and formatted once."""
    kinds = tuple(column.kind for column in table.columns)
    patterns = []
    texts: list[str] = []
    for cells, tone, depth, note, href, day, strong in table.rows:
        patterns.append(f'<tr data-date="{day}"' if day else "<tr")
        patterns.append(_row_pattern(kinds, tone, depth, bool(note), bool(href), strong))
        texts += (*cells[: kinds.index("name")], href, *cells[kinds.index("name") :]) if href else cells
        if note:
            texts.append(note)
    escaped = str(escape("\0".join(texts))).split("\0") if texts else []  # no stored text has a NUL
    return Markup(f"{_head(tuple(table.columns))}\n<tbody>\n{''.join(patterns) % tuple(escaped)}</tbody>")
