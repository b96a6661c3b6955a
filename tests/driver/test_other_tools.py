"""CDO reads our streams as they are meant, and a CF checker finds no error in them."""

import contextlib
import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
import xarray as xr

from outpace.driver import Model, load_config
from outpace.driver.loop.simulation import Simulation
from outpace.driver.model.variables import catalog
from tests.driver.cases import PLANE, SMALL, outpace

STREAMS = """
output:
  tiles: {}
  cells: {tile_axis: false}
  regular: {lat_lon_spacing: 15}
  mean: {lat_lon_spacing: 15, pressure_levels: [500], variables: pt, statistic: mean, every: 1800}
  packed: {tile_axis: false, compression: 1, statistic: max, every: 1800, variables: [pt, ps]}
  edges: {tile_axis: false, variables: [pe, ps]}
  levels: {tile_axis: false, pressure_levels: [500], variables: pt}
"""


def needs(tool):
    return pytest.mark.skipif(shutil.which(tool) is None, reason=f"{tool} is not installed")


@pytest.fixture(scope="module")
def output(tmp_path_factory):
    folder = tmp_path_factory.mktemp("streams")
    with contextlib.chdir(folder):
        Path("c.yaml").write_text(SMALL + STREAMS)
        outpace("run", "c.yaml")
    return folder / "output"


def cdo(*arguments, may_warn=False):
    done = subprocess.run(["cdo", "-s", *arguments], capture_output=True, text=True)
    assert done.returncode == 0 and (may_warn or not done.stderr), done.stderr
    return done.stdout


def through_cdo(operator, path):
    cdo(operator, path, "result.nc")
    return xr.load_dataset("result.nc")


@pytest.mark.long
def test_a_stream_without_its_tile_axis_holds_the_same(output):
    tiles, cells = (xr.load_dataset(output / f"{name}.nc") for name in ("tiles", "cells"))
    assert cells.pt.dims == ("time", "level", "cell")
    for name in ("pt", "ps", "lon", "area", "lat_bounds"):
        stacked = tiles[name].stack(cell=("tile", "y", "x")).transpose(*cells[name].dims)
        np.testing.assert_array_equal(cells[name], stacked)
    for name in ("tiles", "cells"):
        outpace("plot", output / f"{name}.nc", "pt", "--kind", "zonal", "--to", f"{name}.png")
    assert Path("cells.png").read_bytes() == Path("tiles.png").read_bytes()


def test_the_hybrid_coordinate_gives_the_thickness_of_each_layer(output):
    start = xr.load_dataset(output / "tiles.nc").isel(time=0)
    words = start.level_bounds.formula_terms.split()
    ap, b, ps = (start[name] for name in words[1::2])
    thickness = (ap + b * ps).diff("side").squeeze("side")
    np.testing.assert_allclose(thickness.transpose(*start.delp.dims), start.delp, rtol=1e-5)


@needs("cdo")
def test_cdo_lists_every_stream(output):
    for path in output.iterdir():
        listing = cdo("sinfon", path, may_warn=path.stem == "tiles")
        names = ["ps"] if path.stem == "tiles" else list(xr.open_dataset(path))
        assert set(names) <= set(listing.split()), listing
    assert "unstructured" in cdo("sinfon", output / "cells.nc")


@needs("cdo")
def test_cdo_averages_regrids_and_interpolates_a_lat_lon_stream(output):
    path = output / "regular.nc"
    ours = xr.load_dataset(path)
    zonal = through_cdo("zonmean", path).ua.squeeze("lon")
    np.testing.assert_allclose(zonal, ours.ua.mean("lon"), atol=1e-4)
    between = through_cdo("remapbil,lon=15_lat=37.5", path).pt.squeeze(("lon", "lat"))
    np.testing.assert_allclose(
        between, ours.pt.sel(lat=37.5, lon=[7.5, 22.5]).mean("lon"), rtol=1e-6
    )
    at_500 = through_cdo("ml2pl,50000", path).pt[1:].mean("time")
    # CDO is linear in pressure and we in its logarithm; the next layer is over 5 K away.
    np.testing.assert_allclose(at_500, xr.load_dataset(output / "mean.nc").pt[0], atol=1.0)
    for operator in ("zonmean", "remapbil,r12x6"):
        assert list(through_cdo(operator, output / "mean.nc").pt.shape[:2]) == [1, 1]


@needs("cdo")
def test_cdo_works_on_the_cube(output):
    path = output / "cells.nc"
    ours = xr.load_dataset(path)
    mean = ours.pt.astype("f8").weighted(ours.area).mean("cell")
    np.testing.assert_allclose(through_cdo("fldmean", path).pt.squeeze(), mean, rtol=1e-6)
    regular = through_cdo("remapcon,r36x18", path)
    weights = np.cos(np.radians(regular.lat))
    np.testing.assert_allclose(
        regular.pt.astype("f8").weighted(weights).mean(("lon", "lat")), mean, rtol=1e-4
    )
    at_500 = through_cdo("ml2pl,50000", path).pt
    np.testing.assert_allclose(at_500, xr.load_dataset(output / "levels.nc").pt, atol=1.0)


def cf_errors(*paths):
    reports = [f"report{n}.json" for n in range(len(paths))]
    options = [word for report in reports for word in ("-o", report)]
    subprocess.run(["compliance-checker", "-t", "cf:1.11", "-f", "json", *options, *paths])
    checks = [
        json.loads(Path(report).read_text())["cf:1.11"]["high_priorities"] for report in reports
    ]
    assert all(checks)
    return [
        f"{p.name}: {m}"
        for p, each in zip(paths, checks, strict=True)
        for c in each
        for m in c["msgs"]
    ]


@pytest.mark.long
@needs("compliance-checker")
def test_the_cf_checker_finds_no_error(output):
    assert cf_errors(*output.iterdir()) == []


@pytest.mark.long
@needs("compliance-checker")
def test_every_variable_has_a_name_and_units_that_cf_knows(small):
    """The checker's time grows steeply with the variables in a file, so each file has a few."""
    names = sorted({v.name for v in catalog(load_config(small)).values()})
    groups = [names[first : first + 10] for first in range(0, len(names), 10)]
    streams = [f"output.{group[0]}.variables={','.join(group)}" for group in groups]
    outpace("run", small, "seconds=0", *streams)
    assert cf_errors(*(Path(f"output/{group[0]}.nc") for group in groups)) == []


@pytest.mark.long
@needs("cdo")
@needs("compliance-checker")
def test_both_read_a_plane():
    Path("c.yaml").write_text(PLANE + "output: {tiles: {}, cells: {tile_axis: false}}")
    outpace("run", "c.yaml")
    assert "pt" in cdo("sinfon", "output/cells.nc").split()
    outpace("plot", "output/cells.nc", "w", "--kind", "section")
    assert cf_errors(*Path("output").iterdir()) == []


@pytest.mark.skipif(not Path("/proc/self/io").exists(), reason="only Linux counts what is written")
def test_creating_a_stream_writes_it_once(small):
    def written():
        return int(Path("/proc/self/io").read_text().split("wchar:")[1].split()[0])

    def simulation():
        config = load_config(small, ["seconds=0", "output.a={statistic: mean, every: 900}"])
        return Simulation(Model(config), overwrite=True)

    simulation().run()  # which may compile
    second, before = simulation(), written()
    second.run()
    assert 1.0 <= (written() - before) / Path("output/a.nc").stat().st_size < 2.0
