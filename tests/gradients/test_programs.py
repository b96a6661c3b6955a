"""Tangents and adjoints of programs: exchanges, gathers, loops, reductions and host calls."""

import numpy as np
import pytest
from gt4py.cartesian.gtscript import PARALLEL, computation, interval

from outpace.dsl import (
    CELLS,
    X_FACES,
    Y_FACES,
    Adjoint,
    DerivativeError,
    Field,
    Profile,
    Real,
    Space,
    Tangent,
    stencil,
)
from outpace.util.mesh.corners import scalar_corner_fill, vector_corner_fill
from outpace.util.mesh.decomposition import Decomposition
from outpace.util.mesh.gather import Gather
from outpace.util.mesh.topology import CUBE, PERIODIC_PLANE
from tests.gradients.checks import Case
from tests.gradients.test_stencils import fields


@stencil
def mix(q: Field, other: Field, out: Field, rate: Real) -> None:
    with computation(PARALLEL), interval(...):
        out = q + 0.02 * rate * other * (q[-1, 0, 0] * q[0, 1, 0] - q[2, -2, 0])


@stencil
def scale(q: Field, by: Profile) -> None:
    with computation(PARALLEL), interval(...):
        q = q * (1.0 + q / by)


def smooth(q, other, rate):
    space, new = q.space, q.space.scratch(CELLS)
    space.exchange(q)
    space.gather(scalar_corner_fill(space.decomposition, 0), q)
    mix(q, other, new, rate, on=CELLS)
    space.copy(new, q, on=CELLS)


def cube(layout=(1, 1), topology=CUBE, **options):
    return Space(Decomposition(12, layout, topology=topology), 3, poison=True, **options)


def everything(space):
    """A program with each kind of loop, one within another, and scratch that they carry."""
    q, other, u, v = arrays = fields(space, CELLS, CELLS, Y_FACES, X_FACES)
    rate, step, carried = space.parameter(0.8), space.parameter(4), space.profile([1.0, 3.0, 2.0])

    def work():
        space.exchange((u, v), width=2)
        space.gather(vector_corner_fill(space.decomposition), u, v)
        space.synchronize(u, v)
        running = space.scratch(CELLS)
        mix(u, v, running, rate, on=CELLS)
        for _ in space.repeat(3):
            smooth(q, running, rate**2)
            for trip in space.count_up(1, carried):
                smooth(running, q, trip)
                scale(q, space.reduce("sum", running, by_level=True), on=CELLS)
        for interval_in_steps in (2, 3):
            for _ in space.every(interval_in_steps, step):
                smooth(other, q, 1.0 / rate)

    return Case(space.record(work), arrays, [rate])


def test_loops_exchanges_and_gathers():
    everything(cube()).check()


def test_bits_do_not_depend_on_threads_fusion_or_spare_memory():
    def gradients(spare=0.0, **options):
        space = cube(**options)
        q, other = fields(space, CELLS, CELLS)
        program = space.record(lambda: [smooth(q, other, 1.0) for _ in space.repeat(3)])
        has_loop = Adjoint(space, [q, other], spare=spare).of(program).stacked_bytes > 0
        assert has_loop == (spare == 0.0)
        return Case(program, [q, other]).adjoint(spare=spare)

    expected = gradients(spare=1.0e9)
    for options in ({}, {"threads": 3}, {"fuse": False}):
        np.testing.assert_array_equal(gradients(**options), expected)


def cut(tiles, space):
    """The data of whole tiles, as that of a Space's patches."""
    patches = space.decomposition.patches
    return np.stack(
        [tiles[p.tile, p.i0 :, p.j0 :][: space.nx + 7, : space.ny + 7] for p in patches]
    )


def in_cells(data):
    return data[:, 3:-4, 3:-4]


@pytest.mark.parametrize(
    ("layout", "topology"), [((3, 3), CUBE), ((1, 2), CUBE), ((2, 3), PERIODIC_PLANE)]
)
def test_bits_do_not_depend_on_the_layout(layout, topology):
    whole, parts = everything(cube(topology=topology)), everything(cube(layout, topology))
    parts.start = [cut(values, parts.space) for values in whole.start]
    for ours, theirs in zip(parts.weights, whole.weights, strict=True):
        inner = in_cells(theirs).copy()
        ours[...], theirs[...] = 0.0, 0.0
        in_cells(theirs)[...] = inner
        in_cells(ours)[...] = in_cells(cut(theirs, parts.space))
    (*found, of_rate), (*expected, expected_of_rate) = parts.adjoint(), whole.adjoint()
    assert of_rate == expected_of_rate != 0.0
    for ours, theirs in zip(found, expected, strict=True):
        np.testing.assert_array_equal(in_cells(ours), in_cells(cut(theirs, parts.space)))


