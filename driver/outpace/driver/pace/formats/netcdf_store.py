"""Pace's netCDF layout: `state_<chunk>_tile<tile>.nc` and `constants_<name>.nc`, in float32."""

import re
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path

import cftime
import netCDF4
import numpy as np

from outpace.driver.errors import on_every_rank
from outpace.driver.io.netcdf import open_to_write, open_whole
from outpace.driver.model.model import Model
from outpace.driver.model.tiles import pieces, written_tiles
from outpace.driver.model.variables import PaceVariable
from outpace.driver.pace.formats.store import Contents, Store, Values

_STATE_FILE = re.compile(r"state_(\d{4,})_tile\d\.nc")


def state_files(path: Path) -> dict[int, list[Path]]:
    """The files of each chunk in a folder, in order."""
    found = ((_STATE_FILE.fullmatch(file.name), file) for file in path.glob("state_*.nc"))
    chunks: dict[int, list[Path]] = {}
    for chunk, file in sorted((int(match[1]), file) for match, file in found if match):
        chunks.setdefault(chunk, []).append(file)
    return chunks


class NetCDFStore(Store):
    """A new file gets its name only when its first time is whole."""

    def __init__(self, path: Path, model: Model, variables: Mapping[str, PaceVariable]) -> None:
        super().__init__(path, model, variables)
        self._chunk_size = model.config.diagnostics_config.time_chunk_size
        self._first_chunk = 0
        self._appended = 0

    def contents(self) -> Contents:
        times: list[cftime.datetime] = []
        shapes = {}
        for first, *_ in state_files(self.path).values():
            with open_whole(first) as file:
                time = file["time"]
                times.extend(cftime.num2date(time[:].compressed(), time.units, time.calendar))
                shapes = {n: v.shape[2:] for n, v in file.variables.items() if v.ndim > 2}
        return Contents(times, shapes)

    def truncate(self, count: int) -> None:
        for files in state_files(self.path).values():
            if count <= 0:
                for path in files:
                    path.unlink()
                continue
            with netCDF4.Dataset(files[0]) as file:
                length = file["time"][:].count()
            if count < length:
                for path in files:
                    _keep_first_times(path, count)
            count -= length

    def write_constant(self, name: str, variable: PaceVariable, values: np.ndarray) -> None:
        with open_to_write(self.path / f"constants_{name}.nc") as file:
            file.createDimension("tile", len(values))
            self._define(file, name, variable, ("tile",))[:] = values

    def append(self, values: Values) -> None:
        decomposition = self._decomposition
        if self._appended == 0:
            with on_every_rank(decomposition.comm):  # all look before any writes
                self._first_chunk = max(state_files(self.path), default=-1) + 1
        chunk, index = divmod(self._appended, self._chunk_size)
        paths = {
            tile: self.path / f"state_{self._first_chunk + chunk:04d}_tile{tile}.nc"
            for tile in written_tiles(decomposition)
        }
        with ExitStack() as stack:
            files = {}
            for tile, path in paths.items():
                opened = open_to_write(path, "a") if index else open_to_write(_partial(path))
                files[tile] = stack.enter_context(opened)
                if index == 0:
                    self._lay_out(files[tile], tile)
            for name, variable in self._variables.items():
                for tile, x, y, piece in pieces(decomposition, values(variable)):
                    files[tile][name][index, 0, x, y] = piece
            for file in files.values():
                file["time"][index] = self._time_value(file["time"].units)
        if index == 0:
            for path in paths.values():
                _partial(path).replace(path)
        self._appended += 1

    def _lay_out(self, file: netCDF4.Dataset, tile: int) -> None:
        file.createDimension("time", 1 if self._chunk_size == 1 else None)
        file.createDimension("tile", 1)
        file.createVariable("time", self._time_type(), ("time",)).setncatts(self._time_attributes())
        file.createVariable("tile", "i8", ("tile",))[:] = tile
        for name, variable in self._variables.items():
            self._define(file, name, variable, ("time", "tile"))

    def _define(
        self, file: netCDF4.Dataset, name: str, variable: PaceVariable, leading: tuple[str, ...]
    ) -> netCDF4.Variable:
        for dim in variable.dims:
            if dim not in file.dimensions:
                file.createDimension(dim, self._sizes[dim])
        stored = file.createVariable(name, "f4", (*leading, *variable.dims), fill_value=np.nan)
        stored.units = variable.units
        return stored


def _partial(path: Path) -> Path:
    return path.with_name(f".{path.name}.partial")


def _keep_first_times(path: Path, count: int) -> None:
    """A netCDF dimension cannot shrink, so this copies."""
    import xarray  # slow to import

    with xarray.open_dataset(path, decode_times=False) as dataset:
        dataset.isel(time=slice(count)).to_netcdf(_partial(path))
    _partial(path).replace(path)
