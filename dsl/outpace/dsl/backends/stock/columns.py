"""The memory layout of gt:cpu_kfirst."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import as_strided

from outpace.dsl.compiler.annotations import Kind
from outpace.dsl.runtime.storage import CACHE_LINE, HALO, MARGIN, Geometry, round_up


@dataclass(frozen=True)
class ColumnGeometry(Geometry):
    """Memory runs (patch, i, j, level), and every patch has margins of its own."""

    def size(self, kind: Kind, dtype: np.dtype) -> int:
        return round_up(math.prod(self._shape(kind, HALO + MARGIN)) * dtype.itemsize, CACHE_LINE)

    def view(self, memory: np.ndarray, kind: Kind, dtype: np.dtype, reach: int) -> np.ndarray:
        whole = self._shape(kind, HALO + MARGIN)
        strides = [math.prod(whole[axis + 1 :]) for axis in range(len(whole))]
        first = memory.view(dtype)[(HALO + MARGIN - reach) * (strides[1] + strides[2]) :]
        return as_strided(first, self._shape(kind, reach), [s * dtype.itemsize for s in strides])

    def _shape(self, kind: Kind, reach: int) -> tuple[int, ...]:
        plane = (self.patches, self.nx + 1 + 2 * reach, self.ny + 1 + 2 * reach)
        return (*plane, self.nz + 1) if kind is Kind.VOLUME else plane
