"""The supercell of Weisman and Klemp (1982). Fortran FV3: `test_case` 17 on the plane."""

from typing import TYPE_CHECKING, ClassVar

import numpy as np
from pydantic import Field

from outpace.fv3core.grid.sphere import Values
from outpace.fv3core.initial.atmosphere import Atmosphere, hydrostatic_depth, layers
from outpace.fv3core.initial.case import Case
from outpace.fv3core.initial.sampling import Sampler
from outpace.fv3core.options import DynamicsOptions
from outpace.util.planet import EARTH

if TYPE_CHECKING:
    from outpace.fv3core.grid import Grid

SHEAR_DEPTH = 3.0e3  # m
BUBBLE_HEIGHT = 1.4e3  # m, of its centre; also its vertical radius

TROPOPAUSE = 12.0e3  # m
SURFACE_THETA, TROPOPAUSE_THETA = 300.0, 343.0  # K
TROPOPAUSE_TEMPERATURE, LOWEST_TEMPERATURE = 213.0, 175.0  # K
MIXED_LAYER_HUMIDITY, STRATOSPHERIC_HUMIDITY = 14.0e-3, 3.0e-6  # kg/kg
SOUNDING_STEP, SOUNDING_TOP = 50.0, 20.0e3  # m


class Supercell(Case):
    """Weisman and Klemp's unstable sounding in a straight shear, where a bubble starts a storm."""

    test_case: ClassVar = 17
    on_plane: ClassVar = True

    umean: float = Field(0.0, description="Rise of the x wind from the ground upwards, in m/s.")
    bubble_do: bool = Field(False, description="Put a warm bubble in the middle of the plane.")
    dt_amp: float = Field(2.1, description="Warming at the bubble's centre, in K.")
    dt_rad: float = Field(2000.0, gt=0.0, description="Horizontal radius of the bubble, in m.")

    def atmosphere(self, grid: "Grid", dynamics: DynamicsOptions) -> Atmosphere:
        planet = grid.planet
        planet.require_earth_air("the supercell case")
        surface, kappa = planet.reference_pressure, planet.kappa
        _, log_thickness = layers(grid.vertical, surface)
        interfaces = grid.vertical.interface_pressure(surface)
        exner = np.diff(np.exp(kappa * np.log(interfaces))) / (kappa * log_thickness)
        temperature, humidity = _sounding(exner / surface**kappa, surface)
        vapor = 0.0 if dynamics.adiabatic else humidity
        depth = hydrostatic_depth(log_thickness, temperature, vapor, planet)
        height = (np.cumsum(depth[::-1])[::-1] - 0.5 * depth) / planet.relative_height
        return Atmosphere(
            surface_pressure=surface,
            temperature=temperature,
            warming=self._bubble(grid, height) if self.bubble_do else 0.0,
            x_wind=self.umean * (np.tanh(height / SHEAR_DEPTH) - 0.5),
            tracers={"sphum": humidity},
        )

    def _bubble(self, grid: "Grid", height: Values) -> Values:
        """A cone of warmth, centred on a cell."""
        sampler, plane = Sampler(grid), grid.space.decomposition
        dx, dy = (width.flat[0] for width in grid.metrics.cell_width)
        x = (sampler.x - (plane.nx_tile // 2 + 0.5) * dx) / self.dt_rad
        y = (sampler.y - (plane.ny_tile // 2 + 0.5) * dy) / self.dt_rad
        z = (height - BUBBLE_HEIGHT) / BUBBLE_HEIGHT
        return self.dt_amp * np.maximum(1.0 - np.sqrt(z * z + x * x + y * y), 0.0)


def _sounding(exner: Values, surface_pressure: float) -> tuple[Values, Values]:
    """Temperature and humidity at values of the Exner function, which is 1 at the ground.

    The sounding is defined in height on the Earth; above its top it is isothermal.
    Fortran FV3: `SuperCell_Sounding`.
    """
    height = np.arange(0.0, SOUNDING_TOP + SOUNDING_STEP, SOUNDING_STEP)
    rise = np.minimum(height / TROPOPAUSE, 1.0) ** 1.25
    above = np.maximum(height - TROPOPAUSE, 0.0)
    theta = SURFACE_THETA + (TROPOPAUSE_THETA - SURFACE_THETA) * rise
    theta *= np.exp(EARTH.gravity * above / (EARTH.heat_capacity * TROPOPAUSE_TEMPERATURE))
    relative_humidity = 1.0 - 0.75 * rise

    humidity = MIXED_LAYER_HUMIDITY - (MIXED_LAYER_HUMIDITY - STRATOSPHERIC_HUMIDITY) * rise
    for _ in range(3):  # Pressure and humidity depend on each other.
        virtual = theta * (1.0 + EARTH.virtual_factor * humidity)
        enthalpy = EARTH.heat_capacity * 0.5 * (virtual[:-1] + virtual[1:])
        fall = EARTH.gravity * SOUNDING_STEP / enthalpy
        column = 1.0 - np.concatenate([[0.0], np.cumsum(fall)])
        kelvin, pressure = theta * column, surface_pressure * column ** (1.0 / EARTH.kappa)
        saturation = 380.0 / pressure * np.exp(17.27 * (kelvin - 273.0) / (kelvin - 36.0))
        humidity = np.minimum(relative_humidity * saturation, MIXED_LAYER_HUMIDITY)

    temperature = np.interp(exner, column[::-1], theta[::-1]) * np.maximum(exner, column[-1])
    return (
        np.maximum(temperature, LOWEST_TEMPERATURE),
        np.interp(exner, column[::-1], humidity[::-1], left=STRATOSPHERIC_HUMIDITY),
    )
