import io
import pickle
from datetime import datetime

import numpy as np
import pytest

import outpace.util as util
from outpace.util import Quantity, Stagger
from outpace.util.parallel.comms.caching import Record
from outpace.util.testing import ConcurrencyError, DummyComm
from tests.util.ranks import cube_ranks, scatter
from tests.util.sphere import field, without_halo

CELLS, HALO = 12, 2
CELL, X_FACE, Y_FACE, CORNER = Stagger


def analytic(rank, staggers, blank_halo=False):
    """Quantities of (z, x, y), with two levels and one of padding."""
    x, y = rank.partitioner.tile.subtile_slice(rank.rank, ["x", "y"], [CELLS, CELLS])
    tile, nx, ny = rank.partitioner.tile_index(rank.rank), x.stop - x.start, y.stop - y.start
    quantities = []
    for s, plane in zip(
        staggers, field(tile, CELLS, staggers, x.start, y.start, nx, ny, HALO), strict=True
    ):
        data = np.stack([plane, 2 * plane, np.full_like(plane, rank.rank)])
        if blank_halo:
            data[:2] = without_halo(data[:2], HALO)
        dims = ["z", util.X_DIMS[s.x], util.Y_DIMS[s.y]]
        quantities.append(Quantity(data, dims, "m", (0, HALO, HALO), (2, nx + s.x, ny + s.y)))
    return quantities


def assert_same(ours, theirs):
    for a, b in zip(ours, theirs, strict=True):
        np.testing.assert_array_equal(a.data, b.data)


LAYOUTS = [((1, 1), 1.0), ((2, 2), 1.0), ((3, 2), 1.0), ((3, 3), 0.5)]


@pytest.mark.parametrize(("layout", "ratio"), LAYOUTS)
def test_scalar_and_vector_updates_in_flight_together(layout, ratio):
    ranks = cube_ranks(layout, ratio)
    kinds = [(CELL,), (CORNER,), (Y_FACE, X_FACE)]
    data = [[q for kind in kinds for q in analytic(rank, kind, True)] for rank in ranks]
    requests = []
    for rank, (cell, corner, u, v) in zip(ranks, data, strict=True):
        requests.append(rank.start_halo_update([cell, corner], HALO))
        v = v.transpose([util.Y_DIMS, "z", util.X_DIMS])
        requests.append(rank.start_vector_halo_update(u, v, HALO))
    for request in reversed(requests):
        request.wait()
    for rank, ours in zip(ranks, data, strict=True):
        assert_same(ours, [q for kind in kinds for q in analytic(rank, kind)])


def test_synchronize_vector_interfaces():
    ranks = cube_ranks((2, 2))
    winds = [analytic(rank, (Y_FACE, X_FACE)) for rank in ranks]
    for u, v in winds:
        u.view[:, :, 6] = v.view[:, 6, :] = 0.0
    pairs = list(zip(ranks, winds, strict=True))
    for request in [rank.start_synchronize_vector_interfaces(*wind) for rank, wind in pairs]:
        request.wait()
    for rank, wind in pairs:
        assert_same(wind, analytic(rank, (Y_FACE, X_FACE)))


def test_an_updater_is_reusable_and_checks_its_use():
    ranks = cube_ranks((1, 1))
    specification = analytic(ranks[0], (CELL,))[0].halo_spec(HALO)
    updaters = [rank.get_scalar_halo_updater([specification]) for rank in ranks]
    for _ in range(2):
        with pytest.raises(RuntimeError, match="call start"):
            updaters[0].wait()
        data = [analytic(rank, (CELL,), blank_halo=True) for rank in ranks]
        for updater, quantities in zip(updaters, data, strict=True):
            updater.start(quantities)
        with pytest.raises(RuntimeError, match="still in flight"):
            updaters[0].start(data[0])
        for updater, rank, quantities in zip(updaters, ranks, data, strict=True):
            updater.wait()
            assert_same(quantities, analytic(rank, (CELL,)))
    with pytest.raises(ValueError, match="this updater is for"):
        updaters[0].start(analytic(ranks[0], (CORNER,)))


def test_bad_updates():
    rank = cube_ranks((1, 1))[0]
    (quantity,) = analytic(rank, (CELL,))
    with pytest.raises(util.OutOfBoundsError, match="3 points of a halo of 2"):
        rank.halo_update(quantity, 3)
    with pytest.raises(ValueError, match="at least one"):
        rank.halo_update(quantity, 0)
    with pytest.raises(ConcurrencyError):
        rank.halo_update(quantity, 1)
    with pytest.raises(NotImplementedError, match="at least"):
        util.TileCommunicator.from_layout(util.NullComm(0, 4), (2, 2)).halo_update(quantity, 1)
    with pytest.raises(ValueError, match="needs 24 ranks"):
        util.CubedSphereCommunicator.from_layout(util.NullComm(0, 6), (2, 2))


