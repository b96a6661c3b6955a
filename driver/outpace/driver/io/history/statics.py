"""FV3's static fields: the grid, the levels, the ground, and the state at the start."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from outpace.driver.model.coordinates import metric
from outpace.driver.model.view import ModelView
from outpace.util.arrays.variable import LAYERS, SURFACE
from outpace.util.mesh.decomposition import Stagger

_CORNERS = ("x_interface", "y_interface")
_PLANE_LONGITUDE, _PLANE_WIDTH = -50.0, 11.25  # degrees


class Static(NamedTuple):
    """A field without a time. Its values have the axes (patch, x, y[, z]), or z alone."""

    on: tuple[str, ...]
    units: str
    long_name: str
    values: Callable[[ModelView], np.ndarray]


def _angle(name: str, units: str, term: str, stagger: Stagger) -> Static:
    def degrees(model: ModelView) -> np.ndarray:
        if model.config.is_plane:
            return _nominal_position(model, stagger)[term.endswith("lat")]
        return np.degrees(metric(model, term, stagger))

    return Static(SURFACE if stagger is Stagger.CELL else _CORNERS, units, name, degrees)


def _nominal_position(model: ModelView, stagger: Stagger) -> list[np.ndarray]:
    """The longitudes and latitudes that FV3 gives a plane, whatever its size."""
    patches = model.space.decomposition
    offset = 0.5 * (stagger is Stagger.CELL)
    i = np.array([p.i0 for p in patches.patches])[:, None] + np.arange(patches.nx + stagger.x)
    j = np.array([p.j0 for p in patches.patches])[:, None] + np.arange(patches.ny + stagger.y)
    lon = _PLANE_LONGITUDE + _PLANE_WIDTH * ((i + offset) / patches.nx_tile - 0.5)
    lon = lon % 360.0 if stagger is Stagger.CELL else lon
    middle = model.config.grid_config.config.deglat
    lat = middle + _PLANE_WIDTH * ((j + offset) / patches.ny_tile - 0.5)
    return list(np.broadcast_arrays(lon[:, :, None], lat[:, None, :]))


def _field(name: str) -> Callable[[ModelView], np.ndarray]:
    return lambda model: model.fields[name].view[:]


def _midway(values: np.ndarray) -> np.ndarray:
    middles: np.ndarray = 0.5 * (values[:-1] + values[1:])
    return middles


def _mass(model: ModelView) -> np.ndarray:
    """FV3 divides by gravity, which in shallow water gives the depth."""
    is_shallow = model.config.dycore_config.sw_dynamics
    weight = _field("delp")(model)[..., 0] if is_shallow else _field("ps")(model)
    return weight / model.grid.planet.gravity


STATICS = {
    "grid_lon": _angle("longitude", "degrees_E", "corner_lon", Stagger.CORNER),
    "grid_lat": _angle("latitude", "degrees_N", "corner_lat", Stagger.CORNER),
    "grid_lont": _angle("longitude", "degrees_E", "lon", Stagger.CELL),
    "grid_latt": _angle("latitude", "degrees_N", "lat", Stagger.CELL),
    "area": Static(SURFACE, "m2", "cell area", lambda model: metric(model, "area")),
    "pk": Static(("z_interface",), "Pa", "ak", lambda model: model.grid.vertical.ak),
    "bk": Static(("z_interface",), "1", "bk", lambda model: model.grid.vertical.bk),
    "hyam": Static(
        ("z",), "1e5 Pa", "ak of a layer", lambda model: 1.0e-5 * _midway(model.grid.vertical.ak)
    ),
    "hybm": Static(("z",), "1", "bk of a layer", lambda model: _midway(model.grid.vertical.bk)),
    "zsurf": Static(
        SURFACE,
        "m",
        "height of the ground",
        lambda model: _field("phis")(model) / model.grid.planet.gravity,
    ),
    "ps_ic": Static(SURFACE, "kg m-2", "initial surface pressure over gravity", _mass),
    "ua_ic": Static(LAYERS, "m s-1", "initial eastward wind", _field("ua")),
    "va_ic": Static(LAYERS, "m s-1", "initial northward wind", _field("va")),
}
