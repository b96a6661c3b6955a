"""Saturation mixing ratios, interpolated in tables of vapor pressure."""

import numpy as np
from gt4py.cartesian.gtscript import floor, function, int32
from numpy.typing import NDArray

from outpace.dsl import Field, IntProfile, Table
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
_LAST = ENTRIES - 1.0


def _clausius_clapeyron(latent_heat: float, condensate_capacity: float) -> NDArray[np.float64]:
    kelvin = T_FREEZE + COLDEST + 0.1 * np.arange(ENTRIES)
    slope = CP_VAPOR - condensate_capacity
    at_zero_kelvin = latent_heat - slope * T_FREEZE
    warming = (kelvin - T_FREEZE) / (kelvin * T_FREEZE)
    exponent = slope * np.log(kelvin / T_FREEZE) + warming * at_zero_kelvin
    return PRESSURE_AT_FREEZING * np.exp(exponent / R_VAPOR)


def pressure_table(over_ice: bool) -> NDArray[np.float64]:
    """Saturation pressures in Pa, followed by the rise from each to the next.

    Over water these are `table0` and `des0`. Over ice they are `table2` and `des2`, which are
    those of water above freezing.
    """
    pressure = _clausius_clapeyron(LATENT_VAPORIZATION, C_LIQUID)
    if over_ice:
        cold = slice(round(-COLDEST * PER_KELVIN))
        pressure[cold] = _clausius_clapeyron(LATENT_VAPORIZATION + LATENT_FUSION, C_ICE)[cold]
    rise = np.diff(pressure)
    return np.concatenate([pressure, rise, rise[-1:]])


@function
def may_be_saturated(
    vapor: Field, celsius: Field, density: Field, table: Table, level: IntProfile
) -> Field:
    """False only in subsaturated air. It costs one look-up and no division."""
    entry = int32(min(max(PER_KELVIN * (celsius - COLDEST), 0.0), _LAST)) - level
    return vapor * density * R_VAPOR * (celsius + T_FREEZE) >= table[0, 0, entry]


@function
def saturation(celsius: Field, density: Field, table: Table, level: IntProfile) -> Field:
    """Mixing ratio at saturation, for the given density of dry air (`wqs`, `iqs`)."""
    position = min(max(PER_KELVIN * (celsius - COLDEST), 0.0), _LAST)
    entry = int32(position) - level
    pressure = table[0, 0, entry] + (position - floor(position)) * table[0, 0, entry + ENTRIES]
    return pressure / (R_VAPOR * (celsius + T_FREEZE) * density)


@function
def saturation_and_slope(
    celsius: Field, density: Field, table: Table, level: IntProfile
) -> tuple[Field, Field]:
    """`saturation`, and its rise per kelvin through the vapor pressure alone (`dqdt`)."""
    position = min(max(PER_KELVIN * (celsius - COLDEST), 0.0), _LAST)
    below = floor(position)
    midpoint = floor(max(position - 0.5, 0.0))
    entry = int32(midpoint) + ENTRIES - level
    rise = table[0, 0, entry]
    next_rise = table[0, 0, entry + 1]
    per_pascal = 1.0 / (R_VAPOR * (celsius + T_FREEZE) * density)
    pressure = table[0, 0, int32(below) - level] + (position - below) * (
        rise if below == midpoint else next_rise
    )
    slope = PER_KELVIN * (rise + (position - midpoint) * (next_rise - rise))
    return pressure * per_pascal, slope * per_pascal
