"""Diagnostics in Pace's layouts, and the picture made of them."""

import json
from pathlib import Path

import numpy as np
import pytest
import xarray as xr
from matplotlib.image import imread

from outpace.driver import load_config
from outpace.driver.plot import read_snapshot, to_lat_lon
from outpace.util.physical_constants import GRAVITY
from tests.driver.cases import COMMAND, outpace, read_restart, snapshot
from tests.mpi.launch import mpiexec

EXAMPLE = Path(__file__).parents[2] / "examples" / "baroclinic_wave.yaml"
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
    vapor = (state["sphum"] * state["delp"]).sum(-1) / GRAVITY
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
def test_output_is_the_same_under_mpi(small, to_out):
    outpace("run", small, *to_out, "diagnostics_config.path=alone")
    status, printed = mpiexec("-n", 4, *COMMAND, small, *to_out, "layout=2,2")
    assert status == 0, printed
    assert printed.count("step 2/2") == 1
    xr.testing.assert_identical(load(), load("alone"))


def test_a_run_writes_only_what_it_is_asked_for(small):
    printed = outpace("run", small)
    assert "step 2/2: 2000-01-01 00:30:00" in printed
    assert [path.name for path in Path().iterdir()] == [small]
    outpace("run", small, "performance_config.collect_performance=true")
    (timing,) = Path().glob("*.json")
    assert len(json.loads(timing.read_text())["times"]["mainloop"]["times"]) == 2


def test_the_example_runs_and_plots_at_low_resolution():
    outpace("run", EXAMPLE, "nx_tile=8", "hours=12", "threads=1")
    outpace("plot", load_config(EXAMPLE).diagnostics_config.path, "--to", "wave.png")
    assert imread("wave.png").std() > 0.05
    assert "holds no output" in outpace("plot", "nowhere", status=2)


def test_the_map_puts_values_where_they_belong(small, to_out):
    outpace("run", small, *to_out, "nx_tile=24", "seconds=0", "output_initial_state=true")
    stored = read_snapshot(Path("out"), -1)
    stored.fields["x"] = np.cos(stored.lat) * np.cos(stored.lon - 1.0) + np.sin(stored.lat)
    maps = to_lat_lon(stored)
    lon, lat = np.meshgrid(np.linspace(0, 2 * np.pi, 721), np.linspace(-np.pi / 2, np.pi / 2, 361))
    np.testing.assert_allclose(maps["x"], np.cos(lat) * np.cos(lon - 1.0) + np.sin(lat), atol=0.02)
    np.testing.assert_allclose(maps["ps"], 1.0e5)
    assert "wrote outpace.png" in outpace("plot", "out")  # a field without any contrast
