"""What `dsl` refuses, and that it names the stencil and the argument."""

import numpy as np
import pytest
from gt4py.cartesian.gtscript import (
    FORWARD,
    PARALLEL,
    I,
    K,
    computation,
    horizontal,
    interval,
    region,
)

from outpace.dsl import (
    CELLS,
    BuildError,
    Field,
    IntProfile,
    Real,
    Space,
    StencilError,
    find_compiler,
    stencil,
)
from outpace.util.mesh.decomposition import Decomposition
from outpace.util.mesh.gather import Gather


@pytest.fixture
def space(backend):
    return Space(Decomposition(4), 3, backend=backend)


@stencil
def difference(q: Field, out: Field, rate: Real):
    with computation(PARALLEL), interval(...):
        out = rate * (q[1, 0, 0] - q)


@stencil
def from_above(q: Field, out: Field):
    with computation(PARALLEL), interval(...):
        out = q[0, 0, -1]


@stencil
def write_then_read(q: Field, out: Field):
    with computation(PARALLEL), interval(...):
        out = 2.0 * q
        out = out + q


@stencil
def loop_on_expression(q: Field, out: Field):
    with computation(PARALLEL), interval(...):
        while out < q:
            out = out + 1.0


@stencil
def flag_set_early(q: Field, out: Field):
    with computation(PARALLEL), interval(...):
        more = True
        while more:
            more = out < q
            out = out + 1.0


@stencil
def in_a_region(q: Field, out: Field):
    with computation(PARALLEL), interval(...):
        with horizontal(region[I[0], :]):
            out = q


@stencil
def k_index(q: Field, out: Field):
    with computation(PARALLEL), interval(...):
        out = q * K


@stencil
def absolute_level(q: Field, out: Field):
    with computation(PARALLEL), interval(...):
        out = q.at(K=1)


@stencil
def shifts_itself(q: Field, out: Field):
    with computation(PARALLEL), interval(...):
        old = out
        out = old[1, 0, 0] + q


@stencil
def clashing_name(q: Field, out: Field):
    with computation(FORWARD), interval(...):
        k = q
        out = k


@stencil
def search_sideways(q: Field, out: Field, level: IntProfile):
    with computation(PARALLEL), interval(...):
        out = q[0, 0, 1 - level] + q[1, 0, 0]


@pytest.mark.parametrize(
    ("refused", "cause"),
    [
        (loop_on_expression, "`while` must test a plain flag"),
        (flag_set_early, "`while` must test a plain flag"),
        (in_a_region, "horizontal region"),
        (k_index, "K"),
        (absolute_level, "at"),
        (shifts_itself, "out"),
        (clashing_name, "the name k"),
    ],
)
def test_unportable_gtscript(space, refused, cause):
    with pytest.raises(StencilError, match=f"stencil {refused.__name__}: .*{cause}"):
        refused(space.array(CELLS), space.array(CELLS), on=CELLS)


def test_variable_and_horizontal_offset(space):
    with pytest.raises(StencilError, match="search_sideways: q is read at both"):
        search_sideways(space.array(CELLS), space.array(CELLS), space.level, on=CELLS)


@pytest.mark.parametrize("make", [lambda space: space.array(CELLS), lambda space: np.ones(3)])
def test_array_for_a_scalar(space, make):
    with pytest.raises(StencilError, match="difference: rate must be a scalar"):
        difference(space.array(CELLS), space.array(CELLS), make(space), on=CELLS)


def test_wrong_arrays(space):
    out = space.array(CELLS)
    for wrong in (1.0, space.array(CELLS.surface), space.array(CELLS, dtype=np.float32)):
        with pytest.raises(StencilError, match="difference: q must be a 3D array of float64"):
            difference(wrong, out, 1.0, on=CELLS)
    with pytest.raises(StencilError, match="difference: q is used"):
        difference(None, out, 1.0, on=CELLS)
    with pytest.raises(StencilError, match="one Space"):
        difference(Space(Decomposition(4), 3, backend="numpy").array(CELLS), out, 1.0, on=CELLS)


def test_output_that_is_also_an_input(space):
    q = space.array(CELLS)
    with pytest.raises(StencilError, match=r"difference: one array .* output out and as q"):
        difference(q, q, 1.0, on=CELLS)
    with pytest.raises(StencilError, match="write_then_read: one array"):
        write_then_read(q, q, on=CELLS)


def test_real_external(space):
    with pytest.raises(StencilError, match="difference: speed is no parameter"):
        difference(space.array(CELLS), space.array(CELLS), 1.0, on=CELLS, speed=0.5)


def test_points_outside_the_arrays(space):
    q, out = space.array(CELLS), space.array(CELLS)
    with pytest.raises(StencilError, match="from_above: q has levels 0 to 3"):
        from_above(q, out, on=CELLS)
    with pytest.raises(StencilError, match="beyond the 3 points of halo"):
        difference(q, out, 1.0, on=CELLS.grow(4))
    with pytest.raises(StencilError, match="gather's i"):
        space.gather(Gather.from_terms([((0, 0, 9, 0), 1.0, (0, 0, 0, 0))]), q)


def test_missing_compiler(monkeypatch):
    monkeypatch.setenv("CXX", "no-such-compiler")
    assert find_compiler() is None
    with pytest.raises(BuildError, match=r"no C\+\+ compiler was found"):
        Space(Decomposition(4), 3, backend="simd:cpu")


def test_cache_that_cannot_be_written(monkeypatch, tmp_path):
    (tmp_path / "file").touch()
    monkeypatch.setenv("OUTPACE_CACHE", str(tmp_path / "file" / "cache"))
    space = Space(Decomposition(4), 3, backend="numpy")
    with pytest.raises(BuildError, match="OUTPACE_CACHE"):
        difference(space.array(CELLS), space.array(CELLS), 1.0, on=CELLS)
