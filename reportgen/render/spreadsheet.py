"""CSV that is safe to open in a spreadsheet."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import Any

from reportgen.metrics import duration_of
from reportgen.model import Counts, Outcome
from reportgen.phrases import NOT_AVAILABLE
from reportgen.render.run_view import RunView
from reportgen.render.unit_tables import count_keys

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "＝", "＋", "－", "＠")
_LONGEST_CELL = 32_000  # a spreadsheet spills a longer one into the following rows


def _cell(value: object) -> object:
    if type(value) is str:
        value = value if len(value) <= _LONGEST_CELL else value[:_LONGEST_CELL] + "…"
        return f"'{value}" if value.startswith(_FORMULA_STARTS) else value
    return value.isoformat() if isinstance(value, datetime) else value


def to_csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    """Text is always quoted, so that a sheet that splits at semicolons finds no formula inside a cell either."""
    content = io.BytesIO()
    text = io.TextIOWrapper(content, encoding="utf-8-sig", newline="")
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(map(_cell, header))
    # Most cells are empty or counts, and a listing may have millions.
    writer.writerows([_cell(cell) if cell and type(cell) is not int else cell for cell in row] for row in rows)
    text.flush()
    return content.getvalue()


def count_cells(counts: Counts, keys: Sequence[str]) -> list[object]:
    return [("" if key not in counts else NOT_AVAILABLE if counts[key] is None else counts[key]) for key in keys]


def run_listing(view: RunView) -> bytes:
    """The run, each unit and each stage, with counts as reported: a parent's sums are not repeated."""
    units = [row.unit for row in view.rows]
    keys = count_keys(
        [
            view.assessment.counts,
            *(unit.counts for unit in units),
            *(stage.counts for unit in units for stage in unit.stages),
        ]
    )
    labels = list(dict.fromkeys(label for unit in units for label in unit.properties))

    def cells(step: Outcome, counts: Counts) -> list[object]:
        return [
            step.status,
            step.state,
            step.started,
            step.ended,
            duration_of(step),
            *count_cells(counts, keys),
            step.message,
        ]

    def rows() -> Iterator[list[object]]:
        no_properties = [""] * len(labels)
        yield ["run", view.run.job, "", *cells(view.run, view.assessment.counts), *no_properties]
        for row in view.rows:
            unit, path = row.unit, row.path
            yield [unit.kind, path, "", *cells(unit, unit.counts), *(unit.properties.get(label) for label in labels)]
            for stage in unit.stages:
                yield [
                    "event" if unit.kind == "file" else "stage",
                    path,
                    stage.name,
                    *cells(stage, stage.counts),
                    *no_properties,
                ]

    return to_csv(
        ["kind", "name", "stage", "status", "state", "started", "ended", "duration_seconds", *keys, "message", *labels],
        rows(),
    )


def runs_listing(runs: Sequence[dict[str, Any]]) -> bytes:
    """A numbered row for each run, as `run_data` gives it."""
    keys = count_keys([run["counts"] for run in runs])
    before = (
        "source",
        "scope",
        "job",
        "job_id",
        "id",
        "test",
        "status",
        "state",
        "verdict",
        "started",
        "ended",
        "duration_seconds",
        "started_by",
    )
    rows = (
        [
            number,
            "run",
            *(run[name] for name in before),
            *count_cells(run["counts"], keys),
            run["unexplained"],
            run["message"],
            " ".join(finding.rule for finding in run["findings"]),
            "; ".join(f"{origin['file']} ({origin['place']})" for origin in run["origins"]),
        ]
        for number, run in enumerate(runs, start=1)
    )
    return to_csv(["no", "kind", *before, *keys, "unexplained", "message", "findings", "exports"], rows)
