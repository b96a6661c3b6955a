"""The tropical cyclone of Reed and Jablonowski (2011). Fortran FV3: `test_case` 55.

A weak, warm-core vortex in gradient-wind balance, in a moist tropical atmosphere at rest. Radii and
heights here are those of the same longitude, latitude and share of the pressure on the Earth.
"""

from typing import TYPE_CHECKING, ClassVar

import numpy as np

from outpace.fv3core.grid import sphere
from outpace.fv3core.grid.sphere import Values
from outpace.fv3core.initial.atmosphere import Atmosphere
from outpace.fv3core.initial.case import Case
from outpace.fv3core.initial.sampling import Sampler, WindPoints
from outpace.fv3core.options import DynamicsOptions
from outpace.util.planet import EARTH, Planet

if TYPE_CHECKING:
    from outpace.fv3core.grid import Grid

CENTER_LON, CENTER_LAT = np.pi, np.pi / 18.0
PRESSURE_DROP = 1115.0  # Pa
VORTEX_RADIUS, VORTEX_DEPTH = 282.0e3, 7.0e3  # m

AMBIENT_PRESSURE = 1015.0e2  # Pa
SURFACE_HUMIDITY, STRATOSPHERIC_HUMIDITY = 0.021, 1.0e-11  # kg/kg
HUMIDITY_SCALES = 3.0e3, 8.0e3  # m
SURFACE_VIRTUAL_TEMPERATURE = 302.15 * (1.0 + EARTH.virtual_factor * SURFACE_HUMIDITY)  # K
LAPSE_RATE = 0.007  # K/m
TROPOPAUSE = 15.0e3  # m


class TropicalCyclone(Case):
    """Reed and Jablonowski's weak vortex at 10 N, 180 E, in a moist tropical atmosphere."""

    test_case: ClassVar = 55

    def atmosphere(self, grid: "Grid", dynamics: DynamicsOptions) -> Atmosphere:
        sampler = Sampler(grid)
        radius = _radius(sampler.lon, sampler.lat)
        height = _height(grid, radius)
        ambient, deficit, fading = _vortex(radius, height)
        humidity = SURFACE_HUMIDITY * np.exp(-height / HUMIDITY_SCALES[0])
        humidity *= np.exp(-((height / HUMIDITY_SCALES[1]) ** 2))
        temperature = (
            ambient / (1.0 + grid.planet.virtual_factor * humidity) / (1.0 - fading * deficit)
        )
        aloft = height > TROPOPAUSE
        x_wind, y_wind = (_wind(grid, *sampler.wind_points(axis)) for axis in (0, 1))
        return Atmosphere(
            surface_pressure=_surface_pressure(grid.planet, radius),
            temperature=np.where(aloft, _ambient_temperature(np.array(TROPOPAUSE)), temperature),
            x_wind=x_wind,
            y_wind=y_wind,
            tracers={"sphum": np.where(aloft, STRATOSPHERIC_HUMIDITY, humidity)},
        )


def _radius(lon: Values, lat: Values) -> Values:
    return EARTH.radius * sphere.distance_from(CENTER_LON, CENTER_LAT, lon, lat)


def _surface_pressure(planet: Planet, radius: Values) -> Values:
    drop = PRESSURE_DROP * np.exp(-((radius / VORTEX_RADIUS) ** 1.5))
    return (AMBIENT_PRESSURE - drop) * planet.relative_pressure


def _ambient_temperature(height: Values) -> Values:
    return SURFACE_VIRTUAL_TEMPERATURE - LAPSE_RATE * height


def _height(grid: "Grid", radius: Values) -> Values:
    """The layers' heights. Like FV3 we take the ambient lapse rate, where the paper iterates."""
    surface = _surface_pressure(grid.planet, radius)
    interfaces = grid.vertical.ak + grid.vertical.bk * surface
    sigma = 0.5 * (interfaces[..., :-1] + interfaces[..., 1:]) / surface
    cooling = 1.0 - sigma ** (EARTH.gas_constant * LAPSE_RATE / EARTH.gravity)
    return SURFACE_VIRTUAL_TEMPERATURE / LAPSE_RATE * cooling


def _vortex(radius: Values, height: Values) -> tuple[Values, Values, Values]:
    """The ambient virtual temperature, the lack of pressure as a share of what is left, and the
    rate at which that lack fades over one scale height."""
    ambient = _ambient_temperature(height)
    decay = np.exp(-((radius / VORTEX_RADIUS) ** 1.5) - (height / VORTEX_DEPTH) ** 2)
    deficit = PRESSURE_DROP * decay / (AMBIENT_PRESSURE - PRESSURE_DROP * decay)
    fading = 2.0 * height * EARTH.gas_constant * ambient / (EARTH.gravity * VORTEX_DEPTH**2)
    return ambient, deficit, fading


def _wind(grid: "Grid", low: WindPoints, middle: WindPoints, high: WindPoints) -> Values:
    """The gradient wind at the middle of each face."""
    planet = grid.planet
    lon, lat = middle.position
    radius = _radius(lon, lat)
    # FV3 finds the heights at the mean longitude and latitude of the face's ends.
    mean = (0.5 * (a + b) for a, b in zip(low.position, high.position, strict=True))
    height = _height(grid, _radius(*mean))
    ambient, deficit, fading = _vortex(radius, height)
    inward = 1.5 * (radius / VORTEX_RADIUS) ** 1.5 * planet.gas_constant * ambient * deficit
    planetary = planet.rotation_rate * np.sin(CENTER_LAT) * radius * planet.relative_radius
    absolute = np.sqrt(planetary**2 + inward / (1.0 - fading * deficit))
    speed = np.copysign(absolute, planet.rotation_rate) - planetary

    offset = lon - CENTER_LON
    east = np.sin(CENTER_LAT) * np.cos(lat) - np.cos(CENTER_LAT) * np.sin(lat) * np.cos(offset)
    north = np.cos(CENTER_LAT) * np.sin(offset)
    along = (east * middle.east + north * middle.north) / np.maximum(np.hypot(east, north), 1e-15)
    return np.where(height > TROPOPAUSE, 0.0, speed * along)
