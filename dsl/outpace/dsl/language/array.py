"""The arrays that stencils take."""

from __future__ import annotations

from typing import Any

import numpy as np

from outpace.dsl.compiler.annotations import Kind
from outpace.dsl.compiler.domain import Domain
from outpace.dsl.runtime.devices import Gpu
from outpace.dsl.runtime.storage import HALO, Buffer
from outpace.util.arrays.quantity import Quantity


class Array(Quantity):
    """A Quantity that belongs to a Space, which makes it.

    The dimensions are (patch, x, y[, z]), or z alone for a profile or a table. Whatever the
    staggering, `data` has nx + 7 by ny + 7 points and nz + 1 levels, with three halo points first.
    On a GPU, `data` and `view` are a copy on the host that is kept in step while it is referenced,
    and CuPy, PyTorch and JAX take the array itself where it lies.
    """

    def __init__(self, space: Any, buffer: Buffer, domain: Domain, units: str) -> None:
        self.space = space
        self.buffer = buffer
        self.domain = domain
        self.stagger = domain.stagger
        vertical = "z_interface" if domain.on_interfaces else "z"
        if buffer.kind in (Kind.PROFILE, Kind.TABLE):
            super().__init__(np.zeros(buffer.levels, buffer.dtype), [vertical], units)
            return
        rank = 4 if buffer.kind is Kind.VOLUME else 3
        patches, x, y = space.geometry.patches, self.stagger.x, self.stagger.y
        shape = (patches, space.nx + 1 + 2 * HALO, space.ny + 1 + 2 * HALO, space.nz + 1)
        super().__init__(
            np.broadcast_to(np.zeros((), buffer.dtype), shape[:rank]),
            ("patch", "x_interface" if x else "x", "y_interface" if y else "y", vertical)[:rank],
            units,
            origin=(0, HALO, HALO, 0)[:rank],
            extent=(patches, space.nx + x, space.ny + y, space.nz + domain.on_interfaces)[:rank],
        )

    @property
    def data(self) -> np.ndarray:
        return self._shaped(self.space.device.expose(self.space.memory_of(self.buffer)))

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self._data.shape)

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        device, memory = self.space.device, self.space.memory_of(self.buffer)
        if not isinstance(device, Gpu):
            raise AttributeError(f"an array of the {self.space.backend} backend is not on a GPU")
        return device.lend(memory, self._shaped(memory)).__cuda_array_interface__

    def _shaped(self, memory: np.ndarray) -> np.ndarray:
        buffer = self.buffer
        if buffer.kind in (Kind.PROFILE, Kind.TABLE):
            return memory.view(buffer.dtype)
        return self.space.geometry.view(memory, buffer.kind, buffer.dtype, HALO)
