"""Water and the other tracers: humidity, clouds, and sums over a column."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from outpace.driver.config.tracers import COLUMN_PREFIX
from outpace.driver.model.derived.record import Derived, Topic
from outpace.util.arrays.variable import SURFACE, Variable
from outpace.util.planet.water import WATER_SPECIES

if TYPE_CHECKING:
    from outpace.driver.model.derived.air import Air
    from outpace.dsl import Array

derived = Topic()

#: A layer with more condensate than this, in kg/kg, is cloudy.
_CLOUDY = 5.0e-6


@derived(
    Variable(
        "relative_humidity",
        "%",
        "relative humidity over water",
        "relative_humidity",
        synonyms=("rh",),
        note="at all temperatures",
    ),
    needs=("sphum",),
)
def _relative_humidity(air: Air) -> Array:
    result = air.new()
    air.stencils.water.percent_of_saturation(
        *(air["sphum"], air["pt"], air["delp"], air["delz"]),
        *(air.saturation_table, air.space.level, result, air.planet.gravity),
        on=result.domain,
    )
    return result


@derived(Variable("q_con", "kg kg-1", "liquid and solid water"))
def _condensate(air: Air) -> Array:
    return air.sum_of(WATER_SPECIES[1 : air.model.config.dycore_config.nwat])


def _column(air: Air, q: Array) -> Array:
    column = air.new(surface=True)
    air.stencils.water.weigh_column(q, air["delp"], column, air.planet.gravity, on=q.domain)
    return column


def column_of(tracer: Variable) -> Derived:
    """A tracer's sum over the mass of the air above a square metre."""

    def compute(air: Air) -> Array:
        return _column(air, air[tracer.name])

    variable = Variable(
        COLUMN_PREFIX + tracer.name,
        "kg m-2" if tracer.units in ("kg kg-1", "kg/kg", "1") else f"{tracer.units} kg m-2",
        f"column of {tracer.long_name}",
        on=SURFACE,
        aliases=tuple(COLUMN_PREFIX + alias for alias in tracer.aliases),
    )
    return Derived(variable, compute, in_shallow_water=True)


@derived(
    Variable(
        "water_path",
        "kg m-2",
        "column of water in all its forms",
        "atmosphere_mass_content_of_water",
        SURFACE,
        aliases=("tq",),
        note="zero if `nwat` is",
    )
)
def _water_path(air: Air) -> Array:
    return _column(air, air.sum_of(WATER_SPECIES[: air.model.config.dycore_config.nwat]))


def _path(species: tuple[str, ...], air: Air) -> Array:
    return _column(air, air.sum_of(species))


def _weight(species: tuple[str, ...], air: Air) -> Array:
    total = air.sum_of(species)
    air.stencils.arithmetic.multiply(total, air["delp"], on=total.domain)
    return total


def _cloud_top(air: Air, values: Array) -> Array:
    return air.at_top_of(air.once(_condensate), _CLOUDY, values)


def _cloud_top_variable(name: str, units: str, alias: str, note: str) -> Variable:
    return Variable(
        f"cloud_top_{name}", units, f"cloud-top {name}", on=SURFACE, aliases=(alias,), note=note
    )


@derived(
    _cloud_top_variable(
        "pressure",
        "hPa",
        "ctp",
        "at the top of the highest layer, the first aside, with over 5 mg/kg of condensate; "
        "NaN without one",
    ),
    is_sparse=True,
)
def _cloud_top_pressure(air: Air) -> Array:
    return air.scaled(_cloud_top(air, air.interfaces.pressure), 0.01)


@derived(_cloud_top_variable("height", "m", "ctz", "likewise, above the ground"), is_sparse=True)
def _cloud_top_height(air: Air) -> Array:
    return _cloud_top(air, air.height_above_ground)


@derived(_cloud_top_variable("temperature", "K", "ctt", "of that layer"), is_sparse=True)
def _cloud_top_temperature(air: Air) -> Array:
    return _cloud_top(air, air["pt"])


def _column_mean(species: tuple[str, ...], air: Air) -> Array:
    q, mean = air.sum_of(species), air.new(surface=True)
    air.stencils.water.average_column(q, air["delp"], mean, air.new(surface=True), on=q.domain)
    return mean


for _name, _alias, _words, _species in (
    ("liquid_water_path", "lw", "cloud water and rain", ("liq_wat", "rainwat")),
    ("ice_water_path", "iw", "cloud ice, snow and graupel", ("ice_wat", "snowwat", "graupel")),
):
    derived(Variable(_name, "kg m-2", f"column of {_words}", on=SURFACE, aliases=(_alias,)))(
        partial(_path, _species)
    )

for _name, _alias, _words, _species in (
    ("cloud_weight", "qn", "cloud water and cloud ice", ("liq_wat", "ice_wat")),
    ("precipitation_weight", "qp", "rain, snow and graupel", ("rainwat", "snowwat", "graupel")),
):
    derived(Variable(_name, "Pa", f"weight of a layer's {_words}", aliases=(_alias,)))(
        partial(_weight, _species)
    )

for _name, _alias, _words, _tracers in (
    ("mean_cl", "acl", "the tracer cl", ("cl",)),
    ("mean_cl2", "acl2", "the tracer cl2", ("cl2",)),
    ("mean_chlorine", "acly", "cl + 2 cl2", ("cl", "cl2", "cl2")),
):
    derived(
        Variable(_name, "kg kg-1", f"column mean of {_words}", on=SURFACE, aliases=(_alias,)),
        needs=_tracers,
    )(partial(_column_mean, _tracers))