def test_the_weights_of_a_point_that_two_patches_hold_add_up():
    space = cube((1, 2))
    (v,) = fields(space, X_FACES)
    adjoint = Adjoint(space, [v])
    adjoint[v].view[:] = 1.0
    adjoint.of(space.record(lambda: None))()
    adjoint.show_on_all_copies([v])
    assert adjoint[v].view[:][:2, :, 0, 0].tolist() == [6 * [1.0] + [2.0], [2.0] + 6 * [1.0]]


def test_a_gather_from_the_halo_within_a_tile_is_refused():
    space = cube((1, 2))
    (q,) = fields(space, CELLS)
    table = Gather.from_terms([((0, 1, 0, 0), 1.0, (0, 1, -1, 0))])
    with pytest.raises(DerivativeError, match="a gather reads a point of another patch"):
        Adjoint(space, [q]).of(space.record(lambda: space.gather(table, q)))


@pytest.mark.long
def test_cuda_gives_the_bits_of_simd():
    ours, theirs = everything(cube((2, 2))), everything(cube((2, 2), backend="cuda:emulated"))
    for found, expected in zip(
        theirs.tangent() + theirs.adjoint(), ours.tangent() + ours.adjoint(), strict=True
    ):
        np.testing.assert_array_equal(found, expected)


@pytest.mark.parametrize(("kind", "by_level"), [("sum", False), ("max", True), ("min", False)])
def test_reductions(kind, by_level):
    space = cube()
    q, other = fields(space, CELLS, CELLS)
    program = space.record(lambda: scale(q, space.reduce(kind, other, by_level=by_level), on=CELLS))
    Case(program, [q, other]).check()


def test_points_that_share_an_extreme_share_its_weight():
    space = cube()
    q, other = fields(space, CELLS, CELLS)
    other.view[:][:2, 0, 0, 0] = 9.0
    case = Case(space.record(lambda: scale(q, space.reduce("max", other), on=CELLS)), [q, other])
    case.check(differences=False)
    first, second = (case.adjoint()[1] - case.weights[1])[:2, 3, 3, 0]
    assert first == pytest.approx(second) and abs(first) > 1.0


class Squaring:
    def __init__(self, q):
        self.q = q

    def __call__(self):
        self.q.view[:] **= 2

    def tangent(self, change):
        change(self.q).view[:] *= 2.0 * self.q.view[:]
        self()

    def adjoint(self, weight):
        weight(self.q).view[:] *= 2.0 * self.q.view[:]


def test_python_may_bring_its_own_derivatives():
    space = cube()
    q, other = fields(space, CELLS, CELLS)

    def work():
        for _ in space.repeat(2):
            smooth(q, other, 1.0)
            space.host(Squaring(q), q)

    Case(space.record(work), [q, other]).check()


@pytest.mark.parametrize("kind", [Tangent, Adjoint])
def test_refusals(kind):
    space = cube()
    q, other = fields(space, CELLS, CELLS)

    def lookup():
        pass

    program = space.record(lambda: space.host(lookup, q))
    kind(space, [other]).of(program)()
    with pytest.raises(DerivativeError, match="lookup is plain Python, and brings no derivative"):
        kind(space, [q]).of(program)
    with pytest.raises(DerivativeError, match="a derived parameter follows its inputs"):
        kind(space, [q], [2.0 * space.parameter(1.0)])
    rate = space.parameter(0.0)
    root = rate**0.5
    with pytest.raises(DerivativeError, match="a formula of a parameter fails beside its value 0"):
        kind(space, [q], [rate])
    assert rate.value == root.value == 0.0
    with pytest.raises(DerivativeError, match="real 2D or 3D arrays"):
        kind(space, [space.level])
    with pytest.raises(DerivativeError, match="not on numpy"):
        kind(cube(backend="numpy"))
