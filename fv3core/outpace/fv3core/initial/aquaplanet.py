"""Air at rest over a flat sea, from which a climate can spin up. Fortran FV3: `test_case` 14."""

from typing import TYPE_CHECKING, ClassVar

import numpy as np

from outpace.fv3core.grid.sphere import Values
from outpace.fv3core.initial.atmosphere import Atmosphere
from outpace.fv3core.initial.case import Case
from outpace.fv3core.options import DynamicsOptions
from outpace.util.planet import EARTH

if TYPE_CHECKING:
    from outpace.fv3core.grid import Grid

SURFACE_TEMPERATURE, STRATOSPHERE_TEMPERATURE = 300.0, 200.0  # K
TROPOPAUSE_HEIGHT, TROPOPAUSE_PRESSURE = 10.0e3, 250.0e2  # m, Pa
TRACE = 3.0e-6  # kg/kg


class Aquaplanet(Case):
    """The same nearly dry column everywhere on the sphere."""

    test_case: ClassVar = 14

    def atmosphere(self, grid: "Grid", dynamics: DynamicsOptions) -> Atmosphere:
        return Atmosphere(
            surface_pressure=grid.planet.reference_pressure,
            temperature=_temperature(grid),
            other_tracers=TRACE,
        )


def _temperature(grid: "Grid") -> Values:
    """That of the layers: falling from 300 K, and 200 K above 250 hPa. Fortran FV3: `hydro_eq`."""
    pressure = grid.vertical.interface_pressure() / grid.planet.relative_pressure
    cooling = 0.5 * (SURFACE_TEMPERATURE - STRATOSPHERE_TEMPERATURE)
    steepness = cooling * EARTH.gas_constant / (EARTH.gravity * TROPOPAUSE_HEIGHT)
    scale_heights = np.log(pressure[-1] / pressure)
    # Geopotential over the gas constant, whose slope in scale heights is the temperature.
    rise = SURFACE_TEMPERATURE * scale_heights / (1.0 + steepness * scale_heights)
    mean = np.diff(rise) / np.diff(scale_heights)
    is_tropospheric = pressure[:-1] > TROPOPAUSE_PRESSURE
    return np.maximum(np.where(is_tropospheric, mean, 0.0), STRATOSPHERE_TEMPERATURE)
