"""Taking in what the user gave: files, folders, zips, standard input and history exports."""

import hashlib
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from reportgen.config import Config, ReadOptions
from reportgen.exports.faults import BadFile, NotAnExport
from reportgen.exports.files import Given, discover, read_bytes, rereadable, zip_members
from reportgen.history.dump import is_dump, restore
from reportgen.history.identity import seconds
from reportgen.history.store import History, Packed, pack
from reportgen.model import Export, Problem
from reportgen.redact import clean
from reportgen.sources.read import fingerprint, read_export, unreadable
from reportgen.sources.registry import check_source_names
from reportgen.workers import Progress, no_progress, spread

ExportPath = Path | str | Given

_WORTH_WORKERS_BYTES = 1_000_000
_HELD_BYTES = 32 * 2**20  # of content that cannot be read a second time, such as a zip's


@dataclass
class Intake:
    """What came of the files given. Problems and notices name each file as the user did."""

    exports: dict[str, Export] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    unreadable_now: set[str] = field(default_factory=set)  # hashes, without those that a history export restored
    newly_read: int = 0

    def note(self, given: Given, export: Export) -> None:
        self.exports[export.sha256] = export
        if export.problems:
            self.unreadable_now.add(export.sha256)
        name = str(given.path).encode(errors="replace").decode()
        self.problems += [problem.model_copy(update={"file": name}) for problem in export.problems]


class _Waiting(NamedTuple):
    given: Given
    size: int
    options: ReadOptions


@dataclass(frozen=True)
class _Reader:
    config: Config

    def __call__(self, waiting: _Waiting) -> tuple[Export, list[tuple[str, Packed]]] | str:
        """The export and its versions, or why it was passed over."""
        try:
            export, runs = read_export(waiting.given, read_bytes(waiting.given), waiting.options, self.config)
        except NotAnExport as reason:
            return str(reason)
        except BadFile as fault:
            export, runs = unreadable(waiting.given, str(fault))
        return export, [(place, pack(run)) for place, run in runs]


def take_in(
    history: History,
    paths: Sequence[ExportPath],
    config: Config,
    overrides: ReadOptions | None = None,
    progress: Progress = no_progress,
) -> Intake:
    """Add exports to history, without committing. One that is stored already, as it would be read now, is skipped."""
    overrides = overrides or ReadOptions()
    check_source_names(config, overrides.source)
    intake = Intake()
    contents = _contents(history, _files(paths, _own_paths(config)), intake)
    exports = ((given, content, config.options_for(given.path, overrides)) for given, content in contents)
    add_contents(history, exports, config, intake, progress)
    return intake


def add_contents(
    history: History,
    exports: Iterable[tuple[Given, bytes, ReadOptions]],
    config: Config,
    intake: Intake,
    progress: Progress = no_progress,
) -> None:
    """`take_in`, for exports whose bytes and options are at hand."""
    waiting: dict[str, _Waiting] = {}
    held = 0
    for given, content, options in exports:
        sha256 = hashlib.sha256(content).hexdigest()
        known = history.export(sha256)
        if known and known.fingerprint == fingerprint(given.path.absolute(), options, config):
            intake.note(given, known)
            continue
        if sha256 in waiting:  # a copy: reading it after its twin adds its name
            _read_all(history, waiting, config, intake, progress)
        given = rereadable(given, content)
        waiting[sha256] = _Waiting(given, len(content), options)
        held += len(given.content or b"")
        if held > _HELD_BYTES:
            _read_all(history, waiting, config, intake, progress)
            held = 0
    _read_all(history, waiting, config, intake, progress)
    _date_the_unreadable(history, intake)
    history.regroup()


def _date_the_unreadable(history: History, intake: Intake) -> None:
    """A broken file has no times, yet last night's good file of the same name must not pass for its replacement."""
    latest = history.data_as_of()
    for sha256 in intake.unreadable_now if latest else ():
        export = history.export(sha256)
        if export and export.last is None and seconds(export.came_after) < latest:
            history.amend_export(export.model_copy(update={"came_after": datetime.fromtimestamp(latest, UTC)}))


