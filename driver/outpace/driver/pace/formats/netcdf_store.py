"""Pace's netCDF layout: `state_<chunk>_tile<tile>.nc` and `constants_<name>.nc`, in float32."""

from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path

import cftime
import numpy as np

from outpace.driver.errors import on_every_rank
from outpace.driver.io.netcdf import open_whole
from outpace.driver.model.tiles import pieces, written_tiles
from outpace.driver.model.view import ModelView
from outpace.driver.pace.formats.store import Contents, Store, Values
from outpace.driver.pace.formats.variables import PaceVariable
from outpace.util.files import netcdf
from outpace.util.files.layout import StoredArray, holding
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
            with open_whole(files[0]) as file:
                length = file["time"][:].count()
            if count < length:
                for path in files:
                    netcdf.truncate(path, count)
            count -= length

    def write_constant(self, name: str, variable: PaceVariable, values: np.ndarray) -> None:
        array = holding(("tile", *variable.dims), values.astype("f4"), {"units": variable.units})
        netcdf.create(self.path / constant_file(name), {name: array._replace(fill=np.nan)})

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
                file = (
                    netcdf.appending(path) if index else netcdf.creating(path, self._arrays(tile))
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
            array = on_tiles(1, self._sizes(variable), "f4", {"units": variable.units})
            arrays[name] = array._replace(fill=np.nan)
        return arrays
