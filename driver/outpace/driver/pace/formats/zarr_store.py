"""Pace's Zarr layout: one group of format 2, whose arrays have the axes (time, tile, ...)."""

import os
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cftime
import numpy as np

from outpace.driver.errors import InputError, on_every_rank, writing
from outpace.driver.model.tiles import pieces, written_tiles
from outpace.driver.pace.formats.store import Contents, Store, Values, is_marked
from outpace.driver.pace.formats.variables import PaceVariable
from outpace.util.files.layout import StoredArray
from outpace.util.files.zarr_group import ZarrGroup, dims_of, stranger
from outpace.util.pace.io.layout import on_tiles

_OWN_ARRAYS = "outpace_arrays"


class ZarrStore(Store):
    """One process writes all of a tile, and no chunk spans two, so writers never collide."""

    def contents(self) -> Contents:
        if (self.path / "zarr.json").exists():
            raise InputError(f"{self.path}: holds Zarr data that is no output of this model")
        try:
            own, is_group = self._own_names(), (self.path / ".zgroup").exists()
            arrays = ZarrGroup(self.path, "r").arrays() if is_group else {}
            if own is not None:  # the user may have added arrays
                arrays = {name: array for name, array in arrays.items() if name in own}
            shapes = {
                name: array.shape[2:]
                for name, array in arrays.items()
                if name != "time" and dims_of(array)[:1] != ("tile",)
            }
            is_ours = own is not None or not arrays
            dates = _dates(arrays["time"]) if "time" in arrays else []
            return Contents(dates, shapes, is_ours, self._stranger(own or ()))
        except (OSError, ValueError, KeyError) as error:
            raise InputError(f"{self.path}: the output there cannot be read ({error})") from None

    def own_entries(self) -> list[Path]:
        return [self.path / name for name in self._own_names() or () if (self.path / name).exists()]

    def written(self) -> list[Path]:
        return [self.path / name for name in (".zgroup", ".zattrs", *self._names())]

    def truncate(self, count: int) -> None:
        own = self._own_names()
        if count == 0:
            for folder in self.own_entries():
                shutil.rmtree(folder)
        group = ZarrGroup(self.path, "a")
        if count:
            group.resize(count, own)
        others = {k: v for k, v in group.attributes.items() if not k.startswith("change_")}
        described = self._attributes() | {_OWN_ARRAYS: " ".join(self._names())}
        if count and own is None:  # unmarked output stays so
            del described["source"], described[_OWN_ARRAYS]
        group.attributes.put(others | described)

    def _names(self) -> list[str]:
        return ["time", *self._constants, *self._variables]

    def _own_names(self) -> list[str] | None:
        """The arrays that Outpace has made there, or None if it has not marked the group."""
        if not (self.path / ".zgroup").exists():
            return None
        attributes = ZarrGroup(self.path, "r").attributes
        return str(attributes[_OWN_ARRAYS]).split() if is_marked(attributes) else None

    def _stranger(self, own: Sequence[str]) -> Path | None:
        """Something of the user's where an array of ours is, or is to be."""
        for place in (self.path / name for name in dict.fromkeys((*own, *self._names()))):
            if os.path.lexists(place) and (place.name not in own or not place.is_dir()):
                return place
            if place.is_dir() and (found := stranger(place)):
                return found
        return None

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
        time = group.resize(group["time"].shape[0] + 1, self._names())["time"]
        time[-1] = self._time_value(time.attrs["units"])

    def _array(self, variable: PaceVariable) -> StoredArray:
        decomposition, sizes = self._decomposition, self._sizes(variable)
        counts = (*decomposition.layout[::-1], 1)
        part = tuple(size // n for size, n in zip(sizes.values(), counts, strict=False))
        tiles, real = decomposition.topology.tiles, self._real(self._model.config.precision)
        return on_tiles(tiles, sizes, real, {"units": variable.units}, part=part)


def _dates(time: Any) -> list[cftime.datetime]:
    """A kill can come between making room for a time and writing it."""
    values = time[:]
    if len(values) > 1 and values[-1] <= values[-2]:
        values = values[:-1]
    return list(cftime.num2date(values, time.attrs["units"], time.attrs["calendar"]))
