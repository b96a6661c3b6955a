"""Diagnostics in Pace's layouts."""

import json
from pathlib import Path

import numpy as np
import pytest
import xarray as xr

from outpace.util.planet import EARTH
from tests.driver.cases import COMMAND, outpace, read_restart, snapshot
from tests.mpi.launch import mpiexec

SAVE = "restart_config.save_restart=true"


@pytest.fixture(params=["netcdf", "zarr"])
def to_out(request):
    """The overrides that write to `out` in each format."""
    block = f"path: out, output_format: {request.param}, time_chunk_size: 2, names: [u, ps]"
    return (f"diagnostics_config={{{block}}}",)


def load(path="out"):
    if Path(path, ".zgroup").exists():
        return xr.open_zarr(path, consolidated=False, chunks=None).load()
    return xr.combine_by_coords([xr.load_dataset(p) for p in Path(path).glob("state_*.nc")])


def minutes(output):
    return list((output.time.values - np.datetime64("2000-01-01")) // np.timedelta64(1, "m"))


def test_output_holds_the_state_and_the_precipitation(moist_case, to_out):
    outpace(
        *("run", *moist_case, *to_out, "minutes=90", "layout=2,3", "output_initial_state=true"),
        "diagnostics_config.names=u,v,qrain,pe,precipitation_rate,accumulated_precipitation",
        "diagnostics_config.derived_names=column_integrated_qvapor",
        "diagnostics_config.z_select={level: 30, names: [pt]}",
    )
    output, state = load(), read_restart("RESTART")
    assert minutes(output) == [4320, 4350, 4380, 4410]
    assert output.u.dims == ("time", "tile", "x", "y_interface", "z")
    assert output.pt_z30.attrs == {"units": "degK"}
    last = output.isel(time=-1)
    for name, expected in {
        "u": state["u"],
        "v": state["v"],
        "qrain": state["rainwat"],
        "pt_z30": state["pt"][..., 30],
    }.items():
        np.testing.assert_array_equal(last[name], expected.astype(last[name].dtype))
    vapor = (state["sphum"] * state["delp"]).sum(-1) / EARTH.gravity
    np.testing.assert_allclose(last.column_integrated_qvapor, vapor, rtol=1e-6)
    np.testing.assert_allclose(last.pe[..., -1], 100.0 + state["delp"].sum(-1), rtol=1e-6)
    assert last.accumulated_precipitation.max() > 0.1
    fallen = 1800 * output.precipitation_rate.sum("time", skipna=False)
    np.testing.assert_allclose(fallen, last.accumulated_precipitation, rtol=1e-6, atol=1e-30)


def test_a_restart_continues_the_output(small, to_out):
    outpace("run", small, *to_out, "minutes=45", "output_frequency=2", SAVE)
    outpace("run", "RESTART/restart.yaml", "layout=2,2")
    outpace(
        "run", small, *to_out, "minutes=90", "output_frequency=2", "diagnostics_config.path=whole"
    )
    assert minutes(load()) == [30, 60, 90]
    xr.testing.assert_equal(load(), load("whole"))


@pytest.mark.filterwarnings("ignore:Object at notes.txt")
def test_output_is_overwritten_only_on_request(small, to_out):
    outpace("run", small, *to_out, "minutes=60", "restart_config.intermediate_restart=0")
    Path("out/notes.txt").write_text("mine")
    before, first = snapshot("out"), load()
    for arguments, obstacle in [
        ((small, *to_out), "the output of an earlier run"),
        ((small, *to_out, "nx_tile=12"), "output from another grid"),
        (("RESTART_0/restart.yaml",), "output up to 2000-01-01 01:00:00, later than this restart"),
        (("RESTART_0/restart.yaml", "diagnostics_config.names=u"), "output with other variables"),
    ]:
        assert f"error: out: already holds {obstacle}" in outpace("run", *arguments, status=2)
    assert snapshot("out") == before

    outpace("run", "RESTART_0/restart.yaml", "minutes=30", "--overwrite")
    xr.testing.assert_equal(load(), first.isel(time=slice(3)))
    outpace("run", small, *to_out, "minutes=15", "nx_tile=12", "--overwrite")
    assert dict(load().ps.sizes) == {"time": 1, "tile": 6, "x": 12, "y": 12}
    assert Path("out/notes.txt").read_text() == "mine"


@pytest.mark.mpi
@pytest.mark.parametrize("to_out", ["netcdf"], indirect=True)  # test_streams.py has Zarr
def test_output_is_the_same_under_mpi(small, to_out):
    outpace("run", small, *to_out, "diagnostics_config.path=alone")
    status, printed = mpiexec("-n", 4, *COMMAND, small, *to_out, "layout=2,2", "--log-rank", 3)
    assert status == 0, printed
    assert printed.count("step 2/2") == 1
    xr.testing.assert_identical(load(), load("alone"))


def test_a_run_writes_only_what_it_is_asked_for(small):
    printed = outpace("run", small)
    assert "step 2/2: 2000-01-01 00:30:00" in printed
    assert [path.name for path in Path().iterdir()] == [small]
    outpace("run", small, "performance_config.collect_performance=true")
    (timing,) = Path().glob("*.json")
    timers = {name: t["times"] for name, t in json.loads(timing.read_text())["times"].items()}
    whole = timers.pop("mainloop")
    assert timers.keys() == {"DynCore", "TracerAdvection", "Remapping", "Physics"}
    assert len(whole) == 2 and np.min(list(timers.values())) > 0


def test_the_log_has_the_figures_at_their_interval(small):
    printed = outpace("run", small, "minutes=75", "report_every=30min")
    times = [line[11:16] for line in printed.splitlines() if "dry air 99" in line]
    assert times == ["00:00", "00:30", "01:00", "01:15"]
    assert outpace("run", small, "--log-level", "warning") == ""
