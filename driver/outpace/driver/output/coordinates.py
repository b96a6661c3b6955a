"""The dimensions, coordinates and attributes that describe variables by the CF conventions."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from outpace.driver.output.variables import Variable
from outpace.util.decomposition import Stagger
from outpace.util.physical_constants import RADIUS

if TYPE_CHECKING:
    from outpace.driver.model import Model

_VERTICAL = {"z": "level", "z_interface": "interface"}
_LON = {"standard_name": "longitude", "units": "degrees_east", "bounds": "lon_bounds"}
_LAT = {"standard_name": "latitude", "units": "degrees_north", "bounds": "lat_bounds"}
_AREA = {"standard_name": "cell_area", "units": "m2"}


class Entry(NamedTuple):
    """A variable with its values, in the form that xarray takes."""

    dims: tuple[str, ...]
    values: np.ndarray
    attributes: dict[str, Any]


def dimensions(variable: Variable) -> tuple[str, ...]:
    """Those of a variable on one tile or patch: ([level,] y, x)."""
    return tuple(_VERTICAL.get(dim, dim) for dim in reversed(variable.dims))


def attributes(variable: Variable) -> dict[str, Any]:
    """The name and units of a variable."""
    found = {"long_name": variable.long_name, "units": variable.units}
    return found | ({"standard_name": variable.standard_name} if variable.standard_name else {})


def metric(model: Model, term: str, stagger: Stagger = Stagger.CELL) -> np.ndarray:
    """A term of the grid on this process's patches, without halos: (patch, x, y)."""
    _, i, j = model.state.surface_pressure.origin
    values: np.ndarray = getattr(model.grid.metrics, term)
    return values[:, i : i + model.space.nx + stagger.x, j : j + model.space.ny + stagger.y]


def cube_coordinates(outer: str, terms: dict[str, np.ndarray]) -> dict[str, Entry]:
    """From the `GRID_TERMS`, whose first axis is `outer`."""
    dims = (outer, "y", "x")
    lon, lat, area, corner_lon, corner_lat = (terms[t].swapaxes(1, 2) for t in GRID_TERMS)
    lon, lat = np.degrees(lon), np.degrees(lat)
    lon_bounds = _around_cells(np.degrees(corner_lon))
    lon_bounds += 360.0 * np.round((lon[..., None] - lon_bounds) / 360.0)  # no cell spans the map
    return {
        "lon": Entry(dims, lon, _LON),
        "lat": Entry(dims, lat, _LAT),
        "lon_bounds": Entry((*dims, "vertex"), lon_bounds, {}),
        "lat_bounds": Entry((*dims, "vertex"), _around_cells(np.degrees(corner_lat)), {}),
        "area": Entry(dims, area, _AREA),
    }


#: The metric terms that `cube_coordinates` needs, and where each lives.
GRID_TERMS = {
    **dict.fromkeys(("lon", "lat", "area"), Stagger.CELL),
    **dict.fromkeys(("corner_lon", "corner_lat"), Stagger.CORNER),
}


def _around_cells(corners: np.ndarray) -> np.ndarray:
    """Each cell's four corners, anticlockwise."""
    low, high = corners[:, :-1], corners[:, 1:]
    return np.stack([low[..., :-1], low[..., 1:], high[..., 1:], high[..., :-1]], axis=-1)


def lat_lon_coordinates(lat_edges: np.ndarray, lon_edges: np.ndarray) -> dict[str, Entry]:
    """Those of a regular grid with these edges, in degrees."""
    lat, lon = (np.stack([edges[:-1], edges[1:]], axis=-1) for edges in (lat_edges, lon_edges))
    area = RADIUS**2 * np.outer(
        np.diff(np.sin(np.radians(lat_edges))), np.diff(np.radians(lon_edges))
    )
    return {
        "lon": Entry(("lon",), lon.mean(-1), _LON | {"axis": "X"}),
        "lat": Entry(("lat",), lat.mean(-1), _LAT | {"axis": "Y"}),
        "lon_bounds": Entry(("lon", "side"), lon, {}),
        "lat_bounds": Entry(("lat", "side"), lat, {}),
        "area": Entry(("lat", "lon"), area, _AREA),
    }


def level_coordinates(model: Model, levels: np.ndarray) -> dict[str, Entry]:
    """Those of some of the layers, and the hybrid coefficients of all interfaces."""
    vertical = model.grid.vertical
    formula = "the pressure of an interface is ak + bk * ps"
    number = {"long_name": "layer, from 0 at the top", "standard_name": "model_level_number"}
    return {
        "level": Entry(("level",), levels.astype("i4"), number | {"axis": "Z", "positive": "down"}),
        "reference_pressure": Entry(
            ("level",),
            vertical.layer_pressure()[levels] / 100.0,
            {"long_name": "pressure of the layer where ps is 1000 hPa", "units": "hPa"},
        ),
        "ak": Entry(("interface",), vertical.ak, {"units": "Pa", "comment": formula}),
        "bk": Entry(("interface",), vertical.bk, {"units": "1", "comment": formula}),
    }


def pressure_coordinate(hectopascals: list[float]) -> Entry:
    """That of variables on pressure levels."""
    described = {"standard_name": "air_pressure", "units": "hPa", "axis": "Z", "positive": "down"}
    return Entry(("plev",), np.array(hectopascals, dtype=np.float64), described)
