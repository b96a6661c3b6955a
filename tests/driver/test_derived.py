"""Derived variables and the logged figures, against atmospheres whose answers are known."""

import re

import numpy as np
import pytest
import xarray as xr

from outpace.driver import Model, load_config
from outpace.driver.loop.budgets import budgets
from outpace.driver.model.derived import DERIVED
from outpace.driver.model.sampling import Statistic
from outpace.driver.model.variables import catalog
from outpace.util.planet import EARTH
from outpace.util.planet.constants import R_VAPOR
from tests.driver.cases import copy_case


@pytest.fixture
def model(small):
    return Model(load_config(small, ["nx_tile=12", "initialization=steady_state"]))


def set_isothermal(model, temperature, ground_height):
    """At rest and dry, with 1000 hPa at sea level."""
    planet, grid = model.grid.planet, model.to_dataset("pe")
    scale_height = planet.gas_constant * temperature / planet.gravity
    pressure = grid.ak + grid.bk * 1e5 * np.exp(-ground_height / scale_height)
    thickness, log_thickness = (np.diff(p)[:, None, None] for p in (pressure, np.log(pressure)))
    state = dict.fromkeys(("u", "v", "w", "sphum"), 0.0) | {"phis": planet.gravity * ground_height}
    model.set_state(
        state | {"pt": temperature, "delp": thickness, "delz": -scale_height * log_thickness}
    )
    return scale_height


def test_every_variable_has_finite_values_and_its_dimensions(model):
    model.step()
    known = catalog(model.config)
    everything = model.to_dataset(*known)
    for name, variable in known.items():
        assert everything[name].ndim == len(variable.on) + 1
        is_sparse = variable.name in DERIVED and DERIVED[variable.name].is_sparse
        is_height = re.fullmatch(r"z\d+|h_plev", name)  # which are NaN above the model's top
        assert is_sparse or is_height or np.isfinite(everything[name]).all(), name
    xr.testing.assert_equal(everything.qvapor, everything.sphum)
    assert (everything.pressure.values < everything.pe.values[:, 1:]).all()
    assert (everything.pressure.values > everything.pe.values[:, :-1]).all()


@pytest.mark.parametrize("ground_height", [-1500.0, 0.0])
def test_sea_level_in_the_air_has_the_pressure_of_that_height(model, ground_height):
    scale_height = set_isothermal(model, 280.0, ground_height)
    air = model.to_dataset("sea_level_pressure", "geopotential_height", "peln")
    np.testing.assert_allclose(air.sea_level_pressure, 1e5, rtol=1e-12)
    middles = 0.5 * (air.peln.values[:, 1:] + air.peln.values[:, :-1])
    expected = scale_height * (np.log(1e5) - middles)
    np.testing.assert_allclose(air.geopotential_height, expected, atol=1e-6)


def test_sea_level_under_a_mountain_follows_the_standard_lapse_rate(model):
    set_isothermal(model, 280.0, 1500.0)
    air = model.to_dataset("sea_level_pressure", "ps", "delz").isel(tile=0, y=0, x=0)
    # FV3 starts the lapse rate from the middle of the lowest layer, with the mean over that depth.
    at_ground = 280.0 + 6.5e-3 * -air.delz[-1] / 2
    standard = air.ps * (1 + 6.5e-3 * 1500.0 / at_ground) ** (
        EARTH.gravity / (EARTH.gas_constant * 6.5e-3)
    )
    assert air.sea_level_pressure.item() == pytest.approx(standard.item(), rel=2e-5)


def test_the_vorticity_is_that_of_the_analytic_jet(model):
    air = model.to_dataset("vorticity", "ua").isel(level=6)
    lat = np.radians(air.lat)
    peak = (air.ua * np.sin(2 * lat) ** 2).sum() / (np.sin(2 * lat) ** 4).sum()
    exact = -4 * peak / EARTH.radius * np.sin(lat) * np.cos(lat) * (2 - 5 * np.sin(lat) ** 2)
    assert abs(air.vorticity - exact).max() < 0.05 * abs(exact).max()
    assert abs(air.vorticity.weighted(air.area).mean()) < 1e-13 * abs(exact).max()


def test_relative_humidity_is_vapour_pressure_over_that_at_saturation(model):
    set_isothermal(model, 293.15, 0.0)
    model.set_state({"sphum": 0.005})
    air = model.to_dataset("relative_humidity", "delp", "delz")
    vapor_pressure = 0.005 * air.delp / (-EARTH.gravity * air.delz) * R_VAPOR * 293.15
    np.testing.assert_allclose(air.relative_humidity, 100 * vapor_pressure / 2339.0, rtol=2e-3)


