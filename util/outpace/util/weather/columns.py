"""Columns of air on the levels of an analysis, and their values at any other pressures.

Arrays have the axes (level, point), top first.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from outpace.util.weather.air import METRES_PER_KELVIN, Node, standard_temperature
from outpace.util.weather.globe import Values

#: In log pressure: the depth within which the air above the data forgets the top level, and the
#: spacing of the levels that are added there.
_MEMORY, _SPACING = 0.5, 0.25

_DEEPEST = math.log(1.3e5)


class Profile(NamedTuple):
    """A quantity's values on some levels."""

    log_pressure: Values
    values: Values

    def at(self, log_pressure: Values) -> Values:
        """Linear in log pressure, and constant beyond the outer levels."""
        if len(self.values) == 1:
            return np.broadcast_to(self.values, log_pressure.shape)
        index, share, _ = _bracket(self.log_pressure, log_pressure)
        upper, lower = _ends(self.values, index)
        return upper + share * (lower - upper)

    def fading(self, log_pressure: Values, above: float | None, below: float | None) -> Values:
        """As `at`, but beyond either end nearing the value given, as the cube of the pressure."""
        values = self.at(log_pressure)
        beyond = self.log_pressure[0] - log_pressure, log_pressure - self.log_pressure[-1]
        for far, distance in zip((above, below), beyond, strict=True):
            if far is not None:
                values = values - (far - values) * np.expm1(-3.0 * np.maximum(distance, 0.0))
        return values


class Columns:
    """Hydrostatic columns, which reach from above `top` (Pa) to below any ground.

    The height is the cubic in log pressure that has the height and the virtual temperature of each
    level. Above the data, the temperature nears that of the standard atmosphere. Its horizontal
    differences and the wind's shear fade at one rate, which keeps their thermal wind balance.

    Args:
        winds: for each level, the eastward and the northward wind.
    """

    def __init__(self, nodes: Sequence[Node], winds: Sequence[Values], top: float) -> None:
        nodes, winds = list(nodes), list(winds)
        first, wind = nodes[0], winds[0]
        shear = (wind - winds[1]) / (nodes[1].log_pressure - first.log_pressure)
        anomaly = first.temperature - standard_temperature(first.log_pressure)
        rise = 0.0
        while nodes[0].log_pressure.max() > math.log(top):
            rise += _SPACING
            last, kept = nodes[0], math.exp(-rise / _MEMORY)
            log_pressure = first.log_pressure - rise
            temperature = standard_temperature(log_pressure) + kept * anomaly
            depth = METRES_PER_KELVIN * _SPACING * 0.5 * (temperature + last.temperature)
            nodes.insert(0, Node(log_pressure, last.height + depth, temperature))
            winds.insert(0, wind + shear * _MEMORY * (1.0 - kept))
        self._lowest = nodes[-1]
        nodes.append(nodes[-1].continued(np.full_like(first.height, _DEEPEST)))
        self._nodes = Node(*map(np.stack, zip(*nodes, strict=True)))
        self._winds = np.stack([*winds, winds[-1]], axis=1)

    def height(self, log_pressure: Values) -> Values:
        """The geopotential height in m."""
        index, x, depth = _bracket(self._nodes.log_pressure, log_pressure)
        upper, lower = _ends(self._nodes.height, index)
        drop = lower - upper
        first, last = (
            -METRES_PER_KELVIN * depth * end - drop for end in _ends(self._nodes.temperature, index)
        )
        within = upper + x * (drop + (1.0 - x) * (first * (1.0 - x) - last * x))
        is_below = log_pressure > self._lowest.log_pressure
        return np.where(is_below, self._lowest.continued(log_pressure).height, within)

    def pressure(self, height: Values) -> Values:
        """In Pa, at one height in each column."""
        log_pressure = Profile(-self._nodes.height, self._nodes.log_pressure).at(-height[None])
        for _ in range(4):  # Newton's method
            excess = self.height(log_pressure) - height
            log_pressure = log_pressure + excess / (METRES_PER_KELVIN * self._warmth(log_pressure))
        return np.exp(log_pressure[0])

    def layers(self, ak: Values, bk: Values, surface_pressure: Values) -> tuple[Values, Values]:
        """The log pressure and the virtual temperature of hybrid layers that keep these heights.

        Fortran FV3: `remap_scalar`.
        """
        pressure = ak[:, None] + bk[:, None] * surface_pressure
        interfaces = np.log(pressure)
        thickness, depth = np.diff(interfaces, axis=0), -np.diff(self.height(interfaces), axis=0)
        return np.log(np.diff(pressure, axis=0) / thickness), depth / (
            METRES_PER_KELVIN * thickness
        )

    def _warmth(self, log_pressure: Values) -> Values:
        """The virtual temperature in K."""
        return Profile(self._nodes.log_pressure, self._nodes.temperature).at(log_pressure)

    def wind(self, log_pressure: Values) -> tuple[Values, Values]:
        """The eastward and the northward wind."""
        east, north = (Profile(self._nodes.log_pressure, w).at(log_pressure) for w in self._winds)
        return east, north


def _bracket(nodes: Values, at: Values) -> tuple[np.ndarray, Values, Values]:
    """The level above each of `at`, the share of the way to the next, and that way's length."""
    index = np.zeros(at.shape, np.intp)
    for node in nodes[1:-1]:
        index += at > node
    upper, lower = _ends(nodes, index)
    return index, np.clip((at - upper) / (lower - upper), 0.0, 1.0), lower - upper


def _ends(values: Values, index: np.ndarray) -> tuple[Values, Values]:
    return np.take_along_axis(values, index, 0), np.take_along_axis(values, index + 1, 0)
