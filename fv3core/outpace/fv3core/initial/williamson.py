"""Cases 1, 2, 5 and 6 of Williamson et al. (1992), with FV3's positions and numbers."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from outpace.fv3core.grid import sphere
from outpace.fv3core.grid.sphere import Values
from outpace.fv3core.initial.case import ShallowCase
from outpace.fv3core.initial.layer import Layer
from outpace.fv3core.initial.sampling import Sampler

if TYPE_CHECKING:
    from outpace.fv3core.grid import Grid

TURN = 12.0 * 86400.0  # s, in which the flow of cases 1 and 2 goes once around

BELL_LON, BELL_RADIUS = 0.5 * np.pi, 1.0 / 3.0  # radians; the bell starts on the equator
STEADY_THICKNESS = 2.94e4  # m2/s2, on the flow's equator

DISC_LON, DISC_LAT, DISC_RADIUS = 0.25 * np.pi, np.radians(35.0), 1.0 / 3.0
SLOT_HALF_WIDTH, SLOT_END = 1.0 / 18.0, 5.0 / 36.0  # radians of latitude, and of longitude
DYE = 1.0e-6

CONE_LON, CONE_LAT, CONE_RADIUS = 0.5 * np.pi, np.pi / 6.0, np.pi / 9.0
CONE_HEIGHT, SEA_LEVEL, CONE_WIND = 2000.0, 5960.0, 20.0  # m, m, m/s

WAVENUMBER, WAVE_RATE, WAVE_DEPTH = 4.0, 7.848e-6, 8000.0  # 1, 1/s, m


class CosineBell(ShallowCase):
    """A bell of depth that a fixed flow carries once around the planet in twelve days."""

    test_case: ClassVar = 1
    dynamics: ClassVar[Mapping[str, Any]] = {"sw_dynamics": True, "sw_solid_body": True}

    def layer(self, grid: "Grid") -> Layer:
        sampler = Sampler(grid)
        distance = sphere.distance_from(BELL_LON, 0.0, sampler.lon, sampler.lat) / BELL_RADIUS
        u, v = _solid_body_wind(grid, sampler, 2.0 * np.pi * grid.planet.radius / TURN)
        bell = np.where(distance < 1.0, 0.5 * (1.0 + np.cos(np.pi * distance)), 0.0)
        return Layer(thickness=bell, x_wind=u, y_wind=v)


class GeostrophicFlow(ShallowCase):
    """A steady flow around the planet's axis. The first tracer is a disc with a slot."""

    test_case: ClassVar = 2

    def layer(self, grid: "Grid") -> Layer:
        sampler, speed = Sampler(grid), 2.0 * np.pi * grid.planet.radius / TURN
        lon, lat = sampler.lon, sampler.lat
        u, v = _solid_body_wind(grid, sampler, speed)
        in_disc = sphere.distance_from(DISC_LON, DISC_LAT, lon, lat) < DISC_RADIUS
        in_slot = (np.abs(lat - DISC_LAT) < SLOT_HALF_WIDTH) & (lon - DISC_LON < SLOT_END)
        return Layer(
            thickness=STEADY_THICKNESS - _poleward_fall(grid, sampler, speed),
            x_wind=u,
            y_wind=v,
            dye=np.where(in_disc & ~in_slot, DYE, 0.0),
        )


class IsolatedMountain(ShallowCase):
    """A westerly flow that meets a cone, and sheds Rossby waves."""

    test_case: ClassVar = 5

    def layer(self, grid: "Grid") -> Layer:
        sampler, gravity = Sampler(grid), grid.planet.gravity
        distance = np.hypot(sampler.lon - CONE_LON, sampler.lat - CONE_LAT) / CONE_RADIUS
        cone = gravity * CONE_HEIGHT * np.maximum(1.0 - distance, 0.0)
        surface = gravity * SEA_LEVEL - _poleward_fall(grid, sampler, CONE_WIND)
        u, v = _solid_body_wind(grid, sampler, CONE_WIND)
        return Layer(thickness=surface - cone, surface_geopotential=cone, x_wind=u, y_wind=v)


class RossbyHaurwitzWave(ShallowCase):
    """A wave with four crests, which travels east and keeps its shape for some weeks."""

    test_case: ClassVar = 6

    def layer(self, grid: "Grid") -> Layer:
        sampler, planet, n = Sampler(grid), grid.planet, WAVENUMBER
        speed = planet.radius * WAVE_RATE

        def eastward(lon: Values, lat: Values) -> Values:
            shape = np.cos(lat) ** (n - 1.0) * (n * np.sin(lat) ** 2 - np.cos(lat) ** 2)
            return speed * (np.cos(lat) + shape * np.cos(n * lon))

        def northward(lon: Values, lat: Values) -> Values:
            return -speed * n * np.sin(lat) * np.cos(lat) ** (n - 1.0) * np.sin(n * lon)

        # Their equations 146 to 149.
        cos2, spin = np.cos(sampler.lat) ** 2, planet.radius * planet.rotation_rate
        mean = 0.5 * speed * (2.0 * spin + speed) * cos2 + 0.25 * speed**2 * cos2 ** (n - 1.0) * (
            (n + 1.0) * cos2**2 + (2.0 * n * n - n - 2.0) * cos2 - 2.0 * n * n
        )
        first = 2.0 * (spin + speed) * speed / ((n + 1.0) * (n + 2.0)) * cos2 ** (0.5 * n)
        first *= n * n + 2.0 * n + 2.0 - (n + 1.0) ** 2 * cos2
        second = 0.25 * speed**2 * cos2**n * ((n + 1.0) * cos2 - (n + 2.0))
        wave = first * np.cos(n * sampler.lon) + second * np.cos(2.0 * n * sampler.lon)
        u, v = sampler.midpoint_wind(eastward, northward)
        return Layer(thickness=planet.gravity * WAVE_DEPTH + mean + wave, x_wind=u, y_wind=v)


def _solid_body_wind(grid: "Grid", sampler: Sampler, speed: float) -> tuple[Values, Values]:
    """Around the planet's axis, with `speed` on its equator."""
    cos, sin = np.cos(grid.metrics.axis_tilt), np.sin(grid.metrics.axis_tilt)
    return sampler.midpoint_wind(
        lambda lon, lat: speed * (np.cos(lat) * cos + np.sin(lat) * np.cos(lon) * sin),
        lambda lon, lat: -speed * np.sin(lon) * sin,
    )


def _poleward_fall(grid: "Grid", sampler: Sampler, speed: float) -> Values:
    """Of the surface's geopotential, which balances that wind."""
    north = sphere.towards_tilted_pole(sampler.lon, sampler.lat, grid.metrics.axis_tilt)
    return (grid.planet.radius * grid.planet.rotation_rate + 0.5 * speed) * speed * north**2
