"""Where each transfer of an exchange lies in the messages between processes."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from outpace.dsl.runtime.devices import Host
from outpace.dsl.runtime.operations import ExchangeCall, Transfer
from outpace.dsl.runtime.scratch import Pool
from outpace.util.mesh.halo import Exchange, Message
from outpace.util.parallel.messages import Mailbox


class Parcel(NamedTuple):
    """One transfer's part of one message. `values` is shaped (level, point)."""

    transfer: Transfer
    message: Message
    values: np.ndarray


class _Post:
    """A communicator that gives MPI each buffer as the device wants it given."""

    def __init__(self, comm: Any, device: Host) -> None:
        self._comm, self._device = comm, device

    def Isend(self, buffer: np.ndarray, rank: int, tag: int) -> Any:
        return self._comm.Isend(self._device.for_mpi(buffer), rank, tag)

    def Irecv(self, buffer: np.ndarray, rank: int, tag: int) -> Any:
        return self._comm.Irecv(self._device.for_mpi(buffer), rank, tag)


class Mail:
    """The messages of one exchange: one to and from each neighbouring process."""

    def __init__(self, call: ExchangeCall, comm: object, pool: Pool) -> None:
        unit = min((buffer.dtype for buffer in call.buffers), key=lambda dtype: dtype.itemsize)
        sends, send_sizes = _lay_out(call, lambda table: table.sends, unit)
        receives, receive_sizes = _lay_out(call, lambda table: table.receives, unit)
        box = pool.shared(
            ("mail", unit, *send_sizes.items(), None, *receive_sizes.items()),
            lambda: Mailbox(
                _Post(comm, pool.device),
                send_sizes,
                receive_sizes,
                unit,
                None,
                pool.device.allocate_message,
            ),
        )
        self.start, self.wait = box.start, box.wait
        self.outgoing = [_parcel(box.outgoing, *entry) for entry in sends]
        self.incoming = [_parcel(box.incoming, *entry) for entry in receives]


def crosses_processes(call: ExchangeCall) -> bool:
    return any(t.table.sends or t.table.receives for t in call.transfers)


def _lay_out(
    call: ExchangeCall, messages: Callable[[Exchange], Iterable[Message]], unit: np.dtype
) -> tuple[list[tuple[Transfer, Message, slice]], dict[int, int]]:
    sizes: dict[int, int] = defaultdict(int)
    places = []
    # The widest type goes first, so that every parcel is aligned.
    for transfer in sorted(call.transfers, key=lambda t: -t.buffers[0].dtype.itemsize):
        for message in messages(transfer.table):
            start = sizes[message.rank]
            count = transfer.levels * len(message.points.i)
            sizes[message.rank] += count * transfer.buffers[0].dtype.itemsize // unit.itemsize
            places.append((transfer, message, slice(start, sizes[message.rank])))
    return places, dict(sizes)


def _parcel(
    buffers: dict[int, np.ndarray], transfer: Transfer, message: Message, place: slice
) -> Parcel:
    values = buffers[message.rank][place].view(transfer.buffers[0].dtype)
    return Parcel(transfer, message, values.reshape(transfer.levels, -1))