def test_a_single_tile_is_periodic():
    shared = {}
    ranks = [util.TileCommunicator.from_layout(DummyComm(r, 9, shared), (3, 3)) for r in range(9)]
    data = [Quantity(np.full((3, 3), r), ["y", "x"], "", (1, 1), (1, 1)) for r in range(9)]
    for request in [rank.start_halo_update(q, 1) for rank, q in zip(ranks, data, strict=True)]:
        request.wait()
    assert data[0].data.tolist() == [[8, 6, 7], [2, 0, 1], [5, 3, 4]]


def test_null_comm_fills_halos_and_the_timer_sees_each_stage():
    timer = util.Timer()
    rank = util.CubedSphereCommunicator.from_layout(util.NullComm(4, 54, 7.5), (3, 3), timer=timer)
    (quantity,) = analytic(rank, (CELL,))
    rank.halo_update(quantity, 1)
    assert (quantity.data == 7.5).sum() == 2 * 20
    parts = dict.fromkeys(["pack", "Isend", "Irecv", "wait", "unpack"], 1)
    assert timer.hits == parts | {"halo_exchange_global": 2}
    assert (rank.tile.rank, len(rank.boundaries)) == (4, 8)


@pytest.mark.parametrize("layout", [(1, 1), (2, 3)])
def test_scatter_and_gather_are_inverse(layout):
    ranks, random = cube_ranks(layout), np.random.default_rng(0)
    state = {
        "time": datetime(2000, 1, 1),
        "u": Quantity(random.random((6, 6, 2, 7)), ["tile", "x", "z", "y_interface"], "m/s"),
        "per_tile": Quantity(np.arange(6), ["tile"], ""),
    }
    parts = scatter(ranks, state)
    last = state["u"].data[5, -6 // layout[1] :, :, -(6 // layout[0]) - 1 :]
    np.testing.assert_array_equal(parts[-1]["u"].view[:], last)
    assert parts[-1]["time"] == state["time"]

    kept = Quantity(np.zeros((6, 8, 2, 7)), state["u"].dims, "m/s", (0, 1, 0, 0), (6, 6, 2, 7))
    pairs = list(zip(ranks, parts, strict=True))
    assert all(rank.gather_state(part) is None for rank, part in pairs[1:])
    whole = ranks[0].gather_state(parts[0], {"u": kept})
    assert whole["u"] is kept and whole["time"] == state["time"]
    np.testing.assert_array_equal(kept.view[:], state["u"].data)
    np.testing.assert_array_equal(whole["per_tile"].data, np.arange(6), strict=True)


def test_local_split_orders_ranks_by_key():
    shared = {}
    groups = [DummyComm(rank, 4, shared).Split(rank % 2, -rank) for rank in range(4)]
    assert [(g.Get_rank(), g.Get_size()) for g in groups] == [(1, 2), (1, 2), (0, 2), (0, 2)]
    groups[2].bcast("even")
    assert groups[0].bcast(None) == "even"
    with pytest.raises(ConcurrencyError):
        groups[1].bcast(None)


def test_a_recorded_rank_replays_alone():
    ranks = cube_ranks((1, 1), wrap=util.CachingCommWriter)
    for request in [r.start_halo_update(analytic(r, (CELL,), True), HALO) for r in ranks]:
        request.wait()
    assert ranks[3].tile.comm.bcast("sent") == "sent"
    file = io.BytesIO()
    ranks[3].comm.dump(file)
    file.seek(0)

    alone = util.CubedSphereCommunicator.from_layout(util.CachingCommReader.load(file), (1, 1))
    replayed = analytic(alone, (CELL,), blank_halo=True)
    alone.halo_update(replayed, HALO)
    assert_same(replayed, analytic(alone, (CELL,)))
    assert alone.tile.comm.bcast(None) == "sent"
    with pytest.raises(RuntimeError, match="more than the recorded"):
        alone.halo_update(replayed, HALO)


def test_a_record_opens_wherever_its_classes_lay():
    metadata = util.Quantity(np.zeros(2), ["x"], "m").metadata
    record = Record(1, 2, [metadata, [np.array([1, 5]), np.array([3, 2])]])
    stored = pickle.dumps(record, protocol=0)  # which spells out the modules as lines of text
    for today, released in (("parallel.comms.", "comms."), ("arrays.quantity", "quantity")):
        assert today.encode() in stored
        stored = stored.replace(today.encode(), released.encode())
    reader = util.CachingCommReader.load(io.BytesIO(stored))
    assert reader.bcast(None) == metadata
    assert reader.maximum(np.array([3, 2])).tolist() == [3, 5]


def test_a_record_of_steps_has_only_halos_and_maxima():
    writer, file = util.CachingCommWriter(util.NullComm(1, 2, 7.0), only_steps=True), io.BytesIO()
    writer.bcast("left out")
    writer.Recv(np.zeros(5), 0)
    writer.Irecv(np.zeros(2), 0).wait()
    writer.maximum(np.array([4]))
    writer.dump(file)
    file.seek(0)

    reader, halo = util.CachingCommReader(Record.load_steps(file, 1)), np.zeros(2)
    assert (reader.Get_size(), reader.bcast("own")) == (2, "own")
    reader.Irecv(halo, 0).wait()
    assert halo.tolist() == [7.0, 7.0]
    with pytest.raises(RuntimeError, match="other messages"):
        reader.maximum(np.array([4.0]))
