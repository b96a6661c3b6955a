"""How tiles join: the cubed sphere, and one tile that wraps round on itself.

Positions are in *half cells* from a tile's south-west corner. Cell i has its centre at 2i + 1 and
its low face at 2i, so one map serves every staggering.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike


class Location(NamedTuple):
    """Where points lie, as arrays of one shape."""

    tile: np.ndarray
    x: np.ndarray
    y: np.ndarray
    # Clockwise quarter turns that take the original tile's axes onto this tile's: 0, 1 or 3.
    # In terms of this tile's components (X, Y), the original's are (Y, -X) for 1, (-Y, X) for 3.
    turns: np.ndarray
    # False in the quadrants beyond a cube corner, where only three tiles meet.
    exists: np.ndarray


@dataclass(frozen=True)
class Topology:
    """The tiles, and each one's `(neighbour, turns)` to the west, east, south and north."""

    neighbours: tuple[tuple[tuple[int, int], ...], ...]
    has_edges: bool

    @property
    def tiles(self) -> int:
        return len(self.neighbours)

    def locate(
        self, tile: ArrayLike, x: ArrayLike, y: ArrayLike, width: int, height: int
    ) -> Location:
        """Find the tile that holds each point, and the point's position there.

        A point on the rim of `tile` stays on it. All lengths are in half cells; points may lie up
        to one tile beyond the rim.
        """
        tile, x, y = np.broadcast_arrays(tile, x, y)
        step_x = (x > width).astype(int) - (x < 0)
        step_y = (y > height).astype(int) - (y < 0)
        return self.cross(tile, x, y, step_x, step_y, width, height)

    def cross(
        self,
        tile: np.ndarray,
        x: np.ndarray,
        y: np.ndarray,
        step_x: np.ndarray,
        step_y: np.ndarray,
        width: int,
        height: int,
    ) -> Location:
        """Express points in the coordinates of the tile one step (-1, 0 or 1 per axis) away."""
        moves = (step_x != 0) | (step_y != 0)
        side = np.where(step_x != 0, step_x > 0, 2 + (step_y > 0))
        neighbour, turns = np.moveaxis(np.array(self.neighbours)[tile, side], -1, 0)
        turns = np.where(moves, turns, 0)
        x, y = x - step_x * width, y - step_y * height
        return Location(
            tile=np.where(moves, neighbour, tile),
            x=np.select([turns == 1, turns == 3], [height - y, y], x),
            y=np.select([turns == 1, turns == 3], [x, width - x], y),
            turns=turns,
            exists=np.asarray((step_x == 0) | (step_y == 0) | (not self.has_edges)),
        )


def _cube_neighbours(tile: int) -> tuple[tuple[int, int], ...]:
    """The unfolded cube is a staircase: east from an even tile, north from an odd one."""
    steps = (
        [(-2, 1), (1, 0), (-1, 0), (2, 3)] if tile % 2 == 0 else [(-1, 0), (2, 1), (-2, 3), (1, 0)]
    )
    return tuple(((tile + step) % 6, turns) for step, turns in steps)


CUBE = Topology(tuple(_cube_neighbours(tile) for tile in range(6)), has_edges=True)
PERIODIC_PLANE = Topology((((0, 0),) * 4,), has_edges=False)


@dataclass(frozen=True)
class Tiling:
    """Tiles cut into rectangular patches, numbered along x, then y, then by tile.

    `x_cuts` and `y_cuts` are the cells at which patches start, followed by the size of the tile.
    """

    topology: Topology
    x_cuts: tuple[int, ...]
    y_cuts: tuple[int, ...]

    def bounds(self, patch: ArrayLike) -> tuple[np.ndarray, ...]:
        """Each patch's tile, first cell along x and y, and number of cells along x and y."""
        x_cuts, y_cuts = np.array(self.x_cuts), np.array(self.y_cuts)
        tile, row, column = np.unravel_index(np.asarray(patch), self._shape)
        return tile, x_cuts[column], y_cuts[row], np.diff(x_cuts)[column], np.diff(y_cuts)[row]

    def patch_at(self, tile: ArrayLike, i: ArrayLike, j: ArrayLike) -> np.ndarray:
        """The patch that holds each cell of a tile."""
        column = np.searchsorted(self.x_cuts, i, side="right") - 1
        row = np.searchsorted(self.y_cuts, j, side="right") - 1
        return np.ravel_multi_index((np.asarray(tile), row, column), self._shape)

    @property
    def _shape(self) -> tuple[int, int, int]:
        return self.topology.tiles, len(self.y_cuts) - 1, len(self.x_cuts) - 1
