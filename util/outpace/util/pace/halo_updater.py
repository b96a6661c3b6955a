"""Halo updates for ranks that hold one subtile each, on the tables of `outpace.util.mesh.halo`."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from outpace.util.arrays import dimensions
from outpace.util.arrays.quantity import Quantity, QuantityHaloSpec
from outpace.util.errors import OutOfBoundsError
from outpace.util.mesh.corners import scalar_fill_table
from outpace.util.mesh.decomposition import CubeCorner, Stagger
from outpace.util.mesh.halo import Exchange, halo_tables, synchronization_tables
from outpace.util.mesh.topology import Tiling
from outpace.util.mesh.transfer import Block, Group, Transfer, gather_blocks
from outpace.util.pace.partitioner import Partitioner, TilePartitioner
from outpace.util.parallel.timer import Timer

Described = Quantity | QuantityHaloSpec

#: The time that holds all the others of an update.
_WHOLE = "halo_exchange_global"


class HaloUpdater:
    """Updates quantities that match its specifications, again and again, with the same buffers.

    Get one from a communicator. All its quantities travel in one message per neighbour.
    """

    def __init__(
        self,
        comm: Any,
        partitioner: Partitioner,
        specifications_x: Sequence[QuantityHaloSpec],
        specifications_y: Sequence[QuantityHaloSpec] | None,
        timer: Timer,
        *,
        synchronize: bool = False,
    ) -> None:
        self._comm = comm
        self._timer = timer
        self._specifications = _components(specifications_x, specifications_y)
        if not self._specifications:
            raise ValueError("a halo update needs at least one quantity")
        self._tables = [
            _table(partitioner, comm.Get_rank(), specifications, synchronize)
            for specifications in self._specifications
        ]
        self._transfer: Transfer | None = None

    def update(
        self, quantities_x: Sequence[Quantity], quantities_y: Sequence[Quantity] | None = None
    ) -> None:
        self.start(quantities_x, quantities_y)
        self.wait()

    def start(
        self, quantities_x: Sequence[Quantity], quantities_y: Sequence[Quantity] | None = None
    ) -> None:
        quantities = _components(quantities_x, quantities_y)
        given = [[_storage(each.halo_spec(0)) for each in group] for group in quantities]
        expected = [[_storage(each) for each in group] for group in self._specifications]
        if given != expected:
            raise ValueError(
                f"this updater is for (dims, extent, shape, dtype) {expected}, not {given}"
            )
        groups: list[Group] = [
            (table, [_block(each, group[0].dims) for each in group])
            for table, group in zip(self._tables, quantities, strict=True)
        ]
        if self._transfer is None:
            self._transfer = Transfer(self._comm, groups, self._timer)
        with self._timer.clock(_WHOLE):
            self._transfer.start(groups)

    def wait(self) -> None:
        if self._transfer is None:
            raise RuntimeError("no exchange is in flight: call start() before wait()")
        with self._timer.clock(_WHOLE):
            self._transfer.wait()


def fill_scalar_corners(
    quantity: Quantity, direction: str, tile_partitioner: TilePartitioner, rank: int, n_halo: int
) -> None:
    """Fill the halo beyond the tile's corners for an operator along `direction`, "x" or "y".

    The rest of the halo must be up to date.
    """
    if direction not in ("x", "y"):
        raise ValueError(f"direction must be 'x' or 'y', not {direction!r}")
    _check_halo(quantity, n_halo)
    stagger, nx, ny = _cells(quantity)
    along_x = {1: tile_partitioner.on_tile_left(rank), -1: tile_partitioner.on_tile_right(rank)}
    along_y = {1: tile_partitioner.on_tile_bottom(rank), -1: tile_partitioner.on_tile_top(rank)}
    corners = [
        CubeCorner(0, x, y, nx, ny) for x in along_x for y in along_y if along_x[x] and along_y[y]
    ]
    table = scalar_fill_table(corners, "xy".index(direction), stagger, fields=1, width=n_halo)
    gather_blocks(table, [_block(quantity, quantity.dims)])


def _components(x: Sequence[Any], y: Sequence[Any] | None) -> list[tuple[Any, ...]]:
    if y is None:
        return [(each,) for each in x]
    if len(x) != len(y):
        raise ValueError(f"{len(x)} x components do not pair with {len(y)} y components")
    return list(zip(x, y, strict=True))


def _storage(specification: QuantityHaloSpec) -> tuple:
    dims, extent, shape = specification.dims, specification.extent, specification.shape
    return tuple(dims), tuple(extent), tuple(shape), np.dtype(specification.dtype).name


def _horizontal_axes(dims: Sequence[str]) -> list[int]:
    x, y = (
        [axis for axis, dim in enumerate(dims) if dim in names]
        for names in (dimensions.X_DIMS, dimensions.Y_DIMS)
    )
    if len(x) != 1 or len(y) != 1:
        raise ValueError(f"a halo needs one x and one y dimension, unlike {tuple(dims)}")
    return x + y


def _cells(described: Described) -> tuple[Stagger, int, int]:
    """The staggering, and the cells along x and y."""
    x, y = _horizontal_axes(described.dims)
    on_faces = tuple(described.dims[axis] in dimensions.INTERFACE_DIMS for axis in (x, y))
    stagger = next(stagger for stagger in Stagger if stagger.value == on_faces)
    return stagger, described.extent[x] - stagger.x, described.extent[y] - stagger.y


def _block(quantity: Quantity, order: Sequence[str]) -> Block:
    """A view with x and y first, then the compute domain of the other dimensions in `order`."""
    x, y = _horizontal_axes(quantity.dims)
    others = [quantity.dims.index(dim) for dim in order if dim not in dimensions.HORIZONTAL_DIMS]
    domain = (
        slice(quantity.origin[axis], quantity.origin[axis] + quantity.extent[axis])
        for axis in others
    )
    data = quantity.data.transpose(x, y, *others)[None, :, :, *domain]
    return Block(data, quantity.origin[x], quantity.origin[y])


def _check_halo(described: Described, n_points: int) -> None:
    if n_points < 1:
        raise ValueError(f"cannot update {n_points} halo points: it takes at least one")
    for axis in _horizontal_axes(described.dims):
        low = described.origin[axis]
        halo = min(low, described.shape[axis] - low - described.extent[axis])
        if n_points > halo:
            raise OutOfBoundsError(
                f"cannot fill {n_points} points of a halo of {halo} along {described.dims[axis]}"
            )


def _table(
    partitioner: Partitioner, rank: int, components: Sequence[QuantityHaloSpec], synchronize: bool
) -> Exchange:
    staggers, nx, ny = zip(*map(_cells, components), strict=True)
    others = [
        {d: n for d, n in zip(c.dims, c.extent, strict=True) if d not in dimensions.HORIZONTAL_DIMS}
        for c in components
    ]
    if (nx[0], ny[0], others[0]) != (nx[-1], ny[-1], others[-1]):
        described = [dict(zip(c.dims, c.extent, strict=True)) for c in components]
        raise ValueError(f"the components of a vector lie on different grids: {described}")
    width = None if synchronize else components[0].n_points
    if width is not None:
        for component in components:
            _check_halo(component, width)
        if partitioner.tile.edge_interior_ratio != 1.0 and width > min(nx[0], ny[0]):
            raise OutOfBoundsError(f"a subtile of {nx[0]} by {ny[0]} cannot supply {width} points")
    return _cached_table(_tiling(partitioner, rank, nx[0], ny[0]), rank, staggers, width)


def _tiling(partitioner: Partitioner, rank: int, nx: int, ny: int) -> Tiling:
    """A cut of the tiles in which this rank has `nx` by `ny` cells.

    With unequal subtiles the true cut is unknown here, but any will do that is right about this
    rank's row and column: those fix the order and the size of its messages.
    """
    rows, columns = partitioner.layout
    x_sizes, y_sizes = [nx] * columns, [ny] * rows
    if partitioner.topology.has_edges and rows == columns:
        j, i = partitioner.tile.subtile_index(rank)
        on_rim = [place in (0, rows - 1) for place in range(rows)]
        x_sizes = y_sizes = [nx if rim == on_rim[i] else ny for rim in on_rim]
        square = y_sizes[j] == ny
    else:
        square = sum(x_sizes) == sum(y_sizes)
    if partitioner.topology.has_edges and not square:
        raise ValueError(
            f"subtiles of {nx} by {ny} cells (x, y) on layout {partitioner.layout} (y, x) "
            "do not make a square tile"
        )
    x_cuts, y_cuts = ((0, *np.cumsum(sizes).tolist()) for sizes in (x_sizes, y_sizes))
    return Tiling(partitioner.topology, x_cuts, y_cuts)


@lru_cache(maxsize=1024)
def _cached_table(tiling: Tiling, rank: int, staggers: Any, width: int | None) -> Exchange:
    if width is None:
        return synchronization_tables(tiling, [rank], np.asarray, staggers)
    return halo_tables(tiling, [rank], np.asarray, staggers, width)
