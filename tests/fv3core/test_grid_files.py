"""Levels, terrain and supergrids from files as people make them, and from damaged ones."""

import os

import numpy as np
import pytest
import xarray as xr

from outpace.fv3core.grid import Stretch, built_in_levels, cubed_sphere, read_levels
from outpace.fv3core.grid.supergrid import Supergrid
from outpace.fv3core.initial.terrain_file import open_terrain
from outpace.util import Decomposition
from outpace.util.planet import EARTH
from tests.fv3core.supergrids import write_supergrid

LEVELS = built_in_levels(32)


def lines(form, scale=1.0):
    pairs = enumerate(zip(LEVELS.ak / scale, LEVELS.bk, strict=True), 1)
    return "".join(form.format(k=k, a=float(a), b=float(b)) + "\n" for k, (a, b) in pairs)


TEXTS = {
    "no heading": lines("{a} {b}"),
    "counts": "  2  32\n" + lines("{a} {b}"),
    "comments": "# L32\n! größer\n\nak bk\n" + lines("{a} {b} ! level {k}\n# more") + "# end",
    "a top in hPa": "32 levels with the top at 1 hPa\n" + lines("{a}\t{b}"),
    "hPa": "# ak [hPa]  bk\n" + lines("{a} {b}", 100.0),
    "units": "# Units: mb\n" + lines("{a} {b}", 100.0),
    "columns": '"k";"bk";"ak (Pa)"\n' + lines("{k};{b};{a}"),
}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("text", TEXTS.values(), ids=TEXTS)
def test_levels_as_text(tmp_path, caplog, text, encoding):
    (tmp_path / "levels").write_text(text, encoding, newline="\r\n")
    levels = read_levels(tmp_path / "levels")
    np.testing.assert_allclose([levels.ak, levels.bk], [LEVELS.ak, LEVELS.bk], rtol=1e-15)
    assert not caplog.text


@pytest.mark.parametrize("first", ["n/a,0.0", ",0.0", '"1,300.5",0.0', "300,5;0,0"])
def test_a_damaged_first_interface_is_not_taken_for_a_heading(tmp_path, first):
    (tmp_path / "levels").write_text(f"ak,bk\n{first}\n5000.0,0.0\n0.0,1.0\n")
    with pytest.raises(ValueError, match="line 2 should hold ak and bk"):
        read_levels(tmp_path / "levels")


@pytest.mark.parametrize(("units", "scale"), [("hPa", 100.0), ("Pa", 1.0), ("none", 1.0)])
def test_levels_in_netcdf_have_units(tmp_path, units, scale):
    file = xr.Dataset({"ak": ("k", LEVELS.ak / scale, {"units": units}), "bk": ("k", LEVELS.bk)})
    file.to_netcdf(tmp_path / "eta.nc")
    np.testing.assert_allclose(read_levels(tmp_path / "eta.nc").ak, LEVELS.ak, rtol=1e-15)


@pytest.mark.parametrize("choice", [(32, ""), (63, ""), (79, "gcrm"), (91, ""), (127, "")])
@pytest.mark.parametrize("scale", [1.0, 100.0])
def test_levels_without_units_are_told_by_their_layers(tmp_path, caplog, choice, scale):
    levels = built_in_levels(*choice)
    np.savetxt(tmp_path / "levels", np.transpose([levels.ak / scale, levels.bk]))
    np.testing.assert_allclose(read_levels(tmp_path / "levels").ak, levels.ak, rtol=1e-15)
    assert ("is read as hPa" in caplog.text) == (scale == 100.0)


@pytest.mark.parametrize("form", ["NETCDF3_CLASSIC", "NETCDF3_64BIT", "NETCDF4"])
@pytest.mark.parametrize("kept", [0.02, 0.5, 0.99])
def test_a_truncated_file_is_refused(tmp_path, form, kept):
    def terrain(path):
        with open_terrain(path, None, EARTH):
            pass

    path = tmp_path / "1.nc"
    coords = {"lat": np.arange(-85.0, 90.0, 10.0), "lon": np.arange(0.0, 360.0, 10.0)}
    variables = {"ak": ("k", LEVELS.ak), "bk": ("k", LEVELS.bk)}
    variables |= {"orog": (("lat", "lon"), np.ones((18, 36)))}
    xr.Dataset(coords=coords).assign(variables).to_netcdf(path, format=form, engine="netcdf4")
    for read in (terrain, read_levels):
        read(path)
    os.truncate(path, int(kept * path.stat().st_size))
    for read in (terrain, read_levels, lambda _: Supergrid(f"{tmp_path}/")):
        with pytest.raises(ValueError, match=r"1\.nc: (it is truncated|NetCDF: HDF error)"):
            read(path)


def terms(metrics):
    names = ("area", "corner_area", "face_length", "center_distance", "face_cos", "coriolis")
    return {name: np.array([*getattr(metrics, name)]) for name in names}


@pytest.mark.parametrize("stretch", [None, Stretch(2.5, 262.5, 38.5)])
def test_a_supergrid_gives_the_grid_that_it_was_made_from(tmp_path, stretch):
    tiles = Supergrid(write_supergrid(tmp_path, 8, stretch))
    tiles.check()
    assert (tiles.size, tiles.stretch_factor()) == (8, stretch.factor if stretch else 1.0)
    patches = Decomposition(8, (2, 1))
    read, made = terms(tiles.metrics(patches)), terms(cubed_sphere(patches, stretch=stretch))
    for name, values in made.items():
        own, values = (each[..., 2:-2, 2:-2] for each in (read[name], values))
        assert np.abs(own - values).max() < 1e-12 * np.abs(values).max(), name


def test_tiles_that_nearly_meet_share_their_edge_to_the_bit(tmp_path):
    noise = np.random.default_rng(0)
    prefix = write_supergrid(
        tmp_path, 4, change=lambda _, file: file.assign(y=file.y + 1e-6 * noise.random((9, 9)))
    )
    Supergrid(prefix).check()
    metrics = Supergrid(prefix).metrics(Decomposition(4))
    lat = metrics.corner_lat[:, 3:-3, 3:-3]
    np.testing.assert_array_equal(lat[0, -1], lat[1, 0])
    np.testing.assert_array_equal(lat[0, ::-1, -1], lat[2, 0])
    assert metrics.area[:, 3:-4, 3:-4].sum() == pytest.approx(4 * np.pi * EARTH.radius**2, 1e-13)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda n, f: f.isel(nxp=slice(None, None, -1)) if n == 3 else f, "tile3.nc does not join"),
        (lambda n, f: f.assign(y=-f.y), "mirror image"),
        (lambda n, f: f.isel(nxp=slice(8)), r"x has the shape \(9, 8\)"),
        (lambda n, f: f.thin(2) if n == 2 else f, "tile2.nc: x has 5 points a side"),
        (lambda n, f: f.drop_vars("y"), "no variable 'y'"),
        (lambda n, f: f.assign(x=f.x.assign_attrs(units="m")), "x is in 'm'"),
        (lambda n, f: f.where(f.y < 30.0), "has missing values"),
    ],
)
def test_a_faulty_supergrid_is_named(tmp_path, change, message):
    with pytest.raises(ValueError, match=message):
        Supergrid(write_supergrid(tmp_path, 4, change=change)).check()
