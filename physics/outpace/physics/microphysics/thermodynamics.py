"""Heating by phase changes at constant volume.

Temperatures are in Celsius, which keeps small changes in float32. Heat capacities are per unit
mass of dry air, and they and the latent heats are divided by the heat capacity of dry air.
"""

from gt4py.cartesian.gtscript import function

from outpace.dsl import Field
from outpace.util.physical_constants import (
    C_ICE,
    C_LIQUID,
    CV_DRY,
    CV_VAPOR,
    LATENT_FUSION,
    LATENT_VAPORIZATION,
    R_VAPOR,
    T_FREEZE,
)

TRACE = 1.0e-15  # kg/kg; less condensate takes part in no process (`qcmin`)
ALL_FROZEN = -40.0  # Celsius; colder liquid freezes by itself (`t_wfr`)

VAPOR_CAPACITY = CV_VAPOR / CV_DRY
LIQUID_CAPACITY = C_LIQUID / CV_DRY
ICE_CAPACITY = C_ICE / CV_DRY

_VAPORIZATION = (LATENT_VAPORIZATION - R_VAPOR * T_FREEZE) / CV_DRY
_VAPORIZATION_SLOPE = VAPOR_CAPACITY - LIQUID_CAPACITY
_FUSION = LATENT_FUSION / CV_DRY
_FUSION_SLOPE = LIQUID_CAPACITY - ICE_CAPACITY
_SUBLIMATION = _VAPORIZATION + _FUSION
_SUBLIMATION_SLOPE = _VAPORIZATION_SLOPE + _FUSION_SLOPE


@function
def vaporization_heat(celsius: Field) -> Field:
    """In K per kg/kg. Over the heat capacity it is `lcpk`."""
    return _VAPORIZATION + _VAPORIZATION_SLOPE * celsius


@function
def fusion_heat(celsius: Field) -> Field:
    """In K per kg/kg. Over the heat capacity it is `icpk`."""
    return _FUSION + _FUSION_SLOPE * celsius


@function
def sublimation_heat(celsius: Field) -> Field:
    """In K per kg/kg. Over the heat capacity it is `tcpk`."""
    return _SUBLIMATION + _SUBLIMATION_SLOPE * celsius


# Each of these returns the temperature and heat capacity that conserve internal energy when
# `amount` of water changes phase (`update_qt`). A negative amount goes the other way.


@function
def after_condensing(celsius: Field, capacity: Field, amount: Field) -> tuple[Field, Field]:
    changed = capacity - _VAPORIZATION_SLOPE * amount
    return celsius + amount * (_VAPORIZATION + _VAPORIZATION_SLOPE * celsius) / changed, changed


@function
def after_freezing(celsius: Field, capacity: Field, amount: Field) -> tuple[Field, Field]:
    changed = capacity - _FUSION_SLOPE * amount
    return celsius + amount * (_FUSION + _FUSION_SLOPE * celsius) / changed, changed


@function
def after_depositing(celsius: Field, capacity: Field, amount: Field) -> tuple[Field, Field]:
    changed = capacity - _SUBLIMATION_SLOPE * amount
    return celsius + amount * (_SUBLIMATION + _SUBLIMATION_SLOPE * celsius) / changed, changed


@function
def after_vaporizing(
    celsius: Field, capacity: Field, liquid: Field, solid: Field
) -> tuple[Field, Field]:
    changed = capacity + _VAPORIZATION_SLOPE * liquid + _SUBLIMATION_SLOPE * solid
    heat = liquid * (_VAPORIZATION + _VAPORIZATION_SLOPE * celsius) + solid * (
        _SUBLIMATION + _SUBLIMATION_SLOPE * celsius
    )
    return celsius - heat / changed, changed
