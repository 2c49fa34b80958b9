"""Reading one export, from its bytes to its runs and problems."""

import hashlib
import json
from pathlib import Path
from typing import NamedTuple

from reportgen.config import Config, ReadOptions
from reportgen.exports.documents import Document, open_document
from reportgen.exports.faults import MAX_PROBLEMS_A_FILE, BadFile, BadRecord, NotAnExport
from reportgen.exports.files import Given, gunzipped
from reportgen.exports.records import Cells
from reportgen.metrics import last_heard
from reportgen.model import Export, Problem, Run
from reportgen.redact import clean
from reportgen.sources.dispatch import Unrecognised, read_document, read_pages
from reportgen.sources.reading import Reading
from reportgen.sources.recognise import recogniser_for
from reportgen.sources.registry import BY_NAME, SOURCES

# Raise this whenever a reader would now make something else of the same bytes: stored exports are then read again.
READER_VERSION = 3


class Read(NamedTuple):
    export: Export
    runs: list[tuple[str, Run]]  # each with its place in the file


def fingerprint(path: Path, options: ReadOptions, config: Config) -> str:
    """Everything but its bytes that decides what an export gives. Its path is in, since that can name the job."""
    mappings = {name: mapping.model_dump() for name, mapping in config.mapping.items()}
    deciding = [READER_VERSION, path.parts[-4:], vars(options), mappings]
    return hashlib.sha256(json.dumps(deciding).encode()).hexdigest()[:16]


def unreadable(given: Given, message: str, content: bytes | None = None) -> Read:
    """An export that gave nothing. One that could not even be opened is known by its name and fault."""
    name = clean(given.path.name) or "."
    identity = f"{name}\n{message}".encode(errors="replace") if content is None else content
    problems = (Problem(file=name, message=message),)
    return Read(
        Export(sha256=hashlib.sha256(identity).hexdigest(), names=(name,), size=len(content or b""), problems=problems),
        [],
    )


def read_export(given: Given, content: bytes, options: ReadOptions, config: Config) -> Read:
    """Raises `NotAnExport` for a file in a folder that is plainly something else."""
    path = given.path.absolute()
    try:
        document = open_document(gunzipped(content), options.encoding)
        reading = Reading(path, options, Cells(document, options), document.faults)
        _read(document, reading, config)
    except (BadFile, BadRecord, NotAnExport) as fault:
        other_kind = isinstance(fault, NotAnExport) and (fault.is_certain or not given.meant_as_data)
        if not given.named and (other_kind or (isinstance(fault, Unrecognised) and not given.meant_as_data)):
            raise NotAnExport(str(fault) if other_kind else "no source knows it") from None
        return unreadable(given, str(fault), content)
    for message in reading.damage:
        reading.problem(message, "run")
    runs = [run for _, run in reading.runs]
    export = Export(
        sha256=hashlib.sha256(content).hexdigest(),
        names=(clean(path.name),),
        size=len(content),
        fingerprint=fingerprint(path, options, config),
        options={name: value for name, value in vars(options).items() if value},
        sources=tuple(sorted({run.source for run in runs})),
        records=len(runs) + sum(problem.lost == "run" for problem in reading.problems),
        first=min(filter(None, (run.started or run.ended for run in runs)), default=None),
        last=max(filter(None, map(last_heard, runs)), default=None),
        assumptions=tuple(reading.cells.times.assumptions),
        problems=_capped(list(dict.fromkeys(reading.problems))),
    )
    return Read(export, reading.runs)


def _read(document: Document, reading: Reading, config: Config) -> None:
    wanted = reading.options.source
    if wanted in BY_NAME:
        read_document(document, recogniser_for((BY_NAME[wanted],)), reading)
        return
    # The user's own mappings come first: their columns may happen to look like a vendor's.
    for name in [wanted] if wanted else config.mapping:
        from reportgen.sources.mapped import MappedReader

        reader = MappedReader(name, config.mapping[name])
        tables = reader.tables(document, reading)
        if tables and reader.mapping.source:
            read_pages(reader.renamed(tables), recogniser_for((BY_NAME[reader.mapping.source],)), reading)
        elif tables:
            reader.read(tables, reading)
        elif wanted and (complaint := reader.complaint(document, reading)):
            raise BadFile(complaint)
        if tables or wanted:
            return
    read_document(document, recogniser_for(SOURCES), reading)


def _capped(problems: list[Problem]) -> tuple[Problem, ...]:
    if len(problems) <= MAX_PROBLEMS_A_FILE:
        return tuple(problems)
    rest = f"{len(problems) - MAX_PROBLEMS_A_FILE:,} more records could not be read"
    return (*problems[:MAX_PROBLEMS_A_FILE], Problem(file=problems[0].file, message=rest, lost="detail"))
