"""Lay out the gathers between patches, and to and from messages, for the runner."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator

import numpy as np

from outpace.dsl.backends.simd.nodes import Argument, Node, NodeKind, Records
from outpace.dsl.runtime.context import Context
from outpace.dsl.runtime.mail import Parcel
from outpace.dsl.runtime.operations import ExchangeCall, Transfer
from outpace.dsl.runtime.storage import Buffer
from outpace.util.mesh.gather import Points

_LEVELS_AT_A_TIME = 2


class Copies:
    """Each method gives one node that works through its transfers level by level."""

    def __init__(
        self, context: Context, records: Records, locate: Callable[[Buffer], Argument]
    ) -> None:
        self._context, self._records, self._array = context, records, locate

    def local(self, call: ExchangeCall) -> Node:
        return self._parallel(node for t in call.transfers for node in self._local(call, t))

    def pack(self, call: ExchangeCall, parcels: Iterable[Parcel]) -> Node:
        return self._parallel(node for p in parcels for node in self._parcel(call, p, True))

    def unpack(self, call: ExchangeCall, parcels: Iterable[Parcel]) -> Node:
        return self._parallel(node for p in parcels for node in self._parcel(call, p, False))

    def _parallel(self, nodes: Iterable[Node]) -> Node:
        children = list(nodes)
        levels = max((child.last for child in children), default=0)
        return Node(
            NodeKind.PARALLEL, 0, levels, children, self._records.words(1, _LEVELS_AT_A_TIME)
        )

    def _local(self, call: ExchangeCall, transfer: Transfer) -> Iterator[Node]:
        table, kind = transfer.table.local, transfer.buffers[0].kind

        def moves() -> dict[tuple[int, int], tuple[np.ndarray, int]]:
            source, target = (self._offsets(p, transfer) for p in (table.source, table.target))
            fields = range(len(transfer.buffers))
            chosen = {
                (a, b): (table.source.field == a) & (table.target.field == b)
                for a in fields
                for b in fields
            }
            return {
                pair: _moves(source[rows], target[rows], table.weight[rows])
                for pair, rows in chosen.items()
                if rows.any()
            }

        for pair, found in self._context.pool.shared((table, kind), moves).items():
            source, target = (self._array(transfer.buffers[number]) for number in pair)
            yield self._node(call, transfer, found, source, target)

    def _parcel(self, call: ExchangeCall, parcel: Parcel, outgoing: bool) -> Iterator[Node]:
        transfer, message, values = parcel
        letter = Argument(values.ctypes.data, level=values.shape[1])
        offsets = self._offsets(message.points, transfer)
        for number, buffer in enumerate(transfer.buffers):
            rows = np.flatnonzero(message.points.field == number)
            if outgoing:
                moves = _moves(offsets[rows], rows, np.ones(len(rows)))
                yield self._node(call, transfer, moves, self._array(buffer), letter)
            else:
                moves = _moves(rows, offsets[rows], message.sign[rows])
                yield self._node(call, transfer, moves, letter, self._array(buffer))

    def _offsets(self, points: Points, transfer: Transfer) -> np.ndarray:
        geometry = self._context.geometry
        patch = geometry.patch_stride(transfer.buffers[0].kind)
        return points.patch.astype(np.int64) * patch + points.j * geometry.row + points.i

    def _node(
        self,
        call: ExchangeCall,
        transfer: Transfer,
        moves: tuple[np.ndarray, int],
        source: Argument,
        target: Argument,
    ) -> Node:
        records, (table, first_negated) = self._records, moves
        details = records.words(
            transfer.buffers[0].dtype.itemsize == 8,
            len(table),
            first_negated,
            records.keep(table),
            records.words(*source),
            records.words(*target),
        )
        return Node(NodeKind.COPY, 0, transfer.levels, details=details, label=call)


def _moves(source: np.ndarray, target: np.ndarray, sign: np.ndarray) -> tuple[np.ndarray, int]:
    """(source, target) rows in the order of memory, with the negated ones last."""
    order = np.lexsort((target, sign < 0))
    table = np.column_stack((source[order], target[order]))
    return np.ascontiguousarray(table, np.int64), int(np.count_nonzero(sign >= 0))
