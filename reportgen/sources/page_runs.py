"""Sorting the rows of a console page into its runs, in any of the layouts that people save."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from reportgen.exports.faults import BadRecord
from reportgen.exports.labels import Columns, Key, plain, spellings
from reportgen.exports.layout import Gathered, Page, Pair, Table
from reportgen.exports.records import Record
from reportgen.exports.repeated_hour import settle_by_order
from reportgen.sources.base import TASK_TYPE, Console, Pane
from reportgen.sources.reading import Draft, Reading

Identity = tuple[str, str, str]  # job name, run id and times, as written

_JOB_PREFIX = re.compile(r"\s*job[\W_]*", re.IGNORECASE)


def drafts_of(page: Page, console: Console, reading: Reading) -> Iterator[Draft]:
    """Lists of runs are taken first, so that a detail table finds its run wherever that is on the page."""
    runs = _Runs(page, console, reading)
    details = []
    above: Draft | None = None
    for table in page.tables:
        if pane := console.pane_of(table.columns):
            details.append((table, pane, above))
        elif listed := runs.add_list(table):
            above = listed[0] if len(listed) == 1 else None
    # A table that describes its run on each row goes before those that rely on it.
    details.sort(key=lambda detail: not detail[0].columns.has(console.run.fields.name))
    for table, pane, above in details:
        runs.add_details(table, pane, above)
    if page.pairs and len(details) == len(page.tables) and runs.is_empty:
        place = next(iter(page.pairs.values())).place
        reading.problem(f"{place}: this page has no status, start time or rows; it may be cut short", "run")
    return runs.finish()


class _Runs:
    """The runs of one page, as its tables add to them."""

    def __init__(self, page: Page, console: Console, reading: Reading) -> None:
        self._reading = reading
        self._console = console
        self._fields = fields = console.run.fields
        self._naming = (fields.name, console.id, fields.started, fields.ended)
        self._drafts: list[Draft] = []
        self._past: list[Record] = []
        self._own: Draft | None = None  # the run that the pairs describe
        self._by_identity: dict[Identity, Draft] = {}
        self._by_id: dict[str, list[Identity]] = {}
        self._shared = [pair for pair in page.pairs.values() if pair.value != "" or plain(pair.label) in fields.labels]
        if self._shared:
            own = Gathered(self._shared, reading.cells, self._shared[0].place)
            if own.has(fields.status) or own.has(fields.started):
                self._own = self._open(own, tolerant=True)
                self._shared = self._job_pairs(self._shared)

    @property
    def is_empty(self) -> bool:
        return not self._drafts

    def add_list(self, table: Table) -> list[Draft]:
        """Open a run for each row, and give those that may have detail."""
        for fault in table.faults:
            self._reading.problem(fault, "run")
        settle_by_order(table, self._fields.started)
        opened = []
        for record in table.records:
            if self._console.past_runs and not record.has(self._fields.status):
                self._past.append(record)
            else:
                opened.append(self._open(_with_pairs(record, self._shared)))
        return opened

    def add_details(self, table: Table, pane: Pane, above: Draft | None) -> None:
        """`above` is the run of a one-row list above the table, which owns any rows that name no run."""
        touched: dict[int, Draft] = {}
        draft, before = None, None
        runs_own = self._runs_own_labels(table, pane)
        for _, records in groupby(table.records, key=lambda record: id(record.columns)):
            rows = list(records)
            of_run, of_pane = self._split(rows[0].columns, pane, runs_own)
            naming = [key for label in self._naming if (key := of_run[label]) is not None]
            for row in rows:
                names = [row.values[key] for key in naming]
                # Cells that were merged in a sheet name their run only on its first row.
                if before is None or (names != before and any(names)):
                    before = names
                    draft = self._draft_for(Record(row.values, of_run, row.cells, row.where, row.number), above)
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
            where, _, first = draft.record.place.rpartition(" ")
            if draft.rows and where.endswith("row"):
                last = max((rows[-1] for rows in draft.rows.values()), key=lambda row: row.number or 0)
                if where == last.where and draft.record.place != last.place:
                    draft.place = f"{where}s {first}–{last.number}"
            yield draft
        # Past runs name no job: they are of the page's, if it has just one.
        job = self._shared
        if self._past and len({str(draft.record.raw(self._fields.name)) for draft in self._drafts}) == 1:
            job = self._job_pairs(_pairs_of(self._drafts[0].record))
        yield from (Draft(self._reading, _with_pairs(record, job)) for record in self._past)

    def _job_pairs(self, pairs: Sequence[Pair]) -> list[Pair]:
        """Those that hold for every run of the job."""
        labels = spellings([self._fields.name, TASK_TYPE])
        return [pair for pair in pairs if plain(pair.label) in labels]

    def _open(self, record: Record, *, tolerant: bool = False) -> Draft:
        draft = Draft(self._reading, record)
        if tolerant:
            record.faults = draft.unreadable
        self._drafts.append(draft)
        return draft

    def _identity(self, record: Record) -> Identity:
        run_id, started, ended = map(record.text, self._naming[1:])
        return record.name(self._naming[0]), run_id, started and started + ended

    def _index(self, draft: Draft) -> None:
        identity = self._identity(draft.record)
        if identity not in self._by_identity:
            self._by_identity[identity] = draft
            self._by_id.setdefault(identity[1], []).append(identity)

    def _draft_for(self, view: Record, above: Draft | None) -> Draft | None:
        """The run that a detail row belongs to: one that the page has described, or else a new one."""
        try:
            if not self._by_id:
                for draft in self._drafts:
                    self._index(draft)
            identity = self._identity(view)
        except BadRecord as fault:
            self._reading.problem(str(fault), "detail")
            return None
        if identity in self._by_identity:
            return self._by_identity[identity]
        fitting = self._fitting(identity, above)
        if len(fitting) > 1:
            message = f"{view.place}: these rows do not say which run is theirs; add its id"
            self._reading.problem(message, "detail")
            for other in fitting:
                self._by_identity[other].unreadable.append(message)
            return None
        if fitting:
            return self._completed(fitting[0], view)
        draft = self._open(_with_pairs(view, self._shared), tolerant=True)
        self._index(draft)
        return draft

    def _fitting(self, identity: Identity, above: Draft | None) -> list[Identity]:
        """The runs that agree with a row in whatever both of them say."""
        _, run_id, times = identity
        if times and not run_id:
            return []  # such rows make a run of their own, which history joins to any other of that start
        known = [*self._by_id.get(run_id, ()), *self._by_id.get("", ())] if run_id else list(self._by_identity)
        fitting = [
            other for other in known if all(a == b or not (a and b) for a, b in zip(identity, other, strict=True))
        ]
        if run_id:
            return fitting
        return [other for other in fitting if self._by_identity[other] is (self._own or above)] or fitting

    def _completed(self, identity: Identity, view: Record) -> Draft:
        """A run that pairs describe, with what its rows' columns add to them."""
        draft = self._by_identity[identity]
        known = draft.record
        if isinstance(known, Gathered) and view.columns.written:
            draft.record = _with_pairs(view, list(known.pairs.values()))
            draft.record.faults, draft.record.where = known.faults, known.place
            self._by_id[identity[1]].remove(identity)
            del self._by_identity[identity]
            self._index(draft)
        return draft

    def _runs_own_labels(self, table: Table, pane: Pane) -> frozenset[str]:
        """Of the labels that either level may have, those that are the run's in this table."""
        if self._own or not (pane.of_run and table.records):
            return frozenset()
        of_run, _ = self._split(table.columns, pane, frozenset())
        keys = [key for label in self._naming if (key := of_run[label]) is not None]
        rows = [row for row in table.records if row.columns is table.columns]
        labels = [label for label in pane.of_run(of_run, rows) if table.columns.has(label) and not of_run.has(label)]
        if len(keys) < 2:  # with only the job's name to go by, these columns are what tells its runs apart
            return spellings(labels)

        def is_repeated(label: str) -> bool:
            first: dict[object, object] = {}
            cells = ((str([row.values[key] for key in keys]), row.raw(label)) for row in rows)
            return all(first.setdefault(run, cell) == cell for run, cell in cells)

        return spellings(filter(is_repeated, labels))

    def _split(self, columns: Columns, pane: Pane, runs_own: frozenset[str]) -> tuple[Columns, Columns]:
        """Part a table's columns into the run's, repeated on each row, and the pane's own."""
        if (parts := columns.plans.get((pane, runs_own))) is None:
            run_labels = self._console.run_labels
            of_run: dict[Key, str] = {}
            of_pane: dict[Key, str] = {}
            for key, label in columns.written.items():
                name = plain(label)
                if name in pane.fields.labels and name not in runs_own:
                    of_pane[key] = label
                elif name in run_labels:
                    of_run[key] = label
                elif (prefix := _JOB_PREFIX.match(label)) and name.removeprefix("job") in run_labels:
                    of_run[key] = label[prefix.end() :]
                else:
                    of_pane[key] = label
            parts = columns.plans[pane, runs_own] = (Columns(of_run), Columns(of_pane))
        return parts[0], parts[1]


def _pairs_of(record: Record) -> list[Pair]:
    return [Pair(label, record.values[key], record.place) for key, label in record.columns.written.items()]


def _with_pairs(record: Record, shared: Sequence[Pair]) -> Record:
    if not shared:
        return record
    pairs = {plain(pair.label): pair for pair in [*shared, *_pairs_of(record)]}
    return Gathered(pairs.values(), record.cells, record.place)
