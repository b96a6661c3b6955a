"""The halo block beyond a cube corner is the adjacent strip, turned by a right angle."""

import numpy as np
import pytest

import outpace.util as util
from outpace.util import Decomposition, Stagger
from outpace.util.mesh.corners import inner_corner_fill, scalar_corner_fill, vector_corner_fill
from outpace.util.mesh.transfer import apply_gather

CELL, X_FACE, Y_FACE, CORNER = Stagger
WHOLE = Decomposition(4)
MIRRORS = [(1, 1), (-1, 1), (1, -1), (-1, -1)]


def random(stagger, seed=0):
    return np.random.default_rng(seed).random((6, 10 + stagger.x, 10 + stagger.y))


def from_west_strip(values, stagger):
    return np.rot90(values[:3, 3 + stagger.y : 6 + stagger.y], 1)


def from_south_strip(values, stagger):
    return np.rot90(values[3 + stagger.x : 6 + stagger.x, :3], -1)


@pytest.mark.parametrize("stagger", [CELL, CORNER])
@pytest.mark.parametrize("axis", [0, 1])
def test_scalar_fill(axis, stagger):
    before = random(stagger)
    after = before.copy()
    apply_gather(scalar_corner_fill(WHOLE, axis, stagger), after)
    assert (after != before).sum() == 6 * 4 * 9
    for x, y in MIRRORS:
        expected = (from_west_strip, from_south_strip)[axis](before[2, ::x, ::y], stagger)
        np.testing.assert_array_equal(after[2, ::x, ::y][:3, :3], expected)


def test_filling_along_x_continues_the_first_halo_row_up_the_west_side():
    values = random(CELL)
    apply_gather(scalar_corner_fill(WHOLE, 0), values)
    assert values[0, [2, 1, 0], 2].tolist() == values[0, 2, [3, 4, 5]].tolist()


@pytest.mark.parametrize("axis", [0, 1])
def test_inner_fill_is_two_cells_of_the_whole_fill(axis):
    before = random(CELL)
    first, second, whole = before.copy(), before.copy(), before.copy()
    apply_gather(inner_corner_fill(WHOLE, axis, fields=2), first, second)
    apply_gather(scalar_corner_fill(WHOLE, axis), whole)
    changed = first != before
    assert changed.sum() == 6 * 4 * 2
    assert changed[0, 2, 2] and changed[0, 1 + axis, 2 - axis]
    np.testing.assert_array_equal(first[changed], whole[changed])
    np.testing.assert_array_equal(first, second)


@pytest.mark.parametrize("signed", [True, False])
@pytest.mark.parametrize("staggers", [(Y_FACE, X_FACE), (CELL, CELL), (X_FACE, Y_FACE)])
def test_vector_fill(staggers, signed):
    u, v = (random(stagger, seed) for seed, stagger in enumerate(staggers))
    apply_gather(vector_corner_fill(WHOLE, staggers, signed=signed), u, v)
    c_grid = staggers[0] is X_FACE
    for_u, for_v = (from_west_strip, from_south_strip)[:: -1 if c_grid else 1]
    for x, y in MIRRORS:
        sign = (x * y if c_grid else -x * y) if signed else 1
        at_u, at_v = u[1, ::x, ::y], v[1, ::x, ::y]
        np.testing.assert_array_equal(at_u[:3, :3], sign * for_u(at_v, staggers[1]))
        np.testing.assert_array_equal(at_v[:3, :3], sign * for_v(at_u, staggers[0]))


def test_only_patches_at_cube_corners_are_filled():
    patches = scalar_corner_fill(Decomposition(12, (2, 3)), 0).target.patch
    assert sorted(set(patches % 6)) == [0, 2, 3, 5]


def test_fill_scalar_corners_of_one_rank():
    before = random(CELL)[0]
    quantity = util.Quantity(before.T.copy(), ["y", "x"], "", origin=(3, 3), extent=(4, 4))
    util.fill_scalar_corners(quantity, "y", util.TilePartitioner((2, 2)), rank=1, n_halo=3)
    expected = before.copy()
    expected[::-1][:3, :3] = from_south_strip(before[::-1], CELL)
    np.testing.assert_array_equal(quantity.data.T, expected)


@pytest.mark.parametrize("dims", [("x", "y_interface"), ("x_interface", "y")])
@pytest.mark.parametrize("direction", ["x", "y"])
def test_fill_scalar_corners_on_faces(dims, direction):
    extent = [4 + dim.endswith("_interface") for dim in dims]
    before = np.random.default_rng(0).random([n + 4 for n in extent])
    quantity = util.Quantity(before.copy(), dims, "", origin=(2, 2), extent=extent)
    util.fill_scalar_corners(quantity, direction, util.TilePartitioner((1, 1)), rank=0, n_halo=2)
    for x, y in MIRRORS:
        after, strips = quantity.data[::x, ::y], before[::x, ::y]
        if direction == "x":  # the west strip, beyond the face that lies on the tile's edge
            first = extent[1] - 2
            expected = np.rot90(strips[:2, first : first + 2])
        else:
            first = extent[0] - 2
            expected = np.rot90(strips[first : first + 2, :2], -1)
        np.testing.assert_array_equal(after[:2, :2], expected)
