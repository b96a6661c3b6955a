"""Terrain from latitude-longitude files, in the forms that people have them."""

import numpy as np
import pytest
import xarray as xr

from outpace.dsl import Space
from outpace.fv3core import DynamicalCore, DynamicsOptions, Grid, Sampler, State, Stretch
from outpace.fv3core.initial import CASES, initialize, read_terrain, terrain
from outpace.util.planet import EARTH, Planet
from tests.fv3core.grids import assert_same_bits, make_grid


def hills(lon, lat):
    return 2000.0 + 1000.0 * np.cos(lat) * np.sin(lon - 1.0) + 500.0 * np.sin(lat)


def continents(lon, lat):
    """Cliffs of 5 km, with ocean between."""
    return np.where((np.sin(3.0 * lon) * np.cos(4.0 * lat) > 0.3) | (lat < -1.2), 5000.0, 0.0)


def dataset(formula, step=2.0):
    lon, lat = np.arange(0.0, 360.0, step), np.arange(-90.0, 90.0 + 0.5 * step, step)
    height = formula(*np.meshgrid(np.radians(lon), np.radians(lat)))
    return xr.Dataset({"z": (("lat", "lon"), height, {"units": "m"})}, {"lat": lat, "lon": lon})


@pytest.fixture(scope="module")
def c12():
    return make_grid()


@pytest.fixture
def read(tmp_path, c12):
    def read(data, grid=c12, variable=None, smoothing=0):
        data.to_netcdf(tmp_path / "ground.nc")
        return read_terrain(grid, tmp_path / "ground.nc", variable, smoothing)

    return read


def mean(grid, height):
    return (grid.metrics.area[:, 3:-4, 3:-4, None] * height).sum() / (4.0 * np.pi * EARTH.radius**2)


@pytest.mark.parametrize(("step", "error"), [(1.0, 3.0), (10.0, 40.0)])
@pytest.mark.parametrize("stretch", [None, Stretch(3.0, 10.0, 90.0)])
def test_smooth_ground_is_reproduced(read, step, error, stretch):
    """The coarse file's nearest point would be 100 m off. Its error is largest at the poles."""
    grid = make_grid(49, stretch=stretch)
    height = read(dataset(hills, step), grid)
    assert abs(height - Sampler(grid).cell_mean(hills)).max() < error


def test_terrain_is_read_for_the_planet(read):
    mars = Planet(radius=3.39e6, gravity=3.71)
    grid = make_grid(planet=mars)
    data = dataset(lambda lon, lat: 5.0 * mars.gravity * hills(lon, lat), 0.5)
    data.z.attrs["units"] = "m2 s-2"
    np.testing.assert_allclose(read(data, grid), 5.0 * read(dataset(hills, 0.5)), rtol=1e-9)
    with pytest.raises(ValueError, match=r"above any ground on this planet \(47579 m\)"):
        read(dataset(lambda lon, lat: 50.0 * hills(lon, lat)), grid)


def test_a_fine_file_is_averaged_not_sampled(read):
    def ridges(lon, lat):
        return 2000.0 + 1000.0 * (np.cos(360.0 * lon) + np.cos(360.0 * lat))

    np.testing.assert_allclose(read(dataset(ridges, 0.5)), 2000.0, atol=60.0)


@pytest.mark.parametrize("place", [(10, 0), (200, 333), (359, 100)])
def test_an_island_far_smaller_than_a_cell_is_not_lost(read, c12, place):
    data = dataset(lambda lon, lat: 0.0 * lon, 0.5)
    data.z[place] = 8000.0
    share = np.radians(0.5) ** 2 * np.cos(np.radians(data.lat[place[0]].item())) / (4.0 * np.pi)
    assert mean(c12, read(data)) == pytest.approx(8000.0 * share, rel=0.3)


def test_smoothing_keeps_the_volume_and_the_extremes(read):
    grid, data = make_grid(stretch=Stretch(3.0, 172.5, 17.5)), dataset(continents, 1.0)
    rough, smooth = (read(data, grid, smoothing=passes) for passes in (0, 2))
    true_mean = data.z.weighted(np.cos(np.radians(data.lat))).mean().item()
    assert mean(grid, rough) == pytest.approx(true_mean, rel=0.01)
    assert mean(grid, smooth) == pytest.approx(mean(grid, rough), rel=1e-12)
    assert smooth.min() >= 0.0 and smooth.max() <= rough.max()
    assert abs(np.diff(smooth, axis=1)).max() < 0.6 * abs(np.diff(rough, axis=1)).max()


def test_neither_the_layout_nor_the_size_of_a_read_changes_a_bit(read, monkeypatch):
    stretch, data = Stretch(1.5, 30.0, 40.0), dataset(continents, 0.5)
    whole = read(data, make_grid(stretch=stretch), smoothing=3)
    monkeypatch.setattr(terrain, "_VALUES_PER_READ", 5000)
    split = make_grid(layout=(3, 2), stretch=stretch)
    assert_same_bits(whole, read(data, split, smoothing=3), split)


