"""Which part of a tile, or of the cube, each rank holds when it holds exactly one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, Self

from outpace.util.arrays import dimensions
from outpace.util.arrays.quantity import QuantityMetadata
from outpace.util.mesh.topology import CUBE, PERIODIC_PLANE, Tiling, Topology


@dataclass
class Boundary:
    """The neighbour across one side or corner of a rank, and how its axes are turned."""

    boundary_type: int
    from_rank: int
    to_rank: int
    n_clockwise_rotations: int


def get_tile_index(rank: int, total_ranks: int) -> int:
    """The tile of a rank, from 0."""
    if total_ranks % CUBE.tiles:
        raise ValueError(f"total_ranks must be a multiple of {CUBE.tiles}, not {total_ranks}")
    return rank // (total_ranks // CUBE.tiles)


def get_tile_number(rank: int, total_ranks: int) -> int:
    """The tile of a rank, from 1 as in Fortran file names."""
    return get_tile_index(rank, total_ranks) + 1


def layout_from_namelist(namelist: Mapping[str, Any]) -> tuple[int, int]:
    """The layout as (y, x); the Fortran gives x first."""
    x, y = namelist["fv_core_nml"]["layout"]
    return y, x


class TilePartitioner:
    """Cuts one tile, which wraps round on itself, among ranks.

    Args:
        layout: ranks along (y, x).
        edge_interior_ratio: the wanted width of the subtiles at the tile's rim, relative to the
            others. It is met as nearly as whole cells allow.
    """

    topology = PERIODIC_PLANE

    def __init__(self, layout: Sequence[int], edge_interior_ratio: float = 1.0) -> None:
        if len(layout) != 2 or min(layout) < 1:
            raise ValueError(f"layout must be two positive numbers of ranks, not {layout}")
        if edge_interior_ratio <= 0:
            raise ValueError(f"edge_interior_ratio must be positive, not {edge_interior_ratio}")
        self.layout = (layout[0], layout[1])
        self.edge_interior_ratio = edge_interior_ratio

    @classmethod
    def from_namelist(cls, namelist: Mapping[str, Any]) -> Self:
        return cls(layout_from_namelist(namelist))

    @property
    def tile(self) -> Self:
        return self

    @property
    def total_ranks(self) -> int:
        return self.layout[0] * self.layout[1]

    def tile_index(self, rank: int) -> int:
        return 0

    def subtile_index(self, rank: int) -> tuple[int, int]:
        """A rank's place (j, i) in its tile, from the south-west."""
        return divmod(rank % self.total_ranks, self.layout[1])

    def on_tile_top(self, rank: int) -> bool:
        return self.subtile_index(rank)[0] == self.layout[0] - 1

    def on_tile_bottom(self, rank: int) -> bool:
        return self.subtile_index(rank)[0] == 0

    def on_tile_left(self, rank: int) -> bool:
        return self.subtile_index(rank)[1] == 0

    def on_tile_right(self, rank: int) -> bool:
        return self.subtile_index(rank)[1] == self.layout[1] - 1

    def subtile_slice(
        self,
        rank: int,
        global_dims: Sequence[str],
        global_extent: Sequence[int],
        overlap: bool = False,
    ) -> tuple[slice, ...]:
        """The index of a rank's part of a tile's data; a tile dimension is left out.

        Without `overlap`, an interface point that two ranks share goes to that on its high side.
        """
        slices = []
        for dim, length in zip(global_dims, global_extent, strict=True):
            if dim in dimensions.HORIZONTAL_DIMS:
                axis, extra = dim in dimensions.X_DIMS, dim in dimensions.INTERFACE_DIMS
                cuts, place = self.cuts(length - extra, axis), self.subtile_index(rank)[axis]
                keeps_last = extra and (overlap or place == self.layout[axis] - 1)
                slices.append(slice(cuts[place], cuts[place + 1] + keeps_last))
            elif dim != dimensions.TILE_DIM:
                slices.append(slice(0, length))
        return tuple(slices)

    def subtile_extent(self, global_metadata: QuantityMetadata, rank: int) -> tuple[int, ...]:
        """The extent of a rank's part of a whole tile's, or cube's, quantity."""
        slices = self.subtile_slice(rank, global_metadata.dims, global_metadata.extent, True)
        return tuple(part.stop - part.start for part in slices)

    def global_extent(self, rank_metadata: QuantityMetadata) -> tuple[int, ...]:
        """The extent of the whole tile, given that of one rank's quantity."""
        if self.edge_interior_ratio != 1.0:
            raise NotImplementedError("unequal subtiles do not tell the extent of their tile")
        extent = []
        for dim, length in zip(rank_metadata.dims, rank_metadata.extent, strict=True):
            if dim in dimensions.HORIZONTAL_DIMS:
                extra = dim in dimensions.INTERFACE_DIMS
                length = (length - extra) * self.layout[dim in dimensions.X_DIMS] + extra
            extent.append(length)
        return tuple(extent)

    def boundary(self, boundary_type: int, rank: int) -> Boundary | None:
        return _boundary(self.topology, self.layout, boundary_type, rank)

    def cuts(self, cells: int, axis: int) -> tuple[int, ...]:
        """Where subtiles start along y (axis 0) or x (axis 1), followed by `cells`."""
        parts = self.layout[axis]
        inner = parts - 2
        if inner < 1:
            sizes = [cells // parts] * parts
        else:
            ratio = self.edge_interior_ratio
            wanted = round(cells * ratio / (inner + 2 * ratio))
            possible = range(1, (cells - inner) // 2 + 1)
            fits = [rim for rim in possible if (cells - 2 * rim) % inner == 0]
            rim = max((rim for rim in fits if rim <= wanted), default=min(fits, default=0))
            sizes = [rim, *[(cells - 2 * rim) // inner] * inner, rim]
        if cells % 2 == 1 and parts % 2 == 0:  # in Pace's words, which programs may match
            raise ValueError(
                f"Cannot find valid decomposition for odd ({cells}) gridpoints "
                f"along an even count ({parts}) of ranks."
            )
        if sum(sizes) != cells or (cells > 0 and min(sizes) < 1):
            raise ValueError(
                f"cannot find a valid decomposition of {cells} cells over {parts} ranks "
                f"along {'yx'[axis]}"
            )
        return tuple(accumulate(sizes, initial=0))


class CubedSpherePartitioner:
    """Cuts each of the cube's six tiles as `tile` does. Ranks count through tile 0 first."""

    topology = CUBE

    def __init__(self, tile: TilePartitioner) -> None:
        if not isinstance(tile, TilePartitioner):
            raise TypeError(f"tile must be a TilePartitioner, not {type(tile).__name__}")
        self.tile = tile

    @classmethod
    def from_namelist(cls, namelist: Mapping[str, Any]) -> Self:
        return cls(TilePartitioner.from_namelist(namelist))

    @property
    def layout(self) -> tuple[int, int]:
        return self.tile.layout

    @property
    def total_ranks(self) -> int:
        return CUBE.tiles * self.tile.total_ranks

    def tile_index(self, rank: int) -> int:
        return rank // self.tile.total_ranks

    def tile_root_rank(self, rank: int) -> int:
        """The first rank on this rank's tile."""
        return self.tile_index(rank) * self.tile.total_ranks

    def subtile_slice(
        self,
        rank: int,
        global_dims: Sequence[str],
        global_extent: Sequence[int],
        overlap: bool = False,
    ) -> tuple[int | slice, ...]:
        """The index of a rank's part of the cube's data, whose first dimension is the tile."""
        if tuple(global_dims[:1]) != (dimensions.TILE_DIM,):
            raise NotImplementedError(
                f"data on the whole cube must have {dimensions.TILE_DIM!r} as its first dimension, "
                f"unlike {tuple(global_dims)}"
            )
        within = self.tile.subtile_slice(rank, global_dims, global_extent, overlap)
        return (self.tile_index(rank), *within)

    def subtile_extent(self, cube_metadata: QuantityMetadata, rank: int) -> tuple[int, ...]:
        """The extent of a rank's part of the cube's quantity; it has no tile dimension."""
        return self.tile.subtile_extent(cube_metadata, rank)

    def global_extent(self, rank_metadata: QuantityMetadata) -> tuple[int, ...]:
        """The extent of the whole cube, tile first, given that of one rank's quantity."""
        return (CUBE.tiles, *self.tile.global_extent(rank_metadata))

    def boundary(self, boundary_type: int, rank: int) -> Boundary | None:
        """None at a corner of the cube."""
        if self.layout[0] != self.layout[1]:
            raise NotImplementedError(
                f"with layout {self.layout}, which is not square, a side has no single neighbour"
            )
        return _boundary(self.topology, self.layout, boundary_type, rank)


Partitioner = TilePartitioner | CubedSpherePartitioner


def _boundary(
    topology: Topology, layout: tuple[int, int], boundary_type: int, rank: int
) -> Boundary | None:
    if boundary_type not in dimensions.BOUNDARY_STEPS:
        raise ValueError(f"{boundary_type!r} is not one of BOUNDARY_TYPES")
    step_x, step_y = dimensions.BOUNDARY_STEPS[boundary_type]
    rows, columns = layout
    one_cell_each = Tiling(topology, tuple(range(columns + 1)), tuple(range(rows + 1)))
    tile, i, j, _, _ = one_cell_each.bounds(rank)
    there = topology.locate(tile, 2 * (i + step_x) + 1, 2 * (j + step_y) + 1, 2 * columns, 2 * rows)
    if not there.exists:
        return None
    neighbour = one_cell_each.patch_at(there.tile, there.x // 2, there.y // 2)
    return Boundary(boundary_type, rank, int(neighbour), int(there.turns))
