"""Scatter, gather and halo updates between ranks that hold one subtile each."""

from collections.abc import Mapping, MutableMapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, Generic, Self, TypeVar

import numpy as np
from numpy.typing import DTypeLike

from outpace.util.arrays import dimensions
from outpace.util.arrays.dimensions import ROOT_RANK
from outpace.util.arrays.quantity import Quantity, QuantityHaloSpec, QuantityMetadata, to_host
from outpace.util.pace.halo_updater import HaloUpdater
from outpace.util.pace.partitioner import Boundary, CubedSpherePartitioner, TilePartitioner
from outpace.util.parallel.comms.protocol import Request, subgroup
from outpace.util.parallel.timer import NullTimer, Timer

# Quantities by name, and perhaps "time".
State = MutableMapping[str, Any]
Quantities = Quantity | Sequence[Quantity]
AnyPartitioner = TypeVar("AnyPartitioner", TilePartitioner, CubedSpherePartitioner)


class Communicator(Generic[AnyPartitioner]):
    """What the tile and cube communicators share.

    Args:
        comm: an mpi4py communicator, or one of the stand-ins in `outpace.util.parallel.comms`.
        partitioner: says what each rank holds.
        force_cpu: has no effect, since messages always pass through host memory.
        timer: takes the times "pack", "Isend", "Irecv", "wait" and "unpack" of halo updates,
            and "halo_exchange_global", which holds them all.
    """

    # The dimensions that whole-domain data has in front of a rank's.
    _leading_dims: tuple[str, ...] = ()

    def __init__(
        self,
        comm: Any,
        partitioner: AnyPartitioner,
        force_cpu: bool = False,
        timer: Timer | None = None,
    ) -> None:
        self.comm = comm
        self.partitioner: AnyPartitioner = partitioner
        self.timer = NullTimer() if timer is None else timer

    @property
    def rank(self) -> int:
        return self.comm.Get_rank()

    @cached_property
    def boundaries(self) -> dict[int, Boundary]:
        """This rank's neighbours by boundary type; a cube corner has no entry."""
        found = (self.partitioner.boundary(kind, self.rank) for kind in dimensions.BOUNDARY_TYPES)
        return {boundary.boundary_type: boundary for boundary in found if boundary is not None}

    def scatter(
        self, send_quantity: Quantity | None = None, recv_quantity: Quantity | None = None
    ) -> Quantity:
        """Give each rank its part of the root's quantity, in `recv_quantity` if there is one."""
        pieces: np.ndarray | None = None
        description: Any = None
        if self.rank == ROOT_RANK:
            if send_quantity is None:
                raise TypeError("the root rank must give send_quantity")
            whole = to_host(send_quantity.view[:])
            parts = [whole[index] for index in self._slices(send_quantity)]
            if len({part.shape for part in parts}) > 1:
                raise NotImplementedError("cannot scatter to subtiles of unequal size")
            pieces = np.array(parts, order="C")
            dims = send_quantity.dims[len(self._leading_dims) :]
            part = replace(send_quantity.metadata, dims=dims, extent=pieces.shape[1:])
            description = part, send_quantity.attrs
        metadata, attrs = self.comm.bcast(description, root=ROOT_RANK)
        piece = np.empty(metadata.extent, metadata.dtype)
        self.comm.Scatter(pieces, piece, root=ROOT_RANK)
        result = _receiver(recv_quantity, metadata, attrs)
        result.view[:] = result.np.asarray(piece)
        return result

    def gather(
        self, send_quantity: Quantity, recv_quantity: Quantity | None = None
    ) -> Quantity | None:
        """Join all ranks' parts on the root, in `recv_quantity` if there is one; None elsewhere."""
        metadata = replace(
            send_quantity.metadata,
            dims=self._leading_dims + send_quantity.dims,
            extent=self.partitioner.global_extent(send_quantity.metadata),
        )
        piece: np.ndarray = np.asarray(to_host(send_quantity.view[:]), order="C")
        if self.rank != ROOT_RANK:
            self.comm.Gather(piece, None, root=ROOT_RANK)
            return None
        pieces = np.empty((self.partitioner.total_ranks, *piece.shape), piece.dtype)
        self.comm.Gather(piece, pieces, root=ROOT_RANK)
        result = _receiver(recv_quantity, metadata, send_quantity.attrs)
        # In ascending order, so that a shared point ends up with the value from its high side.
        for index, part in zip(self._slices(metadata), pieces, strict=True):
            result.view[index] = result.np.asarray(part)
        return result

    def scatter_state(
        self, send_state: Mapping[str, Any] | None = None, recv_state: State | None = None
    ) -> State:
        """`scatter` every quantity, reusing those in `recv_state`; the time goes to all ranks."""
        if self.rank == ROOT_RANK and send_state is None:
            raise TypeError("the root rank must give send_state")
        sent = send_state or {}
        contents = [name for name in sent if name != "time"], sent.get("time")
        names, time = self.comm.bcast(contents, root=ROOT_RANK)
        state = {} if recv_state is None else recv_state
        for name in names:
            state[name] = self.scatter(sent.get(name), state.get(name))
        if time is not None:
            state["time"] = time
        return state

    def gather_state(
        self,
        send_state: Mapping[str, Any] | None = None,
        recv_state: State | None = None,
        transfer_type: DTypeLike | None = None,
    ) -> State | None:
        """`gather` every quantity, converted to `transfer_type` first; None away from the root."""
        if send_state is None:
            raise TypeError("every rank must give send_state")
        state = {} if recv_state is None else recv_state
        gathered = {"time": send_state["time"]} if "time" in send_state else {}
        for name in sorted(send_state.keys() - {"time"}):
            quantity = send_state[name]
            if transfer_type is not None:
                converted = replace(quantity.metadata, dtype=transfer_type)
                quantity = _receiver(None, converted, quantity.attrs)
                quantity.view[:] = send_state[name].view[:]
            gathered[name] = self.gather(quantity, state.get(name))
        if self.rank != ROOT_RANK:
            return None
        state.update((name, gathered[name]) for name in send_state)
        return state

    def halo_update(self, quantity: Quantities, n_points: int) -> None:
        """Fill `n_points` of the halo of one quantity or several, except beyond cube corners."""
        self.start_halo_update(quantity, n_points).wait()

    def start_halo_update(self, quantity: Quantities, n_points: int) -> Request:
        quantities = _listed(quantity)
        updater = self.get_scalar_halo_updater([each.halo_spec(n_points) for each in quantities])
        updater.start(quantities)
        return updater

    def vector_halo_update(
        self, x_quantity: Quantities, y_quantity: Quantities, n_points: int
    ) -> None:
        """`halo_update` for vectors, whose components turn with the tiles."""
        self.start_vector_halo_update(x_quantity, y_quantity, n_points).wait()

    def start_vector_halo_update(
        self, x_quantity: Quantities, y_quantity: Quantities, n_points: int
    ) -> Request:
        x, y = _listed(x_quantity), _listed(y_quantity)
        updater = self.get_vector_halo_updater(
            [each.halo_spec(n_points) for each in x], [each.halo_spec(n_points) for each in y]
        )
        updater.start(x, y)
        return updater

    def synchronize_vector_interfaces(self, x_quantity: Quantity, y_quantity: Quantity) -> None:
        """Make south and west edge values overwrite the neighbour's copy of them."""
        self.start_synchronize_vector_interfaces(x_quantity, y_quantity).wait()

    def start_synchronize_vector_interfaces(
        self, x_quantity: Quantity, y_quantity: Quantity
    ) -> Request:
        x, y = [x_quantity.halo_spec(0)], [y_quantity.halo_spec(0)]
        updater = HaloUpdater(self.comm, self.partitioner, x, y, self.timer, synchronize=True)
        updater.start([x_quantity], [y_quantity])
        return updater

    def get_scalar_halo_updater(self, specifications: Sequence[QuantityHaloSpec]) -> HaloUpdater:
        self._check_halo_layout()
        return HaloUpdater(self.comm, self.partitioner, specifications, None, self.timer)

    def get_vector_halo_updater(
        self,
        specifications_x: Sequence[QuantityHaloSpec],
        specifications_y: Sequence[QuantityHaloSpec],
    ) -> HaloUpdater:
        self._check_halo_layout()
        return HaloUpdater(
            self.comm, self.partitioner, specifications_x, specifications_y, self.timer
        )

    def _check_halo_layout(self) -> None:
        if not self.partitioner.topology.has_edges and min(self.partitioner.layout) < 3:
            raise NotImplementedError(
                "halo updates on a single tile need a layout of at least (3, 3), "
                f"not {self.partitioner.layout}"
            )

    def _slices(self, whole: Quantity | QuantityMetadata) -> list[tuple]:
        return [
            self.partitioner.subtile_slice(rank, whole.dims, whole.extent, overlap=True)
            for rank in range(self.partitioner.total_ranks)
        ]


