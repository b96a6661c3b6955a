"""What a weather radar would see of the precipitation."""

from __future__ import annotations

from typing import TYPE_CHECKING

from outpace.driver.model.derived.record import Topic
from outpace.util.arrays.variable import SURFACE, Variable

if TYPE_CHECKING:
    from outpace.driver.model.derived.air import Air
    from outpace.dsl import Array

derived = Topic()

_FALLING = ("rainwat", "snowwat", "graupel")

#: An echo's top has this many dBZ, and is lower than this many metres above the ground.
_ECHO, _ECHO_CEILING = 18.5, 25.0e3


@derived(
    Variable(
        "reflectivity",
        "dBZ",
        "radar reflectivity",
        "equivalent_reflectivity_factor",
        note="of rain, snow and graupel, with the microphysics' sizes; at least -20",
    ),
    needs=_FALLING,
)
def _reflectivity(air: Air) -> Array:
    result = air.new()
    air.stencils.radar.reflect(
        [air[name] for name in _FALLING],
        *(air["pt"], air["delp"], air["delz"], result),
        *(air.model.config.physics_config, air.planet.gravity),
    )
    return result


@derived(
    Variable("max_reflectivity", "dBZ", "greatest reflectivity of a column", on=SURFACE),
    needs=_FALLING,
)
def _composite_reflectivity(air: Air) -> Array:
    field, result = air.once(_reflectivity), air.new(surface=True)
    air.stencils.radar.find_maximum(field, result, on=field.domain)
    return result


@derived(
    Variable("base_reflectivity", "dBZ", "reflectivity 1 km above the ground", on=SURFACE),
    needs=_FALLING,
)
def _base_reflectivity(air: Air) -> Array:
    depth, floor = air.scaled(air.height_above_ground, -1.0), air.stencils.radar.FAINTEST
    return air.stencils.interpolation.Profile(air.once(_reflectivity), depth, floor).at(-1000.0)


@derived(
    Variable(
        "echo_top",
        "m",
        "echo top",
        on=SURFACE,
        note="the top of the highest layer with over 18.5 dBZ, less than 25 km above the ground; "
        "NaN without one",
    ),
    needs=_FALLING,
    is_sparse=True,
)
def _echo_top(air: Air) -> Array:
    return air.at_top_of(air.once(_reflectivity), _ECHO, air.height_above_ground, _ECHO_CEILING)
