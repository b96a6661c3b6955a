"""Mixing of adjacent layers where the Richardson number is low.

This is FV3's "2 dz filter" (Fortran: `fv_sg_SHiELD`), for nonhydrostatic columns.
"""

from collections.abc import Mapping

import numpy as np
from gt4py.cartesian.gtscript import BACKWARD, PARALLEL, computation, function, interval

from outpace.dsl import CELLS, Array, Field, Pair, Profile, Real, Space, stencil
from outpace.util.physical_constants import (
    C_ICE,
    C_LIQUID,
    CV_DRY,
    CV_VAPOR,
    GRAVITY,
    R_DRY,
    R_VAPOR,
    VIRTUAL_FACTOR,
)

WATER = ("sphum", "liq_wat", "rainwat", "ice_wat", "snowwat", "graupel")

#: How far each upward sweep goes towards mixing a pair of layers completely.
SWEEP_STRENGTHS = (0.25, 0.5, 0.999)
#: Raises the critical Richardson number at the first three interfaces below the model top.
TOP_ENHANCEMENT = (4.0, 2.0, 1.5)
MIN_SHEAR_SQUARED = 1.0e-4  # m2/s2


@function
def heat_capacity(vapor: Field, liquid: Field, frozen: Field) -> Field:
    """Of moist air with its condensate, at constant volume."""
    dry = 1.0 - (vapor + liquid + frozen)
    return dry * CV_DRY + vapor * CV_VAPOR + liquid * C_LIQUID + frozen * C_ICE


@function
def kinetic_energy(u: Field, v: Field, w: Field) -> Field:
    return 0.5 * (u * u + v * v + w * w)


@stencil
def critical_richardson(
    thickness: Field, log_pressure: Field, enhancement: Profile, critical: Field
) -> None:
    """At each layer's top: 0.25 below 400 hPa, rising to 1 at 200 hPa."""
    with computation(PARALLEL), interval(...):
        pressure = thickness / (log_pressure[0, 0, 1] - log_pressure)
        critical = enhancement * min(1.0, 0.25 + 0.75 * max(400.0e2 - pressure, 0.0) / 200.0e2)


