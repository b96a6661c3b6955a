"""The thermodynamics that weather data needs: humidity, and air where the data has none."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from outpace.util.planet import EARTH
from outpace.util.weather.globe import Values

#: The depth of a layer in m, for each K of its virtual temperature and each unit of log pressure.
METRES_PER_KELVIN = EARTH.gas_constant / EARTH.gravity

#: d(log T) / d(log p) at the standard lapse rate of 6.5 K/km.
STANDARD_EXPONENT = 0.0065 * METRES_PER_KELVIN

_STRONGEST_INVERSION = -0.02 * METRES_PER_KELVIN  # likewise, for a warming of 20 K/km
_TRIPLE_POINT, _ALL_ICE = 273.16, 253.16  # K

# The U.S. Standard Atmosphere of 1976, at the ends of its layers: Pa and K.
_STANDARD_PRESSURE = (0.3734, 3.9564, 66.939, 110.91, 868.02, 5474.9, 22632.0, 101325.0)
_STANDARD_TEMPERATURE = (186.95, 214.65, 270.65, 270.65, 228.65, 216.65, 216.65, 288.15)


class Node(NamedTuple):
    """A point of each column: the logarithm of its pressure in Pa, m, and virtual K."""

    log_pressure: Values
    height: Values
    temperature: Values

    def continued(self, log_pressure: Values, exponent: ArrayLike = STANDARD_EXPONENT) -> "Node":
        """The point at another pressure, in hydrostatic air of a constant lapse rate."""
        depth = log_pressure - self.log_pressure
        growth = np.asarray(exponent) * depth
        mean = self.temperature * (1.0 + growth * (0.5 + growth / 6.0))
        height = self.height - METRES_PER_KELVIN * mean * depth
        return Node(log_pressure, height, self.temperature * np.exp(growth))

    def down_to(self, log_pressure: Values, height: Values) -> "Node":
        """The point at that pressure, as near to that height as a stable lapse rate brings it."""
        depth = np.maximum(log_pressure - self.log_pressure, 1.0e-6)
        mean = (self.height - height) / (METRES_PER_KELVIN * depth)
        warming = np.clip(mean / self.temperature - 1.0, -0.2, 0.2)
        growth = 2.0 * warming * (1.0 - warming * 2.0 / 3.0)  # inverts the mean in `continued`
        return self.continued(
            log_pressure, (growth / depth).clip(_STRONGEST_INVERSION, EARTH.kappa)
        )

    def where(self, is_kept: np.ndarray, other: "Node") -> "Node":
        """This point in some columns, and the other in the rest."""
        return Node(*(np.where(is_kept, *pair) for pair in zip(self, other, strict=True)))


def standard_temperature(log_pressure: Values) -> Values:
    """That of the standard atmosphere, in K."""
    return np.asarray(np.interp(log_pressure, np.log(_STANDARD_PRESSURE), _STANDARD_TEMPERATURE))


def liquid_share(temperature: Values) -> Values:
    """Of a cloud's water: all of it at 0 °C, and falling linearly to none at -20 °C."""
    return np.clip((temperature - _ALL_ICE) / (_TRIPLE_POINT - _ALL_ICE), 0.0, 1.0)


def specific_humidity(relative: Values, temperature: Values, pressure: ArrayLike) -> Values:
    """From a relative humidity over water and ice, mixed by `liquid_share`.

    The saturation pressures are Tetens's, with the coefficients of Buck (1981) for water and of
    Alduchov and Eskridge (1996) for ice.
    """
    warmth, liquid = temperature - _TRIPLE_POINT, liquid_share(temperature)
    over_water = 611.21 * np.exp(17.502 * warmth / (temperature - 32.19))
    over_ice = 611.21 * np.exp(22.587 * warmth / (temperature + 0.7))
    vapor = relative * (liquid * over_water + (1.0 - liquid) * over_ice)
    ratio = 1.0 / (1.0 + EARTH.virtual_factor)
    return np.asarray(ratio * vapor / (np.asarray(pressure) - (1.0 - ratio) * vapor))
