"""The variables that are computed from the state when they are asked for.

To add one, write a function under `@_derived` with its record. Output, Datasets, plots and the
manual's table then have it. A configuration is checked against these records, so this file does
not import GT4Py: a new stencil goes into `derived_stencils`.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from outpace.fv3core.state import VARIABLES as STATE
from outpace.util.arrays.variable import INTERFACES, SURFACE, Variable
from outpace.util.planet import EARTH
from outpace.util.planet.water import WATER_SPECIES

if TYPE_CHECKING:
    from outpace.driver.model.air import Air
    from outpace.dsl import Array

    Computation = Callable[[Air], Array]

COLUMN_PREFIX = "column_integrated_"
PRECIPITATION_KINDS = ("rain", "ice", "snow", "graupel")

#: Of the air that is imagined between the Earth's ground and sea level, in K/m.
_LAPSE_RATE = 6.5e-3


class Derived(NamedTuple):
    """A variable, and how to compute it. One that `needs` a tracer is absent without that."""

    variable: Variable
    compute: Computation
    needs: str = ""


DERIVED: dict[str, Derived] = {}


def _derived(variable: Variable, needs: str = "") -> Callable[[Computation], Computation]:
    def register(compute: Computation) -> Computation:
        DERIVED[variable.name] = Derived(variable, compute, needs)
        return compute

    return register


@_derived(Variable("pe", "Pa", "hydrostatic pressure on interfaces", "air_pressure", INTERFACES))
def _interface_pressure(air: Air) -> Array:
    return air.interfaces.pressure


@_derived(STATE["log_pressure"])
def _log_pressure(air: Air) -> Array:
    """Unlike the state's own, it is without the water that fell out after the last remap."""
    return air.interfaces.log_pressure


@_derived(Variable("pk", "1", "(pe / 1 Pa) to the power kappa", on=INTERFACES))
def _interface_exner(air: Air) -> Array:
    return air.interfaces.exner


@_derived(
    Variable(
        "pressure",
        "Pa",
        "hydrostatic pressure",
        "air_pressure",
        note="`delp` over the difference of `peln`",
    )
)
def _pressure(air: Air) -> Array:
    return air.layers.pressure


@_derived(
    Variable(
        "geopotential_height",
        "m",
        "geopotential height",
        "geopotential_height",
        synonyms=("z", "zg", "h", "hght", "height"),
        note="the mean of a layer's top and bottom",
    )
)
def _geopotential_height(air: Air) -> Array:
    return air.layers.height


@_derived(
    Variable(
        "sea_level_pressure",
        "Pa",
        "sea-level pressure",
        "air_pressure_at_mean_sea_level",
        SURFACE,
        synonyms=("slp", "psl", "msl", "mslp"),
        note="as in FV3, from the lowest layer's temperature and a lapse rate of 6.5 K/km, which "
        "on another planet scales with the dry adiabatic one",
    )
)
def _sea_level_pressure(air: Air) -> Array:
    planet, result = air.planet, air.new(surface=True)
    steeper = (planet.gravity / planet.heat_capacity) / (EARTH.gravity / EARTH.heat_capacity)
    log_pressure, height = air.interfaces.log_pressure, air.interfaces.height
    constants = _LAPSE_RATE * steeper, planet.gravity, planet.gas_constant
    air.stencils.reduce_to_sea_level(
        air["pt"], log_pressure, height, result, *constants, on=height.domain
    )
    return result


@_derived(
    Variable(
        "vorticity",
        "s-1",
        "relative vorticity",
        "atmosphere_relative_vorticity",
        note="the circulation around a cell over its area",
    )
)
def _vorticity(air: Air) -> Array:
    grid, result = air.grid, air.new()
    lengths = grid.face_length.y, grid.face_length.x
    air.stencils.circulation_per_area(
        air["u"], air["v"], *lengths, grid.inverse_area, result, on=result.domain
    )
    return result


@_derived(
    Variable(
        "relative_humidity",
        "%",
        "relative humidity over water",
        "relative_humidity",
        synonyms=("rh",),
        note="at all temperatures",
    ),
    needs="sphum",
)
def _relative_humidity(air: Air) -> Array:
    result = air.new()
    air.stencils.percent_of_saturation(
        *(air["sphum"], air["pt"], air["delp"], air["delz"]),
        *(air.saturation_table, air.space.level, result, air.planet.gravity),
        on=result.domain,
    )
    return result


@_derived(Variable("q_con", "kg kg-1", "liquid and solid water"))
def _condensate(air: Air) -> Array:
    total = air.new(zero=True)
    for name in WATER_SPECIES[1 : air.model.config.dycore_config.nwat]:
        air.stencils.add(total, air[name], on=total.domain)
    return total


def column_of(tracer: Variable) -> Derived:
    """A tracer's sum over the mass of the air above a square metre."""

    def compute(air: Air) -> Array:
        column, q = air.new(surface=True), air[tracer.name]
        air.stencils.weigh_column(q, air["delp"], column, air.planet.gravity, on=q.domain)
        return column

    variable = Variable(
        COLUMN_PREFIX + tracer.name,
        "kg m-2" if tracer.units in ("kg kg-1", "kg/kg", "1") else f"{tracer.units} kg m-2",
        f"column of {tracer.long_name}",
        on=SURFACE,
        aliases=tuple(COLUMN_PREFIX + alias for alias in tracer.aliases),
    )
    return Derived(variable, compute)


def _total(air: Air, amounts: Mapping[str, Array], kinds: tuple[str, ...], per: float) -> Array:
    total = air.new(surface=True, zero=True)
    for kind in kinds:
        if kind in amounts:
            air.stencils.add_scaled(total, amounts[kind], 1.0 / per, on=total.domain)
    return total


def _rate(kinds: tuple[str, ...], air: Air) -> Array:
    return _total(air, air.model.fallen, kinds, air.model.config.dt_atmos)


def _amount(kinds: tuple[str, ...], air: Air) -> Array:
    return _total(air, {kind: air[f"accumulated_{kind}"] for kind in kinds}, kinds, 1.0)


def _describe_precipitation(name: str, cf_name: str, synonyms: tuple[str, ...] = ()) -> None:
    """Register the rate and the amount of one kind, or of all together."""
    is_kind = name in PRECIPITATION_KINDS
    kinds = (name,) if is_kind else PRECIPITATION_KINDS
    rate = Variable(
        f"{name}_rate",
        "kg m-2 s-1",
        f"{name} fall" if is_kind else name,
        cf_name and f"{cf_name}_flux",
        SURFACE,
        synonyms=synonyms,
        note="the mean over the last step",
    )
    amount = Variable(
        f"accumulated_{name}",
        "kg m-2",
        f"accumulated {name}",
        cf_name and f"{cf_name}_amount",
        SURFACE,
        in_restart=is_kind,
        note="since the start, through restarts",
    )
    _derived(rate)(partial(_rate, kinds))
    _derived(amount)(partial(_amount, kinds))


_describe_precipitation("precipitation", "precipitation", ("pr", "prec", "precip", "prate"))
_describe_precipitation("rain", "rainfall")
_describe_precipitation("ice", "")
_describe_precipitation("snow", "snowfall")
_describe_precipitation("graupel", "graupel_fall")