@stencil
def mix_upwards(
    temperature: Field,
    u: Field,
    v: Field,
    w: Field,
    vapor: Field,
    cloud: Field,
    rain: Field,
    ice: Field,
    snow: Field,
    graupel: Field,
    exchanged: Field,
    thickness: Field,
    height_thickness: Field,
    exner: Field,
    critical: Field,
    strength: Real,
    too_cold: Real,
    too_warm: Real,
) -> None:
    """Mixes each layer with the one above it, from the bottom up.

    A pair whose Richardson number Ri is below the critical one swaps the air

        exchanged = strength * dp1 * dp2 / (dp1 + dp2) * (1 - max(Ri, 0) / critical)^2

    with its water, momentum, and enthalpy plus potential and kinetic energy. The last changes
    each layer's total energy, from which its temperature follows at constant volume.
    """
    with computation(BACKWARD), interval(1, None):
        liquid = cloud + rain
        frozen = ice + snow + graupel
        liquid_above = cloud[0, 0, -1] + rain[0, 0, -1]
        frozen_above = ice[0, 0, -1] + snow[0, 0, -1] + graupel[0, 0, -1]
        virtual = temperature * (1.0 + VIRTUAL_FACTOR * vapor - (liquid + frozen))
        virtual_above = temperature[0, 0, -1] * (
            1.0 + VIRTUAL_FACTOR * vapor[0, 0, -1] - (liquid_above + frozen_above)
        )
        theta = virtual / exner
        theta_above = virtual_above / exner[0, 0, -1]
        lift = -0.5 * GRAVITY * (height_thickness + height_thickness[0, 0, -1])
        shear_u = u - u[0, 0, -1]
        shear_v = v - v[0, 0, -1]
        shear_squared = shear_u * shear_u + shear_v * shear_v + MIN_SHEAR_SQUARED
        richardson = lift * (theta_above - theta) / (0.5 * (theta_above + theta) * shear_squared)
        if virtual_above > too_warm and virtual_above > virtual:
            richardson = 0.0
        elif virtual < too_cold:
            richardson = min(richardson, 0.1)

        exchanged = 0.0
        if richardson < critical:
            instability = 1.0 - max(0.0, richardson / critical)
            share = strength * instability * instability / (thickness + thickness[0, 0, -1])
            lost = share * thickness[0, 0, -1]  # of this layer's air, and of that above
            lost_above = share * thickness
            exchanged = lost * thickness

            energy = heat_capacity(vapor, liquid, frozen) * temperature + kinetic_energy(u, v, w)
            capacity = heat_capacity(vapor[0, 0, -1], liquid_above, frozen_above)
            kinetic_above = kinetic_energy(u[0, 0, -1], v[0, 0, -1], w[0, 0, -1])
            energy_above = capacity * temperature[0, 0, -1] + kinetic_above
            work = temperature * ((1.0 - (vapor + liquid + frozen)) * R_DRY + vapor * R_VAPOR)
            work_above = temperature[0, 0, -1] * (
                (1.0 - (vapor[0, 0, -1] + liquid_above + frozen_above)) * R_DRY
                + vapor[0, 0, -1] * R_VAPOR
            )
            excess = (energy + work) - (energy_above + work_above + lift)
            energy -= lost * excess
            energy_above += lost_above * excess

            u -= lost * shear_u
            u[0, 0, -1] = u[0, 0, -1] + lost_above * shear_u
            v -= lost * shear_v
            v[0, 0, -1] = v[0, 0, -1] + lost_above * shear_v
            excess = w - w[0, 0, -1]
            w -= lost * excess
            w[0, 0, -1] = w[0, 0, -1] + lost_above * excess
            excess = vapor - vapor[0, 0, -1]
            vapor -= lost * excess
            vapor[0, 0, -1] = vapor[0, 0, -1] + lost_above * excess
            excess = cloud - cloud[0, 0, -1]
            cloud -= lost * excess
            cloud[0, 0, -1] = cloud[0, 0, -1] + lost_above * excess
            excess = rain - rain[0, 0, -1]
            rain -= lost * excess
            rain[0, 0, -1] = rain[0, 0, -1] + lost_above * excess
            excess = ice - ice[0, 0, -1]
            ice -= lost * excess
            ice[0, 0, -1] = ice[0, 0, -1] + lost_above * excess
            excess = snow - snow[0, 0, -1]
            snow -= lost * excess
            snow[0, 0, -1] = snow[0, 0, -1] + lost_above * excess
            excess = graupel - graupel[0, 0, -1]
            graupel -= lost * excess
            graupel[0, 0, -1] = graupel[0, 0, -1] + lost_above * excess

            capacity = heat_capacity(vapor, cloud + rain, ice + snow + graupel)
            temperature = (energy - kinetic_energy(u, v, w)) / capacity
            liquid_above = cloud[0, 0, -1] + rain[0, 0, -1]
            frozen_above = ice[0, 0, -1] + snow[0, 0, -1] + graupel[0, 0, -1]
            capacity = heat_capacity(vapor[0, 0, -1], liquid_above, frozen_above)
            kinetic_above = kinetic_energy(u[0, 0, -1], v[0, 0, -1], w[0, 0, -1])
            temperature[0, 0, -1] = (energy_above - kinetic_above) / capacity


@stencil
def follow_mixing(q: Field, exchanged: Field, thickness: Field) -> None:
    """Moves a passive tracer with the air that `mix_upwards` exchanged."""
    with computation(BACKWARD), interval(1, None):
        carried = exchanged * (q - q[0, 0, -1])
        q -= carried / thickness
        q[0, 0, -1] = q[0, 0, -1] + carried / thickness[0, 0, -1]


@stencil
def relax(q: Field, mixed: Field, share: Real) -> None:
    with computation(PARALLEL), interval(...):
        q += (mixed - q) * share


@stencil
def relaxation_rate(q: Field, mixed: Field, tendency: Field, rate: Real) -> None:
    with computation(PARALLEL), interval(...):
        tendency = (mixed - q) * rate


