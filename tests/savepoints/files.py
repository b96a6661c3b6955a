"""Reads savepoint files, and cuts their tiles into patches."""

from dataclasses import dataclass, replace
from functools import lru_cache

import f90nml
import netCDF4
import numpy as np

from tests.reference import existing

HALO = 3
STAGGERS = {
    "center": (0, 0),
    "column": (0, 0),
    "x_interface": (1, 0),
    "y_interface": (0, 1),
    "corner": (1, 1),
}


@dataclass(frozen=True)
class StoredField:
    """A field on whole tiles: (tile, size + 7, size + 7, level), NaN where it is undefined."""

    data: np.ndarray
    tiles: tuple[int, ...]
    stagger: tuple[int, int]
    is_surface: bool

    @property
    def size(self):
        return self.data.shape[1] - 2 * HALO - 1

    @property
    def levels(self):
        return self.data.shape[3]

    def _halo_widths(self, limit, level):
        """The (low, high) count of defined halo points on a level, along x and along y."""
        defined = np.isfinite(self.data[..., level])
        widths = []
        for axis, extra in enumerate(self.stagger, start=1):
            others = tuple(n for n in range(defined.ndim) if n != axis)
            where = np.flatnonzero(defined.any(axis=others)) - HALO
            low, high = (-where[0], where[-1] + 1 - self.size - extra) if where.size else (0, 0)
            widths.append((int(np.clip(low, 0, limit)), int(np.clip(high, 0, limit))))
        return widths

    def on_patches(self, decomposition, limit=HALO):
        """(patch, nx + 7, ny + 7, level): each patch has as much halo as the tile has."""
        nx, ny = decomposition.nx, decomposition.ny
        shape = (len(decomposition.patches), nx + 2 * HALO + 1, ny + 2 * HALO + 1, self.levels)
        patches = np.full(shape, np.nan)
        for level in range(self.levels):
            (west, east), (south, north) = self._halo_widths(limit, level)
            x = slice(HALO - west, HALO + nx + self.stagger[0] + east)
            y = slice(HALO - south, HALO + ny + self.stagger[1] + north)
            for n, patch in enumerate(decomposition.patches):
                tile = self.data[self.tiles.index(patch.tile), patch.i0 :, patch.j0 :]
                patches[n, x, y, level] = tile[x, y, level]
        return patches

    def without_columns(self, columns):
        """Undefined at each one-based (rank, i, j)."""
        data = self.data.copy()
        for rank, i, j in columns:
            if rank in self.tiles:
                data[self.tiles.index(rank), HALO + i - 1, HALO + j - 1] = np.nan
        return replace(self, data=data)

    def replaced(self, values):
        """Other values, defined at the same points."""
        return replace(self, data=np.where(np.isfinite(self.data), values, np.nan))


def _tile_size(directory):
    return f90nml.read(existing(directory / "input.nml"))["fv_core_nml"]["npx"] - 1


def _values(variable, index, folder):
    """`same_as` names the file and the variable that hold a field which savepoints share."""
    if "same_as" not in variable.ncattrs():
        return variable[index]
    file, name = variable.same_as.split()
    with netCDF4.Dataset(existing(folder / file)) as dataset:
        dataset.set_auto_mask(False)
        return dataset[name][index]


def _read_field(variable, values, tiles, size):
    is_surface = values.ndim == 3
    if is_surface:
        values = values[..., None]
    if variable.stagger == "column":  # a few rows of columns: repeat them to fill the tile
        values = values[:, :, np.arange(size) % values.shape[2]]
    data = np.full((len(tiles), size + 2 * HALO + 1, size + 2 * HALO + 1, values.shape[3]), np.nan)
    i, j = variable.start[:2] + HALO - 1
    data[:, i : i + values.shape[1], j : j + values.shape[2]] = values
    return StoredField(data, tiles, STAGGERS[variable.stagger], is_surface)


def _read_parameter(variable, index):
    """A scalar or a per-level array, which every rank shares."""
    values = variable[index]
    np.testing.assert_array_equal(values, np.broadcast_to(values[0], values.shape), variable.name)
    if values.ndim > 1:
        return values[0]
    return bool(values[0]) if "logical" in variable.ncattrs() else values[0].item()


@lru_cache(maxsize=4)
def read_savepoint(directory, name, side, index):
    """The variables of `<name>-<side>.nc` at one index: StoredFields, ndarrays and scalars."""
    folder = directory / "savepoints"
    with netCDF4.Dataset(existing(folder / f"{name}-{side}.nc")) as dataset:
        dataset.set_auto_mask(False)
        tiles = tuple(dataset["rank"][:].tolist())
        size = _tile_size(directory)
        return {
            key: _read_field(variable, _values(variable, index, folder), tiles, size)
            if "stagger" in variable.ncattrs()
            else _read_parameter(variable, index)
            for key, variable in dataset.variables.items()
            if key not in dataset.dimensions
        }
