"""Turning a console page's pairs and tables into runs, in any of the layouts that people save."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import partial
from itertools import groupby, pairwise

from reportgen.exports.faults import BadCell, BadRecord
from reportgen.exports.labels import Columns, Key, plain, spellings
from reportgen.exports.layout import Gathered, Page, Pair, Table
from reportgen.exports.records import Record
from reportgen.exports.times import RepeatedTime
from reportgen.metrics import span_of
from reportgen.sources.base import Console, Facts, Pane, Source
from reportgen.sources.reading import Draft, Reading

TASK_TYPE = "Task Type|Asset Type"

Identity = tuple[str, str, str]  # job name, run id and start, as written


def console_of(source: Source) -> Console:
    assert source.console
    return source.console


def source_by_type(record: Record, sources: Sequence[Source]) -> Source | None:
    kind = plain(record.text(TASK_TYPE))
    typed = (source for source in sources if source.console and source.console.task_types)
    return next((source for source in typed if kind and re.search(console_of(source).task_types, kind)), None)


def read_page(page: Page, source: Source, sources: Sequence[Source], reading: Reading) -> None:
    """Read a page whose tables all belong to `source`. In a list of runs, each row's Task Type has the last word."""
    runs = _Runs(page, source, reading)
    console = console_of(source)
    details = [(table, pane_of(table.columns, console)) for table in page.tables]
    for table, pane in details:
        if pane is None:
            runs.add_list(table)
    for table, pane in details:
        if pane is not None:
            runs.add_details(table, pane)
    for draft in runs.finish():
        own = source if draft.rows else source_by_type(draft.record, sources) or source
        reading.add(own.name, draft, partial(_read_run, console_of(own)))


def pane_of(columns: Columns, console: Console) -> Pane | None:
    return next((pane for pane in console.panes if pane.fits(columns)), None)


def _read_run(console: Console, record: Record, draft: Draft) -> Facts:
    fields = console.run.fields
    facts = draft.run_outcome(record, fields)
    facts["job"] = record.text(fields.name)
    facts["id"] = record.identifier(console.id)
    facts["started_by"] = record.text("Started By")
    facts["properties"] = record.properties(fields, unknown_too=True)
    if draft.rows and not record.has(fields.status):
        facts["derived"] = True
        facts["id"] = facts["id"] or draft.reading.options.run_id or ""
    elif record.has(fields.name) and not facts["job"] and not draft.reading.options.job_name:
        record.required(fields.name)
    more = console.read(record, draft)
    facts["properties"] |= more.pop("properties", {})
    facts |= more
    if facts.get("derived") and not facts["started"]:
        facts["started"] = span_of(facts.get("units", ()))[0]
    return facts


