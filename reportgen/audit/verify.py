"""Checking a PDF: its attachments against its manifest, its totals, its signature, and the exports that it cites."""

import csv
import hashlib
import io
import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import to_jsonable_python

from reportgen.analysis.assessment import each_alone
from reportgen.analysis.contract import run_data
from reportgen.config import Config, ReadOptions
from reportgen.errors import UsageError
from reportgen.exports.faults import MAX_FIELD_CHARACTERS
from reportgen.exports.files import Given
from reportgen.history.intake import ExportPath, Intake, add_contents, contents_of
from reportgen.history.store import open_history
from reportgen.phrases import counted, listed
from reportgen.render.pdf.evidence import FACTS, LISTING, MANIFEST, Manifest, report_id, totals_of
from reportgen.render.pdf.signing import signatures

_COMPARED = ("status", "state", "ended", "counts")


@dataclass
class Verification:
    report_id: str = ""
    proved: list[str] = field(default_factory=list)
    differences: list[str] = field(default_factory=list)
    not_proved: list[str] = field(default_factory=list)

    def expect(self, differences: Sequence[str], otherwise: str) -> None:
        self.differences += differences
        if not differences:
            self.proved.append(otherwise)


def verify(path: Path, exports: Sequence[ExportPath] = (), trusted_roots: Sequence[Path] = ()) -> Verification:
    try:
        content = path.read_bytes()
    except OSError as error:
        raise UsageError(f"{path} cannot be opened: {error.strerror}") from None
    found = Verification()
    try:
        attachments, keywords, has_form = _open(content)
        manifest = Manifest.model_validate_json(attachments.pop(MANIFEST))
    except _Unreadable as error:
        found.differences.append(f"The file cannot be read as a PDF: {error}")
        return found
    except (KeyError, ValidationError):
        found.differences.append(f"The file has no readable {MANIFEST}: it was changed, or reportgen did not make it.")
        return found
    found.report_id = manifest.report_id
    unchanged = manifest.report_id == report_id(manifest) and manifest.report_id in keywords
    found.expect(
        ["The manifest does not match the report id."] if not unchanged else [], "The manifest matches the report id."
    )
    found.expect(
        list(_attachment_differences(manifest, attachments)),
        f"The {len(manifest.attachments)} attachments match their hashes in the manifest.",
    )
    try:
        runs = json.loads(attachments[FACTS])["runs"]
        totals = list(_total_differences(manifest, runs, attachments[LISTING]))
    except (KeyError, TypeError, ValueError, AttributeError, csv.Error):
        runs, totals = None, ["The totals cannot be worked out again: the facts or the listing is missing or damaged."]
    found.expect(
        totals,
        f"The totals of {counted(manifest.totals.runs, 'run')} match when summed again from the facts and the listing.",
    )
    _check_signature(found, content, trusted_roots, signed=has_form or b"/ByteRange" in content)
    if not manifest.inputs and manifest.totals.runs:
        found.not_proved.append("That the facts are what the exports said: a public report names no exports.")
    elif exports:
        _check_exports(found, manifest, runs, exports)
    else:
        found.not_proved.append("That the facts are what the exports said: give the originals with --exports.")
    found.not_proved.append("That the exports are genuine and complete: a hash shows only that a file is unchanged.")
    return found


class _Unreadable(Exception):
    pass


def _open(content: bytes) -> tuple[dict[str, bytes], str, bool]:
    import pikepdf

    try:
        with pikepdf.open(io.BytesIO(content), attempt_recovery=False) as pdf:
            attachments = {name: file.get_file().read_bytes() for name, file in pdf.attachments.items()}
            return attachments, str(pdf.docinfo.get("/Keywords", "")), "/AcroForm" in pdf.Root
    except Exception as error:  # a changed byte can break the parser in any way, and each way means the same
        raise _Unreadable(str(error).rpartition(": ")[2]) from None


def _attachment_differences(manifest: Manifest, attachments: dict[str, bytes]) -> Iterator[str]:
    for listed_file in manifest.attachments:
        if listed_file.name not in attachments:
            yield f"The attachment {listed_file.name} is missing."
        elif hashlib.sha256(attachments[listed_file.name]).hexdigest() != listed_file.sha256:
            yield f"The attachment {listed_file.name} was changed."
    for name in sorted(attachments.keys() - {file.name for file in manifest.attachments}):
        yield f"The attachment {name} is not in the manifest."


