"""A bottom that rises and sinks in a wave around the pole, and so disturbs a polar vortex."""

import math

import numpy as np
from gt4py.cartesian.gtscript import FORWARD, computation, interval

from outpace.dsl import CELLS, Array, Parameter, Real, Surface, stencil
from outpace.fv3core.grid import Grid

_DAY = 86400.0
_RISE, _FALL_BEGINS = 4.0, 16.0  # days


def wave_amplitude(day: float) -> float:
    """It rises from 0 to 1 in four days, stays until day 16, and then swings every eight days."""
    if _RISE < day <= _FALL_BEGINS:
        return 1.0
    phase = day if day <= _RISE else day - _FALL_BEGINS + _RISE
    return 0.5 * (1.0 - math.cos(math.pi * phase / _RISE))


@stencil
def _raise_bottom(
    wave: Surface, terrain: Surface, first: Real, later: Real, round_number: Real, step_number: Real
) -> None:
    with computation(FORWARD), interval(...):
        terrain = (first if round_number + step_number == 0.0 else later) * wave


class WaveForcing:
    """Zonal wavenumber 1 in the northern hemisphere. Fortran FV3: `case9_forcing1`, 2.

    As in FV3, the bottom takes its new height once in a time step. Only the first C-grid step
    feels the mean of the old and the new.

    Args:
        height: of the wave's crest, at 45 degrees north, in m.
    """

    def __init__(self, grid: Grid, height: float, dt: float) -> None:
        self._space, self._days_per_step = grid.space, dt / _DAY
        lon, lat = grid.metrics.lon, grid.metrics.lat
        is_north = np.sin(lat) > 0.0
        cotangent2 = np.tan(np.where(is_north, 0.5 * np.pi - lat, 0.0)) ** 2
        shape = cotangent2 * np.exp(1.0 - cotangent2) * np.sin(lon)
        self._wave = grid.space.surface(grid.planet.gravity * height * shape)

    def after_step(self, terrain: Array, day: Parameter | float) -> None:
        """Set the geopotential of the bottom, with its halo, for a time step that ends at `day`."""
        amplitude = Parameter.derive(wave_amplitude, day)
        _raise_bottom(self._wave, terrain, amplitude, amplitude, 0.0, 0.0, on=CELLS.grow(2))

    def at_half_step(
        self, day: Parameter | float, round_number: Parameter, step_number: Parameter
    ) -> Array:
        """The geopotential that one of the C-grid steps within that time step feels."""
        new = Parameter.derive(wave_amplitude, day)
        old = Parameter.derive(wave_amplitude, day - self._days_per_step)
        terrain = self._space.scratch(CELLS.surface)
        numbers = round_number, step_number
        _raise_bottom(self._wave, terrain, 0.5 * (old + new), new, *numbers, on=CELLS.grow(1))
        return terrain
