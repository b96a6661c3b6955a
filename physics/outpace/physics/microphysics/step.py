"""What the processes need besides the air."""

from dataclasses import dataclass
from math import exp

from outpace.dsl import Array
from outpace.physics.microphysics.options import MicrophysicsOptions


@dataclass(frozen=True)
class Step:
    """A step of `dt` seconds, with the saturation tables over water and over ice."""

    options: MicrophysicsOptions
    dt: float
    water_table: Array
    ice_table: Array

    def relaxed(self, time_scale: float) -> float:
        """Share of a departure that decays within the step."""
        return 1.0 - exp(-self.dt / time_scale)
