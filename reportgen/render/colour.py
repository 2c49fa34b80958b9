"""Keeping the user's accent colour readable."""

_LEAST_CONTRAST = 4.6  # a little over WCAG's 4.5 for text


def _channels(colour: str) -> list[float]:
    return [int(colour[at : at + 2], 16) / 255 for at in (1, 3, 5)]


def _luminance(channels: list[float]) -> float:
    linear = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2] + 0.05


def legible_on(colour: str, background: str) -> str:
    """The colour, darkened or lightened just enough for text on this background."""
    channels, behind = _channels(colour), _luminance(_channels(background))
    dark = behind < 0.5
    # Light text on a dark page needs more contrast to look as clear.
    while max(_luminance(channels), behind) / min(_luminance(channels), behind) < _LEAST_CONTRAST + 2 * dark:
        channels = [c + (dark - c) * 0.05 for c in channels]
    return "#" + "".join(f"{round(c * 255):02x}" for c in channels)
