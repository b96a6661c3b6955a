"""The adjoints of gathers and exchanges, which are linear: their tables, transposed."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from outpace.dsl.derivatives.buffers import scratch_like
from outpace.dsl.derivatives.ownership import Links, Ownership
from outpace.dsl.errors import DerivativeError
from outpace.dsl.language.space import Space
from outpace.dsl.runtime.operations import ExchangeCall, GatherCall, Operation, Transfer
from outpace.dsl.runtime.storage import HALO, Buffer
from outpace.util.mesh.decomposition import Decomposition
from outpace.util.mesh.gather import Gather, Points
from outpace.util.mesh.halo import Exchange


class _WayBack(NamedTuple):
    copies: Exchange
    sums: Gather
    arrays: int
    """How many the slots fill."""


class Transposes:
    """Writes the operations that move weights between points, for the owners of those points."""

    def __init__(self, space: Space, ownership: Ownership) -> None:
        self._space, self._ownership, self._shared = space, ownership, space.pool.shared

    def gather(self, call: GatherCall, weight: Callable[[Buffer], Buffer]) -> GatherCall:
        table, is_owned = call.table, self._ownership.is_owned

        def transposed() -> Gather:
            if (is_owned(table.target) & ~is_owned(table.source)).any():
                raise DerivativeError("a gather reads a point of another patch of the same tile")
            return _sums(table.source, table.weight, table.target, table.target)

        weights = tuple(map(weight, call.buffers))
        return GatherCall(self._shared(("transposed", table), transposed), weights, call.levels)

    def exchange(
        self, transfers: Iterable[Transfer], weight: Callable[[Buffer], Buffer]
    ) -> list[Operation]:
        """Only what crosses a tile's edge goes back, since the copies within one have no weight."""
        whole = self._space.decomposition
        tiles = Decomposition(whole.nx_tile, ny_tile=whole.ny_tile, topology=whole.topology)

        def way(transfer: Transfer) -> _WayBack:
            assert transfer.table_for is not None
            links = self._ownership.between_tiles(transfer.table_for(tiles).local)
            return self._way_back(links, len(transfer.buffers))

        return _returned(
            (
                self._shared(("transposed", each.table), partial(way, each)),
                tuple(map(weight, each.buffers)),
                each.levels,
            )
            for each in transfers
        )

    def to_owners(self, weights: Iterable[Buffer]) -> list[Operation]:
        """Add to each point whatever weight its copies have been given, and clear those."""
        if not self._ownership.is_cut:
            return []
        way = self._shared("to owners", lambda: self._way_back(self._ownership.copies, 1))
        return _returned((way, (weight,), weight.levels) for weight in weights)

    def to_copies(self, buffers: Iterable[Buffer]) -> list[Operation]:
        """Give each copy the value of its owner."""
        ownership = self._ownership
        if not ownership.is_cut:
            return []
        table = self._shared("to copies", lambda: ownership.exchange(ownership.copies))
        return _exchange_of(Transfer(table, (buffer,), buffer.levels) for buffer in buffers)

    def debts(self, owed: Mapping[Buffer, tuple[int, int]], levels: int) -> list[Operation]:
        """Show each patch what others owe to its points, in arrays that each have one offset."""
        ownership = self._ownership
        rows, columns = self._space.decomposition.layout

        def table(di: int, dj: int) -> Exchange:
            if max(abs(di), abs(dj)) > HALO:
                raise DerivativeError(f"a read {di, dj} points away needs the layout 1,1")
            return ownership.exchange(ownership.copies_that_read(di, dj))

        return _exchange_of(
            Transfer(
                self._shared(("debts", di, dj), partial(table, di, dj)),
                (buffer,),
                min(levels, buffer.levels),
            )
            for buffer, (di, dj) in owed.items()
            if (di and columns > 1) or (dj and rows > 1)
        )

    def _way_back(self, links: Links, fields: int) -> _WayBack:
        """The weight of each copy goes back to a slot of its own, in scratch of the source's patch.

        A gather then adds up each source's slots, in the order of the links.
        """
        space, ownership, (targets, sources, sign) = self._space, self._ownership, links
        by_patch = np.argsort(sources.patch, kind="stable")
        patches = sources.patch[by_patch]
        number = np.empty_like(by_patch)
        number[by_patch] = np.arange(len(patches)) - np.searchsorted(patches, patches)
        rows, i = np.divmod(number, space.nx + 1 + 2 * HALO)
        array, j = np.divmod(rows, space.ny + 1 + 2 * HALO)
        slots = Points(fields + array, sources.patch, i - HALO, j - HALO)

        def ours(points: Points) -> Points:
            return ownership.localized(points.select(ownership.is_held(points)))

        terms = ours(slots)
        sums = _sums(ours(sources), np.ones(len(terms.i)), terms, ours(targets))
        arrays = int(terms.field.max(initial=fields - 1)) + 1 - fields
        return _WayBack(ownership.exchange(Links(slots, targets, sign)), sums, arrays)


def _returned(ways: Iterable[tuple[_WayBack, tuple[Buffer, ...], int]]) -> list[Operation]:
    """For each way, its weights and their number of levels."""
    returns, sums = [], []
    for way, weights, levels in ways:
        buffers = (*weights, *(scratch_like(weights[0]) for _ in range(way.arrays)))
        returns.append(Transfer(way.copies, buffers, levels))
        if len(way.sums.weight):
            sums.append(GatherCall(way.sums, buffers, range(levels)))
    return [*_exchange_of(returns), *sums]


def _exchange_of(transfers: Iterable[Transfer]) -> list[Operation]:
    found = tuple(transfers)
    return [ExchangeCall(found)] if found else []


def _sums(points: Points, weight: np.ndarray, terms: Points, emptied: Points) -> Gather:
    """Add each of `terms`, times its `weight`, to one of `points`. The `emptied` start at zero."""
    touched = _joined([emptied, points])
    _, first = np.unique(np.ravel_multi_index(*_from_zero(touched)), return_index=True)
    starts, kept = touched.select(first), (first >= len(emptied.i)).astype(np.float64)
    return Gather(_joined([starts, points]), _joined([starts, terms]), np.append(kept, weight))


def _from_zero(points: Points) -> tuple[list[np.ndarray], list[int]]:
    """Indices that are not negative, and a shape that holds them."""
    indices = [column - column.min(initial=0) for column in points]
    return indices, [int(column.max(initial=0)) + 1 for column in indices]


def _joined(parts: Sequence[Points]) -> Points:
    return Points(*(np.concatenate(columns) for columns in zip(*parts, strict=True)))