def _total_differences(manifest: Manifest, runs: list[dict[str, Any]], listing: bytes) -> Iterator[str]:
    if totals_of((run["source"], run["verdict"], run["counts"]) for run in runs) != manifest.totals:
        yield f"The totals of {FACTS} differ from the manifest's."
    csv.field_size_limit(MAX_FIELD_CHARACTERS)
    reader = csv.reader(io.TextIOWrapper(io.BytesIO(listing), encoding="utf-8-sig", newline=""))
    header = next(reader, [])
    rows = [row for row in reader if row[header.index("kind")] == "run"]
    expected: Counter[str] = Counter()
    for counts in manifest.totals.counts.values():
        expected.update(counts)
    summed = {key: sum(int(cell) for row in rows if (cell := row[header.index(key)]).isdecimal()) for key in expected}
    if len(rows) < manifest.totals.runs or summed != dict(expected):
        yield f"The totals of {LISTING} differ from the manifest's."


def _check_signature(found: Verification, content: bytes, trusted_roots: Sequence[Path], *, signed: bool) -> None:
    if not signed:
        found.not_proved.append(
            "That the pages themselves are unaltered: the file is not signed, so whoever changed it could also have "
            "made the manifest and the report id match."
        )
        if trusted_roots:
            found.differences.append("The file is not signed, though --trust expects a signer.")
        return
    for signature in signatures(content, trusted_roots):
        found.expect(
            ["The signature is broken: the file was changed after it was signed."] if not signature.intact else [],
            f"The signature is intact: no byte has changed since it was signed as {signature.signer}.",
        )
        if signature.intact and signature.trusted:
            found.proved.append("The signature is trusted: its certificate leads to a trusted root.")
            found.not_proved.append("That the certificate has not been revoked: nothing is fetched.")
        elif signature.intact and trusted_roots:
            found.differences.append(
                "The signature is not trusted: its certificate does not lead to those given with --trust."
            )
        elif signature.intact:
            found.not_proved.append(
                "Who signed it: the signature is intact but not trusted. Give the signer's root with --trust."
            )


def _check_exports(
    found: Verification, manifest: Manifest, runs: list[dict[str, Any]] | None, exports: Sequence[ExportPath]
) -> None:
    wanted = {each.sha256: each for each in manifest.inputs}
    names, matched = set(), set()
    try:
        config = Config.model_validate({"mapping": manifest.mappings})
        options = {sha256: ReadOptions.model_validate(each.options) for sha256, each in wanted.items()}
    except ValidationError:
        found.differences.append("The manifest's options and mappings are not valid.")
        return

    def cited() -> Iterator[tuple[Given, bytes, ReadOptions]]:
        for given, content in contents_of(exports):
            sha256 = hashlib.sha256(content).hexdigest()
            if sha256 not in wanted:
                names.add(given.path.name)
            elif sha256 not in matched:
                matched.add(sha256)
                # Under its name at the time, since a session log is known by that.
                named = Given(given.path.parent / Path(wanted[sha256].name).name, content=content)
                yield named, content, options[sha256]

    with open_history(None) as history:
        add_contents(history, cited(), config, Intake())
        absent = [each for sha256, each in wanted.items() if sha256 not in matched and each.size]
        found.expect(
            [f"The export {each.name} {'was changed' if each.name in names else 'is missing'}." for each in absent],
            f"{counted(len(matched), 'export matches its hash', 'exports match their hashes')} in the manifest.",
        )
        if absent or runs is None:
            found.not_proved.append("That the facts are what the exports said: they were not read again.")
            return
        again = [to_jsonable_python(run_data(run, with_units=False)) for run in each_alone(history, config)]
    found.expect(
        list(_fact_differences(manifest, runs, again)),
        "Read again, the exports give the same runs, statuses, times and counts.",
    )


def _fact_differences(manifest: Manifest, reported: list[dict[str, Any]], again: list[dict[str, Any]]) -> Iterator[str]:
    """Job names are not compared: one may come from the folder that an export was in."""

    def facts(run: dict[str, Any]) -> str:
        return json.dumps([run.get(name) for name in ("source", "id", "started", *_COMPARED)], sort_keys=True)

    def label(run: dict[str, Any]) -> str:
        return f"{run.get('job')} {run.get('id') or run.get('started')}"

    said, found = Counter(map(facts, reported)), Counter(map(facts, again))
    unsupported = said - found
    if unsupported:
        names = listed([label(run) for run in reported if facts(run) in unsupported], 10)
        yield f"The exports do not give these runs as reported: {names}."
    if (period := manifest.period) and not unsupported and (unreported := found - said):
        jobs = {(run["source"], run["job"]) for run in reported}
        left_out = [
            label(run)
            for run in again
            if facts(run) in unreported and (not period.filtered or (run["source"], run["job"]) in jobs)
            if (time := run["started"] or run["ended"]) and period.start <= datetime.fromisoformat(time) < period.end
        ]
        if left_out:
            yield f"The exports hold runs of the period that the report leaves out: {listed(left_out, 10)}."
