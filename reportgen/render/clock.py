"""Times in the one zone that a report uses throughout."""

from datetime import date, datetime
from functools import lru_cache
from zoneinfo import ZoneInfo

Time = datetime | float | None  # a float is epoch seconds, and 0 is no time

_SECONDS = [f":{second:02}" for second in range(60)]


@lru_cache(maxsize=4096)
def _minute(zone: str, minutes: int) -> str:
    return datetime.fromtimestamp(minutes * 60, ZoneInfo(zone)).isoformat(" ")[:16]


class Clock:
    def __init__(self, zone: ZoneInfo) -> None:
        self.zone = zone
        self.name = zone.key

    def local(self, time: datetime | float) -> datetime:
        return time.astimezone(self.zone) if isinstance(time, datetime) else datetime.fromtimestamp(time, self.zone)

    def second(self, time: Time) -> str:
        if not time:
            return ""
        whole = int(time.timestamp() if isinstance(time, datetime) else time)
        return _minute(self.name, whole // 60) + _SECONDS[whole % 60]

    def minute(self, time: Time) -> str:
        return self.second(time)[:16]

    def day(self, time: Time) -> str:
        return self.second(time)[:10]

    def words(self, time: Time) -> str:
        if not time:
            return "an unknown time"
        local = self.local(time)
        return f"{day_words(local.date())}, {local.hour:02}:{local.minute:02} {local.tzname()}"

    def midnight(self, day: date) -> float:
        return datetime(day.year, day.month, day.day, tzinfo=self.zone).timestamp()


@lru_cache(maxsize=1024)
def day_words(day: date) -> str:
    return f"{day:%a} {day.day} {day:%b %Y}"
