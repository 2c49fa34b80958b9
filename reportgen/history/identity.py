"""What makes two records one run.

A record's key is the best identity that it has: task id over name, run id over start time. Records of one run
may still have different keys, because one payload knows the task id and another only the name. So a record
*offers* the weaker names by which a better one could know it, and *claims* those of weaker records, and of
records that describe one of its parts. An offer that falls in a claim's time window joins the two.
"""

import hashlib
import math
from datetime import datetime
from typing import NamedTuple

from pydantic_core import to_json

from reportgen.metrics import reach_of, walk
from reportgen.model import ENDED, Run
from reportgen.sources.reading import UUID

SEPARATOR = "\x1f"  # never in an export's text, which is cleaned of control characters
NO_TIME = 0.0
_DAY = 86400
_ZONE_SLACK = 1.5 * _DAY  # a console or a log may have been read in the wrong zone


class Offer(NamedTuple):
    token: int
    at: float


class Claim(NamedTuple):
    token: int
    earliest: float
    latest: float
    as_part: bool = False


def digest(*parts: object) -> int:
    """A 63-bit hash, which SQLite keeps as an integer."""
    text = SEPARATOR.join(map(str, parts)).encode(errors="replace")
    return int.from_bytes(hashlib.blake2b(text, digest_size=8).digest()) >> 1


def job_key(run: Run) -> str:
    return SEPARATOR.join((run.source, run.scope, "id" if run.job_id else "name", run.job_id or run.job))


def seconds(moment: datetime | None) -> float:
    return moment.timestamp() if moment else NO_TIME


def _moment(run: Run) -> datetime | None:
    """The time that tells a run with no id from the others."""
    return (run.start_is_shared and run.ended) or run.started or run.ended


def _mode(run: Run) -> tuple[str, ...]:
    """What else it takes, beside that time, to tell the run from the others."""
    if not run.modes_overlap or run.derived:
        return ()
    # A run may be skipped just because another had started.
    return tuple(filter(None, (run.mode, "skipped" if run.state == "skipped" else "")))


def run_key(run: Run) -> str:
    reference = run.number or run.id
    if len(reference) == 36 and UUID.fullmatch(reference):  # unique whatever the job is called
        return SEPARATOR.join((run.source, run.scope, "", "", "#", reference))
    if reference:
        return SEPARATOR.join((job_key(run), "#", reference))
    if moment := _moment(run):
        when = " ".join((f"{moment:%Y%m%dT%H%M%S}", *_mode(run)))
        return SEPARATOR.join((job_key(run), "@" if moment is run.started else "end", when))
    return SEPARATOR.join((job_key(run), "rows", f"{digest(*(to_json(unit) for unit in run.units)):x}"))


def part_token(scope: str, name: str) -> int:
    return digest(scope, name)


def offers(run: Run) -> list[Offer]:
    at = seconds(run.started or run.ended)
    found = [Offer(part_token(run.scope, name), at) for name in run.known_as]
    reference = run.number or run.id
    if reference and run.job_guessed:
        found.append(Offer(digest(run.source, run.scope, "any job", reference), at))
    if reference and not run.job_id:
        found.append(Offer(digest(run.source, run.scope, run.job, "#", reference), at))
    if not reference and (moment := _moment(run)):
        kind = "during" if run.derived else "start" if moment is run.started else "end"
        token = digest(run.source, run.scope, run.job, " ".join((kind, *_mode(run))), seconds(moment) // _DAY)
        found.append(Offer(token, seconds(moment)))
    return found


def claims(run: Run) -> list[Claim]:
    start, end = seconds(run.started or run.ended), seconds(reach_of(run))
    earliest, latest = (start - _ZONE_SLACK, end + _ZONE_SLACK) if start else (-math.inf, math.inf)
    parts = [*run.links, *(link for unit in walk(run.units, superseded=True) if unit.links for link in unit.links)]
    found = [Claim(part_token(run.scope, name), earliest, latest, as_part=True) for name in parts]
    if run.job_guessed and run.job_id:
        return found
    reference = run.number or run.id
    if reference and not run.job_guessed:
        found.append(Claim(digest(run.source, run.scope, "any job", reference), earliest, latest))
    if reference and run.job_id:
        found.append(Claim(digest(run.source, run.scope, run.job, "#", reference), earliest, latest))
    if not start or run.derived:
        return found
    # A console may show only the minute.
    windows = [("during", start, min(end, start + 2 * _DAY))]
    if reference or run.job_id or _mode(run) or _moment(run) is not run.started:
        windows.append(("start", start // 60 * 60, start + 1))
    if reference and _mode(run):
        windows.append((" ".join(("start", *_mode(run))), start // 60 * 60, start + 1))
    if reference and run.start_is_shared and (run.ended or (run.duration and run.state in ENDED)):
        windows.append(("end", (end - 1) // 60 * 60, end + 1))
    for kind, first, last in windows:
        days = range(int(first // _DAY), int(last // _DAY) + 1)
        found += [Claim(digest(run.source, run.scope, run.job, kind, float(day)), first, last) for day in days]
    return found
