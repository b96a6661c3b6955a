"""FV3's variables on pressure levels (`u850`, `u_plev`) and between them (`t_plev_ave`).

They are read off the parabolas of the vertical remap, and have values under the ground.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from itertools import pairwise
from typing import TYPE_CHECKING

from outpace.driver.config.diag_table import PressureLevels
from outpace.driver.model.derived import hydrostatics, rates, wind
from outpace.driver.model.derived.record import Derived
from outpace.fv3core.known_tracers import KNOWN_TRACERS
from outpace.fv3core.state import VARIABLES as STATE
from outpace.util.arrays.variable import SURFACE, Variable

if TYPE_CHECKING:
    from outpace.driver.model.derived.air import Air
    from outpace.driver.model.derived.stencils.interpolation import Profile
    from outpace.dsl import Array

#: The dimensions along which `diag_plevs.levs` and the layers between `diag_plevs.levs_ave` lie.
LEVELS_DIM, MEANS_DIM = "standard_plev", "plev_ave"


@dataclass(frozen=True)
class Stacked(Variable):
    """A variable whose last dimension is `LEVELS_DIM` or `MEANS_DIM`. No one array holds it."""

    def __post_init__(self) -> None:
        """Its dimensions are none of those that a `Variable` may be declared on."""


@dataclass(frozen=True)
class _Source:
    """A field of the layers, and how to reconstruct it between them."""

    variable: Variable
    compute: Callable[[Air], Array] | None = None
    in_log_pressure: bool = False
    is_positive: bool = False
    is_temperature: bool = False

    def profile(self, air: Air) -> Profile:
        field = air.once(self.compute) if self.compute else air[self.variable.name]
        position = air.interfaces.log_pressure if self.in_log_pressure else air.interfaces.pressure
        return air.stencils.interpolation.Profile(
            field, position, 0.0 if self.is_positive else None
        )


_TEMPERATURE = STATE["temperature"]
_TRACERS = {
    **{"q": "sphum", "ql": "liq_wat", "qi": "ice_wat", "qr": "rainwat"},
    **{"qs": "snowwat", "qg": "graupel", "cf": "cld_amt"},
}

#: By the start of their names.
SOURCES = {
    "u": _Source(STATE["eastward_wind"]),
    "v": _Source(STATE["northward_wind"]),
    "w": _Source(STATE["vertical_wind"], in_log_pressure=True),
    "omg": _Source(STATE["pressure_velocity"]),
    "vort": _Source(wind.derived["vorticity"].variable, wind.vorticity, in_log_pressure=True),
    "t": _Source(_TEMPERATURE, in_log_pressure=True, is_temperature=True),
    "theta": _Source(
        hydrostatics.derived["potential_temperature"].variable,
        hydrostatics.potential_temperature,
        in_log_pressure=True,
        is_temperature=True,
    ),
    **{start: _Source(KNOWN_TRACERS[name], is_positive=True) for start, name in _TRACERS.items()},
}

#: The fields that are averaged between pressures, and whether each is a temperature or its rate.
AVERAGED = {
    "t": (_TEMPERATURE, True),
    "q": (KNOWN_TRACERS["sphum"], False),
    **{f"t_dt_{part}": (rate, True) for part, rate in rates.HEATING.items()},
    **{f"qv_dt_{part}": (rate, False) for part, rate in rates.MOISTENING.items()},
}


def _on_level(source: _Source, air: Air, pressure: float) -> Array:
    target = math.log(pressure) if source.in_log_pressure else pressure
    profile = air.once(source.profile)
    result = profile.at(target)
    if source.is_temperature:
        levels, planet = air.interfaces, air.planet
        air.stencils.interpolation.continue_temperature(
            *(profile.mean, levels.pressure, levels.log_pressure, levels.height, result, target),
            *(air.lapse_rate, planet.gravity, planet.gas_constant),
            on=profile.mean.domain,
        )
    return result


def _at(at: Callable[[Air, float], Array], hectopascals: int, air: Air) -> Array:
    return at(air, 100.0 * hectopascals)


def _on_levels(
    at: Callable[[Air, float], Array], hectopascals: tuple[int, ...], air: Air
) -> list[Array]:
    return [_at(at, level, air) for level in hectopascals]


def _means(name: str, is_thermal: bool, hectopascals: tuple[int, ...], air: Air) -> list[Array]:
    """Fortran FV3: `mappm`."""
    parabolas, levels, bounds = (
        air.stencils.parabolas,
        air.interfaces,
        [100.0 * p for p in hectopascals],
    )
    if is_thermal:
        layers, bounds = (
            parabolas.monotone(air[name], levels.log_pressure),
            list(map(math.log, bounds)),
        )
    else:
        layers = parabolas.positive(air[name], levels.pressure)
    return [layers.mean_between(upper, lower) for upper, lower in pairwise(bounds)]


def _family(
    start: str,
    stack: str,
    field: Variable,
    at: Callable[[Air, float], Array],
    levels: PressureLevels,
) -> Iterator[Derived]:
    needs = (field.name,) if field.name in KNOWN_TRACERS else ()
    described = field.units, field.long_name, field.standard_name
    stacked = Stacked(f"{stack}_plev", *described, (*SURFACE, LEVELS_DIM))
    yield Derived(stacked, partial(_on_levels, at, levels.levs), needs)
    for level in sorted({*levels.levs, *PressureLevels().levs}):
        variable = Variable(
            f"{start}{level}",
            field.units,
            f"{field.long_name} at {level} hPa",
            field.standard_name,
            SURFACE,
            aliases=(f"temp{level}",) if start == "t" else (),
        )
        yield Derived(variable, partial(_at, at, level), needs)


@cache
def on_pressure_levels(levels: PressureLevels) -> tuple[Derived, ...]:
    """All of them, for these levels."""
    height = hydrostatics.derived["geopotential_height"].variable
    found = list(_family("z", "h", height, hydrostatics.height_of, levels))
    for start, source in SOURCES.items():
        found += _family(start, start, source.variable, partial(_on_level, source), levels)
    for start, (field, is_thermal) in AVERAGED.items():
        long_name = f"layer mean of {field.long_name}"
        variable = Stacked(f"{start}_plev_ave", field.units, long_name, on=(*SURFACE, MEANS_DIM))
        compute = partial(_means, field.name, is_thermal, levels.levs_ave)
        found.append(Derived(variable, compute, () if field is _TEMPERATURE else (field.name,)))
    return tuple(found)
