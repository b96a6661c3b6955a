"""The baroclinic instability test of Jablonowski and Williamson (2006).

Two mid-latitude jets in thermal-wind balance, over a uniform surface pressure. A small bump in
the wind grows into a wave that breaks after about nine days. Fortran FV3: `test_case` 12 and 13.
"""

from dataclasses import replace
from typing import TYPE_CHECKING, ClassVar

import numpy as np
from pydantic import Field

from outpace.fv3core.grid import sphere
from outpace.fv3core.grid.sphere import Values
from outpace.fv3core.initial.atmosphere import Atmosphere, layers
from outpace.fv3core.initial.case import Case
from outpace.fv3core.initial.sampling import Formula, Sampler
from outpace.fv3core.options import DynamicsOptions
from outpace.util.planet import EARTH

if TYPE_CHECKING:
    from outpace.fv3core.grid import Grid

JET_SPEED = 35.0  # m/s
# Eta is pressure over the planet's reference pressure, which is that at the ground.
JET_ETA = 0.252
TROPOPAUSE_ETA = 0.2
SURFACE_TEMPERATURE = 288.0  # K
LAPSE_RATE = 0.005  # K/m
STRATOSPHERIC_WARMING = 4.8e5  # K

BUMP_SPEED = 1.0  # m/s
BUMP_LON, BUMP_LAT = np.pi / 9.0, 2.0 * np.pi / 9.0
BUMP_RADIUS = 0.1  # radians

TROPICAL_HUMIDITY = 0.021  # kg/kg
HUMID_LATITUDES = 2.0 * np.pi / 9.0
HUMID_DEPTH = 340.0e2  # Pa


class SteadyState(Case):
    """Jablonowski and Williamson's balanced jets, which should stay as they are."""

    test_case: ClassVar = 12

    def atmosphere(self, grid: "Grid", dynamics: DynamicsOptions) -> Atmosphere:
        return _jets(grid, perturbed=False, moist=not dynamics.adiabatic)


class BaroclinicWave(Case):
    """Jablonowski and Williamson's jets, with a bump in the wind that grows into a wave."""

    test_case: ClassVar = 13

    flat_ground: bool = Field(
        default=False, description="Put air in place of the terrain that balances the jets."
    )

    def atmosphere(self, grid: "Grid", dynamics: DynamicsOptions) -> Atmosphere:
        wave = _jets(grid, perturbed=True, moist=not dynamics.adiabatic)
        if not self.flat_ground:
            return wave
        scale = grid.planet.gas_constant * np.asarray(wave.temperature)[..., -1:]
        pressure = grid.planet.reference_pressure * np.exp(wave.surface_geopotential / scale)
        return replace(wave, surface_pressure=pressure, surface_geopotential=0.0)


class BaroclinicColumn(Case):
    """The column of those jets at one latitude, repeated at every point of a plane."""

    on_plane: ClassVar = True

    column_lat: float = Field(default=45.0, ge=-90.0, le=90.0, description="In degrees north.")

    def atmosphere(self, grid: "Grid", dynamics: DynamicsOptions) -> Atmosphere:
        lat = np.radians(self.column_lat)
        return _jets(grid, perturbed=False, moist=not dynamics.adiabatic, only_lat=lat)


def _jets(
    grid: "Grid", *, perturbed: bool, moist: bool, only_lat: float | None = None
) -> Atmosphere:
    sampler, ak, bk = Sampler(grid), grid.vertical.ak, grid.vertical.bk
    planet = grid.planet
    eta = 0.5 * ((ak[:-1] + ak[1:]) / planet.reference_pressure + bk[:-1] + bk[1:])
    jet = _jet(eta)

    def eastward_wind(lon: Values, lat: Values) -> Values:
        return jet * np.sin(2.0 * lat) ** 2 + (_bump(lon, lat) if perturbed else 0.0)

    def rotation(lon: Values, lat: Values) -> Values:
        return _coriolis(lat) * planet.radius * planet.rotation_rate

    def everywhere(formula: Formula) -> Formula:
        if only_lat is None:
            return formula
        return lambda x, y: formula(np.zeros_like(x), np.full_like(y, only_lat))

    # The balanced geopotential is jet * (jet * centrifugal + coriolis), and the temperature
    # follows from its derivative in eta.
    centrifugal, coriolis = (sampler.cell_mean(everywhere(f)) for f in (_centrifugal, rotation))
    surface_jet = _jet(np.ones(1))
    phase = _phase(eta)
    shear = (
        0.75
        * eta
        * np.pi
        * JET_SPEED
        / planet.gas_constant
        * np.sin(phase)
        * np.sqrt(np.cos(phase))
    )
    virtual_temperature = _mean_temperature(eta) + shear * (2.0 * jet * centrifugal + coriolis)

    lat = sampler.lat if only_lat is None else np.full_like(sampler.lat, only_lat)
    tracers = {"sphum": _humidity(grid, lat)} if moist else {}
    x_wind, y_wind = sampler.d_grid_wind(everywhere(eastward_wind))
    return Atmosphere(
        surface_pressure=planet.reference_pressure,
        surface_geopotential=surface_jet * (surface_jet * centrifugal + coriolis),
        temperature=virtual_temperature / (1.0 + planet.virtual_factor * tracers.get("sphum", 0.0)),
        x_wind=x_wind,
        y_wind=y_wind,
        tracers=tracers,
    )


def _phase(eta: Values) -> Values:
    return (eta - JET_ETA) * np.pi * 0.5


def _jet(eta: Values) -> Values:
    return JET_SPEED * np.cos(_phase(eta)) ** 1.5


def _bump(lon: Values, lat: Values) -> Values:
    decay = (sphere.distance_from(BUMP_LON, BUMP_LAT, lon, lat) / BUMP_RADIUS) ** 2
    return np.where(decay < 40.0, BUMP_SPEED * np.exp(-decay), 0.0)


def _centrifugal(lon: Values, lat: Values) -> Values:
    return -2.0 * np.sin(lat) ** 6 * (np.cos(lat) ** 2 + 1.0 / 3.0) + 10.0 / 63.0


def _coriolis(lat: Values) -> Values:
    return 1.6 * np.cos(lat) ** 3 * (np.sin(lat) ** 2 + 2.0 / 3.0) - np.pi / 4.0


def _mean_temperature(eta: Values) -> Values:
    troposphere = SURFACE_TEMPERATURE * eta ** (EARTH.gas_constant * LAPSE_RATE / EARTH.gravity)
    return troposphere + STRATOSPHERIC_WARMING * np.maximum(TROPOPAUSE_ETA - eta, 0.0) ** 5


def _humidity(grid: "Grid", lat: Values) -> Values:
    surface = grid.planet.reference_pressure
    thickness, log_thickness = layers(grid.vertical, surface)
    depth = (thickness / log_thickness - surface) / (HUMID_DEPTH * grid.planet.relative_pressure)
    return TROPICAL_HUMIDITY * np.exp(-((lat / HUMID_LATITUDES) ** 4)) * np.exp(-(depth**2))
