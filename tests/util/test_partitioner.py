import numpy as np
import pytest

import outpace.util as util
from outpace.util import CubedSpherePartitioner, TilePartitioner

SIDES = (util.WEST, util.EAST, util.NORTH, util.SOUTH)


def cube(*layout):
    return CubedSpherePartitioner(TilePartitioner(layout))


def neighbour(partitioner, side, rank):
    boundary = partitioner.boundary(side, rank)
    return boundary and (boundary.to_rank, boundary.n_clockwise_rotations)


def test_neighbours_of_the_tiles():
    assert [[neighbour(cube(1, 1), side, tile) for side in SIDES] for tile in range(6)] == [
        [(4, 1), (1, 0), (2, 3), (5, 0)],
        [(0, 0), (3, 1), (2, 0), (5, 3)],
        [(0, 1), (3, 0), (4, 3), (1, 0)],
        [(2, 0), (5, 1), (4, 0), (1, 3)],
        [(2, 1), (5, 0), (0, 3), (3, 0)],
        [(4, 0), (1, 1), (0, 0), (3, 3)],
    ]


def test_corners_of_a_rank():
    corners = (util.SOUTHWEST, util.NORTHWEST, util.NORTHEAST, util.SOUTHEAST)
    found = [neighbour(cube(2, 2), corner, 0) for corner in corners]
    assert found == [None, (18, 1), (3, 0), (23, 0)]
    assert neighbour(TilePartitioner((3, 3)), util.SOUTHWEST, 0) == (8, 0)


def test_numbering():
    partitioner = cube(2, 3)
    assert partitioner.tile.subtile_index(17) == (1, 2)
    assert (partitioner.tile_index(17), partitioner.tile_root_rank(17)) == (2, 12)
    assert (util.get_tile_index(17, 36), util.get_tile_number(17, 36)) == (2, 3)
    assert partitioner.tile.on_tile_top(17) and not partitioner.tile.on_tile_left(17)


@pytest.mark.parametrize("ratio", [1.0, 0.5])
def test_slices_cover_the_cube_once(ratio):
    partitioner = CubedSpherePartitioner(TilePartitioner((2, 4), ratio))
    visits = np.zeros((6, 13, 2, 13))
    for rank in range(48):
        dims = ["tile", "x_interface", "z", "y_interface"]
        visits[partitioner.subtile_slice(rank, dims, visits.shape)] += 1
    assert (visits == 1).all()


def test_a_shared_point_belongs_to_the_high_side():
    tile = TilePartitioner((1, 2))
    assert tile.subtile_slice(0, ["x_interface"], [9]) == (slice(0, 4),)
    assert tile.subtile_slice(0, ["x_interface"], [9], overlap=True) == (slice(0, 5),)


def test_narrower_subtiles_at_the_rim():
    assert TilePartitioner((4, 4), 0.5).cuts(24, 0) == (0, 4, 12, 20, 24)
    with pytest.raises(ValueError, match=r"odd \(13\) gridpoints along an even count \(4\)"):
        TilePartitioner((4, 4), 0.5).cuts(13, 0)


def test_extents():
    own = util.Quantity(np.zeros((5, 6, 3)), ["x_interface", "y", "z"], "")
    assert cube(2, 3).global_extent(own.metadata) == (6, 13, 12, 3)
    whole = util.Quantity(np.zeros((6, 13, 12, 3)), ["tile", *own.dims], "")
    assert cube(2, 3).subtile_extent(whole.metadata, 7) == own.extent
