"""Times in the one zone that a report uses throughout."""

from datetime import date, datetime
from zoneinfo import ZoneInfo

Time = datetime | float | None  # a float is epoch seconds, and 0 is no time


class Clock:
    def __init__(self, zone: ZoneInfo) -> None:
        self.zone = zone
        self.name = zone.key

    def local(self, time: datetime | float) -> datetime:
        return time.astimezone(self.zone) if isinstance(time, datetime) else datetime.fromtimestamp(time, self.zone)

    def second(self, time: Time) -> str:
        return self.local(time).isoformat(" ")[:19] if time else ""

    def minute(self, time: Time) -> str:
        return self.second(time)[:16]

    def day(self, time: Time) -> str:
        return self.second(time)[:10]

    def words(self, time: Time) -> str:
        if not time:
            return "an unknown time"
        local = self.local(time)
        return f"{day_words(local.date())}, {local:%H:%M %Z}"

    def midnight(self, day: date) -> float:
        return datetime(day.year, day.month, day.day, tzinfo=self.zone).timestamp()


def day_words(day: date) -> str:
    return f"{day:%a} {day.day} {day:%b %Y}"
