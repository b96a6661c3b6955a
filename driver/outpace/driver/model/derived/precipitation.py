"""The water that reaches the ground."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING

from outpace.driver.model.derived.record import Topic
from outpace.util.arrays.variable import SURFACE, Variable

if TYPE_CHECKING:
    from outpace.driver.model.derived.air import Air
    from outpace.dsl import Array

derived = Topic()

PRECIPITATION_KINDS = ("rain", "ice", "snow", "graupel")
SECONDS_PER_DAY = 86400.0


def _total(air: Air, amounts: Mapping[str, Array], kinds: tuple[str, ...], per: float) -> Array:
    total = air.new(surface=True, zero=True)
    for kind in kinds:
        if kind in amounts:
            air.stencils.arithmetic.add_scaled(total, amounts[kind], 1.0 / per, on=total.domain)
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
    derived(rate)(partial(_rate, kinds))
    derived(amount)(partial(_amount, kinds))


_describe_precipitation("precipitation", "precipitation", ("pr", "precip", "prate"))
_describe_precipitation("rain", "rainfall")
_describe_precipitation("ice", "")
_describe_precipitation("snow", "snowfall")
_describe_precipitation("graupel", "graupel_fall")


@derived(
    Variable(
        "pret",
        "mm day-1",
        "precipitation",
        "lwe_precipitation_rate",
        SURFACE,
        aliases=("prec",),
        note="the mean over the last step",
    )
)
def _daily_rate(air: Air) -> Array:
    days = air.model.config.dt_atmos / SECONDS_PER_DAY
    return _total(air, air.model.fallen, PRECIPITATION_KINDS, days)
