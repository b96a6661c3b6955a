"""One small program with everything that a backend must do, so that few kernels are built."""

from types import SimpleNamespace

import numpy as np
from gt4py.cartesian.gtscript import FORWARD, PARALLEL, computation, interval

from outpace.dsl import CELLS, X_FACES, Y_FACES, Field, Mask, Real, Table, stencil
from outpace.util.mesh.corners import scalar_corner_fill
from outpace.util.mesh.gather import Gather


@stencil
def mixture(near: Field, old: Field, new: Field, mask: Mask, table: Table, switch: Real):
    with computation(PARALLEL), interval(...):
        square = near * near
        value = old + 0.25 * (square[1, 0, 0] - square[0, -1, 0])
        if mask:
            # Far outside the table at most points, where its first or last entry is read.
            value = table[0, 0, int(40.0 * value)] - 0.5 * old
        going = abs(value) > 0.7
        while going:
            value = switch * value
            going = abs(value) > 0.7
    with computation(FORWARD):
        with interval(0, 1):
            new = value
        with interval(1, None):
            value = 0.5 * (value + value[0, 0, -1])
            new = value


def run(space, substeps=3):
    """The arrays, and what the host calls saw, after two replays."""
    program, arrays, seen = record(space, substeps)
    program()
    program()
    return [np.array(array.data) for array in arrays], np.array(seen)


def record(space, substeps):
    rng = np.random.default_rng(0)
    arrays = a, b, u, v = [space.array(domain) for domain in (CELLS, CELLS, X_FACES, Y_FACES)]
    plane = space.array(CELLS.surface)
    for array in (*arrays, plane):
        array.data[...] = rng.uniform(-1.0, 1.0, array.data.shape)
    mask, table = space.surface(plane.data > 0.3), space.table(rng.uniform(-1.0, 1.0, 9))
    # Each target sums two fields and is a source too, so nothing may be stored early.
    mixing = Gather.from_terms(
        ((field, patch, 0, 1), weight, (other, patch, 0, 1))
        for patch in range(space.geometry.patches)
        for field in (0, 1)
        for other, weight in ((0, 0.3), (1, 0.4 * field - 0.5))
    )
    seen = []

    def step():
        for _ in space.repeat(substeps):
            space.exchange(a, (u, v), plane)
            space.gather(scalar_corner_fill(space.decomposition, 0), a)
            between = space.scratch(CELLS)
            mixture(a, b, between, mask, table, 0.5, on=CELLS.grow(1))
            mixture(between, a, a, mask, table, 0.75, on=CELLS)
        space.host(lambda: seen.append(space.level_maxima(a)), a)
        for _ in space.repeat(lambda: len(seen)):
            mixture(a, b, b, mask, table, 0.5, on=CELLS.levels(1, -1))
            space.gather(mixing, a, b, on=CELLS.levels(2))

    return space.record(step), [*arrays, plane], seen


def assert_same(results, expected):
    assert all(np.isfinite(values).all() for values in expected[0])
    np.testing.assert_equal(results, expected)


class Echo:
    """Rank 0 of two, to which the other sends back what a buffer held when it was sent."""

    def __init__(self):
        self.buffers, self._sent = [], None

    def Get_rank(self):
        return 0

    def Get_size(self):
        return 2

    def allgather(self, value):
        return [value, value]

    def Isend(self, buffer, rank, tag):
        self._sent = self._values(buffer).copy()
        return SimpleNamespace(wait=lambda: None)

    def Irecv(self, buffer, rank, tag):
        values = self._values(buffer)
        values[:] = np.nan
        return SimpleNamespace(wait=lambda: np.copyto(values, np.resize(self._sent, len(values))))

    def _values(self, buffer):
        """The stand-in's device memory is the host's, so this can play a CUDA-aware library."""
        self.buffers.append(buffer)
        if hasattr(buffer, "__cuda_array_interface__"):
            return np.asarray(SimpleNamespace(__array_interface__=buffer.__cuda_array_interface__))
        return buffer
