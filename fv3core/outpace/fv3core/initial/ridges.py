"""Stratified air over the rippled ridge of Schär et al. (2002), on a plane.

Fortran FV3: `test_case` 21 and 22. Nothing varies along y.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np

from outpace.fv3core.grid.sphere import Values
from outpace.fv3core.grid.window import HALO, tile_indices
from outpace.fv3core.initial.atmosphere import Atmosphere, hydrostatic_depth, layers
from outpace.fv3core.initial.case import Case
from outpace.fv3core.options import DynamicsOptions

if TYPE_CHECKING:
    from outpace.fv3core.grid import Grid

BUOYANCY_FREQUENCY, STRATOSPHERIC_FREQUENCY = 0.01, 0.02  # 1/s
UNIFORM_WIND = 10.0  # m/s
CALM_BELOW, SHEAR_TOP, WIND_ALOFT = 10.0e3, 14.0e3, 20.0  # m, m, m/s


class Ridge(NamedTuple):
    """Lengths in m, and the temperature at sea level in K."""

    height: float
    half_width: float
    ripple_length: float
    sea_level_temperature: float
    tropopause: float = np.inf

    def ground(self, grid: "Grid", index: Values) -> Values:
        """The height of the cells with this index along x. The crest is on the middle one."""
        crest = (grid.space.decomposition.nx_tile - 1) // 2
        x = (index - crest) * grid.metrics.cell_width.x.flat[0]
        envelope = self.height * np.exp(-((x / self.half_width) ** 2))
        return envelope * np.cos(np.pi * x / self.ripple_length) ** 2


RIDGES = {
    "schaer_mountain": Ridge(250.0, 5.0e3, 4.0e3, 288.0),
    "sheared_ridge": Ridge(2.0e3, 10.0e3, 8.0e3, 300.0, SHEAR_TOP),
}


class SchaerMountain(Case):
    """A uniform wind over a ridge of 250 m, which raises deep waves above short, fading ones."""

    test_case: ClassVar = 21
    on_plane: ClassVar = True
    dynamics: ClassVar[Mapping[str, Any]] = {"open_ridge": "schaer_mountain"}

    def atmosphere(self, grid: "Grid", dynamics: DynamicsOptions) -> Atmosphere:
        air, _ = _at_rest(grid, RIDGES["schaer_mountain"])
        return replace(air, x_wind=UNIFORM_WIND)


class ShearedRidge(Case):
    """Calm air around a ridge of 2 km, under a jet. Both should stay as they are."""

    test_case: ClassVar = 22
    on_plane: ClassVar = True
    dynamics: ClassVar[Mapping[str, Any]] = {"open_ridge": "sheared_ridge"}

    def atmosphere(self, grid: "Grid", dynamics: DynamicsOptions) -> Atmosphere:
        air, height = _at_rest(grid, RIDGES["sheared_ridge"])
        bottom, middle = height[..., 1:], 0.5 * (height[..., :-1] + height[..., 1:])
        sheared = WIND_ALOFT * (middle - CALM_BELOW) / (SHEAR_TOP - CALM_BELOW)
        wind = np.select([bottom < CALM_BELOW, bottom < SHEAR_TOP], [0.0, sheared], WIND_ALOFT)
        return replace(air, x_wind=wind)


def _at_rest(grid: "Grid", ridge: Ridge) -> tuple[Atmosphere, Values]:
    """The air, and the heights of its interfaces.

    Where the buoyancy frequency is uniform, the inverse of the potential temperature is linear
    in the Exner function. It rises to the other frequency in the first layer above the tropopause.
    """
    planet, kappa = grid.planet, grid.planet.kappa
    index, _ = tile_indices(grid.space.decomposition)
    ground = ridge.ground(grid, index[:, HALO : -HALO - 1, :1, None])

    def slope(frequency: Values | float) -> Values | float:
        return planet.heat_capacity * (frequency / planet.gravity) ** 2

    coldness = np.exp(-ground * BUOYANCY_FREQUENCY**2 / planet.gravity)
    coldness /= ridge.sea_level_temperature
    below = 1.0 + (coldness - 1.0 / ridge.sea_level_temperature) / slope(BUOYANCY_FREQUENCY)
    surface_pressure = planet.reference_pressure * below ** (1.0 / kappa)
    thickness, log_thickness = layers(grid.vertical, surface_pressure)
    exner = (thickness / log_thickness / planet.reference_pressure) ** kappa

    temperatures, heights = [], [ground]
    for level in reversed(range(grid.space.nz)):
        here = (..., slice(level, level + 1))
        is_low = heights[-1] < ridge.tropopause
        frequency = np.where(is_low, BUOYANCY_FREQUENCY, STRATOSPHERIC_FREQUENCY)
        coldness = coldness - (below - exner[here]) * slope(frequency)
        below = exner[here]
        temperatures.append(below / coldness)
        depth = hydrostatic_depth(log_thickness[here], temperatures[-1], 0.0, planet)
        heights.append(heights[-1] + depth)
    air = Atmosphere(
        surface_pressure=surface_pressure,
        surface_geopotential=planet.gravity * ground,
        temperature=np.concatenate(temperatures[::-1], axis=-1),
    )
    return air, np.concatenate(heights[::-1], axis=-1)
