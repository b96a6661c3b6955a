"""Which points of its arguments a stencil reads and writes."""

from __future__ import annotations

import itertools
from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from outpace.dsl.compiler import ir


class Extent(NamedTuple):
    """Points beyond the domain on the low and high side of each horizontal axis."""

    west: int = 0
    east: int = 0
    south: int = 0
    north: int = 0

    def shifted(self, access: ir.Access) -> Extent:
        di, dj = access.di, access.dj
        return Extent(self.west - di, self.east + di, self.south - dj, self.north + dj)

    def union(self, other: Extent) -> Extent:
        return Extent(*map(max, self, other))


@dataclass
class Use:
    """How a stencil uses one field or temporary."""

    read: bool = False
    written: bool = False
    extent: Extent = field(default_factory=Extent)
    vertical: bool = False
    """Whether any level touches another."""
    spans: set[tuple[ir.Bound, ir.Bound, int]] = field(default_factory=set)
    """The intervals in which it is used, each with a fixed K offset."""

    def levels(self, count: int) -> range:
        """The levels that fixed offsets touch, in a domain of `count` levels."""
        ends = [(start.level(count), end.level(count), dk) for start, end, dk in self.spans]
        touched = [(first + dk, last + dk) for first, last, dk in ends if first < last]
        return (
            range(min(t[0] for t in touched), max(t[1] for t in touched)) if touched else range(0)
        )


@dataclass(frozen=True)
class Footprint:
    fields: dict[str, Use]
    temporaries: dict[str, Use]
    """Only those that are used at a K offset."""
    scalars: tuple[str, ...]
    sweeps: bool
    """Whether any computation is sequential."""
    recomputes_rows: bool
    """Whether a temporary is read along j, so that rows taken singly would repeat work."""
    distinct: frozenset[tuple[str, str]]
    """(output, other argument) pairs for which passing one array twice would change the result."""


def extents(kernel: ir.Kernel) -> tuple[dict[ir.Statement, Extent], dict[str, Extent]]:
    """Where each outermost statement must be computed, and where each name is needed."""
    needed: dict[str, Extent] = defaultdict(Extent)
    computed = {}
    for section in reversed(kernel.sections):
        for statement in reversed(section.body):
            extent = Extent()
            for access in ir.writes([statement]):
                extent = extent.union(needed[access.name])
            computed[statement] = extent
            for access in ir.reads([statement]):
                needed[access.name] = needed[access.name].union(extent.shifted(access))
    return computed, needed


def footprint(kernel: ir.Kernel) -> Footprint:
    uses: dict[str, Use] = defaultdict(Use)
    needed = extents(kernel)[1]
    for section in kernel.sections:
        writes = ir.writes(section.body)
        for access in (*ir.reads(section.body), *writes):
            use = uses[access.name]
            use.extent = needed[access.name]
            use.vertical |= access.is_vertical
            if access.shift is None:
                use.spans.add((section.start, section.end, access.dk))
        for access in ir.reads(section.body):
            uses[access.name].read = True
        for access in writes:
            uses[access.name].written = True
    fields = {name: uses[name] for name in kernel.fields}
    return Footprint(
        fields,
        {name: use for name, use in uses.items() if name not in fields and use.vertical},
        tuple(kernel.scalars),
        any(section.order != "parallel" for section in kernel.sections),
        any(u.written and (u.extent.south or u.extent.north) for u in uses.values()),
        _distinct(kernel, fields),
    )


def _distinct(kernel: ir.Kernel, fields: dict[str, Use]) -> frozenset[tuple[str, str]]:
    """An input may be an output too if it is read only at the point itself, and only beforehand."""
    pairs = {
        (output, other)
        for (output, out), (other, use) in itertools.permutations(fields.items(), 2)
        if out.written and (use.written or use.vertical or out.vertical or any(use.extent))
    }
    written: set[tuple[str, ir.Bound, ir.Bound]] = set()
    for section in kernel.sections:
        for statement in ir.statements(section.body):
            if isinstance(statement, ir.While):
                written |= {(a.name, section.start, section.end) for a in ir.writes([statement])}
                written = {entry for entry in written if entry[0] in fields}
            for access in ir.own_reads(statement):
                if access.name in fields:
                    pairs |= {
                        (name, access.name)
                        for name, start, end in written
                        if name != access.name and start < section.end and section.start < end
                    }
            if isinstance(statement, ir.Assign) and statement.target.name in fields:
                written.add((statement.target.name, section.start, section.end))
    return frozenset(pairs)
