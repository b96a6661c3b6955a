"""Hydrostatic pressure on the layer interfaces."""

from gt4py.cartesian.gtscript import FORWARD, computation, exp, interval, log

from outpace.dsl import Field, Real, stencil
from outpace.util.physical_constants import KAPPA


@stencil
def hydrostatic_pressure(thickness: Field, pressure: Field, top_pressure: Real) -> None:
    """The weight of the air above each interface, in Pa (`pe`)."""
    with computation(FORWARD):
        with interval(0, 1):
            pressure = top_pressure
        with interval(1, None):
            pressure = pressure[0, 0, -1] + thickness[0, 0, -1]


@stencil
def hydrostatic_exner(thickness: Field, exner: Field, top_pressure: Real) -> None:
    """That pressure to the power of dry air's kappa, with no reference pressure (`pk3`)."""
    with computation(FORWARD):
        with interval(0, 1):
            pressure = top_pressure
            exner = exp(KAPPA * log(pressure))
        with interval(1, None):
            pressure = pressure[0, 0, -1] + thickness[0, 0, -1]
            exner = exp(KAPPA * log(pressure))
