"""Durations as consoles, spreadsheets and APIs write them."""

import re
from datetime import date, datetime, time, timedelta

from reportgen.exports.faults import BadCell
from reportgen.exports.numbers import Numbers, is_blank

_SPELLINGS = {
    0.001: "ms msec millis millisecond milliseconds",
    1: "s sec secs second seconds sek",
    60: "m min mins minute minutes",
    3600: "h hr hrs hour hours std",
    86400: "d day days",
}
SECONDS_IN: dict[str, float] = {word: seconds for seconds, words in _SPELLINGS.items() for word in words.split()}

_LONGEST = 20 * 366 * 86400
_CLOCK = re.compile(
    r"(?:(\d{1,4})(?:\.| ?d(?:ays?)?,? ?))?(\d{1,6}):([0-5]?\d):([0-5]?\d(?:[.,]\d{1,9})?)(?: ?([ap])m)?"
)
_TWO_PARTS = re.compile(r"(\d{1,5}):([0-5]\d(?:[.,]\d{1,3})?)")
_WORDS = re.compile(r"(\d{1,12}(?:[.,]\d{1,9})?) ?([a-z]+)\.?[ ,:]*(?:and )?")


def read_duration(value: object, unit: str | None, numbers: Numbers, elapsed: float | None) -> float | None:
    """Seconds. `unit` is that of a bare number, if known; `elapsed` is end less start, which settles any doubt."""
    if is_blank(value):
        return None
    readings = _readings(value, unit, numbers)
    if elapsed is not None and len(readings) > 1:
        return elapsed
    if len(readings) > 1:
        raise BadCell("which has no unit; write it as hh:mm:ss, or name the unit in the label, as in 'Duration (s)'")
    if not readings or not 0 <= readings[0] <= _LONGEST:
        raise BadCell("not a duration such as 01:05:10 or 1h 5m 10s")
    return round(readings[0], 6)


def _readings(value: object, unit: str | None, numbers: Numbers) -> list[float]:
    if isinstance(value, timedelta):
        return [value.total_seconds()]
    if isinstance(value, time):
        return [value.hour * 3600 + value.minute * 60 + value.second + value.microsecond / 1e6]
    if isinstance(value, date):  # a spreadsheet's way with 24 hours or more in a cell formatted as a time
        moment = value if isinstance(value, datetime) else datetime.combine(value, time())
        return [(moment - datetime(1899, 12, 31)).total_seconds()]
    if isinstance(value, str) and not value.isdecimal() and (written := _written(" ".join(value.lower().split()))):
        return written
    try:
        amount = _bare_number(value, unit, numbers)
    except BadCell:
        return []
    if unit or not amount:
        return [amount * SECONDS_IN[unit or "s"]]
    # A spreadsheet keeps a time as a fraction of a day, which then comes to whole seconds.
    if amount != round(amount, 3) and abs(amount * 86400 - round(amount * 86400)) < 0.05:
        return [round(amount * 86400)]
    return [amount, amount / 1000]


def _bare_number(value: object, unit: str | None, numbers: Numbers) -> float:
    try:
        return (numbers.count(value) if unit == "ms" else numbers.decimal(value)) or 0
    except BadCell:
        return numbers.decimal(value) or 0


def _written(text: str) -> list[float]:
    if len(text) > 80:
        return []
    if clock := _CLOCK.fullmatch(text):
        days, hours, minutes, seconds, half = clock.groups()
        hour = int(hours) % 12 + (12 if half == "p" else 0) if half else int(hours)
        return [int(days or 0) * 86400 + hour * 3600 + int(minutes) * 60 + float(seconds.replace(",", "."))]
    if parts := _TWO_PARTS.fullmatch(text):
        as_minutes = int(parts[1]) * 60 + float(parts[2].replace(",", "."))
        return [as_minutes] if not as_minutes or not parts[2].isdecimal() else [as_minutes, as_minutes * 60]
    if re.fullmatch(r"p(\d+d)?(t[\d.hms]+)?", text):  # ISO 8601
        text = text[1:].replace("t", "")
    text = re.sub(r"(?<=\d),(?=\d{3}\b)", "", text)
    words = _WORDS.findall(text)
    if words and not _WORDS.sub("", text) and all(unit in SECONDS_IN for _, unit in words):
        return [sum(float(amount.replace(",", ".")) * SECONDS_IN[unit] for amount, unit in words)]
    return []
