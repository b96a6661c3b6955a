"""Pace's Zarr layout: one group of format 2, whose arrays have the axes (time, tile, ...)."""

import warnings
from typing import Any

import cftime
import numpy as np
import zarr

from outpace.driver.errors import InputError, on_every_rank, writing
from outpace.driver.model.tiles import pieces, written_tiles
from outpace.driver.model.variables import PaceVariable
from outpace.driver.pace.formats.store import Contents, Store, Values

_TIME_CHUNK = 1024


class ZarrStore(Store):
    """One process writes all of a tile, and no chunk spans two, so writers never collide."""

    def _group(self, mode: Any = "a") -> zarr.Group:
        return zarr.open_group(self.path, mode=mode, zarr_format=2, use_consolidated=False)

    def _exists(self) -> bool:
        return (self.path / ".zgroup").exists()

    def contents(self) -> Contents:
        if (self.path / "zarr.json").exists():
            raise InputError(f"{self.path}: holds Zarr data that is no output of this model")
        try:
            arrays = _arrays(self._group("r")) if self._exists() else {}
            shapes = {
                name: array.shape[2:]
                for name, array in arrays.items()
                if name != "time" and _dimensions(array)[:1] != ["tile"]
            }
            if "time" not in arrays:
                return Contents([], shapes)
            time = arrays["time"]
            dates = cftime.num2date(time[:], time.attrs["units"], time.attrs["calendar"])
        except (OSError, ValueError, KeyError) as error:
            raise InputError(f"{self.path}: the output there cannot be read ({error})") from None
        return Contents(list(dates), shapes)

    def truncate(self, count: int) -> None:
        group = self._group()
        for name, array in _arrays(group).items():
            if count == 0:
                del group[name]
            elif _dimensions(array)[:1] == ["time"]:
                array.resize((count, *array.shape[1:]))

    def write_constant(self, name: str, variable: PaceVariable, values: np.ndarray) -> None:
        group, attributes = self._group(), {"units": variable.units}
        chunks = (1, *values.shape[1:])
        dims = ("tile", *variable.dims)
        _create(group, name, values.shape, chunks, values.dtype, dims, attributes)[:] = values

    def append(self, values: Values) -> None:
        decomposition = self._decomposition
        with on_every_rank(decomposition.comm), writing(self.path):
            if decomposition.rank == 0:
                self._grow()
        group: Any = self._group("r+") if written_tiles(decomposition) else None
        # Without a fill value, a chunk of zeros must be stored like any other.
        with zarr.config.set({"array.write_empty_chunks": True}):
            for name, variable in self._variables.items():
                array = None if group is None else group[name]
                for tile, x, y, piece in pieces(decomposition, values(variable)):
                    assert array is not None
                    array[array.shape[0] - 1, tile, x, y] = piece
        if decomposition.comm is not None:
            decomposition.comm.barrier()

    def _grow(self) -> None:
        group: Any = self._group()
        if "time" not in group:
            self._define(group)
        time = group["time"]
        count = time.shape[0] + 1
        for name in (*self._variables, "time"):
            array = time if name == "time" else group[name]
            array.resize((count, *array.shape[1:]))
        with zarr.config.set({"array.write_empty_chunks": True}):
            group["time"][count - 1] = self._time_value(time.attrs["units"])

    def _define(self, group: zarr.Group) -> None:
        decomposition = self._decomposition
        for name, variable in self._variables.items():
            shape = self.shapes[name]
            parts = (*decomposition.layout[::-1], 1)
            chunks = (size if n == 1 else size // n for size, n in zip(shape, parts, strict=False))
            _create(
                group,
                name,
                (0, decomposition.topology.tiles, *shape),
                (1, 1, *chunks),
                self._model.space.real,
                ("time", "tile", *variable.dims),
                {"units": variable.units},
            )
        attributes = self._time_attributes()
        _create(group, "time", (0,), (_TIME_CHUNK,), self._time_type(), ("time",), attributes)


def _arrays(group: zarr.Group) -> dict[str, Any]:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Object at .* is not recognized")  # the user's own files
        return dict(group.arrays())


def _dimensions(array: Any) -> list[str]:
    return list(array.attrs.get("_ARRAY_DIMENSIONS", []))


def _create(
    group: zarr.Group,
    name: str,
    shape: tuple[int, ...],
    chunks: tuple[int, ...],
    dtype: Any,
    dims: tuple[str, ...],
    attributes: dict[str, str],
) -> Any:
    return group.create_array(
        name,
        shape=shape,
        chunks=chunks,
        dtype=dtype,
        fill_value=None,
        attributes={"_ARRAY_DIMENSIONS": list(dims), **attributes},
        overwrite=True,
    )
