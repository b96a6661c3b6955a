"""Pictures, and the reading of each layout of output that they rest on."""

import contextlib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from outpace.driver.plot.pictures import global_figures
from outpace.driver.plot.regions import GLOBE
from outpace.driver.plot.stored import open_outputs
from tests.driver.cases import PLANE, SMALL, outpace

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
        stretched = "stretch_factor=3", "lon_target=-5", "lat_target=20", "seconds=0"
        stream = "output={fine: {path: fine.nc}}"
        outpace("run", "run.yaml", *stretched, "diagnostics_config=null", stream)
        Path("plane.yaml").write_text(PLANE + "output_initial_state: true")
        outpace("run", "plane.yaml", "output.a.path=plane.nc", "diagnostics_config.path=flat.zarr")
    return folder


@pytest.mark.parametrize("other", ["output/regular.zarr", "pace", "pace.zarr"])
def test_every_layout_gives_the_same_map_and_mean(folder, other):
    (native,), (stored,) = open_outputs(folder / "output/native.nc"), open_outputs(folder / other)
    assert stored.times == native.times
    ours, theirs = native.read("ua", 2), stored.read("ua", 2)
    maps = (GLOBE.inside(s.on_map(f, GLOBE)) for s, f in ((stored, theirs), (native, ours)))
    np.testing.assert_allclose(*maps, atol=1e-4)
    mean = ours.isel(level=6).weighted(native.grid.area).mean().item()
    assert global_figures(stored, theirs.isel(level=6))[1] == pytest.approx(mean, rel=3e-3)


@pytest.mark.parametrize("output", ["plane.nc", "flat.zarr"])
def test_a_map_of_a_plane_is_in_km_and_periodic(folder, output):
    (stored,) = open_outputs(folder / output)
    assert stored.whole[:4] == (0.0, 24.0, 0.0, 24.0)
    field = stored.on_map(stored.read("pt", 0).isel(level=-2), stored.whole.part("-20,2,0,24"))
    warmest = field.isel(field.argmax(...))
    assert (warmest.x, warmest.y) == (13.0 - 24.0, 13.5)


def test_a_map_of_a_stretched_grid_shows_its_fine_tile(folder):
    (stored,) = open_outputs(folder / "fine.nc")
    west, east, south, north, _ = region = stored.focus
    assert west < 355.0 < east < west + 40.0 and south < 20.0 < north < south + 40.0
    latitude = stored.on_map(stored.read("ps", 0).copy(data=stored.grid.lat), region)
    assert abs(latitude - latitude.y)[1:-1].max() < 0.1


@pytest.mark.parametrize(
    ("arguments", "frames"),
    [
        ("pace --time 0 --to a.png", 1),  # a field without any contrast
        ("output ua --level 6 --to a.gif", 3),
        ("output pt --kind zonal --to a.png", 1),
        ("output --kind zonal --to a.png", 1),
        ("output/regular.zarr ua --region 300,60,0,90 --to a.png", 1),
        ("fine.nc qvapor --to a.png", 1),  # stored as sphum
        ("fine.nc va --kind section --to a.png", 1),
        ("plane.nc w --kind section --to a.gif", 3),
        ("flat.zarr --to a.png", 1),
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
        ("output temperature", "did you mean pt?"),
        ("output u", "draw ua or va"),
        ("output pt --level 700", "pt is stored on 500, 850, 1050"),
        ("output ps --level 1", "ps has no levels"),
        ("output --region 0,90", "expected WEST,EAST,SOUTH,NORTH"),
        ("plane.nc --region 0,9000,0,9000", "should be a part of 0,24,0,24 (km)"),
        ("output --time 3", "holds 3 times"),
        ("output --to a.doc", "should end in one of .png"),
        ("output --kind series --to a.gif", "nothing to animate"),
    ],
)
def test_a_picture_that_cannot_be_drawn(folder, arguments, message):
    output, *options = arguments.split()
    assert message in outpace("plot", folder / output, *options, status=2)
