"""Horizontal transport of tracers by the mass fluxes that the acoustic steps added up."""

from collections.abc import Sequence

import numpy as np
from gt4py.cartesian.gtscript import PARALLEL, computation, interval

from outpace.dsl import (
    AXES,
    CELLS,
    Array,
    Field,
    Int,
    IntProfile,
    Pair,
    Profile,
    Surface,
    across,
    faces,
    stencil,
)
from outpace.fv3core.grid import Grid
from outpace.fv3core.options import DynamicsOptions
from outpace.fv3core.transport import Diffusion, Transport
from outpace.fv3core.transport.continuity import advance_mass, convergence

_WEAKEST_DAMPING = 1.0e-4

# Each acoustic step moves the air by less than a cell, so only a run that has blown up gets here.
_BLOWN_UP_COURANT = 1000.0


@stencil
def limiting_courant_number(
    x_courant: Field,
    y_courant: Field,
    limit: Field,
    cell_sin: Surface,
    level: IntProfile,
    first_cautious_level: Int,
) -> None:
    """The larger Courant number, with a margin for skewed cells on all but the highest levels."""
    with computation(PARALLEL), interval(...):
        larger = max(abs(x_courant), abs(y_courant))
        limit = larger + 1.0 - cell_sin if level >= first_cautious_level else larger


@stencil
def share_of_motion(
    total_courant: Field,
    courant: Field,
    swept_area: Field,
    share: Profile,
    cell_width: Surface,
    face_length: Surface,
    low_side_sin: Surface,
    high_side_sin: Surface,
) -> None:
    """One substep's Courant number, and the area of the upwind cell that crosses the face."""
    from __externals__ import axis

    with computation(PARALLEL), interval(...):
        if total_courant > 0.0:
            total_area = (
                total_courant * cell_width[axis - 1] * face_length * high_side_sin[axis - 1]
            )
        else:
            total_area = total_courant * cell_width * face_length * low_side_sin
        courant = total_courant * share
        swept_area = total_area * share


@stencil
def share_of_flux(total: Field, flux: Field, share: Profile) -> None:
    with computation(PARALLEL), interval(...):
        flux = total * share


@stencil
def move_tracer(
    tracer: Field,
    thickness: Field,
    new_thickness: Field,
    x_flux: Field,
    y_flux: Field,
    inverse_area: Surface,
    share: Profile,
) -> None:
    """Levels that have finished their substeps keep their values."""
    with computation(PARALLEL), interval(...):
        mass = tracer * thickness + convergence(x_flux, y_flux, inverse_area)
        if share != 0.0:
            tracer = mass / new_thickness


class TracerTransport:
    """Moves any number of tracers through one remapping step, conserving their mass.

    Each level takes the fewest equal substeps that keep its Courant numbers below one, anywhere
    on the grid. All levels loop as often as the fastest needs, and the finished ones sit out.
    As in FV3, `trdm2` damps the tracers in the first substep, and on the sphere only if
    `z_tracer` is off; that is the one difference between `tracer_2d_1L` and `tracer_2d`.
    """

    def __init__(self, grid: Grid, options: DynamicsOptions) -> None:
        self._grid = grid
        self._space = space = grid.space
        self._transport = Transport(grid, options.hord_tr)
        self._damping = None
        if options.trdm2 > _WEAKEST_DAMPING and not (
            options.z_tracer and space.decomposition.has_edges
        ):
            diffusivity = options.trdm2 * grid.min_area
            self._damping = Diffusion(grid, [options.nord_tr] * space.nz, [diffusivity] * space.nz)
        self._share = space.profile(np.ones(space.nz))
        self._remaining = np.ones(space.nz, dtype=int)

    def __call__(
        self,
        tracers: Sequence[Array],
        thickness: Array,
        mass_flux: Pair[Array],
        courant: Pair[Array],
    ) -> None:
        """Advance `tracers` in place; their halos are updated here.

        Args:
            tracers: amounts per unit mass of air.
            thickness: pressure thickness before the acoustic steps, in Pa (`dp1`). Overwritten.
            mass_flux: through faces, summed over the acoustic steps, in Pa m2 (`mfx`, `mfy`).
            courant: summed likewise, with three halo points across its axis (`cx`, `cy`).
        """
        if not tracers:
            return
        space, grid = self._space, self._grid
        limit = space.scratch(CELLS)
        limiting_courant_number(
            *courant, limit, grid.cell_sin, space.level, space.nz // 6 - 1, on=CELLS
        )
        space.host(lambda: self._plan_substeps(space.level_maxima(limit)), limit, self._share)

        space.exchange(*tracers, *([thickness] if self._damping else []))
        self._substep(tracers, thickness, mass_flux, courant, first=True)
        for _ in space.repeat(lambda: int(self._remaining.max()) - 1):
            space.host(self._retire_finished_levels, self._share)
            space.exchange(*tracers)
            self._substep(tracers, thickness, mass_flux, courant, first=False)

    def _plan_substeps(self, limit: np.ndarray) -> None:
        """A level that has blown up gets NaN tracers, in place of an endless loop."""
        peak = np.nan_to_num(limit.astype(np.float64), nan=np.inf)
        peak = self._space.decomposition.maximum(peak)
        sane = peak < _BLOWN_UP_COURANT
        self._remaining = (1.0 + np.where(sane, peak, 0.0)).astype(int)
        self._share.data[: len(peak)] = np.where(sane, 1.0 / self._remaining, np.nan)

    def _retire_finished_levels(self) -> None:
        self._remaining -= 1
        self._share.data[np.flatnonzero(self._remaining == 0)] = 0.0

    def _substep(
        self,
        tracers: Sequence[Array],
        thickness: Array,
        total_mass_flux: Pair[Array],
        total_courant: Pair[Array],
        first: bool,
    ) -> None:
        space, grid, share = self._space, self._grid, self._share
        courant, swept_area, mass_flux = (
            Pair(*(space.scratch(faces(axis)) for axis in AXES)) for _ in range(3)
        )
        for axis in AXES:
            share_of_motion(
                total_courant[axis],
                courant[axis],
                swept_area[axis],
                share,
                grid.cell_width[axis],
                grid.face_length[axis],
                grid.low_side_sin[axis],
                grid.high_side_sin[axis],
                on=faces(axis).grow_along(across(axis), 3),
                axis=axis,
            )
            share_of_flux(total_mass_flux[axis], mass_flux[axis], share, on=faces(axis))

        # The previous substep is added only now, so that a single one writes no thickness.
        if not first:
            advance_mass(thickness, *mass_flux, thickness, grid.inverse_area, on=CELLS)
        new_thickness = space.scratch(CELLS)
        advance_mass(thickness, *mass_flux, new_thickness, grid.inverse_area, on=CELLS)
        for tracer in tracers:
            flux = self._transport(tracer, courant, swept_area, mass_flux)
            if first and self._damping:
                self._damping.add_fluxes(tracer, flux, mass=thickness)
            move_tracer(tracer, thickness, new_thickness, *flux, grid.inverse_area, share, on=CELLS)