def test_numpy_derives_the_same_values(small):
    names = ("sea_level_pressure", "vorticity", "relative_humidity", "geopotential_height")
    names += ("column_integrated_sphum", "precipitation_rate")
    found = {}
    for backend in ("simd:cpu", "numpy"):
        model = Model(load_config(small, [f"backend={backend}"]))
        model.state.surface_pressure.view[:] = 1e5
        model.precipitation.latest["snow"].view[:] = 9.0
        statistics = [Statistic(model, names, p, s) for p, s in (((), "min"), ((3e4, 2e5), "max"))]
        for change in (0.0, 5.0, -10.0):
            model.state.temperature.view[:] += change
            for statistic in statistics:
                statistic.add()
        found[backend] = [statistic.values(name) for statistic in statistics for name in names]
    for ours, theirs in zip(*found.values(), strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=1e-12, atol=1e-18)
    np.testing.assert_allclose(found["numpy"][-1], 0.01)


def test_the_figures_of_a_known_atmosphere(model):
    set_isothermal(model, 280.0, 0.0)
    figures, air = budgets(model), model.to_dataset("delp", "geopotential_height")
    assert (figures.dry_pressure, figures.water, figures.wind) == (pytest.approx(1e5), 0, 0)
    energy = (
        air.delp
        * (EARTH.heat_capacity_at_constant_volume * 280.0 / EARTH.gravity + air.geopotential_height)
    ).sum("level")
    assert figures.energy == pytest.approx(energy.mean().item(), rel=1e-13)
    side = np.sqrt(model.to_dataset("ps").area.min().item())
    assert figures.sound_courant == pytest.approx(335.4 * 450.0 / side, rel=1e-3)


def test_derived_variables_and_figures_follow_the_planet(small):
    planet = "planet={gravity: 3.7, gas_constant: 190, heat_capacity: 760}"
    model = Model(load_config(small, [planet, "adiabatic=true", "initialization=steady_state"]))
    scale_height = set_isothermal(model, 220.0, 1500.0)
    model.set_state({"sphum": 0.01})
    names = ("pe", "pk", "ps", "delp", "delz", "geopotential_height", "sea_level_pressure")
    air = model.to_dataset(*names, "column_integrated_sphum").isel(tile=0, y=0, x=0)
    np.testing.assert_allclose(air.pk, air.pe**0.25, rtol=1e-12)
    np.testing.assert_allclose(air.column_integrated_sphum, 0.01 * air.delp.sum() / 3.7)
    middles = np.sqrt(air.pe.values[1:] * air.pe.values[:-1])
    np.testing.assert_allclose(air.geopotential_height, scale_height * np.log(1e5 / middles))
    lapse_rate = 0.666 * 3.7 / 760  # the Earth's 6.5 K/km are this part of its adiabatic rate
    at_ground = 220.0 + lapse_rate * -air.delz[-1] / 2
    standard = air.ps * (1 + lapse_rate * 1500.0 / at_ground) ** (3.7 / (190 * lapse_rate))
    assert air.sea_level_pressure.item() == pytest.approx(standard.item(), rel=2e-5)
    energy = (air.delp * (570 * 220.0 / 3.7 + air.geopotential_height)).sum()
    assert budgets(model).energy == pytest.approx(energy.item(), rel=1e-13)


def test_the_hydrostatic_energy_is_fv3s(reference_root):
    copy_case(reference_root / "c12_hydrostatic", reference_root / "c12_dry" / "restart")
    model = Model(load_config("input.nml", ["warm_start=true", "threads=1"]))
    model.step()  # so that there is a w to leave out
    air = model.to_dataset("pt", "delp", "delz", "ps", "phis", "ua", "va")
    top = air.phis - EARTH.gravity * air.delz.sum("level")
    enthalpy = (air.delp * (EARTH.heat_capacity * air.pt + 0.5 * (air.ua**2 + air.va**2))).sum(
        "level"
    )
    energy = (enthalpy + air.ps * air.phis - air.ak[0] * top) / EARTH.gravity
    mean = energy.weighted(air.area).mean().item()
    assert budgets(model).energy == pytest.approx(mean, rel=1e-13)


def test_the_logged_mass_is_conserved_and_the_energy_nearly(moist_case):
    model = Model(load_config(moist_case[0], moist_case[1:]))
    model.compile()
    before = budgets(model)
    model.step(4)
    after, surface = budgets(model), model.to_dataset("accumulated_precipitation")
    fallen = surface.accumulated_precipitation.weighted(surface.area).mean().item()
    assert after.dry_pressure == pytest.approx(before.dry_pressure, rel=1e-13)
    assert before.water - after.water == pytest.approx(fallen, rel=1e-8)
    # What falls out takes the heat of liquid water with it. The core has no energy fixer, so a
    # little remains; a wrong latent heat in the sum would leave far more.
    unexplained = before.energy - after.energy - 4218.0 * 285.0 * fallen
    assert abs(unexplained) < 0.1 * 2.5e6 * fallen
