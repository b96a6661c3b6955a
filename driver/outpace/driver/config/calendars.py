"""Model time, in the calendars of FV3."""

import re
from dataclasses import dataclass
from datetime import timedelta
from typing import Literal, Self

import cftime

from outpace.driver.config.typography import plain

Calendar = Literal["none", "360_day", "julian", "proleptic_gregorian", "noleap"]

#: In the order of the codes in `coupler.res`.
CALENDARS: tuple[Calendar, ...] = ("none", "360_day", "julian", "proleptic_gregorian", "noleap")

#: The date that stands for day 0 where FV3 counts days without a calendar.
EPOCH = cftime.datetime(2000, 1, 1, calendar="proleptic_gregorian")

_DATE = re.compile(
    r"(\d{4})[-/](\d\d?)[-/](\d\d?)"
    r"(?:[ Tt]+(\d\d?):(\d\d)(?::(\d\d)(?:\.(\d{1,6}))?)?)? *(?:Z|UTC|\+00:?00)?"
)


@dataclass(frozen=True)
class ModelTime:
    """An instant. Without a calendar, `date` is Gregorian and counts from `EPOCH`."""

    date: cftime.datetime
    calendar: Calendar

    @classmethod
    def parse(cls, text: str, calendar: Calendar) -> Self:
        """Read `YYYY-MM-DD [hh:mm[:ss]]`, in UTC."""
        match = _DATE.fullmatch(plain(text).strip())
        if match is None:
            raise ValueError(f"{text!r} is not a time of the form YYYY-MM-DD hh:mm:ss")
        *whole, fraction = match.groups("0")
        return cls._at([*map(int, whole), int(fraction.ljust(6, "0"))], calendar)

    @classmethod
    def from_fortran(cls, numbers: list[int], calendar: Calendar) -> Self:
        """From year, month, day, hour, minute and second. Month 0 means no calendar."""
        if calendar != "none" and numbers[1] != 0:
            return cls._at(numbers, calendar)
        days, hours, minutes, seconds = numbers[2:]
        return cls(
            EPOCH + timedelta(days=days, hours=hours, minutes=minutes, seconds=seconds), "none"
        )

    @classmethod
    def _at(cls, numbers: list[int], calendar: Calendar) -> Self:
        name = EPOCH.calendar if calendar == "none" else calendar
        try:
            return cls(cftime.datetime(*numbers, calendar=name), calendar)
        except (ValueError, OverflowError):
            date = "{}-{:02}-{:02} {:02}:{:02}:{:02}".format(*numbers)
            raise ValueError(f"there is no {date} in the {name} calendar") from None

    def to_fortran(self) -> list[int]:
        """The six numbers of `atmos_model.res`."""
        date = self.date
        day = (
            [0, 0, (date - EPOCH).days]
            if self.calendar == "none"
            else [date.year, date.month, date.day]
        )
        return [*day, date.hour, date.minute, date.second]

    def after(self, seconds: float) -> Self:
        """The time so many seconds later."""
        return type(self)(self.date + timedelta(seconds=seconds), self.calendar)

    def since(self, earlier: Self) -> float:
        """The seconds that have passed."""
        return float((self.date - earlier.date).total_seconds())

    def seconds_in_months(self, months: int) -> int:
        """The length of this calendar month and the following ones, `months` in all."""
        year, month = divmod(12 * self.date.year + self.date.month - 1 + months, 12)
        first = self.date.replace(day=1)
        return round((first.replace(year=year, month=month + 1) - first).total_seconds())

    def __str__(self) -> str:
        return str(self.date.isoformat(sep=" "))
