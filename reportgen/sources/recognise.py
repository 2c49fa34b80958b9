"""Working out, from its labels alone, which source a record belongs to."""

from collections.abc import Sequence
from functools import cache

from reportgen.exports.faults import BadFile
from reportgen.exports.labels import Columns, main_spelling, spellings
from reportgen.exports.layout import Vocabulary
from reportgen.exports.records import Record
from reportgen.phrases import listed, shortened
from reportgen.redact import clean
from reportgen.sources.base import Console, Pane, Payload, Source
from reportgen.sources.console import console_of, source_by_type

_PANE_TITLES = ["Overview|Results|Job Properties|Job Results|Object Detail|File Events|Alerts|Performance|Past Run"]


class Recogniser:
    """Answers which of some sources have a use for a set of columns."""

    def __init__(self, sources: tuple[Source, ...]) -> None:
        self.sources = sources
        self.consoles = [source for source in sources if source.console]
        runs = [console_of(source).run_labels for source in self.consoles]
        labels = [console_of(source).labels for source in self.consoles]
        labels += [spellings(payload.needs) for source in sources for payload in source.payloads]
        self.vocabulary = Vocabulary(
            spellings(_PANE_TITLES).union(*runs, *labels),
            frozenset[str]().union(*runs),
            self.knows,
            spellings(console_of(source).run.fields.name for source in self.consoles),
        )

    def knows(self, columns: Columns) -> bool:
        return self._match(columns) != (None, [])

    def payload(self, columns: Columns) -> tuple[Source, Payload] | None:
        return self._match(columns)[0]

    def consoles_for(self, columns: Columns) -> list[Source]:
        return self._match(columns)[1]

    def _match(self, columns: Columns) -> tuple[tuple[Source, Payload] | None, list[Source]]:
        if self not in columns.plans:
            payloads = ((source, payload) for source in self.sources for payload in source.payloads)
            columns.plans[self] = (
                next(((source, payload) for source, payload in payloads if columns.has(*payload.needs)), None),
                [source for source in self.consoles if any(pane.fits(columns) for pane in _panes(source))],
            )
        match: tuple[tuple[Source, Payload] | None, list[Source]] = columns.plans[self]
        return match

    def best(self, record: Record, candidates: Sequence[Source]) -> Source | None:
        """The source that a record's Task Type names, else the one that knows most of its labels."""
        if typed := source_by_type(record, candidates):
            return typed
        if len(self.consoles) == 1:
            return self.consoles[0]
        scores = {
            source: len(console_of(source).labels.intersection(record.columns.keys_by_label))
            for source in candidates
            if _tells_source(record.columns, console_of(source))
        }
        leaders = [source for source, score in scores.items() if score == max(scores.values())]
        if len(leaders) > 1:
            names = listed([source.name for source in leaders], 5)
            raise BadFile(f"{record.place}: these columns fit {names} alike; name one with --source")
        return leaders[0] if leaders else None

    def complaint(self, record: Record) -> str:
        """Say which columns were found, which source is nearest, and what it lacks."""
        columns = record.columns
        wants = [(source, payload.needs) for source in self.sources for payload in source.payloads]
        wants += [(source, needs) for source in self.consoles for pane in _panes(source) for needs in pane.needs]

        def nearness(want: tuple[Source, tuple[str, ...]]) -> tuple[int, float]:
            source, needs = want
            known = spellings(needs).union(*(pane.fields.labels for pane in _panes(source) if needs in pane.needs))
            return len(known.intersection(columns.keys_by_label)), sum(map(columns.has, needs)) / len(needs)

        found = listed([shortened(clean(label), 40) for label in columns.written.values()], 30)
        text = f"{record.place}: no source has these columns: {found or 'none'}."
        source, needs = max(wants, key=nearness)
        lacking = [main_spelling(label) for label in needs if not columns.has(label)]
        if nearness((source, needs))[0]:
            text += (
                f" The nearest is {source.name}, which also needs {listed(lacking, 6) or 'its job page above them'}."
            )
        return f"{text} A mapping reads any export: `reportgen inspect --draft-mapping` starts one."


def _panes(source: Source) -> tuple[Pane, ...]:
    return source.console.all_panes if source.console else ()


def _tells_source(columns: Columns, console: Console) -> bool:
    """A table with common labels tells its source only if it also names its run, as that source does."""
    names_run = columns.has(main_spelling(console.run.fields.name), console.id)
    return any(pane.fits(columns) and (pane.stands_alone or names_run) for pane in console.all_panes)


@cache
def recogniser_for(sources: tuple[Source, ...]) -> Recogniser:
    return Recogniser(sources)
