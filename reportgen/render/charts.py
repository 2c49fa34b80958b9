"""Charts as inline SVG, the same on screen and on paper.

An SVG holds only shapes, one path a colour, and stretches to its box. Its labels are HTML beside it, so they stay
legible on a phone.
Colours are attributes, since WeasyPrint styles no inline SVG; the dark theme restyles by class.
"""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from markupsafe import Markup, escape

COLOURS = {
    "ok": "#3f9d6b",
    "failed": "#cf3f36",
    "missed": "#cf3f36",
    "attention": "#e3a21a",
    "pending": "#4b83dc",
    "stopped": "#7b8494",
    "unknown": "#9a86c8",
    "skipped": "#b9c0cb",
    "": "#8da2c0",
    "rule": "#e1e5eb",
    "band": "#e4ebf6",
    "c0": "#2f5fb3",
    "c1": "#a9c0e8",
    "c2": "#1c8c8c",
    "c3": "#b08bd0",
    "c4": "#6d7787",
}
_WIDTH = 1000
_LINE_WIDTH = 300  # near its size on paper, where a stroke is stretched with the rest
_ROW = 20
_HEIGHT = 160
_TICK_STEPS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200, 86400)
_AXIS_STEPS = (*_TICK_STEPS, *(86400 * 2**power for power in range(1, 16)))
_HALF_HEIGHTS = sorted({*_TICK_STEPS, 20, 45, 90, 180, 240, 420, 1200, 2700, 5400, 14400})


class Key(NamedTuple):
    colour: str
    label: str


class Chart(NamedTuple):
    svg: Markup
    x_labels: Sequence[str] = ()  # evenly spaced, from edge to edge
    y_labels: Sequence[str] = ()  # top first
    legend: Sequence[Key] = ()
    title: str = ""


Bar = tuple[float, float, str]  # start, end, colour


def series_colour(place: int) -> str:
    return f"c{min(place, 4)}"


def _svg(
    label: str, height: float, fills: dict[str, list[str]], more: str = "", width: int = _WIDTH, kind: str = "plot"
) -> Markup:
    paths = "".join(
        f'<path class="f-{colour}" fill="{COLOURS[colour]}" d="{"".join(parts)}"/>'
        for colour, parts in fills.items()
        if parts
    )
    return Markup(
        f'<svg class="{kind}" role="img" aria-label="{escape(label)}" width="{width}" height="{height:.0f}" '
        f'viewBox="0 0 {width} {height:.0f}" preserveAspectRatio="none">{paths}{more}</svg>'
    )


def _box(x: float, y: float, width: float, height: float) -> str:
    return f"M{x:.1f} {y:.1f}h{width:.1f}v{height:.1f}h{-width:.1f}z"


def _line(points: Iterable[tuple[float, float]], colour: str, dashed: bool = False) -> str:
    path = "L".join(f"{x:.1f} {y:.1f}" for x, y in points)
    dashes = ' stroke-dasharray="6 4"' if dashed else ""
    return (
        f'<path class="l-{colour}" fill="none" stroke="{COLOURS[colour]}" stroke-width="1.6" stroke-linecap="round" '
        f'stroke-linejoin="round" vector-effect="non-scaling-stroke"{dashes} d="M{path}h0.1"/>'
    )


def shares(label: str, parts: Sequence[tuple[str, float, str]]) -> Chart:
    """One stacked bar of (colour, amount, caption). The smallest part stays visible."""
    total = sum(amount for _, amount, _ in parts) or 1
    widths = [max(amount / total, 0.008) for _, amount, _ in parts]
    fills: dict[str, list[str]] = {}
    x, scale = 0.0, (_WIDTH + 2) / sum(widths)
    for (colour, _, _), width in zip(parts, widths, strict=True):
        fills.setdefault(colour, []).append(_box(x, 0, width * scale - 2, 10))
        x += width * scale
    return Chart(_svg(label, 10, fills, kind="bar"), legend=[Key(colour, caption) for colour, _, caption in parts])


def time_axis(start: float, end: float) -> tuple[float, float]:
    """A start and a step such that four steps cover the span, on round times."""
    for step in _AXIS_STEPS[bisect_left(_AXIS_STEPS, (end - start) / 4, hi=len(_AXIS_STEPS) - 1) :]:
        first = start // min(step, 3600) * min(step, 3600)
        if first + 4 * step >= end:
            break
    return first, step


