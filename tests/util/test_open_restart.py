import cftime
import numpy as np
import pytest
import xarray as xr

import outpace.util as util
from tests.util.ranks import cube_ranks

TRACERS = {"vapor": {"restart_name": "sphum", "dims": ["z", "y", "x"], "units": "kg/kg"}}


@pytest.fixture
def folder(reference_root):
    return reference_root / "c12_moist/restart"


def test_a_rank_reads_its_own_part(folder):
    state = util.open_restart(folder, cube_ranks((2, 3))[10], tracer_properties=TRACERS)
    core = xr.load_dataset(folder / "fv_core.res.tile2.nc", decode_times=False)
    assert (state["x_wind"].dims, state["x_wind"].units) == (("z", "y_interface", "x"), "m/s")
    np.testing.assert_array_equal(state["x_wind"].data, core.u[0, :, 6:13, 4:8])
    np.testing.assert_array_equal(state["surface_geopotential"].data, core.phis[0, 6:12, 4:8])
    assert state["vapor"].units == "kg/kg" and "sphum" not in state
    assert state["liq_wat"].extent == state["vapor"].extent == (32, 6, 4)


def test_a_labelled_restart_at_an_address_into_a_state(folder, tmp_path):
    address = f"memory://{tmp_path}"
    fs = util.get_fs(address)
    for file in folder.glob("*.tile1.nc"):
        fs.put_file(str(file), f"{address}/noon.{file.name}")
    fs.pipe_file(f"{address}/noon.coupler.res", b"4 (calendar)\n1 1 1 0 0 0\n1 2 3 12 0 0 now\n")
    own = util.Quantity(np.zeros((14, 12, 32)), ["x", "y", "z"], "degK", (1, 0, 0), (12, 12, 32))
    rank, names = cube_ranks((1, 1))[0], ["time", "air_temperature"]

    state = util.open_restart(address, rank, "noon", names, to_state={"air_temperature": own})
    assert state == {"air_temperature": own, "time": cftime.DatetimeNoLeap(1, 2, 3, 12)}
    plain = util.open_restart(folder, rank)["air_temperature"]
    np.testing.assert_array_equal(own.view[:], plain.data.T)


def test_missing_files_are_named(tmp_path):
    with pytest.raises(ValueError, match=r"fv_core\.res\.tile3\.nc"):
        util.open_restart(tmp_path, cube_ranks((1, 1))[2])


@pytest.mark.full_reference
def test_a_restart_of_fv3gfs(compat_root):
    state = util.open_restart(compat_root / "fortran_restart", cube_ranks((3, 3))[53])
    assert state.pop("time") == cftime.DatetimeJulian(2016, 8, 1, 0, 30)
    assert state["soil_temperature"].dims == ("z_soil", "y", "x")
    assert len(state) == 62
    assert all(np.isfinite(quantity.data).all() for quantity in state.values())
