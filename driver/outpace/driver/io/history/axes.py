"""The axes in space of one tile's history file, and the part of them that a region takes."""

from collections.abc import Iterable, Mapping

import numpy as np

from outpace.driver.io.history.fields import HistoryField, Section
from outpace.driver.model.coordinates import Entry
from outpace.driver.model.derived.pressure_levels import LEVELS_DIM, MEANS_DIM
from outpace.driver.model.view import ModelView

_NAMES = {
    **{"x": "grid_xt", "y": "grid_yt", "x_interface": "grid_x", "y_interface": "grid_y"},
    **{"z": "pfull", "z_interface": "phalf", LEVELS_DIM: "plev", MEANS_DIM: "plev_ave"},
}
_EDGES = {"pfull": "phalf", "plev_ave": "plev_ave_edges"}


def whole_axes(model: ModelView) -> dict[str, Entry]:
    """All that FV3 has. As there, cells count from 1, although their units are degrees."""
    config, found = model.config, {}
    for axis, units, count in zip("xy", ("degrees_E", "degrees_N"), config.tile_cells, strict=True):
        for suffix, what, size in (("t", "cell", count), ("", "corner", count + 1)):
            name = f"grid_{axis}{suffix}"
            described = {"units": units, "long_name": f"{what} along {axis}", "axis": axis.upper()}
            found[name] = Entry((name,), np.arange(1.0, size + 1.0), described)

    vertical, kappa = model.grid.vertical, model.grid.planet.kappa
    half = vertical.interface_pressure(config.dycore_config.p_ref) / 100.0
    with np.errstate(divide="ignore"):
        full = np.diff(half) / np.log(half[1:] / half[:-1])
    if half[0] == 0.0:
        full[0] = half[1] * kappa / (kappa + 1.0)
    edges = np.array(config.diag_plevs.levs_ave, dtype=np.float64)
    for name, what, values in (
        ("pfull", "reference pressure of a layer", full),
        ("phalf", "reference pressure of an interface", half),
        ("plev", "pressure", np.array(config.diag_plevs.levs, dtype=np.float64)),
        ("plev_ave", "middle of an averaged layer", 0.5 * (edges[:-1] + edges[1:])),
        ("plev_ave_edges", "edge of an averaged layer", edges),
    ):
        described = {"units": "mb", "long_name": what, "axis": "Z", "positive": "down"}
        found[name] = Entry((name,), values, described)
    return found


class TileAxes:
    """Where each field lies in one tile's file.

    Args:
        boxes: for each region's area, its cells (x, y) on this tile, or None if it has none here.

    Attributes:
        entries: the axes that the fields use.
        dims, parts: by field, its dimensions and the slices of the tile, both in the order
            ([z,] y, x). A field whose region lies elsewhere is absent.
    """

    def __init__(
        self,
        whole: Mapping[str, Entry],
        fields: Mapping[str, HistoryField],
        boxes: Mapping[tuple[float, ...], tuple[slice, slice] | None],
    ) -> None:
        self._whole = whole
        self.entries: dict[str, Entry] = {}
        self.dims: dict[str, tuple[str, ...]] = {}
        self.parts: dict[str, tuple[slice, ...]] = {}
        self._subsets: dict[str, list[slice]] = {}
        for name, field in fields.items():
            box = boxes.get(field.section.area or (), (slice(None), slice(None)))
            if box is None:
                continue
            dims = [_NAMES[dim] for dim in reversed(field.on)]
            self.parts[name] = tuple(self._part(dim, field.section, box) for dim in dims)
            self.dims[name] = tuple(map(self._axis, dims, self.parts[name]))

    def _part(self, dim: str, section: Section, box: tuple[slice, slice]) -> slice:
        if dim.startswith("grid_"):
            cells = box[0] if "x" in dim else box[1]
            is_corner = not dim.endswith("t") and cells.stop is not None
            return slice(cells.start, cells.stop + 1) if is_corner else cells
        if section.depth is None:
            return slice(None)
        top, bottom = (int(abs(self._whole[dim].values - p).argmin()) for p in section.depth)
        return slice(top, bottom + 1)

    def _axis(self, dim: str, part: slice) -> str:
        """The name of this part of an axis."""
        name, (_, values, described) = dim, self._whole[dim]
        if part != slice(None):
            subsets = self._subsets.setdefault(dim, [])
            subsets += [part] * (part not in subsets)
            name = f"{dim}_sub{subsets.index(part) + 1:02}"
        elif dim in _EDGES:
            described = described | {"edges": _EDGES[dim]}
            self.entries[_EDGES[dim]] = self._whole[_EDGES[dim]]
        self.entries[name] = Entry((name,), values[part], described)
        return name


def boxes(
    area: Iterable[float], lon: np.ndarray, lat: np.ndarray
) -> list[tuple[slice, slice] | None]:
    """For each tile, the least box of cells around a region, by FMS's rule.

    A cell counts if its first corner is within a grid spacing of the region. A region that is a
    point takes the one nearest cell.

    Args:
        area: west, east, south and north, in degrees.
        lon, lat: of the corners, in degrees, with the axes (tile, x, y).
    """
    west, east, south, north = area
    west, east = (end + 360.0 * (end < 0.0) for end in (west, east))
    if west == east and south == north:
        closeness = np.tensordot(_unit(west, south), _cell_centres(lon, lat), 1)
        inside = np.zeros(closeness.shape, bool)
        inside.flat[closeness.argmax()] = True
    else:
        lon_step, lat_step = _spacing(lon), _spacing(lat)
        if west > east:
            lon, east = lon + 360.0 * (lon < west), east + 360.0
        along = (west - lon_step <= lon) & (lon < east + lon_step) | (abs(lat) == 90.0)
        inside = (along & (south - lat_step <= lat) & (lat < north + lat_step))[:, :-1, :-1]
    found = map(np.nonzero, inside)
    return [
        (slice(int(i.min()), int(i.max()) + 1), slice(int(j.min()), int(j.max()) + 1))
        if len(i)
        else None
        for i, j in found
    ]


def _unit(lon: np.ndarray | float, lat: np.ndarray | float) -> np.ndarray:
    lon, lat = np.radians(lon), np.radians(lat)
    return np.array([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])


def _cell_centres(lon: np.ndarray, lat: np.ndarray) -> np.ndarray:
    corners = _unit(lon, lat)
    sides = corners[..., :-1] + corners[..., 1:]
    sums = sides[..., :-1, :] + sides[..., 1:, :]
    centres: np.ndarray = sums / np.linalg.norm(sums, axis=0)
    return centres


def _spacing(degrees: np.ndarray) -> np.ndarray:
    """The mean distance of each corner from its neighbours on the tile."""
    padded = np.pad(degrees, ((0, 0), (1, 1), (1, 1)), constant_values=np.nan)
    around = padded[:, 2:, 1:-1], padded[:, :-2, 1:-1], padded[:, 1:-1, 2:], padded[:, 1:-1, :-2]
    distance = abs(np.stack(around) - degrees)
    mean: np.ndarray = np.nanmean(np.minimum(distance, 360.0 - distance), axis=0)
    return mean
