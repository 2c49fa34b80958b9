"""Numbers, spans of time and lists, in words."""

from collections.abc import Sequence

NOT_AVAILABLE = "N/A"


def number(value: int | None) -> str:
    return NOT_AVAILABLE if value is None else f"{value:,}"


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def percent(part: float, whole: float) -> str:
    """Never rounds to 0% or 100% unless that is exact."""
    if not whole:
        return NOT_AVAILABLE
    share = 100 * part / whole
    if 0 < share < 0.1:
        return "<0.1%"
    if 99.9 < share < 100:
        return ">99.9%"
    return f"{share:,.1f}".removesuffix(".0") + "%"


def duration(seconds: float | None) -> str:
    if seconds is None:
        return ""
    if seconds < 0.9995:
        return f"{seconds * 1000:.0f} ms" if seconds else "0s"
    if seconds < 59.5:
        return f"{seconds:.1f}".removesuffix(".0") + "s" if seconds < 10 else f"{seconds:.0f}s"
    minutes, rest = divmod(round(seconds), 60)
    if minutes < 60:
        return f"{minutes}m {rest:02}s"
    hours, minutes = divmod(minutes, 60)
    if hours < 48:
        return f"{hours}h {minutes:02}m"
    return f"{hours // 24}d {hours % 24}h"


def size(count: float | None) -> str:
    if count is None:
        return NOT_AVAILABLE
    for unit in ("B", "kB", "MB", "GB"):
        if count < 999.95:
            return f"{count:.1f}".removesuffix(".0") + f" {unit}"
        count /= 1000
    return f"{count:,.1f} TB"


def rate(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def listed(names: Sequence[str], most: int = 3) -> str:
    shown = [shortened(name, 120) for name in names[:most]]
    if len(names) > most:
        shown.append(f"{len(names) - most:,} more")
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def shortened(text: str, most: int) -> str:
    """One line of at most `most` characters."""
    line = " ".join(text[: most * 4].split())
    return line if len(line) <= most and len(text) <= most * 4 else line[: most - 1].rstrip() + "…"