class TileCommunicator(Communicator[TilePartitioner]):
    """Communication within one tile. For halo updates the tile wraps round on itself."""

    @classmethod
    def from_layout(
        cls, comm: Any, layout: Sequence[int], force_cpu: bool = False, timer: Timer | None = None
    ) -> Self:
        return cls(comm, TilePartitioner(layout), force_cpu, timer)

    @property
    def tile(self) -> Self:
        return self


class CubedSphereCommunicator(Communicator[CubedSpherePartitioner]):
    """Communication over the cube. Whole-cube data has the tile as its first dimension."""

    _leading_dims = (dimensions.TILE_DIM,)

    def __init__(
        self,
        comm: Any,
        partitioner: CubedSpherePartitioner,
        force_cpu: bool = False,
        timer: Timer | None = None,
    ) -> None:
        if comm.Get_size() != partitioner.total_ranks:
            raise ValueError(
                f"layout {partitioner.layout} needs {partitioner.total_ranks} ranks, "
                f"but the communicator has {comm.Get_size()}"
            )
        super().__init__(comm, partitioner, force_cpu, timer)

    @classmethod
    def from_layout(
        cls, comm: Any, layout: Sequence[int], force_cpu: bool = False, timer: Timer | None = None
    ) -> Self:
        return cls(comm, CubedSpherePartitioner(TilePartitioner(layout)), force_cpu, timer)

    @cached_property
    def tile(self) -> TileCommunicator:
        """The ranks on this rank's tile. Under MPI, all ranks must first use it together."""
        size = self.partitioner.tile.total_ranks
        tile, rank = divmod(self.rank, size)
        return TileCommunicator(subgroup(self.comm, tile, rank, size), self.partitioner.tile)


def _listed(quantities: Quantities) -> list[Quantity]:
    return [quantities] if isinstance(quantities, Quantity) else list(quantities)


def _receiver(given: Quantity | None, metadata: QuantityMetadata, attrs: dict) -> Quantity:
    """`given` if it has the right extent, or a new quantity without halos."""
    if given is not None:
        if given.extent != metadata.extent:
            raise ValueError(f"data of extent {metadata.extent} does not fit {given}")
        return given
    data = metadata.np.zeros(metadata.extent, metadata.dtype)
    quantity = Quantity(data, metadata.dims, metadata.units, gt4py_backend=metadata.gt4py_backend)
    quantity.attrs = attrs
    return quantity