def _own_paths(config: Config) -> tuple[str, ...]:
    """reportgen's own files, which may well be kept among the exports."""
    files = [config.history, cache_path(config.history)]
    folders = filter(None, [config.site.notes, config.site.templates])
    return (*(str(file.absolute()) for file in files), *(f"{folder.absolute()}{os.sep}" for folder in folders))


def _files(paths: Sequence[ExportPath], own: tuple[str, ...] = ()) -> list[Given]:
    """In an order that does not depend on how they were given."""
    found = [path for path in paths if isinstance(path, Given)]
    found += discover(Path(path) for path in paths if not isinstance(path, Given))
    unique = {str(given.path.absolute()): given for given in sorted(found, key=lambda given: given.named)}
    return [given for path, given in sorted(unique.items()) if given.named or not path.startswith(own)]


def contents_of(paths: Sequence[ExportPath]) -> Iterator[tuple[Given, bytes]]:
    """The bytes of each file that can be opened, and of each file in a zip."""
    waiting = [iter(_files(paths))]
    while waiting:
        with suppress(BadFile):
            if (given := next(waiting[-1], None)) is None:
                waiting.pop()
            elif (members := zip_members(given, content := read_bytes(given))) is not None:
                waiting.append(members)
            else:
                yield given, content


def exports_meant(history: History, text: str) -> list[Export]:
    """Those that a file, a file's name or the start of a hash stands for."""
    path = Path(text)
    hashes = {hashlib.sha256(content).hexdigest() for _, content in contents_of([path] if path.is_file() else [])}
    if same := list(filter(None, map(history.export, sorted(hashes)))):
        return same
    # Another folder's file of this name is another export, so a path's name alone matches only one never opened.
    name, is_bare = clean(path.name), path.name == text
    return [
        export
        for export in history.exports()
        if (name in export.names and (is_bare or not export.size)) or (len(text) > 7 and export.sha256.startswith(text))
    ]


def cache_path(history_path: Path) -> Path:
    return history_path.with_name(f"{history_path.stem}.cache.db")


def _contents(history: History, files: Iterable[Given], intake: Intake) -> Iterator[tuple[Given, bytes]]:
    """Each export's bytes, out of any zip. History exports are restored on the way."""
    for given in files:
        content = None
        try:
            if given.plainly_other:
                if given.path.name != "reportgen.toml":
                    intake.notices.append(f"{given.path}: passed over, as it is not an export")
            elif is_dump(given):
                intake.exports |= {export.sha256: export for export in restore(history, given)}
            elif (members := zip_members(given, content := read_bytes(given))) is not None:
                yield from _contents(history, members, intake)
            else:
                yield given, content
        except BadFile as fault:
            export = unreadable(given, str(fault), content).export
            if not _is_noted(history.export(export.sha256), export):
                history.add_export(export)
            intake.note(given, export)


def _is_noted(known: Export | None, unread: Export) -> bool:
    return known is not None and known.problems == unread.problems


def _read_all(
    history: History, waiting: dict[str, _Waiting], config: Config, intake: Intake, progress: Progress
) -> None:
    files = list(waiting.values())
    waiting.clear()
    results = spread(_Reader(config), files, parallel=sum(file.size for file in files) > _WORTH_WORKERS_BYTES)
    for done, (file, result) in enumerate(zip(files, results, strict=True), start=1):
        progress("Reading exports", done, len(files))
        if isinstance(result, str):
            intake.notices.append(f"{file.given.path}: passed over, as {result}")
            continue
        export, versions = result
        intake.note(file.given, export)
        known = history.export(export.sha256)
        # A reading that fails, for want of an option, does not take away what the same bytes gave before.
        if known and not export.fingerprint and (known.records or _is_noted(known, export)):
            continue
        row = history.add_export(export)
        for place, packed in versions:
            history.add_version(packed, row, place)
        intake.newly_read += 1
