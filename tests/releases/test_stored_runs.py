"""The restarts and the output of every release open whole, and their runs go on."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import xarray as xr

from tests.driver.cases import outpace, read_restart
from tests.releases.released import each_release

#: A few units in the last place of the streams' float32, as a share of a field's peak.
ROUND_OFF = 5e-7

#: The wind of the lowest layer's centres, which a restart holds for the Fortran's sake.
DERIVED_AGAIN = ("u_srf", "v_srf")

pytestmark = pytest.mark.parametrize("release", each_release())


@pytest.fixture(autouse=True)
def in_a_copy_of_the_stopped_run(release, tmp_path, monkeypatch):
    shutil.copytree(release / "stopped", tmp_path / "run", copy_function=shutil.copyfile)
    for folder in tmp_path.glob("**/"):
        folder.chmod(0o700)  # the original may be read-only
    monkeypatch.chdir(tmp_path / "run")


def read_stream(path):
    engine = {"engine": "zarr", "consolidated": False} if path.suffix == ".zarr" else {}
    return xr.load_dataset(path, decode_cf=False, **engine)


def test_the_stopped_run_goes_on_and_adds_to_its_streams(release):
    outpace("run", "RESTART/restart.yaml", "threads=1")
    streams = sorted(path.name for path in (release / "finished" / "output").iterdir())
    assert streams and sorted(path.name for path in Path("output").iterdir()) == streams
    for stream in streams:
        ours, before, finished = (
            read_stream(folder / "output" / stream)
            for folder in (Path(), release / "stopped", release / "finished")
        )
        assert ours.sizes == finished.sizes and ours.sizes["time"] > before.sizes["time"]
        for name, expected in finished.variables.items():
            mine, where = ours.variables[name], f"{stream}: {name}"
            assert (mine.dims, mine.dtype) == (expected.dims, expected.dtype), where
            np.testing.assert_equal({k: mine.attrs.get(k) for k in expected.attrs}, expected.attrs)
            limit = ROUND_OFF * np.nanmax(np.abs(expected)) if mine.dtype == "f4" else 0.0
            np.testing.assert_allclose(mine, expected, rtol=0, atol=limit, err_msg=where)
            old_part = mine.isel(time=slice(before.sizes["time"]), missing_dims="ignore")
            np.testing.assert_array_equal(old_part, before.variables[name], where)


def test_the_restart_is_read_whole(release):
    outpace("run", "RESTART/restart.yaml", "threads=1", "seconds=0", "restart_config.path=again")
    again = read_restart("again")
    for name, values in read_restart(release / "stopped" / "RESTART").items():
        limit = 1e-13 if name in DERIVED_AGAIN else 0.0
        np.testing.assert_allclose(again[name], values, rtol=0, atol=limit, err_msg=name)


def test_the_streams_can_be_drawn(release):
    for stream in Path("output").iterdir():
        outpace("plot", stream, "--to", f"{stream.stem}.png")
        assert Path(f"{stream.stem}.png").stat().st_size > 10_000
