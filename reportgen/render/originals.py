"""The original exports as attachments. They may hold secrets, so this is only ever done on request."""

import hashlib
from collections.abc import Iterable, Sequence

from reportgen.errors import UsageError
from reportgen.exports.files import rereadable
from reportgen.history.intake import ExportPath, contents_of
from reportgen.model import Export
from reportgen.phrases import listed
from reportgen.render.pdf.evidence import Attached


class Originals:
    """The files in some places, by their hashes. Each is read again only for the PDFs that it goes into."""

    def __init__(self, places: Sequence[ExportPath]) -> None:
        self._wanted = bool(places)
        self._files = {
            hashlib.sha256(content).hexdigest(): rereadable(given, content) for given, content in contents_of(places)
        }

    def of(self, exports: Iterable[Export]) -> list[Attached]:
        """Each of `exports`; none if there are no places."""
        wanted = {export.sha256: export for export in exports if export.size and self._wanted}
        files = [self._files[sha256] for sha256 in wanted if sha256 in self._files]
        found = {hashlib.sha256(content).hexdigest(): content for file in files for _, content in contents_of([file])}
        if missing := [export.name for sha256, export in wanted.items() if sha256 not in found]:
            raise UsageError(f"--attach-exports: these inputs are not there, or have changed: {listed(missing, 10)}.")
        return [
            Attached(f"{sha256[:8]}-{export.name}", found[sha256], "An original export, not redacted", "Source")
            for sha256, export in wanted.items()
        ]
