"""Output of any layout, read one time of one variable at a time."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from outpace.driver.errors import InputError
from outpace.driver.output.regrid import Regridder, unit_vectors

_TIMES = xr.coders.CFDatetimeCoder(use_cftime=True)
_FROM_PACE = {"z": "level", "z_interface": "interface"}
_VERTICAL = ("level", "plev", "interface")
_FINEST_MAP = 0.25  # degrees


class Stored(ABC):
    """Its variables have the dimensions ([vertical,] lat, lon) or (tile, [vertical,] y, x).

    Attributes:
        grid: `lon` and `lat` in degrees, and an `area` in any units.
    """

    path: Path
    names: list[str]
    times: list[Any]
    grid: xr.Dataset

    @abstractmethod
    def read(self, name: str, index: int) -> xr.DataArray:
        """A variable at one time."""

    @property
    def title(self) -> str:
        """The model's resolution."""
        return str(self.grid.attrs["grid"]).split(",")[0]

    def on_lat_lon(self, field: xr.DataArray) -> xr.DataArray:
        """A variable that `read` gave, with the dimensions ([vertical,] lat, lon)."""
        if "tile" not in field.dims:
            return field
        regrid, vertical = self._regridder, vertical_of(field)
        kept = {n: c for n, c in field.coords.items() if set(c.dims) <= {vertical}}
        return xr.DataArray(
            regrid(field.values).astype(np.float32),  # an animation holds all of its frames
            dims=(*field.dims[1:-2], "lat", "lon"),
            coords=kept | {"lat": regrid.lat, "lon": regrid.lon},
            attrs=field.attrs,
            name=field.name,
        )

    @cached_property
    def _regridder(self) -> Regridder:
        rows = min(3 * self.grid.sizes["x"], math.ceil(90.0 / _FINEST_MAP))
        return Regridder(self.grid["lon"].values, self.grid["lat"].values, 90.0 / rows)


def vertical_of(field: xr.DataArray) -> str | None:
    """The name of a variable's vertical dimension, if it has one."""
    return next((dim for dim in _VERTICAL if dim in field.dims), None)


class _Stream(Stored):
    def __init__(self, path: Path, dataset: xr.Dataset) -> None:
        self.path, self.grid = path, dataset
        self.names, self.times = list(map(str, dataset)), list(dataset["time"].values)

    def read(self, name: str, index: int) -> xr.DataArray:
        with _reading(self.path):
            return self.grid[name].isel(time=index).load()


class _PaceOutput(Stored):
    """Either one Zarr group, or netCDF files for each tile and chunk of times."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._chunks: dict[str | None, xr.Dataset]  # by the first tile's file; Zarr has just one
        if (path / ".zgroup").exists():
            constants = xr.open_zarr(path, consolidated=False, chunks=None, decode_times=_TIMES)
            self._chunks = {None: constants}
        else:
            constants = xr.merge([xr.load_dataset(file) for file in path.glob("constants_*.nc")])
            files = sorted(path.glob("state_*_tile0.nc"), key=lambda file: (len(file.name), file))
            self._chunks = {file.name: xr.open_dataset(file, decode_times=_TIMES) for file in files}
        self._records = [
            (key, position)
            for key, chunk in self._chunks.items()
            for position in range(chunk.sizes.get("time", 0))
        ]
        self.times = [self._chunks[key]["time"].values[at] for key, at in self._records]
        first = next(iter(self._chunks.values()))
        self.names = [str(name) for name in first if "time" in first[name].dims]

        lon, lat, corner_lon, corner_lat = (
            np.degrees(constants[name].values).swapaxes(1, 2)
            for name in ("lon_agrid", "lat_agrid", "lon", "lat")
        )
        corners = unit_vectors(corner_lon, corner_lat)
        diagonals = (
            corners[:, 1:, 1:] - corners[:, :-1, :-1],
            corners[:, 1:, :-1] - corners[:, :-1, 1:],
        )
        terms = {"lon": lon, "lat": lat, "area": np.linalg.norm(np.cross(*diagonals), axis=-1)}
        self.grid = xr.Dataset(
            {name: (("tile", "y", "x"), values) for name, values in terms.items()},
            attrs={"grid": f"C{lon.shape[-1]}"},
        )

    def read(self, name: str, index: int) -> xr.DataArray:
        key, position = self._records[index]
        with _reading(self.path):
            tiles = [self._chunks[key][name].isel(time=position).load()]
            for file in [key.replace("tile0", f"tile{n}") for n in range(1, 6)] if key else []:
                with xr.open_dataset(self.path / file, decode_times=_TIMES) as other:
                    tiles.append(other[name].isel(time=position).load())
        field = xr.concat(tiles, "tile")
        field = field.transpose("tile", *field.dims[:0:-1])
        return field.rename({dim: _FROM_PACE[dim] for dim in _FROM_PACE if dim in field.dims})


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, KeyError, RuntimeError) as error:
        reason = str(error).splitlines()[0]
        raise InputError(f"{path}: the output there cannot be read ({reason})") from None


def open_outputs(path: Path) -> list[Stored]:
    """The output at `path`: one stream, Pace's layout, or every stream in a folder."""
    found: list[Stored] = []
    with _reading(path):
        is_zarr = (path / ".zgroup").exists()
        if path.is_file() or (path / ".zmetadata").exists():
            engine = "zarr" if is_zarr else "netcdf4"
            dataset = xr.open_dataset(path, engine=engine, decode_times=_TIMES)
            if "outpace_format_version" in dataset.attrs:
                return [_Stream(path, dataset)]
        if is_zarr or any(path.glob("state_*_tile0.nc")):
            found.append(_PaceOutput(path))
    if path.is_dir() and not is_zarr:
        for entry in sorted([*path.glob("[!.]*.nc"), *path.glob("[!.]*.zarr")]):
            if not entry.match("state_*_tile?.nc") and not entry.match("constants_*.nc"):
                found += open_outputs(entry)
    return found
