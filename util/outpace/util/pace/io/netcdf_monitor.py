"""Output to netCDF files, one per tile and chunk of times."""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np

from outpace.util.arrays import dimensions
from outpace.util.arrays.quantity import to_host
from outpace.util.pace.communicator import CubedSphereCommunicator, TileCommunicator
from outpace.util.pace.io.files import Address, get_fs, write_dataset
from outpace.util.pace.io.layout import constant_file, state_file
from outpace.util.pace.io.series import Series


class NetCDFMonitor:
    """Writes `state_<chunk>_tile<tile>.nc` and `constants_<name>.nc` under `path`, in float32.

    Each tile's first rank gathers its tile, and keeps `time_chunk_size` states before it writes.
    Call `cleanup` to write the rest.
    """

    def __init__(
        self,
        path: Address,
        communicator: CubedSphereCommunicator | TileCommunicator,
        time_chunk_size: int = 1,
    ) -> None:
        if time_chunk_size < 1:
            raise ValueError(f"time_chunk_size must be at least 1, not {time_chunk_size}")
        self._path = os.fspath(path)
        self._communicator = communicator
        self._time_chunk_size = time_chunk_size
        self._series = Series()
        self._pending: list[Mapping[str, Any]] = []
        self._chunk = 0
        get_fs(path).makedirs(self._path, exist_ok=True)

    def store(self, state: Mapping[str, Any]) -> None:
        """Append a state. Names and units must stay the same; the order of dimensions may vary."""
        state = self._series.conform(state)
        tile = self._communicator.tile.gather_state(state, transfer_type=np.float32)
        if tile is not None:
            self._pending.append(tile)
        if len(self._pending) == self._time_chunk_size:
            self._flush()

    def store_constant(self, state: Mapping[str, Any]) -> None:
        """Write each quantity, gathered from all tiles, to a file of its own."""
        import xarray

        whole = self._communicator.gather_state(state, transfer_type=np.float32) or {}
        for name in whole.keys() - {"time"}:
            variable = whole[name].dims, to_host(whole[name].view[:]), whole[name].attrs
            write_dataset(xarray.Dataset({name: variable}), f"{self._path}/{constant_file(name)}")

    def cleanup(self) -> None:
        if self._pending:
            self._flush()

    def _flush(self) -> None:
        import xarray

        tile = self._communicator.partitioner.tile_index(self._communicator.rank)
        first = self._pending[0]
        coordinates: dict[str, Any] = {dimensions.TILE_DIM: [tile]}
        if "time" in first:
            coordinates["time"] = [state["time"] for state in self._pending]
        variables = {
            name: (
                ("time", dimensions.TILE_DIM, *quantity.dims),
                np.stack([to_host(state[name].view[:]) for state in self._pending])[:, None],
                quantity.attrs,
            )
            for name, quantity in first.items()
            if name != "time"
        }
        path = f"{self._path}/{state_file(self._chunk, tile)}"
        write_dataset(xarray.Dataset(variables, coordinates), path)
        self._pending.clear()
        self._chunk += 1
