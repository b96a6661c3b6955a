"""Application of gather and exchange tables to NumPy or CuPy arrays.

Arrays have the dimensions (patch, x, y, ...), with the first cell at (`origin`, `origin`) unless
they come as a `Block`.
"""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from outpace.util.arrays.dimensions import N_HALO_DEFAULT
from outpace.util.arrays.quantity import array_module, to_host
from outpace.util.mesh.gather import Gather, Points
from outpace.util.mesh.halo import Exchange, Message
from outpace.util.parallel.messages import Mailbox
from outpace.util.parallel.timer import NullTimer, Timer


class Block(NamedTuple):
    """An array of dimensions (patch, x, y, ...), and the position of its first cell."""

    data: Any
    i0: int
    j0: int


# The blocks of a scalar or a vector, with their table.
Group = tuple[Exchange, Sequence[Block]]


def apply_gather(gather: Gather, *arrays: Any, origin: int = N_HALO_DEFAULT) -> None:
    """Apply a table in place; its fields are positions in `arrays`."""
    gather_blocks(gather, [Block(array, origin, origin) for array in arrays])


def apply_exchange(
    exchange: Exchange, *arrays: Any, comm: Any = None, origin: int = N_HALO_DEFAULT
) -> None:
    """Apply an exchange in place. Pass the decomposition's `comm`, on every process."""
    groups = [(exchange, [Block(array, origin, origin) for array in arrays])]
    transfer = Transfer(comm, groups)
    transfer.start(groups)
    transfer.wait()


def gather_blocks(gather: Gather, blocks: Sequence[Block]) -> None:
    """`apply_gather` for arrays with origins of their own."""
    terms = _scaled(_read(blocks, gather.source), gather.weight)
    _, first, slot = np.unique(
        np.stack(gather.target), axis=1, return_index=True, return_inverse=True
    )
    sums = terms[first]
    later = np.setdiff1d(np.arange(len(terms)), first)
    if later.size:
        array_module(type(sums)).add.at(sums, slot[later], terms[later])
    _write(blocks, gather.target.select(first), sums)


class Transfer:
    """Runs the exchanges of several fields together, with one message per neighbour.

    It can be started again on any groups with the same tables, shapes and types.
    """

    def __init__(self, comm: Any, groups: Sequence[Group], timer: Timer | None = None) -> None:
        sends, receives = (
            {message.rank: part.stop for _, message, part in _parts(groups, outgoing)}
            for outgoing in (True, False)
        )
        if comm is None and (sends or receives):
            raise ValueError("this exchange involves other processes, so it needs `comm`")
        dtype = _dtype([block for _, blocks in groups for block in blocks])
        self._timer = timer or NullTimer()
        self._mailbox = Mailbox(comm, sends, receives, dtype, timer)
        self._groups: Sequence[Group] | None = None

    def start(self, groups: Sequence[Group]) -> None:
        if self._groups is not None:
            raise RuntimeError("this exchange is still in flight: call wait() before start()")
        with self._timer.clock("pack"):
            for blocks, message, part in _parts(groups, outgoing=True):
                values = to_host(_read(blocks, message.points))
                self._mailbox.outgoing[message.rank][part] = values.reshape(-1)
        self._mailbox.start()
        self._groups = groups
        for exchange, blocks in groups:
            local = exchange.local
            _write(blocks, local.target, _scaled(_read(blocks, local.source), local.weight))

    def wait(self) -> None:
        self._mailbox.wait()
        groups, self._groups = self._groups or (), None
        with self._timer.clock("unpack"):
            for blocks, message, part in _parts(groups, outgoing=False):
                data = blocks[0].data
                received = self._mailbox.incoming[message.rank][part]
                values = received.reshape(len(message.sign), *data.shape[3:])
                values = array_module(type(data)).asarray(values)
                _write(blocks, message.points, _scaled(values, message.sign))


def _parts(
    groups: Sequence[Group], outgoing: bool
) -> Iterator[tuple[Sequence[Block], Message, slice]]:
    """Each group's messages, with the part that they take of their rank's buffer."""
    used: dict[int, int] = {}
    for exchange, blocks in groups:
        point_size = math.prod(blocks[0].data.shape[3:])
        for message in exchange.sends if outgoing else exchange.receives:
            start = used.get(message.rank, 0)
            used[message.rank] = start + len(message.sign) * point_size
            yield blocks, message, slice(start, used[message.rank])


def _dtype(blocks: Sequence[Block]) -> np.dtype:
    return np.result_type(*(block.data.dtype for block in blocks))


def _by_field(blocks: Sequence[Block], points: Points) -> Iterator[tuple[Any, np.ndarray, tuple]]:
    """Each array, the rows of `points` that lie in it, and their index into it."""
    if points.field.max(initial=0) >= len(blocks):
        raise ValueError(f"the table needs {points.field.max() + 1} arrays, not {len(blocks)}")
    for field, (data, i0, j0) in enumerate(blocks):
        rows = np.flatnonzero(points.field == field)
        i, j = points.i[rows] + i0, points.j[rows] + j0
        if min(i.min(initial=0), j.min(initial=0)) < 0:
            raise IndexError(f"the table reaches beyond a halo of {min(i0, j0)} points")
        yield data, rows, (points.patch[rows], i, j)


def _read(blocks: Sequence[Block], points: Points) -> Any:
    first = blocks[0].data
    values = array_module(type(first)).empty((len(points.i), *first.shape[3:]), _dtype(blocks))
    for data, rows, index in _by_field(blocks, points):
        values[rows] = data[index]
    return values


def _write(blocks: Sequence[Block], points: Points, values: Any) -> None:
    for data, rows, index in _by_field(blocks, points):
        data[index] = values[rows]


def _scaled(values: Any, weight: np.ndarray) -> Any:
    if (weight == 1.0).all():
        return values
    weight = array_module(type(values)).asarray(weight.astype(values.dtype))
    return values * weight.reshape(-1, *(1,) * (values.ndim - 1))
