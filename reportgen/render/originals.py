"""The original exports as attachments. They may hold secrets, so this is only ever done on request."""

import hashlib
from collections.abc import Iterable, Sequence

from reportgen.errors import UsageError
from reportgen.history.intake import ExportPath, contents_of
from reportgen.model import Export
from reportgen.phrases import listed
from reportgen.render.pdf.evidence import Attached


def originals_of(exports: Iterable[Export], places: Sequence[ExportPath]) -> list[Attached]:
    """Each of `exports`, found among `places` by its hash; none if there are no places."""
    wanted = {export.sha256: export for export in exports if export.size} if places else {}
    found = {
        sha256: content
        for _, content in contents_of(places)
        if (sha256 := hashlib.sha256(content).hexdigest()) in wanted
    }
    if missing := [export.name for sha256, export in wanted.items() if sha256 not in found]:
        raise UsageError(f"--attach-exports: these inputs are not there, or have changed: {listed(missing, 10)}.")
    return [
        Attached(f"{sha256[:8]}-{export.name}", found[sha256], "An original export, not redacted", "Source")
        for sha256, export in wanted.items()
    ]
