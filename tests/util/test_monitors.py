from datetime import datetime, timedelta

import cftime
import numpy as np
import pytest
import xarray as xr

import outpace.util as util
from outpace.util import Quantity
from tests.util.ranks import cube_ranks, scatter

DIMS = ("tile", "z", "y_interface", "x")
START = cftime.DatetimeJulian(2016, 8, 1)
VALUES = np.random.default_rng(0).random((3, 6, 2, 5, 4))
TIMES = [START + timedelta(minutes=15 * step) for step in range(3)]


def parts(ranks, step):
    """The second state has its dimensions in another order."""
    states = scatter(ranks, {"time": TIMES[step], "u": Quantity(VALUES[step], DIMS, "m/s")})
    return [{**s, "u": s["u"].transpose(DIMS[:0:-1])} for s in states] if step == 1 else states


def constants(ranks):
    return scatter(ranks, {"lat": Quantity(VALUES[0, :, 0], ("tile", *DIMS[2:]), "radians")})


def test_zarr_from_many_ranks_and_continued(tmp_path):
    ranks = cube_ranks((2, 1))
    for mode, steps in (("w", [0, 1]), ("a", [2])):
        monitors = [util.ZarrMonitor(tmp_path, r.partitioner, mode, r.comm) for r in ranks]
        for step in steps:
            for monitor, state in zip(monitors, parts(ranks, step), strict=True):
                monitor.store(state)
    for monitor, state in zip(monitors, constants(ranks), strict=True):
        monitor.store_constant(state)

    stored = xr.open_zarr(tmp_path, consolidated=False, chunks=None)
    assert (stored.u.dims, stored.u.attrs) == (("time", *DIMS), {"units": "m/s"})
    assert stored.u.encoding["chunks"] == (1, 1, 2, 2, 4)
    assert list(stored.time.values) == TIMES
    assert stored.time.encoding["units"] == "seconds since 2016-08-01 00:00:00"
    np.testing.assert_array_equal(stored.u, VALUES)
    np.testing.assert_array_equal(stored.lat, VALUES[0, :, 0])
    assert (tmp_path / ".zgroup").exists()


def test_zarr_keeps_zeros_and_needs_no_time_or_communicator():
    store = {}
    monitor = util.ZarrMonitor(store, cube_ranks((1, 1))[0].partitioner)
    monitor.store({"a": Quantity(np.zeros((2, 2)), ["y", "x"], "")})
    assert (xr.open_zarr(store, consolidated=False, chunks=None).a[0, 0] == 0).all()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"b": Quantity(np.ones(2), ["x"], "m")}, "first state had"),
        ({"a": Quantity(np.ones(2), ["x"], "km")}, "'km'"),
        ({"a": Quantity(np.ones(2), ["y"], "m")}, "dimensions"),
        ({"a": Quantity(np.ones(3), ["x"], "m")}, "extent"),
        ({"time": cftime.DatetimeNoLeap(2016, 8, 2)}, "noleap"),
    ],
)
def test_zarr_refuses_a_different_state_and_stays_as_it_was(change, message):
    store, state = {}, {"time": START, "a": Quantity(np.ones(2), ["x"], "m")}
    monitor = util.ZarrMonitor(store, cube_ranks((1, 1))[0].partitioner)
    monitor.store(state)
    before = dict(store)
    with pytest.raises(ValueError, match=message):
        monitor.store(state | change)
    assert store == before


def test_netcdf_files_by_tile_and_chunk(tmp_path):
    ranks = cube_ranks((2, 2))
    monitors = [util.NetCDFMonitor(tmp_path / "out", rank, time_chunk_size=2) for rank in ranks]
    for step in range(3):
        for monitor, state in reversed(list(zip(monitors, parts(ranks, step), strict=True))):
            monitor.store(state)
    for monitor, state in reversed(list(zip(monitors, constants(ranks), strict=True))):
        monitor.store_constant(state)
        monitor.cleanup()

    files = sorted((tmp_path / "out").glob("state_*"))
    assert [f.name for f in files] == [f"state_000{c}_tile{t}.nc" for c in (0, 1) for t in range(6)]
    stored = xr.combine_by_coords([xr.load_dataset(file) for file in files])
    assert (stored.u.dims, stored.u.attrs) == (("time", *DIMS), {"units": "m/s"})
    assert list(stored.time.values) == TIMES
    np.testing.assert_array_equal(stored.u.values, VALUES.astype(np.float32), strict=True)
    lat = xr.load_dataset(tmp_path / "out/constants_lat.nc").lat
    np.testing.assert_array_equal(lat, VALUES[0, :, 0].astype(np.float32))


@pytest.mark.parametrize("remote", [False, True])
def test_a_state_survives_a_file(tmp_path, remote):
    path = f"memory://{tmp_path}/state.nc" if remote else tmp_path / "state.nc"
    quantity = Quantity(np.arange(5.0), ["x"], "seconds", origin=(1,), extent=(3,))
    util.write_state({"time": START, "a": quantity}, path)
    state = util.read_state(path)
    assert (state["time"], state["a"].units) == (START, "seconds")
    assert state["a"].data.tolist() == [1, 2, 3]
    with pytest.raises(ValueError, match="time"):
        util.write_state({"a": quantity}, path)


def test_to_dataset():
    dataset = util.to_dataset({"time": datetime(2000, 1, 1), "a": Quantity([1, 2], ["x"], "m")})
    assert dataset.a.attrs == {"units": "m"} and dataset.time == np.datetime64("2000-01-01")
