"""History as JSON Lines: for backups, for keeping in git, and for merging two histories."""

import gzip
import zlib
from collections.abc import Iterable, Iterator
from typing import IO, Literal

from pydantic import ValidationError

from reportgen.exports.faults import MAX_UNPACKED_BYTES, BadFile
from reportgen.exports.files import Given, open_bytes
from reportgen.history.store import History, pack
from reportgen.model import Export, Frozen, Run

_FIRST_LINE = b'{"reportgen_history":1}'
_LAST_LINE = b'{"end":true}'


class Sighting(Frozen):
    sha256: str
    place: str


class Line(Frozen):
    """One line of a history export: the header, an export, a version of a run with where it was seen, or the end."""

    reportgen_history: Literal[1] | None = None
    export: Export | None = None
    run: Run | None = None
    seen: tuple[Sighting, ...] = ()
    end: bool = False


def dump_lines(history: History) -> Iterator[bytes]:
    """Lines are in the order of their data, so a night's exports add lines and move none."""
    yield _FIRST_LINE
    for export in history.exports():
        yield Line(export=export).model_dump_json(exclude_defaults=True).encode()
    for run, origins in history.versions():
        seen = (Sighting(sha256=origin.export.sha256, place=origin.place).model_dump_json() for origin in origins)
        yield b'{"run":%b,"seen":[%b]}' % (run, ",".join(seen).encode())
    yield _LAST_LINE


def gzipped(pieces: Iterable[bytes]) -> Iterator[bytes]:
    packer = zlib.compressobj(wbits=16 + zlib.MAX_WBITS)
    yield from map(packer.compress, pieces)
    yield packer.flush()


def _open(given: Given) -> IO[bytes] | gzip.GzipFile:
    stream = open_bytes(given)
    is_gzip = stream.read(2) == b"\x1f\x8b"
    if is_gzip and given.content is None:
        stream.close()
        return gzip.GzipFile(given.path)
    stream.seek(0)
    return gzip.GzipFile(fileobj=stream) if is_gzip else stream


def is_dump(given: Given) -> bool:
    try:
        if given.content is None and not given.path.is_file():
            return False
        with _open(given) as stream:
            return b'{"reportgen_history":' in stream.read(30)
    except (OSError, EOFError, zlib.error):
        return False  # reading it as an export will say what is wrong


def restore(history: History, given: Given) -> list[Export]:
    """Add a dump's exports, line by line. A damaged dump adds nothing: a partial history would pass for a whole one."""
    exports: dict[str, Export] = {}
    rows: dict[str, int] = {}
    number, ended = 0, False
    with history.all_or_nothing(), _open(given) as stream:
        try:
            for number, text in enumerate(iter(lambda: stream.readline(MAX_UNPACKED_BYTES), b""), start=1):
                if not text.strip():
                    continue
                line = Line.model_validate_json(text.removeprefix(b"\xef\xbb\xbf"))
                if line.reportgen_history and number > 1 and not ended:
                    break
                ended = line.end
                if line.export:
                    exports[line.export.sha256] = line.export
                    known = history.export(line.export.sha256)
                    if known is None or (line.export.records and not known.records):
                        rows[line.export.sha256] = history.add_export(line.export)
                    elif not set(line.export.names) <= set(known.names):
                        # The same bytes, already here, may have been read with better options since.
                        names = tuple(sorted({*known.names, *line.export.names}))
                        history.amend_export(known.model_copy(update={"names": names}))
                if any(sighting.sha256 not in exports for sighting in line.seen) or (line.run and not line.seen):
                    raise BadFile(f"line {number}: its export is not listed above it, so nothing was restored")
                if line.run and (new := [sighting for sighting in line.seen if sighting.sha256 in rows]):
                    packed = pack(line.run)
                    for sighting in new:
                        history.add_version(packed, rows[sighting.sha256], sighting.place)
        except ValidationError as error:
            fault = error.errors()[0]
            what = "it is from a newer reportgen" if fault["loc"] == ("reportgen_history",) else fault["msg"]
            raise BadFile(f"line {number}: {what}, so nothing was restored") from None
        except (OSError, EOFError, zlib.error) as error:
            raise BadFile(f"after line {number}: {error}, so nothing was restored") from None
        if not ended:
            raise BadFile(f"the history export is cut short at line {number}, so nothing was restored")
    return list(exports.values())
