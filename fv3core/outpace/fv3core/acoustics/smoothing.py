"""Horizontal smoothing of a cell field by second-order diffusion."""

from itertools import product

from outpace.dsl import CELLS, Array, Domain
from outpace.fv3core.acoustics.operators import subtract
from outpace.fv3core.grid import Grid
from outpace.fv3core.transport.laplacian import Laplacian
from outpace.util.arrays.dimensions import N_HALO_DEFAULT
from outpace.util.mesh.decomposition import Decomposition, Stagger
from outpace.util.mesh.gather import Gather


class Smoother:
    """Smooths a field in place, after updating its halo. Fortran FV3: `del2_cubed`.

    Args:
        strength: the diffusivity of one pass over the smallest cell area; stable below 0.25.
        passes: each uses up one halo cell, so more than three count as three.
    """

    def __init__(self, grid: Grid, strength: float, passes: int) -> None:
        self._space = grid.space
        self._passes = min(passes, N_HALO_DEFAULT)
        self._laplacian = Laplacian.of_cells(grid, strength * grid.min_area)
        self._corner_mean = _cube_corner_mean(grid.space.decomposition)

    def __call__(self, q: Array, on: Domain = CELLS) -> None:
        """`on` is `CELLS` on any levels."""
        space = self._space
        if self._passes > 0:
            space.exchange(q, width=self._passes)
        for halo in reversed(range(self._passes)):
            space.gather(self._corner_mean, q, on=on)
            loss = space.scratch(CELLS)
            self._laplacian.apply(q, loss, on, halo)
            subtract(q, loss, on=on.grow(halo))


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
