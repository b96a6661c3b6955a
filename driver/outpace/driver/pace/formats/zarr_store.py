"""Pace's Zarr layout: one group of format 2, whose arrays have the axes (time, tile, ...)."""

import cftime
import numpy as np

from outpace.driver.errors import InputError, on_every_rank, writing
from outpace.driver.model.tiles import pieces, written_tiles
from outpace.driver.pace.formats.store import Contents, Store, Values
from outpace.driver.pace.formats.variables import PaceVariable
from outpace.util.files.layout import StoredArray
from outpace.util.files.zarr_group import ZarrGroup, dims_of
from outpace.util.pace.io.layout import on_tiles


class ZarrStore(Store):
    """One process writes all of a tile, and no chunk spans two, so writers never collide."""

    def contents(self) -> Contents:
        if (self.path / "zarr.json").exists():
            raise InputError(f"{self.path}: holds Zarr data that is no output of this model")
        try:
            arrays = ZarrGroup(self.path, "r").arrays() if (self.path / ".zgroup").exists() else {}
            shapes = {
                name: array.shape[2:]
                for name, array in arrays.items()
                if name != "time" and dims_of(array)[:1] != ("tile",)
            }
            if "time" not in arrays:
                return Contents([], shapes)
            time = arrays["time"]
            dates = cftime.num2date(time[:], time.attrs["units"], time.attrs["calendar"])
        except (OSError, ValueError, KeyError) as error:
            raise InputError(f"{self.path}: the output there cannot be read ({error})") from None
        return Contents(list(dates), shapes)

    def truncate(self, count: int) -> None:
        group = ZarrGroup(self.path, "a")
        if count:
            group.resize(count)
        else:
            for name in group.arrays():
                del group[name]

    def write_constant(self, name: str, variable: PaceVariable, values: np.ndarray) -> None:
        sizes, units = self._sizes(variable), {"units": variable.units}
        array = on_tiles(len(values), sizes, values.dtype, units, timed=False)
        ZarrGroup(self.path).define({name: array._replace(values=values)})

    def append(self, values: Values) -> None:
        decomposition = self._decomposition
        with on_every_rank(decomposition.comm), writing(self.path):
            if decomposition.rank == 0:
                self._grow()
        arrays = ZarrGroup(self.path).arrays() if written_tiles(decomposition) else {}
        for name, variable in self._variables.items():
            for tile, x, y, piece in pieces(decomposition, values(variable)):
                arrays[name][-1, tile, x, y] = piece
        if decomposition.comm is not None:
            decomposition.comm.barrier()

    def _grow(self) -> None:
        group = ZarrGroup(self.path)
        if "time" not in group:
            arrays = {name: self._array(variable) for name, variable in self._variables.items()}
            group.define(arrays | {"time": self._time_axis()})
        time = group.resize(group["time"].shape[0] + 1)["time"]
        time[-1] = self._time_value(time.attrs["units"])

    def _array(self, variable: PaceVariable) -> StoredArray:
        decomposition, sizes = self._decomposition, self._sizes(variable)
        counts = (*decomposition.layout[::-1], 1)
        part = tuple(size // n for size, n in zip(sizes.values(), counts, strict=False))
        tiles, real = decomposition.topology.tiles, self._model.space.real
        return on_tiles(tiles, sizes, real, {"units": variable.units}, part=part)