def with_z(data, values, **attributes):
    return data.assign(z=(data.z.dims, np.asarray(values), attributes))


def packed(data):
    data.z.encoding = {"dtype": "int16", "scale_factor": 0.5, "add_offset": 10.0, "_FillValue": -1}
    return data


FORMS = {
    "from the date line": lambda d: d.assign_coords(lon=(d.lon + 180) % 360 - 180).sortby("lon"),
    "backwards": lambda d: d.isel(lat=slice(None, None, -1), lon=slice(None, None, -1)),
    "cyclic": lambda d: xr.concat([d, d.isel(lon=[0]).assign_coords(lon=[360.0])], "lon"),
    "transposed": lambda d: d.expand_dims("time").transpose("lon", "time", "lat"),
    "long names": lambda d: d.rename(lon="Longitude", lat="Latitude", z="anything"),
    "x and y": lambda d: d.rename(lon="x", lat="y"),
    "known by units": lambda d: d.rename(lon="a", lat="b").assign_coords(
        a=("a", d.lon.data, {"units": "degrees_east"}), b=("b", d.lat.data, {"units": "degree_N"})
    ),
    "radians": lambda d: d.assign_coords(
        {name: (name, np.radians(d[name].data), {"units": "radians"}) for name in d.coords}
    ),
    "among others": lambda d: d.assign(mask=d.z * 0, lat_bnds=d.lat.expand_dims(nv=2)),
    "km": lambda d: with_z(d, d.z / 1000.0, units="km"),
    "no units": lambda d: with_z(d, d.z),
    "geopotential": lambda d: with_z(d, d.z * EARTH.gravity, units="m**2 s**-2"),
    "bare PHIS": lambda d: with_z(d, d.z * EARTH.gravity).rename(z="PHIS"),
    "depth": lambda d: with_z(d, -d.z, units="meters", positive="down"),
    "sea floor": lambda d: d.where(d.z > 0.0, -4000.0),
    "missing sea": lambda d: d.where(d.z > 0.0),
    "packed": lambda d: packed(d.where(d.z > 0.0)),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_file_gives_the_same_ground(read, form):
    def lopsided(lon, lat):
        return continents(lon + 0.3, lat - 0.2)

    expected = read(dataset(lopsided))
    np.testing.assert_allclose(read(FORMS[form](dataset(lopsided))), expected, atol=1e-6)


FAULTS = {
    "reaches 3[0-9.]+ m, above any ground": lambda d: with_z(d, d.z * EARTH.gravity),
    "is in 'K', not in m": lambda d: with_z(d, d.z, units="K"),
    "every value of z is missing": lambda d: d * np.nan,
    "has 2 values along time": lambda d: d.expand_dims(time=2),
    "name the variable .* a, b": lambda d: d.rename(z="a").assign(b=d.z),
    "lack a one-dimensional latitude": lambda d: d.drop_vars("lat"),
    "no variable of two dimensions": lambda d: d.isel(lat=0),
    "no latitudes between 60 and 90": lambda d: d.sel(lat=slice(-90, 60)),
    "no longitudes between 40 and 360": lambda d: d.sel(lon=slice(0, 40)),
    "latitudes run from -90000 to 90000": lambda d: d.assign_coords(lat=d.lat * 1000.0),
}


@pytest.mark.parametrize("message", FAULTS)
def test_a_faulty_file_is_named_with_its_fault(read, message):
    with pytest.raises(ValueError, match=f"ground.nc: .*{message}"):
        read(FAULTS[message](dataset(hills, 10.0)))


def test_other_mistakes_are_explained(read, c12, tmp_path):
    with pytest.raises(ValueError, match="no variable 'topo', only z"):
        read(dataset(hills), variable="topo")
    with pytest.raises(ValueError, match="needs the cubed sphere"):
        read(dataset(hills), make_grid(plane=(12, 1.0, 1.0)))
    (tmp_path / "text.nc").write_text("not netCDF")
    for name, message in (("absent.nc", "No such file"), ("text.nc", "Unknown file format")):
        with pytest.raises(ValueError, match=f"{name}: .*{message}"):
            read_terrain(c12, tmp_path / name)


def test_air_over_cliffs_stays_near_rest_for_a_day(tmp_path):
    dataset(continents).to_netcdf(tmp_path / "cliffs.nc")
    case = CASES["mountain"](terrain_file=tmp_path / "cliffs.nc")
    small, options = make_grid(12), DynamicsOptions(nwat=0, adiabatic=True)
    space = Space(small.space.decomposition, 32, threads=1)
    grid = Grid(space, small.metrics.without_rotation(), case.levels(32))
    state = State.zeros(space, ())
    initialize(state, grid, options, case)
    assert state.surface_geopotential.view[:].max() > 4000.0 * EARTH.gravity
    core = DynamicalCore(grid, options, (), 1800.0)
    step = space.record(lambda: core(state))
    for _ in range(48):
        step()
    assert np.hypot(state.eastward_wind.view[:], state.northward_wind.view[:]).max() < 3.0
