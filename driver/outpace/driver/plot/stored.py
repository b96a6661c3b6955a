"""Output of any layout, read one time of one variable at a time."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from outpace.driver.errors import InputError
from outpace.driver.io.output.regrid import Regridder, resolved_degrees, unit_vectors
from outpace.driver.model.derived.pressure_levels import LEVELS_DIM, MEANS_DIM
from outpace.driver.plot.regions import GLOBE, Region, around_cells

_TIMES = xr.coders.CFDatetimeCoder(use_cftime=True)
_FROM_PACE = {"z": "level", "z_interface": "interface"}
_VERTICAL = ("level", "plev", "interface")
_MOST_COLUMNS = 1440  # of a map
_STRETCHED = 2.0  # the area of the largest tile over the smallest's


class Stored(ABC):
    """Its variables have the dimensions ([vertical,] lat, lon) or (tile, [vertical,] y, x).

    Attributes:
        grid: `lon` and `lat` in degrees, or `x` and `y` in m; and an `area` in any units.
    """

    path: Path
    names: list[str]
    times: list[Any]
    grid: xr.Dataset
    _regridder: tuple[Region, Regridder] | None = None

    @abstractmethod
    def read(self, name: str, index: int) -> xr.DataArray:
        """A variable at one time."""

    @property
    def title(self) -> str:
        """The model's resolution."""
        name = str(self.grid.attrs["grid"]).split(",")[0]
        return name[0].upper() + name[1:]

    @property
    def whole(self) -> Region:
        """All of the grid."""
        if "lon" in self.grid:
            return GLOBE
        east, north = (float(self.grid[axis][[0, -1]].sum()) / 1000.0 for axis in "xy")
        return Region(0.0, east, 0.0, north, is_plane=True)

    @property
    def focus(self) -> Region:
        """The fine tile of a stretched grid, and all of any other."""
        if self.grid.sizes.get("tile", 1) > 1:
            areas = self.grid["area"].values.sum((1, 2))
            if areas.max() > _STRETCHED * areas.min():
                return around_cells(*(self.grid[n].values[areas.argmin()] for n in ("lon", "lat")))
        return self.whole

    def on_map(self, field: xr.DataArray, region: Region) -> xr.DataArray:
        """A variable that `read` gave, as ([vertical,] y, x) in the units of a `Region`."""
        if region.is_plane:
            in_km = {axis: self.grid[axis].values / 1000.0 for axis in "xy"}
            field = field.isel(tile=0, drop=True).assign_coords(in_km)
        elif "tile" in field.dims:
            return self._regridded(field, region)
        else:
            field = field.rename(lon="x", lat="y")
        return region.cut(field, self.whole)

    def _regridded(self, field: xr.DataArray, region: Region) -> xr.DataArray:
        if self._regridder is None or self._regridder[0] != region:
            lon, lat = self.grid["lon"].values, self.grid["lat"].values
            finest = (region.east - region.west) * max(1.0, region.aspect) / _MOST_COLUMNS
            spacing = max(resolved_degrees(lon, lat) / 3.0, finest)
            self._regridder = region, Regridder(lon, lat, spacing, region[:4])
        regrid, vertical = self._regridder[1], vertical_of(field)
        kept = {n: c for n, c in field.coords.items() if set(c.dims) <= {vertical}}
        regular = xr.DataArray(
            regrid(field.values).astype(np.float32),  # an animation holds all of its frames
            dims=field.dims[1:],
            coords=kept | {"y": regrid.lat, "x": regrid.lon},
            attrs=field.attrs,
            name=field.name,
        )
        return region.filled(regular)


def vertical_of(field: xr.DataArray) -> str | None:
    """The name of a variable's vertical dimension, if it has one."""
    return next((dim for dim in _VERTICAL if dim in field.dims), None)


