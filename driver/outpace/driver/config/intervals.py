"""Intervals of model time, which may be calendar months, and limits of wall time."""

import re
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import BeforeValidator, PlainSerializer, WrapValidator

from outpace.driver.config.key_types import Duration
from outpace.driver.config.typography import plain

_CALENDAR_UNITS = re.compile(r"([-+]?[\d.]+)\s*(?:(mo|mon|months?)|y|yr|yrs|years?)")
_ON_A_CLOCK = re.compile(r"(?:(\d+)-)?(\d+):([0-5]\d):([0-5]\d)")


class Months(str):
    """An interval of whole calendar months or years, spelt as `3 months` or `1 year`."""

    @property
    def unit(self) -> int:
        """The months in its unit."""
        return 12 if "year" in self else 1

    @property
    def length(self) -> int:
        """The months in all of it."""
        return int(self.split()[0]) * self.unit


def _months_or_seconds(value: Any, seconds: Any) -> Any:
    match = isinstance(value, str) and _CALENDAR_UNITS.fullmatch(plain(value).strip().lower())
    if not match:
        return seconds(value)
    unit = "month" if match[2] else "year"
    if not re.fullmatch(r"0*[1-9]\d{0,4}(\.0*)?", match[1]):
        raise ValueError(f"{value!r} is not a whole number of {unit}s, from 1 on")
    count = int(float(match[1]))
    return Months(f"{count} {unit}{'s' * (count > 1)}")


def _clock_time(value: Any) -> Any:
    """Slurm's `[days-]hours:minutes:seconds`."""
    if not isinstance(value, str) or ":" not in value:
        return value
    match = _ON_A_CLOCK.fullmatch(plain(value).strip())
    if match is None:
        raise ValueError(f"{value!r} is not of the form [days-]hours:minutes:seconds")
    days, hours, minutes, seconds = map(int, match.groups("0"))
    return ((days * 24 + hours) * 60 + minutes) * 60 + seconds


if TYPE_CHECKING:
    Interval = float | Months
else:
    Interval = Annotated[
        Duration,
        WrapValidator(_months_or_seconds),
        PlainSerializer(lambda value: f"{value}" if isinstance(value, Months) else value),
    ]

WallTime = Annotated[Duration, BeforeValidator(_clock_time)]
