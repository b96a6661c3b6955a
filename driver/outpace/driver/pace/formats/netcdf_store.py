"""Pace's netCDF layout: `state_<chunk>_tile<tile>.nc` and `constants_<name>.nc`."""

import shutil
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

import cftime
import netCDF4
import numpy as np

from outpace.driver.errors import InputError, on_every_rank
from outpace.driver.io.netcdf import open_whole
from outpace.driver.model.tiles import pieces, written_tiles
from outpace.driver.model.view import ModelView
from outpace.driver.pace.formats.store import Contents, Store, Values, is_marked
from outpace.driver.pace.formats.variables import PaceVariable
from outpace.util.files import netcdf
from outpace.util.files.disk import flush
from outpace.util.files.layout import StoredArray, holding, partial_path
from outpace.util.pace.io.layout import constant_file, on_tiles, state_file, state_files


class NetCDFStore(Store):
    """A new file gets its name only when its first time is whole."""

    def __init__(self, path: Path, model: ModelView, variables: Mapping[str, PaceVariable]) -> None:
        super().__init__(path, model, variables)
        self._chunk_size = model.config.diagnostics_config.time_chunk_size
        self._first_chunk = 0
        self._appended = 0

    def contents(self) -> Contents:
        times: list[cftime.datetime] = []
        shapes, is_ours = {}, True
        for files in state_files(self.path).values():
            with open_whole(files[0]) as file:
                time = file["time"]
                dates = cftime.num2date(time[:].compressed(), time.units, time.calendar)
                shapes = {n: v.shape[2:] for n, v in file.variables.items() if v.ndim > 2}
                is_ours &= is_marked(file.__dict__)
            times.extend(dates)
        constants = (self.path / constant_file(name) for name in self._constants)
        stranger = next((p for p in constants if p.exists() and not _is_ours(p)), None)
        return Contents(times, shapes, is_ours, stranger)

    def own_entries(self) -> list[Path]:
        return [path for path in self.written() if _is_ours(path)]

    def written(self) -> list[Path]:
        states = (path for files in state_files(self.path).values() for path in files)
        return [*states, *self.path.glob(constant_file("*"))]

    def truncate(self, count: int) -> None:
        for path in self.path.glob(".state_*_tile?.nc.partial"):
            path.unlink()
        if count == 0:
            for path in self.own_entries():
                path.unlink()
        for files in state_files(self.path).values():
            length = _length(files[0]) if count > 0 else 0
            for path in files:
                if count <= 0 and _is_ours(path):
                    path.unlink()
                elif 0 < count <= length and _length(path) > count:
                    netcdf.truncate(path, count)
            count -= length

    def write_constant(self, name: str, variable: PaceVariable, values: np.ndarray) -> None:
        array = holding(
            ("tile", *variable.dims), values.astype(self._real(32)), {"units": variable.units}
        )
        netcdf.create(
            self.path / constant_file(name), {name: array._replace(fill=np.nan)}, self._attributes()
        )

    def append(self, values: Values) -> None:
        decomposition = self._decomposition
        if self._appended == 0:
            with on_every_rank(decomposition.comm):  # all look before any writes
                self._first_chunk = max(state_files(self.path), default=-1) + 1
        chunk, index = divmod(self._appended, self._chunk_size)
        with ExitStack() as stack:
            files = {}
            for tile in written_tiles(decomposition):
                path = self.path / state_file(self._first_chunk + chunk, tile)
                if index == 0:
                    file = netcdf.creating(path, self._arrays(tile), self._attributes())
                else:
                    file = (_appending_to_a_copy if self.plan.is_guarded else netcdf.appending)(
                        path
                    )
                files[tile] = stack.enter_context(file)
            for name, variable in self._variables.items():
                for tile, x, y, piece in pieces(decomposition, values(variable)):
                    files[tile][name][index, 0, x, y] = piece
            for opened in files.values():
                opened["time"][index] = self._time_value(opened["time"].units)
                opened.sync()  # all tiles are on disk before any takes its name
        self._appended += 1

    def _arrays(self, tile: int) -> dict[str, StoredArray]:
        time = self._time_axis()
        arrays = {
            "time": time._replace(shape=(1,)) if self._chunk_size == 1 else time,
            "tile": holding(("tile",), np.array([tile], "i8"), {}),
        }
        for name, variable in self._variables.items():
            array = on_tiles(1, self._sizes(variable), self._real(32), {"units": variable.units})
            arrays[name] = array._replace(fill=np.nan)
        return arrays


@contextmanager
def _appending_to_a_copy(path: Path) -> Iterator[netCDF4.Dataset]:
    """These files are netCDF-4, which a kill in the middle of a write can damage as a whole."""
    shutil.copy2(path, partial_path(path))
    with netcdf.appending(partial_path(path)) as file:
        yield file
    flush(partial_path(path))
    partial_path(path).replace(path)


def _length(path: Path) -> int:
    with open_whole(path) as file:
        return int(file["time"][:].count())


def _is_ours(path: Path) -> bool:
    try:
        with open_whole(path) as file:
            return is_marked(file.__dict__)
    except InputError:
        return False
