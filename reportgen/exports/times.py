"""Dates and times as consoles, spreadsheets and APIs write them. Nothing here guesses between two readings."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from functools import cache, cached_property
from zoneinfo import ZoneInfo

from reportgen.config import ReadOptions
from reportgen.exports.faults import AmbiguousCell, BadCell
from reportgen.exports.numbers import is_blank

_EXPECTED = "not a date and time such as 2026-11-03 02:00:05"
_ENGLISH = "january february march april may june july august september october november december"
_LANGUAGES = "en de fr es it pt nl sv da nb fi pl cs hu ro tr ru uk el id"
# Abbreviations with one meaning. Others (CST, IST, BST) are read only as the export's own zone.
_OFFSETS = {"z": 0, "utc": 0, "gmt": 0, "est": -5, "edt": -4, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7}
_OFFSETS |= {"cet": 1, "cest": 2, "mez": 1, "mesz": 2, "eet": 2, "eest": 3, "jst": 9, "aest": 10, "aedt": 11}
_MORNING, _AFTERNOON = r"a\.? ?m\b\.?|午前|上午|오전", r"p\.? ?m\b\.?|午後|下午|오후"
_CLOCK = re.compile(
    rf"(?:(?P<before>{_MORNING}|{_AFTERNOON}) ?)?(?<![\d+:])(?P<hour>\d{{1,2}})"
    r"(?::|(?<=[ t]\d\d)[.h](?=\d\d(?:\.\d\d)?$))"
    rf"(?P<minute>\d\d)(?:[:.](?P<second>\d\d)(?:[.,](?P<fraction>\d{{1,9}}))?)? ?(?P<after>{_MORNING}|{_AFTERNOON})?"
    r" ?\(?(?P<zone>[a-z]{1,4}\b)? ?(?:(?P<sign>[+-])(?P<hours>\d\d?):?(?P<minutes>\d\d)?)?\)?"
)
_DOTTED_CLOCK = re.compile(r"(?<= )(\d\d)\.(\d\d)\.(\d\d)(?=\.\d| ?[ap]m)")  # Oracle's 01.05.00.000000 PM
_YEAR_LAST = re.compile(r"\s*(\d{1,2})([/.-]) ?(\d{1,2})\2 ?(?:\d{4}|\d\d)(?:$|[ ,T])")


class RepeatedTime(datetime):
    """A wall-clock time in the hour that repeats when clocks go back. It stands for the first of its two instants."""

    later: datetime


class Times:
    """Reads one file's times, and keeps a note of what had to be assumed."""

    def __init__(self, texts: Callable[[], Iterable[str]], options: ReadOptions) -> None:
        self._texts = texts
        self._options = options
        self._zone: tzinfo = ZoneInfo(options.timezone) if options.timezone else UTC
        self._zone_used = False
        self._assumed: set[str] = set()

    def assume(self, assumption: str) -> None:
        self._assumed.add(assumption)

    @property
    def assumptions(self) -> list[str]:
        given = self._options.timezone
        zone = f"The export's times carry no zone, and were read as {given or 'UTC because none was given'}."
        return [zone, *sorted(self._assumed)] if self._zone_used else sorted(self._assumed)

    def read(self, value: object, wall_zone: tzinfo | None = None) -> datetime | None:
        """The instant in UTC. `wall_zone` is for times that end in Z and are not UTC."""
        moment = None
        if type(value) is str and value[4:5] == "-":
            try:
                # Giving the parser the offset is much quicker than adding it afterwards.
                if (
                    self._zone is UTC
                    and len(value) == 19
                    and value[16] == ":"
                    and not wall_zone
                    and "199" < value < "22"
                ):
                    self._zone_used = True
                    return datetime.fromisoformat(value + "Z")
                moment = datetime.fromisoformat(value)
            except ValueError:
                pass
        if moment is None:
            if is_blank(value) or value in (0, "0"):
                return None
            try:
                moment = self._parse(value)
            except (ValueError, OverflowError, OSError):
                raise BadCell(_EXPECTED) from None
        if not 1990 <= moment.year < 2200:
            raise BadCell("which is not between the years 1990 and 2200")
        if wall_zone and isinstance(value, str) and (moment.tzinfo is None or value.rstrip()[-1] in "Zz"):
            return self._in_zone(moment, wall_zone)
        if moment.tzinfo is None:
            self._zone_used = True
            return moment.replace(tzinfo=UTC) if self._zone is UTC else self._in_zone(moment, self._zone)
        return moment.astimezone(UTC)

    def _in_zone(self, wall: datetime, zone: tzinfo) -> datetime:
        first = wall.replace(tzinfo=zone).astimezone(UTC)
        second = wall.replace(tzinfo=zone, fold=1).astimezone(UTC)
        if first == second:
            return first
        if second < first:
            raise BadCell(f"a time that clocks skipped in {zone}; check --timezone")
        repeated = RepeatedTime.combine(first.date(), first.timetz())
        repeated.later = second
        return repeated

    def choose(self, moment: datetime | None) -> list[datetime | None]:
        """The instants that a time may stand for, earliest first, and the one that the option picks in front."""
        if not isinstance(moment, RepeatedTime):
            return [moment]
        both: list[datetime | None] = [datetime.combine(moment.date(), moment.timetz()), moment.later]
        return both[::-1] if self._options.repeated_hour == "second" else both

    @property
    def zone_changes(self) -> bool:
        return self._zone is not UTC

    @property
    def repeated_hour_settled(self) -> bool:
        return self._options.repeated_hour is not None

    def _parse(self, value: object) -> datetime:
        if isinstance(value, datetime):
            return _to_milliseconds(value)
        if isinstance(value, date):
            return datetime.combine(value, time())
        if isinstance(value, bool) or not isinstance(value, str | int | float) or len(str(value)) > 80:
            raise BadCell(_EXPECTED)
        text = " ".join(unicodedata.normalize("NFKC", str(value)).lower().lstrip("'").split())
        if number := re.fullmatch(r"(\d+(?:[.,]\d+)?)|/date\((\d+)[+-]?\d*\)/", text):
            return _from_number(float((number[1] or number[2]).replace(",", ".")))
        if re.fullmatch(r"\d{8}t\d{6}z?", text):
            return datetime.fromisoformat(text.upper())
        text = _DOTTED_CLOCK.sub(r"\1:\2:\3", text)
        clock = _CLOCK.search(text)
        if clock is None:
            return datetime.combine(self._date(text), time())
        wall = datetime.combine(self._date(f"{text[: clock.start()]} {text[clock.end() :]}"), _time_of(clock))
        return wall.replace(tzinfo=self._zone_of(clock, wall))

    def _zone_of(self, clock: re.Match[str], wall: datetime) -> tzinfo | None:
        name = clock["zone"]
        if clock["sign"]:
            offset = timedelta(hours=int(clock["hours"]), minutes=int(clock["minutes"] or 0))
            return timezone(offset if clock["sign"] == "+" else -offset)
        if name in (None, "uhr", "h"):
            return None
        for fold in (0, 1):
            local = wall.replace(tzinfo=self._zone, fold=fold)
            if (local.tzname() or "").lower() == name:
                return timezone(local.utcoffset() or timedelta())
        if name not in _OFFSETS:
            raise BadCell(f"whose zone '{name.upper()}' may be one of several; name it with --timezone")
        return timezone(timedelta(hours=_OFFSETS[name]))

    def _date(self, text: str) -> date:
        digits = re.findall(r"\d+", text)
        if len(digits) == 2:
            year, day = digits if len(digits[0]) == 4 else digits[::-1]
            return date(_full_year(year), _month(re.findall(r"[^\W\d]{3,}", text)), int(day))
        if len(digits) != 3 or re.search(r"[a-z]{4}", text.replace("day", "")[9:]):
            raise BadCell(_EXPECTED)
        if len(digits[0]) == 4:
            return date(*map(int, digits))
        first, second = int(digits[0]), int(digits[1])
        day_first = first == second or self._order(text, first, second) == "dmy"
        return date(_full_year(digits[2]), *((second, first) if day_first else (first, second)))

    def _order(self, text: str, first: int, second: int) -> str:
        if order := self._options.date_order or self._file_order:
            if max(first, second) > 12 and order != ("dmy" if first > 12 else "mdy"):
                raise BadCell(f"which does not fit --date-order {order}")
            self.assume(f"Dates were read with the {'day' if order == 'dmy' else 'month'} first.")
            return order
        if max(first, second) > 12:
            return "dmy" if first > 12 else "mdy"
        if "." in text:  # no country writes the month first with dots
            return "dmy"
        raise AmbiguousCell(
            "and nothing in the file says whether the day or the month comes first; pass --date-order dmy or mdy"
        )

    @cached_property
    def _file_order(self) -> str | None:
        dates = ((int(match[1]), int(match[3])) for match in map(_YEAR_LAST.match, self._texts()) if match)
        orders = {
            "dmy" if first > 12 else "mdy"
            for first, second in dates
            if min(first, second) <= 12 < max(first, second) <= 31
        }
        return orders.pop() if len(orders) == 1 else None


