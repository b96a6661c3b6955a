"""How arrays lie in a GPU's memory."""

from __future__ import annotations

from functools import cached_property

from outpace.dsl.runtime.storage import HALO, Geometry, round_up

_STRAY_ROWS = 32
"""How far a thread may read beyond a patch, for a value that it then drops."""


class DenseGeometry(Geometry):
    """Without gaps and with an aligned start, as JAX requires of an array that it does not copy."""

    @cached_property
    def row(self) -> int:
        return self.nx + self._border

    @cached_property
    def plane(self) -> int:
        return self.row * (self.ny + self._border)

    @cached_property
    def guard(self) -> int:
        return round_up(_STRAY_ROWS * self.row, 256) + HALO * (self.row + 1)
