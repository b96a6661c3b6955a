"""FV3's generators of vertical grids, which space layers in the logarithm of pressure.

The levels are the Earth's; `VerticalGrid.scaled_to` takes them to another planet.
Fortran FV3: `var_hi`, `var_hi2`, `var_gfs`, `var_dz`, `var_les`.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from outpace.fv3core.grid.vertical import VerticalGrid
from outpace.util.planet import EARTH

_GROUND = EARTH.reference_pressure


@dataclass(frozen=True)
class Spacing:
    """How the depth of layers grows from the ground up.

    Attributes:
        boundary_layer: relative depths of the lowest layers, the lowest first.
        blend: the next layer's depth is the mean of the one below and the growth rate.
        sponge: ratios of each of the highest layers' depth to the one below, the lowest first.
            One more layer, beneath these, leads over from the steady growth.
        lead_over: that layer's ratio is the mean of this and the growth rate.
        sponge_base: how many layers further down the depth lies from which that one starts.
        smoothing: passes of a 1-2-1 filter over the depths.
        greatest_depth: limit on relative depths in the range of steady growth.
    """

    boundary_layer: tuple[float, ...]
    sponge: tuple[float, ...]
    blend: bool = True
    lead_over: float = 1.1
    sponge_base: int = 1
    smoothing: int = 1
    greatest_depth: float = math.inf

    @property
    def fewest_layers(self) -> int:
        return len(self.boundary_layer) + self.blend


def _ramp(lowest: float, steps: int) -> tuple[float, ...]:
    return tuple(np.cumsum([lowest] + steps * [(1.0 - lowest) / steps]))


_TENTHS = (0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95)

HIGH = Spacing(_ramp(0.1, 15), (1.1, 1.15, 1.2, 1.3, 1.4, 1.45, 1.5))
HIGH_HIWPP = Spacing(HIGH.boundary_layer, (1.15, 1.3), lead_over=1.15)
HIGH_FINE = Spacing((0.15, *_TENTHS), (1.05, 1.1, 1.15, 1.2, 1.3, 1.4), sponge_base=2)
GFS = Spacing(_ramp(0.13, 25), (1.1, 1.15, 1.2, 1.26, 1.33, 1.41, 1.6), blend=False, smoothing=0)
LOW = Spacing((0.1, *_TENTHS), (1.1, 1.15, 1.2, 1.3, 1.4, 1.5, 1.6), greatest_depth=10.0)
LARGE_EDDY = Spacing(_ramp(0.8, 10), (1.1, 1.1, 1.1), smoothing=2)


@dataclass(frozen=True)
class Stretching:
    """A recipe for any number of layers.

    Attributes:
        top: pressure at the model top, in Pa (`ptop`).
        growth: ratio of depths from layer to layer, above the boundary layer (`stretch_fac`).
        transition: layers above this pressure do not follow the terrain, in Pa (`pint`).
    """

    spacing: Spacing
    top: float = 1.0
    growth: float = 1.03
    transition: float = 100.0e2

    def levels(self, nz: int) -> VerticalGrid:
        depth = self._relative_depths(nz)[::-1]
        log_top = math.log(self.top)
        depth *= (math.log(_GROUND) - log_top) / depth.sum()
        for untouched in range(self.spacing.smoothing, 0, -1):
            inner = depth[untouched:-1]
            inner += np.diff(np.pad(0.25 * np.diff(inner), 1))
        log_pressure = np.cumsum([log_top, *depth[:-1]])
        pressure = np.array([self.top, *map(math.exp, log_pressure[1:]), _GROUND])
        return _hybrid(pressure, self.transition)

    def _relative_depths(self, nz: int) -> NDArray[np.float64]:
        """From the ground up."""
        spacing, growth = self.spacing, self.growth
        depth = list(spacing.boundary_layer)
        if spacing.blend:
            depth.append(0.5 * (depth[-1] + growth))
        while len(depth) < nz:
            depth.append(min(spacing.greatest_depth, growth * depth[-1]))
        del depth[nz - len(spacing.sponge) - 1 :]
        depth.append(0.5 * (spacing.lead_over + growth) * depth[-spacing.sponge_base])
        for ratio in spacing.sponge:
            depth.append(ratio * depth[-1])
        return np.array(depth)


def _hybrid(pressure: NDArray[np.float64], transition: float) -> VerticalGrid:
    """Split reference pressures into `ak` and `bk`.

    `bk` rises smoothly from zero at the first interface below `transition`, and the lowest layer
    follows the terrain entirely.
    """
    ks = 1 + int(np.argmax(pressure[1:-1] > transition))
    eta = pressure / _GROUND
    upper, lower = eta[ks], eta[-2]
    if upper == lower:
        raise ValueError(f"{len(pressure) - 1} layers are too few for this type of vertical grid")
    span = (lower - upper) ** 2
    hybrid = (
        (upper**2 - 2.0 * upper * lower) / span * eta
        + 2.0 * upper * lower**2 / span
        - (upper * lower) ** 2 / span / eta
    )
    pure = np.arange(len(eta)) <= ks
    ak = np.where(pure, eta, hybrid) * _GROUND
    bk = np.where(pure, 0.0, (pressure - ak) / _GROUND)
    ak[-1], bk[-1] = 0.0, 1.0
    return VerticalGrid(ak, bk, ks)
