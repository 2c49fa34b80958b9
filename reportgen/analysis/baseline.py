"""What is usual for a job, from its earlier healthy runs only. docs/history.md has the method and its figures."""

import math
from bisect import bisect_left
from collections import defaultdict, deque
from collections.abc import Iterator
from datetime import datetime, tzinfo
from itertools import pairwise
from statistics import median

from reportgen import phrases
from reportgen.analysis.brief import Brief, Usual
from reportgen.model import Finding
from reportgen.rules import finding

# A run is judged by the runs of this many days or this many runs before it, whichever reaches further back.
WINDOW_DAYS = 70
WINDOW_RUNS = 60

_FEWEST_RUNS = 10
_FEWEST_PEERS = 3
_LEAST_FACTOR = 1.8
_SIGMAS = 2.9
_LEAST_SECONDS = 60
_LEAST_ROWS = 100
_LEAST_FILES = 5


class _Samples:
    """The last few values of something, each with the position of its run."""

    def __init__(self, most: int) -> None:
        self._positions: deque[int] = deque(maxlen=most)
        self._values: deque[float] = deque(maxlen=most)

    def add(self, position: int, value: float) -> None:
        self._positions.append(position)
        self._values.append(value)

    def since(self, oldest: int) -> list[float]:
        return list(self._values)[bisect_left(self._positions, oldest) :]


def _log_ratio(value: float, expected: float) -> float:
    return math.log((value + 1) / (expected + 1))


def _spread(residuals: list[float]) -> float:
    """A standard deviation from the smallest four fifths: past faults do not widen it, and it varies little."""
    smallest = sorted(map(abs, residuals))[: math.ceil(0.8 * len(residuals))]
    return sum(smallest) / len(smallest) / 0.559  # that mean, for a standard normal distribution


class _Measure:
    """One figure of the runs of one mode."""

    def __init__(self) -> None:
        self._slots: defaultdict[object, _Samples] = defaultdict(lambda: _Samples(8))
        self._recent = _Samples(30)
        self._residuals = _Samples(40)

    def add(self, position: int, when: datetime, value: float, usual: Usual | None) -> None:
        self._recent.add(position, value)
        for slot in ((when.weekday(), when.hour), when.weekday()):
            self._slots[slot].add(position, value)
        if usual:
            self._residuals.add(position, _log_ratio(value, usual.median))

    def usual(self, oldest: int, when: datetime, *, hourly: bool) -> Usual | None:
        peers, recent = self._slots[when.weekday(), when.hour].since(oldest), self._recent.since(oldest)
        if len(peers) < _FEWEST_PEERS and not hourly:
            peers = self._slots[when.weekday()].since(oldest)
        if len(recent) < _FEWEST_RUNS or (hourly and not peers):
            return None
        if len(peers) < _FEWEST_PEERS:
            # Too few of this weekday to know its level: only what is outside all recent runs is unusual.
            everything = sorted(recent)[1:-1] + peers  # less the extremes, which may be faults themselves
            return Usual(
                median=median(peers or everything),
                low=min(everything) / _LEAST_FACTOR,
                high=max(everything) * _LEAST_FACTOR,
            )
        expected = median(peers)
        residuals = self._residuals.since(oldest)
        latest = residuals[-5:]
        if len(residuals) < _FEWEST_RUNS:
            residuals += [_log_ratio(value, expected) for value in peers]
        factor = max(_LEAST_FACTOR, math.exp(min(_SIGMAS * _spread(residuals), 20)))
        low, high = expected / factor, expected * factor
        # After a lasting change, the new level is usual long before every weekday has seen it.
        if len(latest) == 5:
            shift = math.exp(median(latest))
            low, high = (
                (low * shift, high) if shift < 1 / factor else (low, high * shift) if shift > factor else (low, high)
            )
        return Usual(median=expected, low=0 if min(peers) == 0 else low, high=high)


class Baseline:
    """Feed it a job's runs in order. What it says of a run depends only on the runs from `oldest` on."""

    def __init__(self, zone: tzinfo) -> None:
        self._zone = zone
        self._measures: dict[str, tuple[_Measure, _Measure, _Samples]] = {}

    def add(self, position: int, brief: Brief) -> None:
        if not (brief.succeeded and brief.real and brief.time) or brief.continuous:
            return
        if brief.mode not in self._measures:
            self._measures[brief.mode] = (_Measure(), _Measure(), _Samples(6))
        durations, volumes, starts = self._measures[brief.mode]
        when = datetime.fromtimestamp(brief.time, self._zone)
        starts.add(position, brief.time)
        if brief.duration is not None:
            durations.add(position, when, brief.duration, brief.usual_duration)
        if brief.volume is not None:
            volumes.add(position, when, brief.volume, brief.usual_volume)

    def usual(self, oldest: int, mode: str, time: float) -> tuple[Usual | None, Usual | None]:
        """The usual duration and volume of a run at this time."""
        if mode not in self._measures or not time:
            return None, None
        durations, volumes, starts = self._measures[mode]
        when = datetime.fromtimestamp(time, self._zone)
        latest = starts.since(oldest)
        # A job that runs several times a day may have a pattern within the day, so the hour must match too.
        hourly = len(latest) > 2 and median(later - earlier for earlier, later in pairwise(latest)) < 16 * 3600
        return durations.usual(oldest, when, hourly=hourly), volumes.usual(oldest, when, hourly=hourly)


def anomalies(
    duration: float | None, volume: int | None, usual: tuple[Usual | None, Usual | None], noun: str
) -> Iterator[Finding]:
    time, amount = usual
    if time and duration is not None and duration > max(time.high, time.median + _LEAST_SECONDS):
        times = f"{duration / time.median:.1f} times" if time.median else "far more than"
        yield finding(
            "slow-run", f"It took {phrases.duration(duration)}, {times} the usual {phrases.duration(time.median)}."
        )
    if amount and volume is not None and not amount.low <= volume <= amount.high:
        least = _LEAST_FILES if noun == "file" else _LEAST_ROWS
        expected = f"{round(amount.median):,}"
        if volume == 0 and amount.median >= least / 10:
            yield finding("unusual-volume", f"It moved no {noun}s, where {expected} is usual.")
        elif abs(volume - amount.median) >= least:
            yield finding("unusual-volume", f"It moved {phrases.counted(volume, noun)}, where {expected} is usual.")
