"""Horizontal smoothing of a cell field by second-order diffusion."""

from itertools import product

from gt4py.cartesian.gtscript import PARALLEL, computation, interval

from outpace.dsl import AXES, CELLS, Array, Domain, Field, Pair, Real, Surface, faces, stencil
from outpace.fv3core.acoustics.c_grid.step import net_inflow
from outpace.fv3core.grid import Grid
from outpace.util.constants import N_HALO_DEFAULT
from outpace.util.corners import scalar_corner_fill
from outpace.util.decomposition import Decomposition, Stagger
from outpace.util.gather import Gather


@stencil
def _down_gradient(q: Field, flux: Field, weight: Surface) -> None:
    from __externals__ import axis

    with computation(PARALLEL), interval(...):
        flux = weight * (q[axis - 1] - q)


@stencil
def _diffuse(
    q: Field, x_flux: Field, y_flux: Field, inverse_area: Surface, diffusivity: Real
) -> None:
    with computation(PARALLEL), interval(...):
        q = q + diffusivity * inverse_area * net_inflow(x_flux, y_flux)


class Smoother:
    """Smooths a field in place, after updating its halo. Fortran FV3: `del2_cubed`.

    Args:
        strength: the diffusivity of one pass over the smallest cell area; stable below 0.25.
        passes: each uses up one halo cell, so more than three count as three.
    """

    def __init__(self, grid: Grid, strength: float, passes: int) -> None:
        self._grid = grid
        self._diffusivity = strength * grid.metrics.min_area
        self._passes = min(passes, N_HALO_DEFAULT)
        decomposition = grid.space.decomposition
        self._corner_mean = _cube_corner_mean(decomposition)
        self._corner_fill = Pair(*(scalar_corner_fill(decomposition, n) for n in (0, 1)))

    def __call__(self, q: Array, on: Domain = CELLS) -> None:
        """`on` is `CELLS` on any levels."""
        grid, space = self._grid, self._grid.space
        if self._passes > 0:
            space.exchange(q, width=self._passes)
        for margin in reversed(range(self._passes)):
            space.gather(self._corner_mean, q, on=on)
            flux = Pair(*(space.scratch(faces(axis)) for axis in AXES))
            for axis in AXES:
                if margin > 0:
                    space.gather(self._corner_fill[axis], q, on=on)
                sides = on.grow(margin).grow_along(axis, (0, 1))
                _down_gradient(q, flux[axis], grid.diffusion_weight[axis], on=sides, axis=axis)
            _diffuse(q, *flux, grid.inverse_area, self._diffusivity, on=on.grow(margin))


def _cube_corner_mean(decomposition: Decomposition) -> Gather:
    """Gives the three cells that meet at a cube corner their mean."""
    cells = ((0, 0), (-1, 0), (0, -1))
    return Gather.from_terms(
        (
            (0, corner.patch, *corner.index(Stagger.CELL, *target)),
            1.0 / 3.0,
            (0, corner.patch, *corner.index(Stagger.CELL, *source)),
        )
        for corner in decomposition.cube_corners()
        for target, source in product(cells, cells)
    )
