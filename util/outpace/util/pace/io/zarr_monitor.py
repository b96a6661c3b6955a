"""Output to one Zarr group, to which every rank writes its own chunks."""

import os
from collections.abc import Mapping
from typing import Any

import cftime
import numpy as np

from outpace.util.arrays import dimensions
from outpace.util.arrays.quantity import Quantity, to_host
from outpace.util.files.zarr_group import ZarrGroup, dims_of
from outpace.util.pace.io.layout import on_tiles, time_axis
from outpace.util.pace.io.series import Series, check_calendar, conformed
from outpace.util.pace.partitioner import Partitioner
from outpace.util.parallel.comms.local import LocalComm


class ZarrMonitor:
    """Appends states to arrays of dimensions (time, tile, ...), in Zarr format 2.

    Args:
        store: a path, an fsspec address or a Zarr store.
        partitioner: says what each rank holds.
        mode: "w" replaces the store, "w-" refuses an existing one, "a" continues its series.
        mpi_comm: the ranks that write; by default rank 0 alone.
    """

    def __init__(
        self, store: Any, partitioner: Partitioner, mode: str = "w", mpi_comm: Any = None
    ) -> None:
        self.partitioner = partitioner
        self._store = os.fspath(store) if isinstance(store, os.PathLike) else store
        self._comm = LocalComm(0, 1, {}) if mpi_comm is None else mpi_comm
        self._series = Series()
        self._on_root(self._create, mode)

    def store(self, state: Mapping[str, Any]) -> None:
        """Append a state. Names and units must stay the same; the order of dimensions may vary."""
        state = self._series.conform(state)
        self._write(state, (self._on_root(self._add_time, state),))

    def store_constant(self, state: Mapping[str, Any]) -> None:
        """Store quantities without a time dimension."""
        state = {name: value for name, value in state.items() if name != "time"}
        self._on_root(self._add_constants, state)
        self._write(state, ())

    def cleanup(self) -> None:
        """Nothing is buffered, so there is nothing to do."""

    def _on_root(self, action: Any, argument: Any) -> Any:
        """Only the root changes metadata. All ranks wait for it, and share its result or error."""
        result = error = None
        if self._comm.Get_rank() == dimensions.ROOT_RANK:
            try:
                result = action(argument)
            except (OSError, ValueError) as failure:
                error = failure
        result, error = self._comm.bcast((result, error), root=dimensions.ROOT_RANK)
        if error is not None:
            raise error
        return result

    def _create(self, mode: str) -> None:
        ZarrGroup(self._store, mode)

    def _add_constants(self, state: Mapping[str, Quantity]) -> None:
        group = ZarrGroup(self._store)
        for name, quantity in state.items():
            self._array(group, name, quantity, timed=False)

    def _add_time(self, state: Mapping[str, Any]) -> int:
        """Lengthen the state's arrays by one time, and return its index."""
        group = ZarrGroup(self._store)
        arrays = {
            name: _times(group, value) if name == "time" else self._array(group, name, value, True)
            for name, value in state.items()
        }
        index = max((array.shape[0] for array in arrays.values()), default=0)
        for array in arrays.values():
            array.resize((index + 1, *array.shape[1:]))
        if (times := arrays.get("time")) is not None:
            units, calendar = times.attrs["units"], times.attrs["calendar"]
            times[index] = cftime.date2num(state["time"], units, calendar)
        return index

    def _array(self, group: ZarrGroup, name: str, quantity: Quantity, timed: bool) -> Any:
        """The array for a quantity, created if need be."""
        tile, leading = self.partitioner.tile, 1 + timed
        if name not in group:
            extent = tile.global_extent(quantity.metadata)
            described = on_tiles(
                self.partitioner.topology.tiles,
                dict(zip(quantity.dims, extent, strict=True)),
                quantity.data.dtype,
                quantity.attrs,
                part=tuple(part.stop for part in tile.subtile_slice(0, quantity.dims, extent)),
                timed=timed,
            )
            group.define({name: described})
        array = group[name]
        extent = tile.global_extent(_as_stored(name, quantity, array, leading).metadata)
        if array.shape[leading:] != extent:
            raise ValueError(f"{name} has extent {extent}, but is stored as {array.shape}")
        return array

    def _write(self, state: Mapping[str, Any], time_index: tuple[int, ...]) -> None:
        group, rank = ZarrGroup(self._store), self._comm.Get_rank()
        tile = self.partitioner.tile
        leading = (*time_index, self.partitioner.tile_index(rank))
        for name in state.keys() - {"time"}:
            array = group[name]
            quantity = _as_stored(name, state[name], array, len(leading))
            if not self._is_first_holder(rank, quantity.dims):
                continue
            target = tile.subtile_slice(rank, quantity.dims, array.shape[len(leading) :])
            owned = tuple(slice(0, part.stop - part.start) for part in target)
            array[leading + target] = to_host(quantity.view[owned])
        self._comm.barrier()

    def _is_first_holder(self, rank: int, dims: tuple[str, ...]) -> bool:
        """Ranks along a dimension that a quantity lacks hold the same chunk; one writes it."""
        places = self.partitioner.tile.subtile_index(rank)
        return all(
            place == 0 or set(names) & set(dims)
            for place, names in zip(places, (dimensions.Y_DIMS, dimensions.X_DIMS), strict=True)
        )


def _as_stored(name: str, quantity: Quantity, array: Any, leading: int) -> Quantity:
    return conformed(name, quantity, dims_of(array)[leading:], array.attrs["units"])


def _times(group: ZarrGroup, time: Any) -> Any:
    if "time" not in group:
        group.define({"time": time_axis(time, np.float64)})
    check_calendar(time, group["time"].attrs["calendar"])
    return group["time"]