def _time_of(clock: re.Match[str]) -> time:
    hour = int(clock["hour"])
    if (half := clock["before"] or clock["after"]) and hour <= 12:
        hour = hour % 12 + (12 if re.match(_AFTERNOON, half) else 0)
    microseconds = int((clock["fraction"] or "0").ljust(6, "0")[:6])
    return time(hour, int(clock["minute"]), int(clock["second"] or 0), microseconds)


def _from_number(number: float) -> datetime:
    """The years that are accepted make each way of counting time a range of its own."""
    if number < 110_000:  # a spreadsheet's days
        return datetime(1899, 12, 30) + timedelta(seconds=round(number * 86400))
    if number < 30_000_000:
        return datetime.strptime(f"{number:.0f}", "%Y%m%d")
    if 1.99e13 < number < 2.2e13:
        return datetime.strptime(f"{number:.0f}", "%Y%m%d%H%M%S")
    while number > 1e10:
        number /= 1000
    return _to_milliseconds(datetime.fromtimestamp(number, UTC))


def _to_milliseconds(moment: datetime) -> datetime:
    """Floating point leaves stray microseconds, which would make one run look like two."""
    return moment.replace(microsecond=0) + timedelta(milliseconds=round(moment.microsecond / 1000))


def _full_year(digits: str) -> int:
    return 2000 + int(digits) if len(digits) == 2 else int(digits)


def _month(words: list[str]) -> int:
    # The last match wins, since a weekday ("mar." is also Tuesday) comes before the month.
    for word in reversed(words):
        if english := [number for number, name in enumerate(_ENGLISH.split(), start=1) if name.startswith(word)]:
            return english[0]
        if word in _foreign_months():
            return _foreign_months()[word]
    raise BadCell(_EXPECTED)


@cache
def _foreign_months() -> dict[str, int]:
    from babel import Locale

    months = {"mrz": 3, "mär": 3}  # as Windows abbreviates März
    for language in _LANGUAGES.split():
        for context in Locale(language).months.values():
            for width in ("wide", "abbreviated"):
                months |= {name.lower().rstrip("."): number for number, name in context[width].items()}
    return months
