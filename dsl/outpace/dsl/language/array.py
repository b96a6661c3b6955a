"""The arrays that stencils take."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from outpace.dsl.compiler.annotations import Kind
from outpace.dsl.compiler.domain import Domain
from outpace.dsl.runtime.storage import HALO, Buffer
from outpace.util.arrays.quantity import Quantity

if TYPE_CHECKING:
    from outpace.dsl.language.space import Space


class Array(Quantity):
    """A Quantity that belongs to a Space, which makes it.

    The dimensions are (patch, x, y[, z]), or z alone for a profile or a table. Whatever the
    staggering, `data` has nx + 7 by ny + 7 points and nz + 1 levels, with three halo points first.
    """

    def __init__(self, space: Space, buffer: Buffer, domain: Domain, units: str) -> None:
        self.space = space
        self.buffer = buffer
        self.domain = domain
        self.stagger = domain.stagger
        self._values: np.ndarray | None = None
        vertical = "z_interface" if domain.on_interfaces else "z"
        if buffer.kind in (Kind.PROFILE, Kind.TABLE):
            super().__init__(self.data, [vertical], units)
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
        if self._values is None:
            buffer = self.buffer
            memory = self.space.memory_of(buffer)
            if buffer.kind in (Kind.PROFILE, Kind.TABLE):
                self._values = memory.view(buffer.dtype)
            else:
                self._values = self.space.geometry.view(memory, buffer.kind, buffer.dtype, HALO)
        return self._values