class _Stream(Stored):
    def __init__(self, path: Path, dataset: xr.Dataset) -> None:
        self.path, self._dataset = path, dataset
        self.grid = dataset
        if "tile" not in dataset.dims and "lon" not in dataset.dims:
            terms = {n: _on_tiles(dataset[n]) for n in ("lon", "lat", "area") if n in dataset}
            self.grid = xr.Dataset(terms, attrs=dataset.attrs)
        self.names, self.times = list(map(str, dataset)), list(dataset["time"].values)

    def read(self, name: str, index: int) -> xr.DataArray:
        with _reading(self.path):
            field = self._dataset[name].isel(time=index).load()
        field = field.rename({dim: "plev" for dim in (LEVELS_DIM, MEANS_DIM) if dim in field.dims})
        return field if self.grid is self._dataset else _on_tiles(field)


def _on_tiles(field: xr.DataArray) -> xr.DataArray:
    """A variable of a stream that has no `tile_axis`, as if it had."""
    field = field.drop_vars(("lon", "lat", "area"), errors="ignore")
    if "cell" not in field.dims:
        return field.expand_dims("tile")
    side = round((field.sizes["cell"] / 6) ** 0.5)
    values = field.values.reshape(*field.shape[:-1], 6, side, side)
    dims = (*field.dims[:-1], "tile", "y", "x")
    return xr.DataArray(values, field.coords, dims, field.name, field.attrs).transpose("tile", ...)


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
        self.grid = _pace_plane(constants) if "x_agrid" in constants else _pace_sphere(constants)

    def read(self, name: str, index: int) -> xr.DataArray:
        key, position = self._records[index]
        with _reading(self.path):
            tiles = [self._chunks[key][name].isel(time=position).load()]
            others = range(1, self.grid.sizes["tile"])
            for file in [key.replace("tile0", f"tile{n}") for n in others] if key else []:
                with xr.open_dataset(self.path / file, decode_times=_TIMES) as other:
                    tiles.append(other[name].isel(time=position).load())
        field = xr.concat(tiles, "tile")
        field = field.transpose("tile", *field.dims[:0:-1])
        return field.rename({dim: _FROM_PACE[dim] for dim in _FROM_PACE if dim in field.dims})


def _pace_sphere(constants: xr.Dataset) -> xr.Dataset:
    lon, lat, corner_lon, corner_lat = (
        np.degrees(constants[name].values).swapaxes(1, 2)
        for name in ("lon_agrid", "lat_agrid", "lon", "lat")
    )
    corners = unit_vectors(corner_lon, corner_lat)
    diagonals = corners[:, 1:, 1:] - corners[:, :-1, :-1], corners[:, 1:, :-1] - corners[:, :-1, 1:]
    terms = {"lon": lon, "lat": lat, "area": np.linalg.norm(np.cross(*diagonals), axis=-1)}
    return xr.Dataset(
        {name: (("tile", "y", "x"), values) for name, values in terms.items()},
        attrs={"grid": f"C{lon.shape[-1]}"},
    )


def _pace_plane(constants: xr.Dataset) -> xr.Dataset:
    x, y = constants["x_agrid"].values[0, :, 0], constants["y_agrid"].values[0, 0]
    return xr.Dataset(
        {"area": (("tile", "y", "x"), np.ones((1, len(y), len(x))))},
        {"x": x, "y": y},
        {"grid": f"a plane of {len(x)} x {len(y)} cells"},
    )


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, KeyError, RuntimeError) as error:
        reason = str(error).splitlines()[0]
        raise InputError(f"{path}: the output there cannot be read ({reason})") from None


def _is_history_file(path: Path) -> bool:
    """Whether it is one of a `diag_table`, which holds a single tile and no grid."""
    if not path.is_file():
        return False
    with _reading(path), xr.open_dataset(path, engine="netcdf4", decode_cf=False) as dataset:
        return "NumFilesInSet" in dataset.attrs


def open_outputs(path: Path) -> list[Stored]:
    """The output at `path`: one stream, Pace's layout, or every stream in a folder."""
    if _is_history_file(path):
        raise InputError(f"{path}: a diag_table's files cannot be plotted; write an output stream")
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
            is_paces = entry.match("state_*_tile?.nc") or entry.match("constants_*.nc")
            if not is_paces and not _is_history_file(entry):
                found += open_outputs(entry)
    return found
