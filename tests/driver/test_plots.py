"""Pictures, and the reading of each layout of output that they rest on."""

import contextlib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from outpace.driver.plot.pictures import global_figures
from outpace.driver.plot.stored import open_outputs
from tests.driver.cases import SMALL, outpace

OUTPUTS = """\
output:
  native: {variables: [u, ua, ps, precipitation_rate]}
  regular: {path: output/regular.zarr, variables: ua, lat_lon_spacing: 3.75}
  upper: {variables: [pt], pressure_levels: [500, 850, 1050]}
output_initial_state: true
diagnostics_config: {names: [ua, ps], time_chunk_size: 2}
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    with contextlib.chdir(folder):
        Path("run.yaml").write_text(SMALL + OUTPUTS)
        outpace("run", "run.yaml", "diagnostics_config.path=pace.zarr")
        netcdf = "diagnostics_config.path=pace", "diagnostics_config.output_format=netcdf"
        outpace("run", "run.yaml", "output=null", *netcdf)
    return folder


@pytest.mark.parametrize("other", ["output/regular.zarr", "pace", "pace.zarr"])
def test_every_layout_gives_the_same_map_and_mean(folder, other):
    (native,), (stored,) = open_outputs(folder / "output/native.nc"), open_outputs(folder / other)
    assert stored.times == native.times
    ours, theirs = native.read("ua", 2), stored.read("ua", 2)
    np.testing.assert_allclose(stored.on_lat_lon(theirs), native.on_lat_lon(ours), atol=1e-4)
    mean = ours.isel(level=6).weighted(native.grid.area).mean().item()
    assert global_figures(stored, theirs.isel(level=6))[1] == pytest.approx(mean, rel=3e-3)


@pytest.mark.parametrize(
    ("arguments", "frames"),
    [
        ("pace --time 0 --to a.png", 1),  # a field without any contrast
        ("output ua --level 6 --to a.gif", 3),
        ("output pt --kind zonal --to a.png", 1),
        ("output --kind zonal --to a.png", 1),
        ("output pt --kind series --level 500 --to a.png", 1),
    ],
)
def test_a_picture_is_drawn(folder, arguments, frames):
    output, *options = arguments.split()
    outpace("plot", folder / output, *options)
    with Image.open(options[-1]) as picture:
        assert picture.n_frames == frames
        assert np.std(picture.convert("L")) > 10


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("nowhere", "holds no output"),
        ("run.yaml", "cannot be read"),
        ("output pz", "has no variable pz"),
        ("output u", "draw ua or va"),
        ("output pt --level 700", "pt is stored on 500, 850, 1050"),
        ("output ps --level 1", "ps has no levels"),
        ("output --time 3", "holds 3 times"),
        ("output --to a.doc", "should end in one of .png"),
        ("output --kind series --to a.gif", "nothing to animate"),
    ],
)
def test_a_picture_that_cannot_be_drawn(folder, arguments, message):
    output, *options = arguments.split()
    assert message in outpace("plot", folder / output, *options, status=2)
