"""Analyses and climatologies, at the points of a forecast's output."""

import math
from pathlib import Path
from typing import NamedTuple

import numpy as np

from outpace.util.weather.archive import Archive, Snapshot, opened
from outpace.util.weather.globe import Globe, Interpolator, Values
from outpace.util.weather.quantities import SURFACE_PRESSURE
from outpace.util.weather.series import SURFACE, Level, reading


class Field(NamedTuple):
    """A quantity of weather data on one level."""

    quantity: str
    level: Level

    def is_in(self, snapshot: Snapshot) -> bool:
        """Whether the snapshot has it."""
        return self.level in snapshot.fields.get(self.quantity, ())


class Points:
    """The cells of a file of output, in one row. Angles are in radians, and areas in any units."""

    def __init__(self, lon: Values, lat: Values, area: Values) -> None:
        self.lon, self.lat, self.area = lon, lat, area
        self._cell = math.sqrt(4.0 * math.pi / len(area))
        self._interpolators: dict[Globe, Interpolator] = {}

    def values(self, snapshot: Snapshot, field: Field) -> Values:
        """NaN near where the level is below the data's ground."""
        values = snapshot.fields[field.quantity][field.level]()
        if field.level != SURFACE and (ground := snapshot.at_surface(SURFACE_PRESSURE)) is not None:
            values = np.where(field.level.a <= ground, values, np.nan)
        if (globe := snapshot.globe) not in self._interpolators:
            self._interpolators[globe] = Interpolator(globe, self.lon, self.lat, self._cell)
        return self._interpolators[globe](values)

    def zonal_mean(self, snapshot: Snapshot, field: Field) -> Values:
        """That of the data's own rows, over the values that they have."""
        means = np.ma.masked_invalid(snapshot.fields[field.quantity][field.level]()).mean(axis=1)
        rows = snapshot.globe.lat[~np.ma.getmaskarray(means)]
        return np.asarray(np.interp(self.lat, rows, means.compressed()))


def climatology_at(path: Path, time: np.datetime64) -> Snapshot:
    """The normal state: by `dayofyear`, `month` and `hour`, or of the nearest date in any year."""
    date, choice = time.astype("datetime64[s]").item(), {}
    if path.is_dir() or path.suffix.lower() in (".nc", ".nc4", ".cdf"):
        choice = {"dayofyear": date.timetuple().tm_yday, "month": date.month}
        with reading(str(path)), opened(path) as dataset:
            if "hour" in dataset.dims:
                choice["hour"] = min(
                    map(int, dataset["hour"].values),
                    key=lambda h: abs((h - date.hour + 12) % 24 - 12),
                )
    archive = Archive([path], None, **choice)
    if not len(archive.times):
        return archive.at(None)
    apart = _share_of_year(archive.times) - _share_of_year(np.array([time]))
    return archive.at(archive.times[np.abs((apart + 0.5) % 1.0 - 0.5).argmin()])


def _share_of_year(times: np.ndarray) -> Values:
    return np.asarray((times - times.astype("datetime64[Y]")) / np.timedelta64(365 * 24 + 6, "h"))
