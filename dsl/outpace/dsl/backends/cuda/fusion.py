"""Put neighbouring pieces into one kernel wherever a count of bytes and operations favours it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from outpace.dsl.backends.cuda.demand import Demand, Lives, demand
from outpace.dsl.backends.cuda.pieces import Piece
from outpace.dsl.backends.cuda.regions import around

# Costs are in additions for each column. They are rough, and were chosen by timing an H100.
_PASS = 12
"""One value to or from the device's memory."""
_LOAD = 2
"""One value from the cache."""
_LAUNCH = 1000
"""Starting a kernel, shared among the columns of a small grid."""
_SHARE_OF_BRANCHES = 0.25

# A kernel stops growing at these, so that many threads fit into the registers.
_MOST_OPERATIONS = 1500
_MOST_LOADS = 100

FARTHEST = 12
"""The largest offset at which fusing may make a thread read."""

_THIN = 3
"""A piece with no more levels than this loses nothing if a thread takes them in turn."""


class Group(NamedTuple):
    """The pieces of one kernel. It has a `demand` if a thread is a point, and none for a column."""

    pieces: tuple[Piece, ...]
    demand: Demand | None


def fuse(pieces: Sequence[Piece], lives: Lives, *, across_calls: bool) -> Iterator[Group]:
    current: Group | None = None
    for piece in pieces:
        alone = Group((piece,), None if piece.is_column else demand([piece], lives))
        joined = None
        if current and (across_calls or current.pieces[-1].call is piece.call):
            joined = _joined(current, alone, lives)
        if current and not joined:
            yield current
        current = joined or alone
    if current:
        yield current


def _joined(first: Group, second: Group, lives: Lives) -> Group | None:
    pieces = (*first.pieces, *second.pieces)
    if first.demand is None or second.demand is None:
        return Group(pieces, None) if _share_columns(first.pieces, second.pieces[0]) else None
    both = demand(pieces, lives)
    if both is None or _is_too_large(both):
        return None
    pays = _cost(both) <= _cost(first.demand) + _cost(second.demand) + _LAUNCH
    return Group(pieces, both) if pays else None


def _share_columns(earlier: Sequence[Piece], piece: Piece) -> bool:
    """Sweeps that do not depend on each other stay apart, so that the device can overlap them."""
    pieces = (*earlier, piece)
    written = {array for each in earlier for array in each.writes}
    is_related = piece.call is earlier[-1].call or not written.isdisjoint(piece.touches)
    written.update(piece.writes)
    return (
        is_related
        and all(each.is_column or each.region.levels <= _THIN for each in pieces)
        and all(written.isdisjoint(each.sideways) for each in pieces)
        and sum(line.size for each in pieces for line in each.lines) <= _MOST_OPERATIONS
    )


def _is_too_large(found: Demand) -> bool:
    size = sum(line.size * len(at) for lines in found.lines.values() for line, at in lines)
    offsets = [offset for regions in found.loads.values() for offset in regions]
    return (
        size > _MOST_OPERATIONS
        or len(offsets) > _MOST_LOADS
        or any(abs(step) > FARTHEST for offset in offsets for step in offset)
    )


def _cost(found: Demand) -> float:
    work = sum(
        (line.least_work + _SHARE_OF_BRANCHES * (line.size - line.least_work))
        * len(offsets)
        * piece.region.levels
        for piece, lines in found.lines.items()
        for line, offsets in lines
    )
    loads = sum(region.levels for regions in found.loads.values() for region in regions.values())
    idle = around(found.stores.values()).levels if found.stores else 0
    return work + idle + _LOAD * loads + _PASS * sum(region.levels for _, region in found.passes)