class _Runs:
    """The runs of one page, as its tables add to them."""

    def __init__(self, page: Page, source: Source, reading: Reading) -> None:
        self._reading = reading
        self._console = console_of(source)
        self._fields = fields = self._console.run.fields
        self._drafts: list[Draft] = []
        self._own: Draft | None = None  # the run that the pairs describe
        self._by_identity: dict[Identity, Draft] = {}
        self._by_id: dict[str, list[Identity]] = {}
        self._shared = [pair for pair in page.pairs.values() if pair.value != "" or plain(pair.label) in fields.labels]
        if self._shared:
            own = Gathered(self._shared, reading.cells, self._shared[0].place)
            if own.has(fields.status) or own.has(fields.started):
                self._own = self._open(own, tolerant=True)
                inherited = spellings([fields.name, TASK_TYPE])
                self._shared = [pair for pair in self._shared if plain(pair.label) in inherited]

    def add_list(self, table: Table) -> None:
        for fault in table.faults:
            self._reading.problem(fault, "run")
        _settle_repeated_hour(table, self._fields.started)
        for record in table.records:
            self._open(self._with_shared(record) if self._shared else record)

    def add_details(self, table: Table, pane: Pane) -> None:
        touched: dict[int, Draft] = {}
        draft, before = None, None
        for _, records in groupby(table.records, key=lambda record: id(record.columns)):
            rows = list(records)
            of_run, of_pane = self._split(rows[0].columns, pane)
            naming = [key for label in self._naming_labels if (key := of_run[label]) is not None]
            for row in rows:
                names = [row.values[key] for key in naming]
                # Cells that were merged in a sheet name their run only on its first row.
                if before is None or (names != before and any(names)):
                    before = names
                    draft = self._draft_for(Record(row.values, of_run, row.cells, row.where, row.number))
                row.columns = of_pane
                if draft and (not naming or any(row.values[key] not in ("", None) for key in of_pane.written)):
                    draft.rows.setdefault(pane, []).append(row)
                    touched[id(draft)] = draft
        # A row that does not fit the header may be any of these runs'.
        for draft in touched.values() or self._drafts:
            draft.unreadable += table.faults
        if not (touched or self._drafts):
            for fault in table.faults:
                self._reading.problem(fault, "run")

    def finish(self) -> Iterator[Draft]:
        for draft in self._drafts:
            if draft.rows and draft.record.where.rstrip("0123456789 ").endswith("row"):
                last = max((rows[-1] for rows in draft.rows.values()), key=lambda row: row.number or 0)
                if draft.record.place.rpartition(" ")[0] == last.where and draft.record.place != last.place:
                    draft.place = f"{last.where}s {draft.record.place.rpartition(' ')[2]}–{last.number}"
            yield draft

    @property
    def _naming_labels(self) -> tuple[str, ...]:
        return (self._fields.name, self._console.id, self._fields.started, self._fields.ended)

    def _identity(self, record: Record) -> Identity:
        times = record.text(self._fields.started)
        return (
            record.text(self._fields.name),
            record.text(self._console.id),
            times and times + record.text(self._fields.ended),
        )

    def _open(self, record: Record, *, tolerant: bool = False) -> Draft:
        draft = Draft(self._reading, record)
        if tolerant:
            record.faults = draft.unreadable
        self._drafts.append(draft)
        return draft

    def _with_shared(self, record: Record, base: Sequence[Pair] | None = None) -> Gathered:
        own = [Pair(label, record.values[key], record.place) for key, label in record.columns.written.items()]
        pairs = {plain(pair.label): pair for pair in [*(self._shared if base is None else base), *own]}
        return Gathered(pairs.values(), record.cells, record.place)

    def _draft_for(self, view: Record) -> Draft | None:
        """The run that a detail row belongs to: one that the page has described, or else a new one."""
        try:
            for draft in () if self._by_id else self._drafts:
                self._index(draft)
            identity = self._identity(view)
        except BadRecord as fault:
            self._reading.problem(str(fault), "detail")
            return None
        if identity in self._by_identity:
            return self._by_identity[identity]
        known = [*self._by_id.get(identity[1], ()), *self._by_id.get("", ())] if identity[1] else []
        if not identity[1] and not identity[2]:
            known = list(self._by_identity)
        fitting = [
            other for other in known if all(a == b or not (a and b) for a, b in zip(identity, other, strict=True))
        ]
        if self._own and not any(identity[1:]):
            fitting = [other for other in fitting if self._by_identity[other] is self._own] or fitting
        if len(fitting) > 1:
            self._reading.problem(f"{view.place}: these rows do not say which run is theirs; add its id", "detail")
            return None
        if fitting:
            draft = self._by_identity[fitting[0]]
            if isinstance(draft.record, Gathered) and view.columns.written:
                faults, place = draft.record.faults, draft.record.place
                draft.record = self._with_shared(view, list(draft.record.pairs.values()))
                draft.record.faults, draft.record.where = faults, place
                self._by_id[fitting[0][1]].remove(fitting[0])
                del self._by_identity[fitting[0]]
                self._index(draft)
            return draft
        draft = self._open(self._with_shared(view) if self._shared else view, tolerant=True)
        self._index(draft)
        return draft

    def _index(self, draft: Draft) -> None:
        identity = self._identity(draft.record)
        if identity not in self._by_identity:
            self._by_identity[identity] = draft
            self._by_id.setdefault(identity[1], []).append(identity)

    def _split(self, columns: Columns, pane: Pane) -> tuple[Columns, Columns]:
        """Part a table's columns into the run's, repeated on each row, and the pane's own."""
        if (parts := columns.plans.get(pane)) is None:
            run_labels = self._fields.labels | spellings([self._console.id])
            of_run: dict[Key, str] = {}
            of_pane: dict[Key, str] = {}
            for key, label in columns.written.items():
                if plain(label) in pane.fields.labels:
                    of_pane[key] = label
                elif plain(label) in run_labels:
                    of_run[key] = label
                elif (prefix := re.match(r"\s*job[\W_]*", label, re.IGNORECASE)) and plain(label)[3:] in run_labels:
                    of_run[key] = label[prefix.end() :]
                else:
                    of_pane[key] = label
            parts = columns.plans[pane] = (Columns(of_run), Columns(of_pane))
        return parts[0], parts[1]


def _settle_repeated_hour(table: Table, label: str) -> None:
    """In a list sorted by time, the place where the clock steps back parts the repeated hour's two turns."""
    key = table.columns[label]
    if key is None or not table.records or not table.records[0].cells.times.zone_changes:
        return
    timed: list[tuple[Record, datetime]] = []
    for record in table.records:
        try:
            if record.has(label) and (moment := record.cells.times.read(record.raw(label))):
                timed.append((record, moment))
        except BadCell:
            continue  # reported when the row is read
    if len(timed) > 1 and timed[0][1] > timed[-1][1]:
        timed.reverse()
    for repeated, stretch in groupby(timed, key=lambda entry: type(entry[1]) is RepeatedTime):
        entries = list(stretch)
        steps = [at for at, (one, other) in enumerate(pairwise(entries), start=1) if other[1] <= one[1]]
        plain_times = [moment for _, moment in timed if type(moment) is not RepeatedTime] if repeated else []
        if len(steps) == 1 and plain_times and plain_times == sorted(plain_times):
            for at, (record, moment) in enumerate(entries):
                assert isinstance(moment, RepeatedTime)
                record.values[record.columns[label]] = (moment.later if at >= steps[0] else moment).isoformat()
