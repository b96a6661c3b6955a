"""The index space on which one patch's metric terms are computed."""

import numpy as np
from numpy.typing import NDArray

from outpace.fv3core.grid.sphere import Values
from outpace.util.arrays.dimensions import N_HALO_DEFAULT
from outpace.util.mesh.decomposition import Decomposition, Patch, Stagger

HALO = N_HALO_DEFAULT
_REACH = HALO + 1


def tile_indices(decomposition: Decomposition) -> tuple[Values, Values]:
    """The index in the tile of every point of the patches and their halos."""
    local = np.mgrid[-HALO : decomposition.nx + HALO + 1, -HALO : decomposition.ny + HALO + 1]
    first = np.array([(patch.i0, patch.j0) for patch in decomposition.patches], dtype=np.float64)
    i, j = first.T[:, :, None, None] + local[:, None]
    return i, j


def shifted(values: Values, axis: int, offset: int) -> Values:
    """The values found `offset` points further along a horizontal axis. Spoils the last of them."""
    return np.roll(values, -offset, axis=axis - 2)


class Window:
    """A patch with its halo and one more ring of points, which `shifted` may spoil.

    Arrays on a window have x and y as their last two axes, whatever their staggering.

    Attributes:
        tile: the patch's tile, from 0.
        size: cells along a tile's edge.
        index: for each axis, the index in the tile; it broadcasts against the arrays.
    """

    def __init__(self, decomposition: Decomposition, patch: Patch) -> None:
        self.tile = patch.tile
        self.size = decomposition.nx_tile
        self._first = (patch.i0, patch.j0)
        self._cells = (decomposition.nx, decomposition.ny)
        i, j = (
            np.arange(first - _REACH, first + cells + _REACH + 1)
            for first, cells in zip(self._first, self._cells, strict=True)
        )
        self.index = (i[:, None], j[None, :])

    def on_edge(self, axis: int) -> NDArray[np.bool_]:
        """Where a face or corner lies on a tile edge that cuts the axis."""
        return (self.index[axis] == 0) | (self.index[axis] == self.size)

    def trim(self, values: Values) -> Values:
        """Drop the outer ring."""
        return values[..., 1:-1, 1:-1]

    def fill_cube_corners(
        self,
        values: Values,
        stagger: Stagger,
        axis: int,
        twin: Values | None = None,
        mirrored_twin: Values | None = None,
    ) -> Values:
        """A copy of `values` in which the blocks of halo beyond the cube's corners are filled.

        Only three tiles meet at a cube corner, so no cells lie diagonally beyond it. Each block
        gets what one finds on walking into it along `axis`: the other halo strip, turned by a
        quarter. Fortran FV3: `fill_corners`.

        Args:
            twin: the term that the turn changes into this one, if that is not itself.
            mirrored_twin: the same for the south-east and north-west corners, if it differs.
        """
        filled = values.copy()
        extra = (stagger.x, stagger.y)
        for sign_x, sign_y in ((1, 1), (1, -1), (-1, 1), (-1, -1)):
            signs = (sign_x, sign_y)
            if not all(self._touches_edge(along, signs[along]) for along in (0, 1)):
                continue
            source = values if twin is None else twin
            if sign_x != sign_y and mirrored_twin is not None:
                source = mirrored_twin
            x, y = np.meshgrid(*(np.arange(-1 - e, -2 * _REACH - 1, -2) for e in extra))
            turned = (y, -x) if axis == 0 else (-y, x)
            (i, j), (from_i, from_j) = self._locate((x, y), signs), self._locate(turned, signs)
            filled[..., i, j] = source[..., from_i, from_j]
        return filled

    def _touches_edge(self, axis: int, sign: int) -> bool:
        first = self._first[axis]
        return first == 0 if sign > 0 else first + self._cells[axis] == self.size

    def _locate(
        self, half_cells: tuple[NDArray[np.int_], NDArray[np.int_]], signs: tuple[int, int]
    ) -> list[NDArray[np.int_]]:
        """Array indices of points given in half cells from a cube corner, positive inwards."""
        return [
            _REACH + (0 if sign > 0 else cells) + (sign * offset) // 2
            for offset, sign, cells in zip(half_cells, signs, self._cells, strict=True)
        ]
