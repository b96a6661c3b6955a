"""The forcing of Held and Suarez (1994): relaxation of temperature, and drag near the ground."""

import math

import numpy as np
from gt4py.cartesian.gtscript import BACKWARD, PARALLEL, computation, interval, log

from outpace.dsl import CELLS, Array, Field, Pair, Real, Space, Surface, stencil
from outpace.util.planet.constants import RADIUS

_DAY = 86400.0 * RADIUS / 6371.0e3  # s; FV3 scales the times with the planet
_KAPPA = 2.0 / 7.0
_REFERENCE_EXNER = 1.0e5**_KAPPA
_BOUNDARY_LAYER_TOP = 0.7  # as a fraction of the surface pressure
_FREE_RATE = 1.0 / (40.0 * _DAY)
_SURFACE_RATE = 1.0 / (4.0 * _DAY)
_DRAG_RATE = 1.0 / _DAY
_COLDEST = 200.0  # K

_TROPOPAUSE = 100.0e2  # Pa
_STRATOPAUSE = 1.0e2
_UPPER_GRADIENT = 2.25 * 7.0  # K per scale height, at the equator
_STRATOPAUSE_TIME = 10.0 * _DAY
_TIME_PER_SCALE_HEIGHT = 30.0 * _DAY / math.log(_TROPOPAUSE / _STRATOPAUSE)


@stencil
def _force(
    temperature: Field,
    eastward: Field,
    northward: Field,
    thickness: Field,
    log_pressure: Field,
    exner: Field,
    surface_pressure: Surface,
    cos_squared: Surface,
    cos: Surface,
    heating: Field,
    eastward_rate: Field,
    northward_rate: Field,
    tropopause: Real,
    dt: Real,
) -> None:
    """Implicit in time. As in FV3, the drag sees one second's worth of earlier tendencies."""
    with computation(PARALLEL), interval(...):
        pressure = thickness / (log_pressure[0, 0, 1] - log_pressure)
        nearness = max(
            (pressure / surface_pressure - _BOUNDARY_LAYER_TOP) / (1.0 - _BOUNDARY_LAYER_TOP), 0.0
        )
        ratio = exner / _REFERENCE_EXNER
        potential = 315.0 - 60.0 * (1.0 - cos_squared) - 10.0 / _KAPPA * log(ratio) * cos_squared
        equilibrium = max(_COLDEST, potential * ratio)
        rate = _FREE_RATE + (_SURFACE_RATE - _FREE_RATE) * nearness * cos_squared * cos_squared
    with computation(BACKWARD), interval(0, -1):
        if pressure <= tropopause:
            warming = _UPPER_GRADIENT * cos * log(pressure[0, 0, 1] / pressure)
            below = equilibrium[0, 0, 1]  # type: ignore[index]
            equilibrium = below + (warming if pressure > _STRATOPAUSE else -warming)
            below_stratopause = max(log(pressure / _STRATOPAUSE), 0.0)
            rate = 1.0 / (_STRATOPAUSE_TIME + _TIME_PER_SCALE_HEIGHT * below_stratopause)
    with computation(PARALLEL), interval(...):
        heating += rate * (equilibrium - temperature) / (1.0 + dt * rate)
        drag = _DRAG_RATE * nearness / (1.0 + dt * _DRAG_RATE * nearness)
        eastward_rate -= drag * (eastward + eastward_rate)
        northward_rate -= drag * (northward + northward_rate)


class HeldSuarez:
    """Adds the forcing to tendencies. Fortran FV3: `Held_Suarez_Tend`.

    Args:
        latitude: of the cells, in radians, as `Space.surface` takes it.
        upper_atmosphere: above 100 hPa, relax towards a profile that warms up to 1 hPa and cools
            beyond, in 40 to 10 days (`do_strat_HS_forcing`).
    """

    def __init__(self, space: Space, latitude: np.ndarray, *, upper_atmosphere: bool) -> None:
        cos = np.cos(latitude)
        self._latitude_terms = space.surface(cos * cos), space.surface(cos)
        self._tropopause = _TROPOPAUSE if upper_atmosphere else 0.0

    def __call__(
        self,
        *,
        temperature: Array,
        wind: Pair[Array],
        pressure_thickness: Array,
        log_pressure: Array,
        exner: Array,
        surface_pressure: Array,
        heating: Array,
        acceleration: Pair[Array],
        dt: float,
    ) -> None:
        """`wind` and `acceleration` are eastward and northward; `heating` is in K/s."""
        _force(
            temperature,
            *wind,
            pressure_thickness,
            log_pressure,
            exner,
            surface_pressure,
            *self._latitude_terms,
            heating,
            *acceleration,
            self._tropopause,
            dt,
            on=CELLS,
        )
