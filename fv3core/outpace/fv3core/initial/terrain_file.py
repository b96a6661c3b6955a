"""Heights from a latitude-longitude netCDF file, whatever its names, order and units."""

import contextlib
import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from outpace.fv3core.grid.sphere import Values
from outpace.util.files.reading import whole_netcdf
from outpace.util.planet import EARTH, Planet

HIGHEST_GROUND = 9000.0  # m, on the Earth

_NAMES = {
    *("surface_altitude", "surface_geopotential", "height_above_mean_sea_level"),
    *("altitude", "elev", "elevation", "height", "hgt", "hgtsfc", "hsurf", "oro", "orog"),
    *("orography", "phis", "rose", "terrain", "topo", "topography", "z", "zs", "zsurf"),
}
_GEOPOTENTIAL_NAMES = {"phis", "geopotential", "surface_geopotential"}

# Metres per unit, by patterns for units written without spaces, dots, powers or brackets.
_METRES = {
    r"(m|meters?|metres?)(asl|above.*|relative.*)?|gpm": 1.0,
    r"km|kilomet(er|re)s?": 1000.0,
    r"ft|feet|foot": 0.3048,
}
_GEOPOTENTIAL_UNITS = r"m2s-2|m2/s2|jkg-1|j/kg"

# Patterns for a coordinate's units, and for its name.
_AXES = {
    "latitude": (r"deg(ree)?s?_?n(orth)?", r"(.*_)?(lat(itude)?s?|yt?)(_?\d+)?"),
    "longitude": (r"deg(ree)?s?_?e(ast)?", r"(.*_)?(lon(g|gitude)?s?|xt?)(_?\d+)?"),
}


@contextlib.contextmanager
def open_terrain(path: str | Path, variable: str | None, planet: Planet) -> Iterator["TerrainFile"]:
    """Open a file. Any fault in it, found now or while reading, is a ValueError that names it."""
    try:
        with whole_netcdf(Path(path).expanduser()) as dataset:
            yield TerrainFile(dataset, variable, planet)
    except (OSError, RuntimeError, ValueError) as error:
        reason = getattr(error, "strerror", None) or error
        raise ValueError(f"cannot read terrain from {path}: {reason}") from None


class TerrainFile:
    """A field of heights whose cells cover the globe, from the south and eastwards.

    Attributes:
        lat_edges: of the cells, from -pi/2 to pi/2.
        lon_edges: likewise, over 2 pi from wherever the file starts.
    """

    def __init__(self, dataset: Any, name: str | None, planet: Planet) -> None:
        self._variable = variable = _height_variable(dataset, name)
        self._metres = _metres_per_unit(variable, planet.gravity)
        self._highest = _highest_ground(planet)
        lat, lon = (_coordinate(dataset, variable, axis) for axis in _AXES)
        if lat is None or lon is None:
            raise ValueError(
                f"{variable.name} has the dimensions {variable.dimensions}, which lack a "
                "one-dimensional latitude or longitude (units degrees_north, degrees_east)"
            )
        self._lat_dimension, self._lon_dimension = lat.dimensions[0], lon.dimensions[0]
        for dimension, size in zip(variable.dimensions, variable.shape, strict=True):
            if size != 1 and dimension not in (self._lat_dimension, self._lon_dimension):
                raise ValueError(f"{variable.name} has {size} values along {dimension}, not one")
        self.lat_edges, self._rows = _rows(_degrees(lat))
        self.lon_edges, self._columns = _columns(_degrees(lon))
        self._valid = False

    def heights(self, rows: np.ndarray) -> Values:
        """The heights in m of consecutive rows, with the sea floor and missing values at zero.

        The rows must be read from south to north.
        """
        variable, stored = self._variable, self._rows[rows]
        dimensions = variable.dimensions
        band = slice(stored.min(), stored.max() + 1)
        slices = {self._lat_dimension: band, self._lon_dimension: slice(None)}
        values = variable[tuple(slices.get(dimension, 0) for dimension in dimensions)]
        if dimensions.index(self._lat_dimension) > dimensions.index(self._lon_dimension):
            values = values.T
        values = np.ma.filled(values.astype(np.float64), np.nan) * self._metres
        self._valid |= not np.isnan(values).all()
        if not self._valid and rows[-1] == len(self._rows) - 1:
            raise ValueError(f"every value of {variable.name} is missing")
        values = np.fmax(values, 0.0)
        if values.max() > self._highest:
            raise ValueError(
                f"{variable.name} reaches {values.max():.6g} m, above any ground on this planet "
                f"({self._highest:.0f} m): check its `units` (a geopotential needs "
                "m2 s-2) and its `_FillValue`"
            )
        return values[np.ix_(stored - band.start, self._columns)]


