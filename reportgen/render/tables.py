"""The table model that HTML, the PDF's fast listing and the terminal all draw from."""

from collections.abc import Sequence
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
    "name": "<th scope=row{indent}>{link}{}{unlink}</th>",
    "status": "<td>{mark}{}{unmark}</td>",
    "text": "<td>{}</td>",
    "short": "<td class=s>{}</td>",
    "number": "<td class=n>{}</td>",
}


def html_rows(table: Table) -> Markup:
    """A table's body. This is the hottest loop of a build, so each row is escaped once and formatted once."""
    pattern = "".join(_CELL[column.kind] for column in table.columns)
    patterns: dict[tuple[str, int, bool], str] = {}
    lines = []
    for cells, tone, depth, note, href, day, strong in table.rows:
        if (shape := (tone, depth, bool(href))) not in patterns:
            patterns[shape] = (
                pattern.replace("{indent}", f" class=d{min(depth, 4)}" if depth else "")
                .replace("{mark}", f'<span class="mark {tone}">' if tone else "")
                .replace("{unmark}", "</span>" if tone else "")
                .replace("{link}", '<a href="{href}">' if href else "")
                .replace("{unlink}", "</a>" if href else "")
            )
        # The separator is a control character, which no stored text has.
        body = patterns[shape].format(*str(escape("\x1f".join(cells))).split("\x1f"), href=href and escape(href))
        opening = (
            "<tr"
            + (f' data-date="{day}"' if day else "")
            + (" class=noted>" if note else " class=total>" if strong else ">")
        )
        lines.append(f"{opening}{body}</tr>")
        if note:
            lines.append(f'<tr class="note d{min(depth, 4)}"><td colspan={len(table.columns)}>{escape(note)}</td></tr>')
    return Markup("\n".join(lines))
