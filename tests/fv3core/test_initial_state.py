"""Idealised initial states, against the Fortran's and against the balances they promise."""

import re
from pathlib import Path

import netCDF4
import numpy as np
import pytest

from outpace.dsl import Space
from outpace.fv3core.grid import Grid, built_in_levels, cubed_sphere
from outpace.fv3core.initial import Atmosphere, Sampler, initialize
from outpace.fv3core.options import WATER_SPECIES, DynamicsOptions
from outpace.fv3core.state import State
from outpace.fv3core.winds import LatLonWinds
from outpace.util.decomposition import Decomposition
from outpace.util.physical_constants import GRAVITY, OMEGA, R_DRY, RADIUS
from tests.savepoints.comparison import FLOOR, NOISE_FACTOR, read_noise

DRY = DynamicsOptions(adiabatic=True, nwat=0, use_cond=False, moist_kappa=False)
MOIST = DynamicsOptions()
DRY_TRACERS = ("sphum", "cl", "cl2")
MOIST_TRACERS = (*WATER_SPECIES, "cld_amt")


def start(options, tracers, case=13, size=12, layout=(1, 1), levels=(32,), backend="numpy"):
    decomposition, vertical = Decomposition(size, layout), built_in_levels(*levels)
    space = Space(decomposition, vertical.nz, backend=backend)
    grid = Grid(space, cubed_sphere(decomposition), vertical)
    state = State.zeros(space, tracers, ideal_case=True)
    initialize(state, grid, options, case)
    return grid, state


@pytest.mark.parametrize(
    ("reference", "options", "tracers", "levels"),
    [
        ("c12_dry", DRY, DRY_TRACERS, (32,)),
        ("c12_moist", MOIST, MOIST_TRACERS, (32,)),
        pytest.param(
            "c12_pace", MOIST, MOIST_TRACERS, (79, "gcrm"), marks=pytest.mark.full_reference
        ),
    ],
    ids=["dry", "moist", "pace"],
)
def test_wave_matches_the_fortran(reference, options, tracers, levels, reference_root, backend):
    grid, state = start(options, tracers, levels=levels, backend=backend)
    LatLonWinds(grid)(*state.wind, state.eastward_wind, state.northward_wind)
    ours = {name: array.view[:] for name, array in state.by_fortran_name().items()}
    ours["ps"] = grid.vertical.ptop + ours["delp"].sum(axis=-1)
    noise = read_noise(reference_root / reference)["initial"]
    with netCDF4.Dataset(reference_root / reference / "initial.nc") as file:
        names = set(file.variables) & set(noise)
        assert names >= {"u", "v", "pt", "delp", "delz", "phis", "sphum"}
        for name in names:
            theirs = file[name][...]
            tolerance = max(NOISE_FACTOR * noise[name]["rel"], FLOOR) * np.abs(theirs).max()
            np.testing.assert_allclose(ours[name], theirs, 0.0, tolerance, err_msg=name)
    np.testing.assert_array_equal(ours["u0"], ours["u"])
    np.testing.assert_array_equal(ours["v0"], ours["v"])


@pytest.mark.parametrize(("size", "layout"), [(12, (3, 2)), (15, (1, 3))])
def test_layout_changes_no_bit(size, layout):
    tracers = ("sphum", "cl", "cl2")
    _, whole = start(MOIST, tracers, size=size, levels=(7, "resampled"))
    grid, split = start(MOIST, tracers, size=size, layout=layout, levels=(7, "resampled"))
    for name, array in split.by_fortran_name().items():
        tiles = whole.by_fortran_name()[name].view[:]
        for patch, values in zip(grid.space.decomposition.patches, array.view[:], strict=True):
            expected = tiles[patch.tile, patch.i0 :, patch.j0 :][: len(values), : values.shape[1]]
            np.testing.assert_array_equal(values, expected, err_msg=name)


def test_tiles_agree_on_the_wind_along_their_shared_edges():
    grid, state = start(DRY, (), size=9, levels=(3, "resampled"))
    before = [wind.view[:].copy() for wind in state.wind]
    grid.space.synchronize(*state.wind)
    for wind, expected in zip(state.wind, before, strict=True):
        np.testing.assert_array_equal(wind.view[:], expected)


def test_steady_state_is_in_hydrostatic_and_gradient_wind_balance():
    """Summing the layers' depths must give the geopotential that holds the jets in place."""
    grid, state = start(DRY, (), case=12, size=48, levels=(100, "resampled"))
    column = np.s_[0, 24, 3:-3]  # Next to a meridian, so x is east and y north.
    depth = -GRAVITY * state.height_thickness.view[:][column]
    above_ground = np.cumsum(depth[:, ::-1], axis=1)[:, ::-1] - 0.5 * depth
    geopotential = state.surface_geopotential.view[:][column][:, None] + above_ground
    lat = Sampler(grid).lat[column]
    force = -np.diff(geopotential, axis=0) / (RADIUS * np.diff(lat, axis=0))

    wind, lat = state.x_wind.view[:][0, 24, 4:-4], 0.5 * (lat[1:] + lat[:-1])
    turning = wind * (2.0 * OMEGA * np.sin(lat) + wind * np.tan(lat) / RADIUS)
    assert abs(force - turning).max() < 0.01 * abs(turning).max()


def test_the_bump_is_local_and_only_in_the_wind():
    (_, steady), (_, wave) = (start(DRY, (), case) for case in (12, 13))
    bump = abs(wave.x_wind.view[:] - steady.x_wind.view[:])
    assert 0.3 < bump.max() <= 1.0
    assert not bump[3:].any()
    np.testing.assert_array_equal(wave.temperature.view[:], steady.temperature.view[:])


def test_passive_tracers_start_from_their_invariants():
    _, state = start(MOIST, (*WATER_SPECIES, "cl", "cl2", "qdry", "qmoist", "qtotal", "dust"))
    q = {name: tracer.view[:] for name, tracer in state.tracers.items()}
    np.testing.assert_allclose(q["cl"] + 2.0 * q["cl2"], 4e-6, rtol=1e-15)
    np.testing.assert_array_equal(q["qdry"], 1.0 - q["sphum"])
    assert (q["qtotal"] == 1.0).all() and (q["qmoist"] == 1.0).all() and not q["dust"].any()


def test_a_function_can_be_the_case():
    def isothermal(grid, options):
        lat = Sampler(grid).lat
        return Atmosphere(surface_pressure=1e5 - 2e3 * np.sin(lat) ** 2, temperature=250.0)

    grid, state = start(DRY, (), isothermal)
    pressure = grid.vertical.ptop + state.pressure_thickness.view[:].sum(axis=-1, keepdims=True)
    np.testing.assert_allclose(pressure, isothermal(grid, DRY).surface_pressure, rtol=1e-14)
    height = -state.height_thickness.view[:].sum(axis=-1, keepdims=True)
    expected = R_DRY * 250.0 / GRAVITY * np.log(pressure / grid.vertical.ptop)
    np.testing.assert_allclose(height, expected, rtol=1e-14)


def test_bad_requests_are_explained():
    with pytest.raises(ValueError, match=r"test_case = 99 .* choose from 12, 13"):
        start(DRY, (), 99)
    with pytest.raises(ValueError, match="needs the tracer sphum, but the model has cl"):
        start(MOIST, ("cl",))


def test_the_manuals_examples_run():
    page = (Path(__file__).parents[2] / "docs" / "grids.md").read_text()
    names = {}
    exec("".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), names)
    assert names["state"].temperature.view[:].max() == pytest.approx(280.0, abs=0.1)
