"""What one thread must compute, load and store to do a group of pieces for its point.

Threads cannot see each other's results. So a value that the group both writes and reads at an
offset is computed anew for that offset, and the offsets add up from the last line to the first.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from outpace.dsl.backends.cuda.pieces import Line, Piece
from outpace.dsl.backends.cuda.regions import HERE, Offset, Region, around, plus
from outpace.dsl.compiler.annotations import Kind
from outpace.dsl.runtime.scratch import Lifetime
from outpace.dsl.runtime.storage import Buffer


@dataclass(frozen=True)
class Lives:
    """When each piece runs, and from when to when each scratch array is needed."""

    moments: dict[Piece, int]
    lifetimes: dict[Buffer, Lifetime]

    def precedes(self, array: Buffer, piece: Piece) -> bool:
        return array.memory is not None or self.lifetimes[array].first < self.moments[piece]

    def outlasts(self, array: Buffer, piece: Piece) -> bool:
        return array.memory is not None or self.lifetimes[array].last > self.moments[piece]


@dataclass(frozen=True)
class Demand:
    """The work of a kernel in which a thread is a point.

    Attributes:
        lines: those of each piece that are needed, with the offsets at which they are.
        loads: for each array and offset, the points whose values come from memory.
        stores: the points of each array that go to memory.
    """

    lines: dict[Piece, list[tuple[Line, list[Offset]]]]
    loads: dict[Buffer, dict[Offset, Region]]
    stores: dict[Buffer, Region]

    @cached_property
    def passes(self) -> list[tuple[Buffer, Region]]:
        """Each trip of a 3D array from or to memory."""
        read = [(array, around(regions.values())) for array, regions in self.loads.items()]
        return [trip for trip in (*read, *self.stores.items()) if trip[0].kind is Kind.VOLUME]


def demand(pieces: Sequence[Piece], lives: Lives) -> Demand | None:
    """None if the pieces cannot be one kernel, since a thread would read what another writes."""
    written = {array for piece in pieces for array in piece.writes}
    if any(not written.isdisjoint(piece.searched) for piece in pieces):
        return None
    kept = {array for array in written if lives.outlasts(array, pieces[-1])}
    wanted: dict[Buffer, dict[Offset, Region]] = defaultdict(dict)
    stores: dict[Buffer, Region] = {}
    lines: dict[Piece, list[tuple[Line, list[Offset]]]] = {piece: [] for piece in pieces}
    for piece in reversed(pieces):
        arrays = piece.arrays
        for line in reversed(piece.lines):
            offsets: set[Offset] = set()
            for name, _ in line.written:
                array, target = arrays[name], piece.target(name, line)
                offsets.update(o for o, region in wanted[array].items() if region.overlaps(target))
                if array in kept:
                    offsets.add(HERE)
                    stores[array] = target.union(stores.get(array))
            if not offsets:
                continue
            lines[piece].insert(0, (line, sorted(offsets)))
            for name, _ in line.assigned:
                target = piece.target(name, line)
                rest = {o: region.without(target) for o, region in wanted[arrays[name]].items()}
                wanted[arrays[name]] = {o: region for o, region in rest.items() if region}
            reach = piece.region.grown(line.extent)
            for name, step in (*line.exposed, *((name, HERE) for name in line.searched)):
                regions, region = wanted[arrays[name]], reach.shifted(step)
                for offset in (plus(offset, step) for offset in offsets):
                    regions[offset] = region.union(regions.get(offset))
    loads = {
        array: regions
        for array, regions in wanted.items()
        if regions and (array not in written or lives.precedes(array, pieces[0]))
    }
    return None if _races(loads, stores) else Demand(lines, loads, stores)


def _races(loads: dict[Buffer, dict[Offset, Region]], stores: dict[Buffer, Region]) -> bool:
    return any(
        offset != HERE and region.overlaps(stored)
        for array, stored in stores.items()
        for offset, region in loads.get(array, {}).items()
    )