class SubgridMixing:
    """Relaxes each column towards a state in which its unstable layers have been mixed.

    Column sums of each tracer and of momentum are conserved.

    Args:
        space: where the fields live.
        time_scale: of the relaxation, in seconds (`fv_sg_adj`).
        layers: how many layers mix, counted from the top (`n_sponge`); at most all of them.
        top_pressure: in Pa (`ptop`).
        moist: whether the six water species act on density and heat capacity (`nwat` 6). They
            are then the tracers that mix; otherwise the first six tracers mix passively.
    """

    def __init__(
        self, space: Space, *, time_scale: float, layers: int, top_pressure: float, moist: bool
    ) -> None:
        if time_scale <= 0:
            raise ValueError(f"subgrid mixing needs a positive fv_sg_adj, not {time_scale}")
        self._space = space
        self._time_scale = float(time_scale)
        self._layers = min(layers, space.nz)
        self._moist = moist
        # Air beyond these temperatures is taken for a numerical fault, and mixed away.
        self._too_cold = 160.0 if top_pressure < 2.0 else 165.0
        self._too_warm = 315.0 if layers < min(space.nz, 24) else 325.0
        self._enhancement = space.profile(
            np.concatenate([[1.0], TOP_ENHANCEMENT, np.ones(space.nz)])[: space.nz]
        )

    def __call__(
        self,
        *,
        temperature: Array,
        eastward_wind: Array,
        northward_wind: Array,
        vertical_wind: Array,
        tracers: Mapping[str, Array],
        pressure_thickness: Array,
        height_thickness: Array,
        log_pressure: Array,
        exner: Array,
        dt: float,
    ) -> Pair[Array]:
        """Updates the temperature, vertical wind and tracers in place.

        Returns:
            The eastward and northward wind tendencies (m/s2), as scratch. The horizontal wind
            itself is left alone, so that applying the tendencies counts the change once.
        """
        space = self._space
        tendency = Pair(space.scratch(CELLS), space.scratch(CELLS))
        if self._layers < space.nz or space.nz < 2:
            for component in tendency:
                space.fill(component, 0.0, on=CELLS)
        if self._layers < 2:
            return tendency

        on = CELLS.levels(0, self._layers)
        water = [tracers[name] for name in WATER] if self._moist else []
        passive = [] if self._moist else list(tracers.values())[: len(WATER)]
        relaxed = [temperature, vertical_wind, *water, *passive]
        mixed = [self._copy(q) for q in relaxed]
        mixed_wind = Pair(self._copy(eastward_wind), self._copy(northward_wind))
        mixed_temperature, mixed_vertical_wind, *mixed_tracers = mixed
        mixed_water = mixed_tracers if self._moist else [self._copy(None) for _ in WATER]

        critical, exchanged = space.scratch(CELLS), space.scratch(CELLS)
        critical_richardson(pressure_thickness, log_pressure, self._enhancement, critical, on=on)
        for strength in SWEEP_STRENGTHS:
            mix_upwards(
                mixed_temperature,
                *mixed_wind,
                mixed_vertical_wind,
                *mixed_water,
                exchanged,
                pressure_thickness,
                height_thickness,
                exner,
                critical,
                strength,
                self._too_cold,
                self._too_warm,
                on=on,
            )
            for q in mixed_tracers[len(water) :]:
                follow_mixing(q, exchanged, pressure_thickness, on=on)

        for q, target in zip(relaxed, mixed, strict=True):
            relax(q, target, dt / self._time_scale, on=on)
        winds = eastward_wind, northward_wind
        for wind, target, component in zip(winds, mixed_wind, tendency, strict=True):
            relaxation_rate(wind, target, component, 1.0 / self._time_scale, on=on)
        return tendency

    def _copy(self, q: Array | None) -> Array:
        """A working copy of the layers that mix; zeros for a field that is absent."""
        copy, on = self._space.scratch(CELLS), CELLS.levels(0, self._layers)
        if q is None:
            self._space.fill(copy, 0.0, on=on)
        else:
            self._space.copy(q, copy, on=on)
        return copy
