"""One account of a run from all its versions. The result never depends on the order in which they came."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any, NamedTuple

from reportgen.history.identity import seconds
from reportgen.metrics import combined_state, last_heard, reach_of, severity, span_of_tree, walk
from reportgen.model import ACTIVE, ENDED, Counts, Outcome, Run, Series, Unit

_SAME_END_SECONDS = 5  # two payloads of one run disagree by about this much
_ROUNDED_SECONDS = 60  # a console shows minutes


class Merged(NamedTuple):
    run: Run
    current: Run  # the version whose status stands
    detail_is_earlier: bool = False  # the units are from before the run changed, and later exports have none


def merge(versions: Sequence[Run]) -> Merged:
    """`versions` come in the order of their hashes, which settles any tie that the facts do not."""
    if len(versions) == 1 and not versions[0].derived:
        return Merged(versions[0], versions[0])
    newest_first = sorted(versions, key=_recency, reverse=True)
    fragments = [version for version in newest_first if version.derived]
    whole = [version for version in newest_first if not version.derived]
    current = _current(whole) if whole else fragments[0]
    alike = [current, *(version for version in whole if version is not current and _same_moment(version, current))]
    detailed = [version for version in alike if version.units]
    detail_is_earlier = False
    if not detailed and not fragments and (earlier := [version for version in whole if version.units]):
        detailed = [version for version in earlier if _same_moment(version, earlier[0])]
        detail_is_earlier = earlier[0].state != current.state or current.state in ACTIVE
    used = [*alike, *(version for version in detailed + fragments if not any(version is other for other in alike))]
    everything = [current, *newest_first]
    units: tuple[Unit, ...] = ()
    for version in detailed + fragments:
        units = union(units, version.units)
    update: dict[str, Any] = {
        name: next((value for version in everything if (value := getattr(version, name))), getattr(current, name))
        for name in ("job_id", "id", "number", "mode", "started", "started_by", "continuous", "test")
    }
    update |= {
        "job": next((version.job for version in everything if not version.job_guessed), current.job),
        "ended": next(filter(None, (version.ended for version in alike)), None),
        "message": next(filter(None, (version.message for version in alike)), ""),
        "counts": _filled(version.counts for version in used if not (detail_is_earlier and version.units)),
        "properties": {label: value for version in everything[::-1] for label, value in version.properties.items()},
        "units": units,
        "alerts": tuple(
            sorted({a for v in versions for a in v.alerts}, key=lambda a: (seconds(a.time), a.text, a.code, a.level))
        ),
        "series": _joined_series(newest_first),
        "reasons": next(filter(None, (version.reasons for version in used)), ()),
        "log": next(filter(None, (version.log for version in used)), ()),
        "links": tuple(sorted({link for version in versions for link in version.links})),
        "known_as": tuple(sorted({name for version in versions for name in version.known_as})),
        "unreadable": _still_unreadable(used),
    }
    if current.derived:
        update |= _from_units(current, units)
    return Merged(replace(current, **update), current, detail_is_earlier)


def _richness(run: Run) -> tuple[int, int, bool]:
    rows = sum(1 + len(unit.stages) for unit in walk(run.units, superseded=True)) + len(run.alerts)
    return rows, sum(value is not None for value in run.counts.values()), run.ended is not None


def _progress(step: Outcome) -> int:
    return sum(value or 0 for value in step.counts.values())


def _recency(run: Run) -> tuple[object, ...]:
    return seconds(last_heard(run)), run.state in ENDED, _progress(run), -severity(run.state), _richness(run)


def _current(newest_first: list[Run]) -> Run:
    newest = newest_first[0]
    ended = [version for version in newest_first if version.state in ENDED]
    if not ended:
        return newest
    # A list that gives a batch run's outcome without its end is still later than a snapshot of it running.
    end_unknown = ended[0].ended is None and ended[0].duration is None and not newest.continuous
    if not end_unknown and seconds(last_heard(newest)) - seconds(last_heard(ended[0])) > _ROUNDED_SECONDS:
        return newest
    latest = seconds(last_heard(ended[0]))
    tied = [version for version in ended if latest - seconds(last_heard(version)) <= _SAME_END_SECONDS]
    # Where accounts of the same moment disagree, success does not win; then the fullest does.
    return max(tied, key=lambda version: (version.state != "succeeded", _richness(version)))


def _same_moment(one: Run, other: Run) -> bool:
    if one.state in ENDED and other.state in ENDED:
        apart = abs(seconds(reach_of(one)) - seconds(reach_of(other)))
        return apart <= (_ROUNDED_SECONDS if one.state == other.state else _SAME_END_SECONDS)
    return (one.state, reach_of(one), one.updated, one.counts) == (
        other.state,
        reach_of(other),
        other.updated,
        other.counts,
    )


def _filled(preferred_first: Iterable[Counts]) -> Counts:
    counts: Counts = {}
    for given in preferred_first:
        counts |= {key: value for key, value in given.items() if counts.get(key) is None}
    return counts


def _from_units(run: Run, units: Sequence[Unit]) -> dict[str, Any]:
    state = combined_state(units)
    if any(unit.state in ("running", "queued") for unit in walk(units)) and run.ended is None:
        state = "running" if state in ("running", "queued") else "degraded"
    started, reach = span_of_tree(units)
    ended = run.ended or (reach if state not in ACTIVE and run.duration is None else None)
    return {"state": state, "started": min(filter(None, (run.started, started)), default=None), "ended": ended}


def _still_unreadable(versions: Sequence[Run]) -> tuple[str, ...]:
    """A lost record stays lost until a clean export of the same moment holds more than the faulty one."""
    if not any(version.unreadable for version in versions):
        return ()
    fullest_clean = max((_richness(version) for version in versions if not version.unreadable), default=(-1, 0, False))
    faulty = (version for version in versions if _richness(version) >= fullest_clean)
    return tuple(sorted({message for version in faulty for message in version.unreadable}))


def _joined_series(newest_first: Sequence[Run]) -> tuple[Series, ...]:
    points: dict[tuple[str, str], dict[datetime, float]] = {}
    for version in newest_first[::-1]:
        for series in version.series:
            points.setdefault((series.name, series.measure), {}).update(series.points)
    return tuple(
        Series(name=name, measure=measure, points=tuple(sorted(values.items())))
        for (name, measure), values in sorted(points.items())
    )


def union(preferred: Sequence[Unit], others: Sequence[Unit]) -> tuple[Unit, ...]:
    """Both lists of units, with a unit that is in both given once."""
    if not (preferred and others):
        return (*preferred, *others)
    units = list(preferred)
    unmatched: dict[tuple[str, str], list[int]] = {}
    for at, unit in enumerate(units):
        unmatched.setdefault((unit.kind, unit.name), []).append(at)
    for other in others:
        places = unmatched.get((other.kind, other.name), [])
        place = next((at for at in places if units[at].id == other.id or not (units[at].id and other.id)), None)
        if place is None:
            units.append(other)
        else:
            places.remove(place)
            units[place] = _combined(units[place], other)
    return tuple(units)


def _combined(one: Unit, other: Unit) -> Unit:
    if one == other:
        return one
    if one.state and other.state:
        one, other = sorted(
            (one, other),
            key=lambda u: (seconds(reach_of(u)), u.state in ENDED, _progress(u), -severity(u.state)),
            reverse=True,
        )
    stages = {(stage.name, stage.started): stage for stage in (*other.stages, *one.stages)}
    same_state = one.state == other.state
    return replace(
        one,
        id=one.id or other.id,
        counts=_filled([one.counts, other.counts]) if same_state else one.counts or other.counts,
        properties=other.properties | one.properties,
        stages=tuple(sorted(stages.values(), key=lambda stage: seconds(stage.started))),
        units=union(one.units, other.units),
    )


def with_parts(run: Run, parts: Sequence[Run]) -> Run:
    """Put what other records tell of a run's parts (a session log, a child's own entry) under those parts."""
    waiting = {name: part for part in parts for name in part.known_as}

    def grafted(links: Sequence[str], units: tuple[Unit, ...]) -> tuple[tuple[Unit, ...], list[Run]]:
        own = [part for link in links if (part := waiting.pop(link, None))]
        units = tuple(map(graft, units))
        for part in own:
            units = union(units, grafted(part.links, part.units)[0])
        return units, own

    def graft(unit: Unit) -> Unit:
        units, own = grafted(unit.links, unit.units)
        message = unit.message or next((part.message for part in own if part.message and not part.log), "")
        counts = _filled([unit.counts, *(part.counts for part in own)])
        return replace(unit, units=units, message=message, counts=counts)

    return replace(
        run,
        units=grafted(run.links, run.units)[0],
        log=tuple(dict.fromkeys(line for each in (run, *parts) for line in each.log)),
        unreadable=tuple(dict.fromkeys(text for each in (run, *parts) for text in each.unreadable)),
    )
