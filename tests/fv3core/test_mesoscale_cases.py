"""The starts of the ridge cases and of the supercell on the sphere, against their definitions."""

import numpy as np

from outpace.fv3core.grid import Stretch, VerticalGrid
from outpace.fv3core.initial.open_ends import OpenEnds
from outpace.fv3core.winds import LatLonWinds
from outpace.util.planet import EARTH
from tests.fv3core.test_initial_state import DRY, MOIST, heights, start

SIGMA = np.linspace(0.0, 1.0, 151)
LEVELS = VerticalGrid(5000.0 * (1.0 - SIGMA), SIGMA)
PLANE = {"size": 48, "plane": (4, 1000.0, 1000.0), "levels": LEVELS}


def buoyancy_frequency(grid, state):
    """Between the middles of neighbouring layers."""
    thickness = state.pressure_thickness.view[:]
    below = grid.vertical.ptop + np.cumsum(thickness, axis=-1)
    pressure = thickness / np.log(below / (below - thickness))
    log_theta = np.log(state.temperature.view[:] / pressure**EARTH.kappa)
    return np.sqrt(EARTH.gravity * np.diff(log_theta) / np.diff(heights(state)))


def test_the_schaer_mountain_stands_in_uniformly_stratified_air():
    grid, state = start(DRY, (), "schaer_mountain", **PLANE)
    ground = state.surface_geopotential.view[:][0, :, 0] / EARTH.gravity
    np.testing.assert_allclose(ground[[23, 25, 27]], [250.0, 0.0, 250.0 / np.exp(0.64)], atol=1e-9)
    np.testing.assert_allclose(buoyancy_frequency(grid, state), 0.01, rtol=5e-3)
    assert (state.x_wind.view[:] == 10.0).all()


def test_the_sheared_ridge_is_calm_below_a_stable_jet():
    grid, state = start(DRY, (), "sheared_ridge", **PLANE)
    height, wind = heights(state), state.x_wind.view[:][:, :, :-1]
    assert not wind[height < 10e3].any() and (wind[height > 15e3] == 20.0).all()
    frequency = buoyancy_frequency(grid, state)
    np.testing.assert_allclose(frequency[height[..., :-1] < 14e3], 0.01, rtol=5e-3)
    np.testing.assert_allclose(frequency[height[..., 1:] > 14e3], 0.02, rtol=5e-3)


def test_the_ridge_continues_beyond_the_plane_alone():
    grid, state = start(DRY, (), "sheared_ridge", **PLANE | {"size": 16, "layout": (1, 2)})
    terrain = state.surface_geopotential
    grid.space.exchange(terrain)
    OpenEnds(grid, "sheared_ridge")(terrain)
    i, j = terrain.origin[1:3]
    for patch, values in zip(grid.space.decomposition.patches, terrain.data, strict=True):
        x = 1000.0 * (np.arange(-3, 11) + patch.i0 - 7)
        ridge = 2000.0 * np.exp(-((x / 1e4) ** 2)) * np.cos(np.pi * x / 8e3) ** 2
        np.testing.assert_allclose(values[i - 3 : i + 11, j] / EARTH.gravity, ridge, atol=1e-9)


def test_the_supercell_on_the_sphere_has_its_bubble_and_its_turning_wind():
    settings = {"size": 9, "stretch": Stretch(100.0, 262.0, 35.0), "levels": (50, "superC")}
    grid, state = start(MOIST, ("sphum",), "supercell_on_sphere", **settings)
    LatLonWinds(grid)(*state.wind, state.eastward_wind, state.northward_wind)
    centre = (5, 4, 4)
    height, temperature = heights(state)[centre], state.temperature.view[:]
    cone = 2.0 * np.maximum(1.0 - abs(height / 1400.0 - 1.0), 0.0)
    np.testing.assert_allclose(temperature[centre] - temperature[0, 0, 0], cone, atol=1e-6)
    east, north = (wind.view[:][centre] for wind in (state.eastward_wind, state.northward_wind))
    np.testing.assert_allclose([east[0], north[0]], [22.0, 4.0], rtol=0.01)
    low = height < 2000.0
    np.testing.assert_allclose(np.hypot(east, north + 4.0)[low], 8.0, rtol=0.01)
