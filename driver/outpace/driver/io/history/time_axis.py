"""The time axis of a history file, as FMS writes it."""

import re
from typing import Any

import cftime
import netCDF4
import numpy as np

from outpace.driver.config.calendars import ModelTime
from outpace.driver.config.diag_table import SECONDS
from outpace.driver.config.schema import Config
from outpace.driver.errors import InputError
from outpace.driver.io.history.fields import INSTANT, HistoryFile
from outpace.driver.model.coordinates import Entry
from outpace.util.files import netcdf
from outpace.util.files.layout import StoredArray

_NO_CALENDAR = "no_calendar"
_AVERAGE = {"T1": "start", "T2": "end", "DT": "length"}


def base_time(config: Config, start: ModelTime) -> ModelTime:
    """The time from which the files count. A base date in month 0 has no calendar: it counts
    days, and in a run that has a calendar it stands for the beginning.
    """
    numbers = list(config.diag_table.base_date) if config.diag_table else [0] * 6
    if numbers[1] == 0 and start.calendar != "none":
        return config.origin(start)
    calendar = "proleptic_gregorian" if start.calendar == "none" else start.calendar
    try:
        return ModelTime.from_fortran(numbers, calendar)
    except (ValueError, OverflowError) as error:
        raise InputError(f"diag_table: its base date: {error}").on_all_ranks() from None


class TimeAxis:
    """Times count from `base`. A file of statistics alone has the middles of its intervals."""

    def __init__(self, file: HistoryFile, base: ModelTime) -> None:
        self.name, self._base = file.table.unlimdim, base
        self._unit = file.table.time_units
        self._reductions = {field.reduction for field in file.fields.values()} - {None}
        self._has_bounds = bool(self._reductions - {INSTANT})
        date = "{:04}-{:02}-{:02} {:02}:{:02}:{:02}".format(*base.to_fortran())
        self._units = f"{self._unit} since {date}"

    def constants(self) -> dict[str, Entry]:
        """The axes of the bounds and of the times of day."""
        found = {}
        if self._has_bounds:
            found["nv"] = Entry(("nv",), np.array([1.0, 2.0]), {"long_name": "end of an interval"})
        for count in (r.number for r in self._reductions if r and r.kind == "diurnal"):
            name, edges_name = time_of_day(count), f"time_of_day_edges_{count:02}"
            edges, described = np.linspace(0.0, 24.0, count + 1), {"units": "hours"}
            found[edges_name] = Entry((edges_name,), edges, described | {"long_name": "its edges"})
            described |= {"long_name": "time of day", "edges": edges_name}
            found[name] = Entry((name,), 0.5 * (edges[:-1] + edges[1:]), described)
        return found

    def series(self) -> dict[str, StoredArray]:
        """The time, and what describes the intervals."""
        has_calendar = self._base.calendar != "none"
        calendar = self._base.date.calendar if has_calendar else _NO_CALENDAR
        described = {"units": self._units, "long_name": self.name, "axis": "T"}
        described |= {"calendar_type": calendar.upper(), "calendar": calendar}
        if not self._has_bounds:
            return {self.name: StoredArray((self.name,), (0,), "f8", described)}
        bounds = f"{self.name}_bnds"
        found = {self.name: StoredArray((self.name,), (0,), "f8", described | {"bounds": bounds})}
        for suffix, what in _AVERAGE.items():
            units = self._unit if suffix == "DT" else self._units
            about = {"units": units, "long_name": f"{what} of the interval"}
            found[f"average_{suffix}"] = StoredArray((self.name,), (0,), "f8", about)
        about = {"units": self._units, "long_name": "ends of the interval"}
        return found | {bounds: StoredArray((self.name, "nv"), (0, 2), "f8", about)}

    def stamps(self, now: ModelTime, length: float) -> dict[str, Any]:
        """The values of `series` for an interval of so many seconds that ends now."""
        end, unit = now.since(self._base), SECONDS[self._unit]
        if not self._has_bounds:
            return {self.name: end / unit}
        time = end if INSTANT in self._reductions else end - 0.5 * length
        seconds: dict[str, Any] = {
            self.name: time,
            f"{self.name}_bnds": np.array([end - length, end]),
        }
        seconds |= {"average_T1": end - length, "average_T2": end, "average_DT": length}
        return {name: value / unit for name, value in seconds.items()}


def written_times(file: netCDF4.Dataset, count: int) -> list[cftime.datetime]:
    """When the first records of one of our files were written, to the millisecond."""
    time = file[str(netcdf.record_axis(file))]
    unit, _, date = time.units.partition(" since ")
    calendar: Any = "none" if time.calendar == _NO_CALENDAR else time.calendar
    base = ModelTime.from_fortran([int(number) for number in re.findall(r"\d+", date)], calendar)
    ends = file.variables.get("average_T2", time)[:count]
    return [base.after(round(float(end) * SECONDS[unit], 3)).date for end in ends]


def time_of_day(count: int) -> str:
    """The name of the axis of a diurnal mean."""
    return f"time_of_day_{count:02}"
