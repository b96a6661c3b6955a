import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from outpace.util import Decomposition, LocalComm, NullComm, Stagger
from outpace.util.mesh.gather import Gather
from outpace.util.mesh.halo import edge_synchronization, halo_exchange
from outpace.util.mesh.topology import PERIODIC_PLANE
from outpace.util.mesh.transfer import Block, Transfer, apply_exchange, apply_gather
from tests.util.sphere import field, without_halo

CELL, X_FACE, Y_FACE, CORNER = Stagger
C_GRID, D_GRID = (X_FACE, Y_FACE), (Y_FACE, X_FACE)
KINDS = [(CELL,), (CORNER,), (CELL, CELL), (CORNER, CORNER), C_GRID, D_GRID]
HALO = 3
seeded = settings(max_examples=40, derandomize=True, deadline=None, database=None)


@st.composite
def jobs(draw):
    """The decomposition of each rank of a job."""
    cells = draw(st.sampled_from([4, 10, 12, 15, 20]))
    parts = st.sampled_from([n for n in range(1, cells // 4 + 1) if cells % n == 0])
    layout = draw(parts), draw(parts)
    ranks = draw(st.integers(1, min(6 * layout[0] * layout[1], 13)))
    shared = {}
    return [Decomposition(cells, layout, comm=LocalComm(r, ranks, shared)) for r in range(ranks)]


def analytic(part, staggers):
    """One array of (patch, x, y) for each component."""
    patches = [
        field(p.tile, part.nx_tile, staggers, p.i0, p.j0, part.nx, part.ny, HALO)
        for p in part.patches
    ]
    return [np.stack(component) for component in zip(*patches, strict=True)]


def run(job, table, arrays):
    transfers = []
    for part, own in zip(job, arrays, strict=True):
        groups = [(table(part), [Block(array, HALO, HALO) for array in own])]
        transfers.append(Transfer(part.comm, groups))
        transfers[-1].start(groups)
    for transfer in transfers:
        transfer.wait()


@seeded
@given(jobs(), st.sampled_from(KINDS), st.integers(1, HALO))
def test_halo_holds_the_analytic_field(job, staggers, width):
    exact = [analytic(part, staggers) for part in job]
    arrays = [[without_halo(array, HALO) for array in own] for own in exact]
    run(job, lambda part: halo_exchange(part, staggers, width), arrays)
    for ours, theirs in zip(arrays, exact, strict=True):
        for array, expected in zip(ours, theirs, strict=True):
            np.testing.assert_array_equal(array, without_halo(expected, HALO, width))


@seeded
@given(jobs(), st.sampled_from([C_GRID, D_GRID]))
def test_synchronization_restores_the_north_and_east_rims(job, staggers):
    exact = [[without_halo(array, HALO) for array in analytic(part, staggers)] for part in job]
    arrays = [[array.copy() for array in own] for own in exact]
    for own in arrays:
        own[staggers.index(X_FACE)][:, -HALO - 1, HALO:-HALO] = 1e9
        own[staggers.index(Y_FACE)][:, HALO:-HALO, -HALO - 1] = 1e9
    run(job, lambda part: edge_synchronization(part, staggers), arrays)
    for ours, theirs in zip(arrays, exact, strict=True):
        for array, expected in zip(ours, theirs, strict=True):
            np.testing.assert_array_equal(array, expected)


@seeded
@given(jobs(), st.sampled_from(KINDS))
def test_layout_changes_nothing_where_tiles_disagree_on_their_shared_points(job, staggers):
    cells, random = job[0].nx_tile, np.random.default_rng(0)
    shapes = [(6, cells + 2 * HALO + s.x, cells + 2 * HALO + s.y) for s in staggers]
    tiles = [without_halo(random.random(shape), HALO) for shape in shapes]

    def cut(part):
        return [
            np.stack(
                [
                    whole[p.tile, p.i0 :, p.j0 :][: part.nx + 6 + s.x, : part.ny + 6 + s.y]
                    for p in part.patches
                ]
            )
            for whole, s in zip(tiles, staggers, strict=True)
        ]

    arrays = [[without_halo(array, HALO) for array in cut(part)] for part in job]
    run(job, lambda part: halo_exchange(part, staggers), arrays)
    apply_exchange(halo_exchange(Decomposition(cells), staggers), *tiles)
    for part, ours in zip(job, arrays, strict=True):
        for array, expected in zip(ours, cut(part), strict=True):
            np.testing.assert_array_equal(array, expected)


def test_an_unsigned_pair_swaps_but_keeps_its_sign():
    whole = Decomposition(4)
    exact = [abs(array) for array in analytic(whole, D_GRID)]
    arrays = [without_halo(array, HALO) for array in exact]
    apply_exchange(halo_exchange(whole, D_GRID, signed=False), *arrays)
    for array, expected in zip(arrays, exact, strict=True):
        np.testing.assert_array_equal(array, expected)


@pytest.mark.parametrize("layout", [(1, 1), (1, 2), (3, 2)])
def test_a_periodic_plane_wraps_round(layout):
    plane = Decomposition(8, layout, ny_tile=15, topology=PERIODIC_PLANE)

    def periodic(stagger):
        i, j = np.mgrid[-HALO : plane.nx + stagger.x + HALO, -HALO : plane.ny + stagger.y + HALO]
        return np.stack([(i + p.i0) % 8 + 10.0 * ((j + p.j0) % 15) for p in plane.patches])

    for staggers in ((CELL,), D_GRID):
        exact = [periodic(stagger) for stagger in staggers]
        arrays = [without_halo(array, HALO) for array in exact]
        apply_exchange(halo_exchange(plane, staggers), *arrays)
        np.testing.assert_equal(arrays, exact)

    u, v = arrays
    u[:, HALO:-HALO, -HALO - 1] = v[:, -HALO - 1, HALO:-HALO] = np.nan
    apply_exchange(edge_synchronization(plane, D_GRID), u, v)
    np.testing.assert_equal(arrays, exact)


def test_one_rank_of_a_large_job_has_tables_for_its_own_rim_only():
    part = Decomposition(3072, (32, 32), comm=NullComm(31, 6144))  # at a cube corner
    exchange = halo_exchange(part, (CELL,))
    rim = 4 * 96 * HALO + 3 * HALO**2
    for messages in (exchange.sends, exchange.receives):
        assert len({message.rank for message in messages}) == len(messages) == 7
        assert sum(len(message.sign) for message in messages) == rim


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: halo_exchange(Decomposition(4), (X_FACE,)), "as a pair"),
        (lambda: halo_exchange(Decomposition(4), (CELL,), 5), "not 5 cells"),
        (lambda: edge_synchronization(Decomposition(4), (CELL, CELL)), "C- or D-grid"),
        (lambda: halo_exchange(Decomposition(4, owned=[3, 5]), (CELL,)), "no process holds"),
    ],
)
def test_impossible_exchanges_are_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_a_gather_reads_everything_before_it_writes():
    a, b = (0, 0, 0, 0), (0, 0, 1, 0)
    array = np.array([[[3.0], [5.0]]])
    apply_gather(Gather.from_terms([(a, 2.0, b), (b, 1.0, a), (a, -1.0, a)]), array, origin=0)
    apply_gather(Gather.from_terms([]), array, origin=0)
    assert array.ravel().tolist() == [7.0, 3.0]
