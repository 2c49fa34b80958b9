"""Who started a run, where, and which exports tell of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from reportgen import phrases
from reportgen.analysis.assessment import Assessment
from reportgen.analysis.checks import count_label
from reportgen.history.identity import seconds
from reportgen.history.store import Origin
from reportgen.metrics import last_heard, reach_of
from reportgen.model import ENDED, Run
from reportgen.render.clock import Clock
from reportgen.render.tables import TONES, Column, Row, Table, status_word, table_of
from reportgen.render.unit_tables import count_keys, property_text

_MOST_ORIGINS = 12
_MOST_VERSIONS = 200
DIAGRAM_ENDS = ("Source", "Source Type", "Target", "Target Type")  # properties that the diagram shows instead


@dataclass
class Provenance:
    assessment: Assessment
    title: str
    owner: str
    clock: Clock
    unread: Sequence[str] = ()  # exports that were given with this run's, and could not be read in full

    @property
    def caveats(self) -> list[str]:
        caveats = self.assessment.assumptions
        if len(self.origins) > _MOST_ORIGINS:
            caveats.append(f"{len(self.origins) - _MOST_ORIGINS:,} more records of this run are not listed.")
        if unread := sorted({*self.unread, *(origin.export.name for origin in self.origins if origin.export.problems)}):
            caveats.append(f"Not all of {phrases.listed(unread)} could be read, so runs or detail may be missing.")
        return caveats

    @property
    def facts(self) -> list[tuple[str, str]]:
        run, clock = self.assessment.run, self.clock
        drawn = DIAGRAM_ENDS if self.assessment.source.diagram else ()
        facts = [
            ("Started", clock.second(run.started)),
            (
                "Ended",
                clock.second(run.ended or (reach_of(run) if run.state in ENDED and run.duration is not None else None)),
            ),
            ("Started by", run.started_by),
            ("Mode", run.mode),
            ("Job", run.job if run.job != self.title else ""),
            ("Run id", run.id),
            ("Job id", run.job_id if run.job_id != run.job else ""),
            ("Scope", run.scope),
            ("Owner", self.owner),
            *((label, property_text(value, clock)) for label, value in run.properties.items() if label not in drawn),
        ]
        return [(label, value) for label, value in facts if value]

    @cached_property
    def origins(self) -> list[Origin]:
        current_first = sorted(self.assessment.versions, key=lambda version: not version.is_current)
        return [origin for version in current_first for origin in version.origins]

    @property
    def origin_table(self) -> Table:
        rows = [
            Row((origin.export.name, origin.place, origin.export.sha256[:16]))
            for origin in self.origins[:_MOST_ORIGINS]
        ]
        return Table([Column("Export", "name"), Column("Place"), Column("SHA-256 begins", "short")], rows)

    @property
    def versions(self) -> Table | None:
        """Each different account of the run, oldest first; None if all exports agree."""
        own = [version for version in self.assessment.versions if version.is_own_account]
        if len(own) < 2 or all(_agree(version.run, self.assessment.run) for version in own):
            return None
        own = sorted(own, key=lambda version: (seconds(last_heard(version.run)), version.is_current))[-_MOST_VERSIONS:]
        runs = [version.run for version in own]
        columns = [
            (Column("As of", "short"), [self.clock.second(last_heard(run)) for run in runs]),
            (Column("Status", "status"), [status_word(run.status, run.state) for run in runs]),
            (
                Column("Export"),
                [version.origins[0].export.name + (" (current)" if version.is_current else "") for version in own],
            ),
        ]
        for key in count_keys([run.counts for run in runs])[:4]:
            cells = [phrases.number(run.counts[key]) if key in run.counts else "" for run in runs]
            columns.append((Column(count_label(key, self.assessment.source), "number"), cells))
        return table_of(columns, [TONES[run.state] for run in runs])


def _agree(version: Run, merged: Run) -> bool:
    same_counts = all(count in (None, merged.counts.get(key)) for key, count in version.counts.items())
    return version.state == merged.state and same_counts