def _highest_ground(planet: Planet) -> float:
    """In m. Rock bears a height that goes as one over gravity; we allow other planets twice it."""
    if planet.gravity == EARTH.gravity:
        return HIGHEST_GROUND
    return 2.0 * HIGHEST_GROUND * EARTH.gravity / planet.gravity


def _attribute(variable: Any, name: str) -> str:
    return str(getattr(variable, name, "")).strip().lower()


def _names(variable: Any) -> set[str]:
    return {variable.name.lower(), _attribute(variable, "standard_name")}


def _height_variable(dataset: Any, name: str | None) -> Any:
    fields = [variable for variable in dataset.variables.values() if variable.ndim >= 2]
    listed = ", ".join(variable.name for variable in fields)
    if not fields:
        raise ValueError("it has no variable of two dimensions")
    if name is not None:
        if name not in dataset.variables:
            raise ValueError(f"it has no variable {name!r}, only {listed}")
        return dataset[name]
    on_grid = [f for f in fields if all(_coordinate(dataset, f, a) is not None for a in _AXES)]
    found = [f for f in on_grid or fields if _names(f) & _NAMES] or on_grid or fields
    if len(found) > 1:
        raise ValueError(f"name the variable that holds the terrain (terrain_variable): {listed}")
    return found[0]


def _metres_per_unit(variable: Any, gravity: float) -> float:
    if not np.issubdtype(variable.dtype, np.number):
        raise ValueError(f"{variable.name} does not hold numbers")
    sign = -1.0 if _attribute(variable, "positive") == "down" else 1.0
    units = re.sub(r"[\s.*^{}()+]", "", _attribute(variable, "units")).replace("²", "2")
    if not units:
        return sign / gravity if _names(variable) & _GEOPOTENTIAL_NAMES else sign
    if re.fullmatch(_GEOPOTENTIAL_UNITS, units):
        return sign / gravity
    for pattern, metres in _METRES.items():
        if re.fullmatch(pattern, units):
            return sign * metres
    raise ValueError(f"{variable.name} is in {variable.units!r}, not in m, km, ft or m2 s-2")


def _coordinate(dataset: Any, field: Any, axis: str) -> Any:
    """The variable that gives the field's latitude or longitude, if there is one."""
    units, name = _AXES[axis]
    lines = [v for v in dataset.variables.values() if v.ndim == 1]
    lines = [v for v in lines if v.dimensions[0] in field.dimensions]
    by_units = [v for v in lines if re.fullmatch(units, _attribute(v, "units").replace(" ", "_"))]
    by_name = [v for v in lines if axis in _names(v)]
    by_name += [v for v in lines if re.fullmatch(name, v.name.lower())]
    return next(iter(by_units + by_name), None)


def _degrees(coordinate: Any) -> Values:
    values = np.ma.filled(coordinate[:].astype(np.float64), np.nan)
    if len(values) < 2 or not np.isfinite(values).all():
        raise ValueError(f"its coordinate {coordinate.name} needs two values or more, none missing")
    return np.degrees(values) if _attribute(coordinate, "units").startswith("rad") else values


def _rows(lat: Values) -> tuple[Values, np.ndarray]:
    """The edges of the rows from south to north, and each row's index in the file."""
    lat, stored = np.unique(lat, return_index=True)
    if abs(lat).max() > 90.001:
        raise ValueError(f"its latitudes run from {lat[0]:g} to {lat[-1]:g}, so are not degrees")
    _check_cover("latitudes", np.concatenate([[-90.0], lat, [90.0]]), np.diff(lat))
    return np.radians(np.concatenate([[-90.0], 0.5 * (lat[:-1] + lat[1:]), [90.0]])), stored


def _columns(lon: Values) -> tuple[Values, np.ndarray]:
    """The same for the columns. One that repeats another, as 360 does 0, is dropped."""
    if np.ptp(lon) > 720.0:
        raise ValueError(f"its longitudes run from {lon[0]:g} to {lon[-1]:g}, so are not degrees")
    lon, stored = np.unique(lon % 360.0, return_index=True)
    distinct = np.diff(lon, append=lon[0] + 360.0) > 1.0e-4
    lon, stored = lon[distinct], stored[distinct]
    ring = np.append(lon, lon[0] + 360.0)
    _check_cover("longitudes", ring, np.diff(lon))
    east = np.radians(0.5 * (ring[:-1] + ring[1:]))
    return np.concatenate([[east[-1] - math.tau], east]), stored


def _check_cover(name: str, points: Values, spacings: Values) -> None:
    gaps = np.diff(points)
    if not spacings.size or gaps.max() > 2.5 * np.median(spacings):
        low, high = points[gaps.argmax() :][:2]
        raise ValueError(
            f"it has no {name} between {low:g} and {high:g} degrees, but must cover the globe: "
            "pad it with zeros or missing values"
        )
