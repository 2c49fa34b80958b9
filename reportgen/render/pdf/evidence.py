"""What every PDF embeds, so that its figures can be checked: a listing, the facts, and a manifest of hashes."""

import hashlib
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any, Literal, NamedTuple

from pydantic import Field
from pydantic_core import to_json

from reportgen.analysis.contract import RunJson
from reportgen.config import Config
from reportgen.model import Counts, Export, Frozen
from reportgen.version import __version__

LISTING, FACTS, MANIFEST = "listing.csv", "facts.json", "manifest.json"


class Attached(NamedTuple):
    name: str
    content: bytes
    description: str
    relationship: str = "Data"


class FileHash(Frozen):
    name: str
    size: int
    sha256: str


class Input(FileHash):
    records: int
    options: dict[str, str] = Field(description="The options that it was read with")


class Period(Frozen):
    start: datetime
    end: datetime = Field(description="The first instant after the period")
    filtered: bool = Field(description="Whether only some jobs were asked for")


class Totals(Frozen):
    """Rows, events and files are never added together, so counts are totalled for each thing counted."""

    runs: int
    verdicts: dict[str, int]
    counts: dict[str, dict[str, int]] = Field(description="By source, then by count")


class Manifest(Frozen):
    """The manifest.json in a PDF."""

    kind: Literal["run", "audit", "summary"]
    report_id: str
    reportgen: str
    period: Period | None = None
    totals: Totals
    attachments: list[FileHash]
    inputs: list[Input]
    mappings: dict[str, dict[str, Any]] = Field(description="The mappings needed to read the inputs again")


class Facts(Frozen):
    """The facts.json in a PDF. A period's runs are given without their units."""

    runs: list[RunJson]


def totals_of(runs: Iterable[tuple[str, str, Counts]]) -> Totals:
    """From each run's source, verdict and counts."""
    verdicts: dict[str, int] = {}
    counts: dict[str, dict[str, int]] = {}
    for source, verdict, own in runs:
        verdicts[verdict] = verdicts.get(verdict, 0) + 1
        sums = counts.setdefault(source, {})
        sums |= {key: sums.get(key, 0) + value for key, value in own.items() if value is not None}
    return Totals(runs=sum(verdicts.values()), verdicts=verdicts, counts=counts)


class Evidence(NamedTuple):
    report_id: str
    files: list[Attached]


def evidence(
    kind: Literal["run", "audit", "summary"],
    runs: Sequence[dict[str, Any]],
    listing: bytes,
    inputs: Iterable[Export],
    config: Config,
    *,
    period: Period | None = None,
    originals: Sequence[Attached] = (),
) -> Evidence:
    """`runs` are as `run_data` gives them."""
    files = [
        Attached(LISTING, listing, "The full listing, safe to open in a spreadsheet"),
        Attached(FACTS, to_json({"runs": runs}), "The facts that this report lays out"),
        *originals,
    ]
    exports = list({export.sha256: export for export in inputs}.values())
    manifest = Manifest(
        kind=kind,
        report_id="",
        reportgen=__version__,
        period=period,
        totals=totals_of((run["source"], run["verdict"], run["counts"]) for run in runs),
        attachments=[
            FileHash(name=file.name, size=len(file.content), sha256=hashlib.sha256(file.content).hexdigest())
            for file in files
        ],
        inputs=[
            Input(name=e.name, size=e.size, sha256=e.sha256, records=e.records, options=e.options) for e in exports
        ],
        mappings={name: mapping.model_dump(exclude_unset=True) for name, mapping in config.mapping.items() if exports},
    )
    manifest = manifest.model_copy(update={"report_id": report_id(manifest)})
    files.append(
        Attached(
            MANIFEST, manifest.model_dump_json(indent=1).encode(), "Hashes of the inputs and of the other attachments"
        )
    )
    return Evidence(manifest.report_id, files)


def report_id(manifest: Manifest) -> str:
    """A hash of the manifest, printed on every page, which ties the pages to their attachments."""
    digits = hashlib.sha256(manifest.model_dump_json(exclude={"report_id"}).encode()).hexdigest()[:16].upper()
    return "-".join(digits[at : at + 4] for at in range(0, 16, 4))
