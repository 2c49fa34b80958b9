"""The kinds of value that settings have, each with its own validation."""

import codecs
import re
from datetime import datetime, timedelta
from pathlib import Path
from typing import Annotated
from zoneinfo import ZoneInfo, available_timezones

from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}


def suggestion(word: str, choices: list[str]) -> str:
    from difflib import get_close_matches

    by_lower_case = {choice.lower(): choice for choice in choices}
    near = get_close_matches(word.lower(), by_lower_case, n=1)
    return f" Did you mean '{by_lower_case[near[0]]}'?" if near else ""


def parse_span(value: object) -> timedelta:
    if isinstance(value, timedelta):
        return value
    if not isinstance(value, str) or not re.fullmatch(r"(\d{1,4} ?[smhdw] ?){1,5}", value.lower()):
        raise ValueError(f"{value!r} is not a span of time such as '90m', '24h' or '7d'.")
    parts = re.findall(r"(\d+) ?(\w)", value.lower())
    return timedelta(seconds=sum(int(count) * _SECONDS[unit] for count, unit in parts))


def _zone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        hint = suggestion(name, sorted(available_timezones()))
        raise ValueError(f"'{name}' is not a time zone such as 'Europe/Berlin'.{hint}") from None
    return name


def _encoding(name: str) -> str:
    try:
        "a".encode(name)
    except LookupError:
        raise ValueError(f"'{name}' is not an encoding such as 'utf-8' or 'cp1252'.") from None
    return codecs.lookup(name).name


def _cron(expression: str) -> str:
    from cronsim import CronSim, CronSimError

    try:
        if len(expression.split()) != 5:
            raise CronSimError("it needs five fields")
        CronSim(expression, datetime(2000, 1, 1))
    except CronSimError as error:
        raise ValueError(f"'{expression}' is not a cron schedule such as '0 2 * * *': {error}.") from None
    return expression


def _tolerance(value: object) -> object:
    if isinstance(value, str) and re.fullmatch(r"\d+(\.\d+)? ?%", value):
        return value
    if type(value) is int and value >= 0:
        return value
    raise ValueError(f"{value!r} is neither a number of rows, such as 10, nor a share, such as '0.5%'.")


def _web_address(url: str) -> str:
    if not re.fullmatch(r"https?://[^\s<>\"'|?#]+", url):
        raise ValueError(f"'{url}' is not an address such as 'https://example.com/status/'.")
    return url.rstrip("/") + "/"


def _beside_config(path: Path, info: ValidationInfo) -> Path:
    folder: Path = (info.context or {}).get("folder", Path())
    return folder / path


def allowance(tolerance: int | str, whole: int | None) -> float:
    """How many rows a `Tolerance` allows out of `whole`."""
    return tolerance if isinstance(tolerance, int) else float(tolerance.rstrip("% ")) / 100 * (whole or 0)


Span = Annotated[timedelta, BeforeValidator(parse_span)]
Zone = Annotated[str, AfterValidator(_zone)]
Encoding = Annotated[str, AfterValidator(_encoding)]
Cron = Annotated[str, AfterValidator(_cron)]
Tolerance = Annotated[int | str, BeforeValidator(_tolerance)]
WebAddress = Annotated[str, AfterValidator(_web_address)]
RelativePath = Annotated[Path, AfterValidator(_beside_config)]
Colour = Annotated[str, Field(pattern=r"^#[0-9a-fA-F]{6}$")]
