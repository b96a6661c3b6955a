"""What the processes need besides the air."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import wraps
from math import exp
from typing import Any

from outpace.dsl import Array, Parameter
from outpace.physics.microphysics.air import Air
from outpace.physics.microphysics.options import MicrophysicsOptions
from outpace.physics.microphysics.thermodynamics import ALL_FROZEN
from outpace.util.planet.constants import T_FREEZE

#: A context for a process that moves water between the vapor and this liquid species.
LiquidWatch = Callable[[Air, Array], AbstractContextManager[None]]
Process = Callable[[Air, "Step"], None]


def applied(function: Callable[[float], float], number: Any) -> Any:
    """`function` of a number, or of a `Parameter`, which any real option but `mp_time` may be."""
    return Parameter.derive(function, number) if isinstance(number, Parameter) else function(number)


@dataclass(frozen=True)
class Step:
    """A step of `dt` seconds, with the saturation tables over water and over ice."""

    options: MicrophysicsOptions
    dt: float
    water_table: Array
    ice_table: Array
    around_liquid: LiquidWatch | None = None

    @property
    def coldest_liquid(self) -> float:
        """In Celsius (`t_wfr`)."""
        return self.options.t_min - T_FREEZE if self.options.do_warm_rain_mp else ALL_FROZEN

    def relaxed(self, time_scale: float) -> float:
        """Share of a departure that decays within the step."""
        return 1.0 - applied(exp, -self.dt / time_scale)


def exchanging(species: str) -> Callable[[Process], Process]:
    """Marks a process that condenses or evaporates a liquid, so that `around_liquid` sees it."""

    def decorate(process: Process) -> Process:
        @wraps(process)
        def watched(air: Air, step: Step) -> None:
            watch = step.around_liquid
            with watch(air, getattr(air, species)) if watch else nullcontext():
                process(air, step)

        return watched

    return decorate
