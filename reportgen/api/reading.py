"""Reading and judging exports, storing nothing."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from pydantic_core import to_json

from reportgen.analysis.assessment import Assessment, each_alone
from reportgen.analysis.contract import run_data
from reportgen.config import Config, ReadOptions
from reportgen.errors import InputRefused
from reportgen.exports.documents import open_document
from reportgen.exports.faults import BadFile, NotAnExport
from reportgen.exports.files import gunzipped
from reportgen.history.identity import seconds
from reportgen.history.intake import ExportPath, contents_of, take_in
from reportgen.history.store import open_history
from reportgen.model import Export, Problem
from reportgen.sources.reading import stem_of
from reportgen.workers import Progress, no_progress


@dataclass(frozen=True)
class Inspected:
    runs: list[Assessment]  # oldest first
    exports: list[Export]
    problems: list[Problem]
    notices: list[str]


def read_exports(
    exports: Sequence[ExportPath],
    *,
    config: Config | None = None,
    options: ReadOptions | None = None,
    progress: Progress = no_progress,
) -> Inspected:
    """Read files and folders, merge the versions of each run, and judge each run by its own facts."""
    config = config or Config()
    with open_history(None) as history:
        intake = take_in(history, exports, config, options, progress)
        runs = sorted(each_alone(history, config), key=lambda run: (seconds(run.time), run.key))
    return Inspected(runs, list(intake.exports.values()), intake.problems, intake.notices)


def inspection_json(found: Inspected) -> Iterator[bytes]:
    """An `Inspection` in pieces, with a line for each run."""
    yield b'{"runs": ['
    for number, run in enumerate(found.runs):
        yield (b",\n" if number else b"\n") + to_json(run_data(run))
    problems = [{"file": problem.file, "message": problem.message} for problem in found.problems]
    yield b'\n],\n"problems": %b,\n"notices": %b}\n' % (to_json(problems), to_json(found.notices))


def draft_mappings(exports: Sequence[ExportPath], options: ReadOptions) -> str:
    from reportgen.sources.draft_mapping import draft_mapping

    drafts = []
    for given, content in contents_of(exports):
        try:
            if given.meant_as_data:
                drafts.append(
                    draft_mapping(open_document(gunzipped(content), options.encoding), stem_of(given.path.name))
                )
        except (BadFile, NotAnExport) as fault:
            if given.meant_as_data:
                raise InputRefused(f"{given.path}: {fault}") from None
    if not drafts:
        raise InputRefused("There is no file to draft a mapping from.")
    return "\n\n".join(drafts)
