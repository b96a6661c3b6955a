"""Tables of the saturation pressure of water vapour, at every tenth of a kelvin."""

import numpy as np
from numpy.typing import NDArray

from outpace.util.planet.constants import (
    C_ICE,
    C_LIQUID,
    CP_VAPOR,
    LATENT_FUSION,
    LATENT_VAPORIZATION,
    R_VAPOR,
    T_FREEZE,
)

ENTRIES = 2621
COLDEST = -160.0  # Celsius, of the first entry
PER_KELVIN = 10.0
PRESSURE_AT_FREEZING = 611.21  # Pa

#: The temperatures of the entries.
KELVIN = T_FREEZE + COLDEST + 0.1 * np.arange(ENTRIES)

_MIXED_PHASE = 20.0  # K


def over_water() -> NDArray[np.float64]:
    """In Pa (`table0`)."""
    return _clausius_clapeyron(LATENT_VAPORIZATION, C_LIQUID)


def over_ice() -> NDArray[np.float64]:
    """Above freezing, it is that over water (`table2`)."""
    pressure, cold = over_water(), slice(round(-COLDEST * PER_KELVIN))
    pressure[cold] = _clausius_clapeyron(LATENT_VAPORIZATION + LATENT_FUSION, C_ICE)[cold]
    return pressure


def over_mixed_phase() -> NDArray[np.float64]:
    """From that over water at freezing to that over ice 20 K below (`table1`)."""
    frozen = np.clip((T_FREEZE - KELVIN) / _MIXED_PHASE, 0.0, 1.0)
    return frozen * over_ice() + (1.0 - frozen) * over_water()


def with_rises(pressure: NDArray[np.float64]) -> NDArray[np.float64]:
    """A table, followed by the rise from each of its entries to the next (`des`)."""
    rise = np.diff(pressure)
    return np.concatenate([pressure, rise, rise[-1:]])


def _clausius_clapeyron(latent_heat: float, condensate_capacity: float) -> NDArray[np.float64]:
    slope = CP_VAPOR - condensate_capacity
    at_zero_kelvin = latent_heat - slope * T_FREEZE
    warming = (KELVIN - T_FREEZE) / (KELVIN * T_FREEZE)
    exponent = slope * np.log(KELVIN / T_FREEZE) + warming * at_zero_kelvin
    return PRESSURE_AT_FREEZING * np.exp(exponent / R_VAPOR)