def gantt(label: str, rows: Sequence[Sequence[Bar]], start: float, end: float) -> Markup:
    scale, height = _WIDTH / (end - start), _ROW * len(rows)
    fills = defaultdict(list, rule=[f"M{x} 0h1v{height}h-1z" for x in (0, 250, 500, 750, 999)])
    for place, bars in enumerate(rows):
        y = place * _ROW + 4
        for first, last, colour in bars:
            x, right = round((first - start) * scale), round((last - start) * scale)
            if not 0 <= x <= right - 3 <= _WIDTH - 3:  # it is cut to the chart, and kept wide enough to see
                x = min(max(x, 0), _WIDTH - 3)
                right = max(min(right, _WIDTH), x + 3)
            fills[colour].append(f"M{x} {y}H{right}v12H{x}z")
    # Failures are drawn last, so that nothing covers them.
    return _svg(label, height, dict(sorted(fills.items(), key=lambda fill: fill[0] == "failed")))


def _round_top(value: float, steps: Sequence[float] = ()) -> float:
    """The least round figure at or above a value whose half is round too."""
    if half := next((step for step in steps if 2 * step >= value), None):
        return 2 * half
    power = 10.0 ** math.floor(math.log10(max(value, 1)))
    return (
        next(power * factor for factor in (2, 4, 6, 8, 10) if power * factor >= value)
        if value > 1.2 * power or power < 10
        else 1.2 * power
    )


def _rules() -> list[str]:
    return [_box(0, y, _WIDTH, 1) for y in (0, _HEIGHT / 2, _HEIGHT - 1)]


def columns(
    label: str,
    stacks: Sequence[Sequence[tuple[float, str]]],
    usual: Sequence[tuple[float, float] | None],
    show: Callable[[float], str],
    *,
    of_time: bool = False,
) -> Chart:
    """A column of (amount, colour) parts for each run, over the range that was usual for it."""
    tallest = max(sum(amount for amount, _ in stack) for stack in stacks)
    band_top = max((band[1] for band in usual if band), default=0)
    top = _round_top(max(tallest, min(band_top, 1.25 * tallest)), _HALF_HEIGHTS if of_time else ())
    slot, scale = _WIDTH / len(stacks), _HEIGHT / top
    fills: dict[str, list[str]] = {"band": [], "rule": _rules()}
    for place, (stack, band) in enumerate(zip(stacks, usual, strict=True)):
        x, width = place * slot, min(0.6 * slot, 30)
        if band:
            low, high = min(band[0], top) * scale, min(band[1], top) * scale
            fills["band"].append(_box(x, _HEIGHT - high, slot + 0.1, high - low))
        y = float(_HEIGHT)
        for amount, colour in stack:
            height = amount * scale if len(stack) > 1 else max(amount * scale, 2.5)
            fills.setdefault(colour, []).append(_box(x + (slot - width) / 2, (y := y - height), width, height))
    return Chart(_svg(label, _HEIGHT, fills), y_labels=[show(top), show(top / 2), "0"], title=label)


def lines(
    label: str, series: Sequence[tuple[str, Sequence[tuple[float, float]]]], show: Callable[[float], str]
) -> Chart:
    start, end = min(points[0][0] for _, points in series), max(points[-1][0] for _, points in series)
    top = _round_top(max(value for _, points in series for _, value in points))
    drawn = []
    for place, (_, points) in enumerate(series):
        scaled = [
            (2 + (time - start) / (end - start or 1) * (_LINE_WIDTH - 4), _HEIGHT - 2 - value / top * (_HEIGHT - 4))
            for time, value in points
        ]
        drawn.append(_line(_thinned(scaled), series_colour(2 * place), dashed=place > 0))
    legend = [
        Key(series_colour(2 * place), f"{name} ({'dashed' if place else 'solid'})")
        for place, (name, _) in enumerate(series)
    ]
    return Chart(
        _svg(label, _HEIGHT, {"rule": _rules()}, "".join(drawn), _LINE_WIDTH),
        y_labels=[show(top), show(top / 2), "0"],
        legend=legend,
        title=label,
    )


def _thinned(points: list[tuple[float, float]]) -> list[tuple[float, float]]:
    """At most a lowest and a highest point for each unit of width, so that no dip or spike is lost."""
    if len(points) <= 2 * _LINE_WIDTH:
        return points
    buckets: dict[float, list[tuple[float, float]]] = {}
    for point in points:
        buckets.setdefault(point[0] // 1, []).append(point)
    return [
        point
        for bucket in buckets.values()
        for point in sorted({min(bucket, key=lambda p: p[1]), max(bucket, key=lambda p: p[1])})
    ]


def sparkline(label: str, values: Sequence[float]) -> Markup:
    if len(values) < 2:
        return Markup("")
    top = max(values) or 1
    points = [(1 + 62 * place / (len(values) - 1), 16 - 14 * value / top) for place, value in enumerate(values)]
    return _svg(label, 18, {}, _line(points, ""), width=64, kind="spark")
