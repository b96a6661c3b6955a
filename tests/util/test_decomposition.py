import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from outpace.util import Decomposition, LocalComm, NullComm
from outpace.util.mesh.topology import PERIODIC_PLANE
from outpace.util.mpi import choose_layout, share_of_cores


@pytest.mark.parametrize("ranks", range(1, 37))
def test_patches_are_dealt_once_and_evenly(ranks):
    parts = [Decomposition(12, (2, 3), comm=NullComm(rank, ranks)) for rank in range(ranks)]
    hands = [[patch.index for patch in part.patches] for part in parts]
    assert [index for hand in hands for index in hand] == list(range(36))
    assert max(map(len, hands)) - min(map(len, hands)) <= 1
    assert all((parts[0].owner(hand) == rank).all() for rank, hand in enumerate(hands))


@pytest.mark.parametrize(
    ("layout", "ranks", "message"),
    [((1, 5), 1, "5 equal parts along x"), ((4, 1), 1, "at least 4"), ((1, 1), 7, "7 processes")],
)
def test_unusable_layouts_are_refused(layout, ranks, message):
    with pytest.raises(ValueError, match=message):
        Decomposition(12, layout, comm=NullComm(0, ranks))


@pytest.mark.parametrize(
    ("cells", "ranks", "layout"),
    [(48, 1, (1, 1)), (48, 4, (2, 1)), (48, 6, (1, 1)), (48, 24, (2, 2)), (3072, 6144, (32, 32))],
)
def test_chosen_layout(cells, ranks, layout):
    assert choose_layout(cells, ranks) == layout


def test_a_plane_is_cut_along_its_long_side():
    assert choose_layout(8, 4, ny_tile=64, topology=PERIODIC_PLANE) == (4, 1)
    with pytest.raises(ValueError, match="plane of 8 by 7 cells has room for at most 2 processes"):
        choose_layout(8, 3, ny_tile=7, topology=PERIODIC_PLANE)


def test_no_layout_serves_too_many_processes():
    with pytest.raises(ValueError, match="at most 54 processes"):
        choose_layout(12, 55)


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(st.lists(st.floats(-1e300, 1e300)))
def test_sums_are_exact(values):
    assert Decomposition(4).sum(np.array(values)) == math.fsum(values)


def test_sums_keep_infinity_and_nan():
    assert Decomposition(4).sum(np.array([1.0, np.inf])) == np.inf
    assert np.isnan(Decomposition(4).sum(np.array([1.0, np.nan])))


@pytest.mark.parametrize("ranks", [1, 5, 24])
def test_each_tile_reaches_the_holder_of_its_first_patch(ranks):
    shared, received = {}, {}
    for rank in reversed(range(ranks)):
        part = Decomposition(8, (2, 2), comm=LocalComm(rank, ranks, shared))
        data = np.array([[patch.index, -patch.index] for patch in part.patches])
        for patch, piece in part.tile_pieces(data):
            assert part.owner(4 * patch.tile) == rank
            received[patch.index] = piece.tolist()
    assert received == {index: [index, -index] for index in range(24)}


def test_cores_are_shared_among_the_ranks_that_may_use_them():
    assert share_of_cores([0, 1, 2, 3], [[0, 1, 2, 3]] * 2) == 2
    assert share_of_cores([0, 1], [[0, 1], [2, 3], [2, 3]]) == 2
    assert share_of_cores([0], [[0]] * 4) == 0.25
