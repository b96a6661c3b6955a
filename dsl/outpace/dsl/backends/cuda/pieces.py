"""Cut stencil calls into pieces, the units from which kernels are put together.

A piece is one interval of one call. Its temporaries are scratch arrays like any other, so fusing
calls and keeping a temporary in registers are one and the same decision.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from outpace.dsl.backends.cuda.regions import Offset, Region, around
from outpace.dsl.compiler import ir, registers, stages
from outpace.dsl.compiler.annotations import Kind
from outpace.dsl.compiler.cost import cost
from outpace.dsl.compiler.footprint import Extent, extents
from outpace.dsl.runtime.operations import StencilCall
from outpace.dsl.runtime.storage import Buffer


class Line(NamedTuple):
    """An outermost statement, with what the analyses ask of it. Names come in order of use."""

    statement: ir.Statement
    extent: Extent
    exposed: tuple[tuple[str, Offset], ...]
    """What it may read before it has written it."""
    written: tuple[tuple[str, Offset], ...]
    assigned: tuple[tuple[str, Offset], ...]
    """What it is sure to write."""
    searched: tuple[str, ...]
    """What it uses at a level that varies by point."""
    size: int
    least_work: int
    has_loop: bool


class Outline(NamedTuple):
    """A stencil's kernel, and the lines of each of its sections."""

    kernel: ir.Kernel
    lines: tuple[tuple[Line, ...], ...]


def outline(kernel: ir.Kernel) -> Outline:
    kernel = stages.without_copies(kernel)
    computed = extents(kernel)[0]
    for section, found in zip(kernel.sections, stages.split(kernel), strict=True):
        if section.order != "parallel":  # an earlier line may take a value from the last level
            computed |= {statement: stage.extent for stage in found for statement in stage.body}
    return Outline(
        kernel, tuple(tuple(_line(s, computed[s]) for s in part.body) for part in kernel.sections)
    )


def _line(statement: ir.Statement, extent: Extent) -> Line:
    block = (statement,)
    reads, writes = ir.reads(block), ir.writes(block)
    exposed, assigned = registers.flow(block)

    def listed(accesses: list[ir.Access]) -> tuple[tuple[str, Offset], ...]:
        return tuple(dict.fromkeys((a.name, (a.di, a.dj, a.dk)) for a in accesses))

    return Line(
        statement,
        extent,
        listed([access for access in reads if access in exposed and access.shift is None]),
        listed(writes),
        listed([access for access in writes if access in assigned and access.shift is None]),
        tuple(dict.fromkeys(a.name for a in (*reads, *writes) if a.shift is not None)),
        cost(block),
        cost(block, skipping=True),
        any(isinstance(inner, ir.While) for inner in ir.statements(block)),
    )


@dataclass(eq=False, kw_only=True)
class Temporary(Buffer):
    region: Region
    """Where its stencil computes it."""


@dataclass(eq=False)
class Piece:
    call: StencilCall
    arrays: dict[str, Buffer]
    lines: tuple[Line, ...]
    region: Region
    """The call's columns, on the levels of the interval."""
    backward: bool

    def target(self, name: str, line: Line) -> Region:
        """Where a line writes: a temporary wherever it is needed, a field in the domain alone."""
        is_temporary = isinstance(self.arrays[name], Temporary)
        return self.region.grown(line.extent) if is_temporary else self.region

    @cached_property
    def reach(self) -> Region:
        return around(self.region.grown(line.extent) for line in self.lines)

    @cached_property
    def touches(self) -> dict[Buffer, dict[Offset, None]]:
        """The fixed offsets at which it uses each array."""
        found: dict[Buffer, dict[Offset, None]] = {array: {} for array in self.searched}
        for line in self.lines:
            for name, offset in (*line.exposed, *line.written):
                found.setdefault(self.arrays[name], {})[offset] = None
        return found

    @cached_property
    def searched(self) -> dict[Buffer, None]:
        return {self.arrays[name]: None for line in self.lines for name in line.searched}

    @cached_property
    def writes(self) -> dict[Buffer, None]:
        return {self.arrays[name]: None for line in self.lines for name, _ in line.written}

    @cached_property
    def sideways(self) -> set[Buffer]:
        """The arrays that it reads in other columns."""
        return {a for a, offsets in self.touches.items() if any(i or j for i, j, _ in offsets)}

    @cached_property
    def is_column(self) -> bool:
        """Whether one level waits for another."""
        return any(
            array.kind is Kind.SURFACE
            or array in self.searched
            or any(k for _, _, k in self.touches[array])
            for array in self.writes
        )


def pieces_of(call: StencilCall, found: Outline, levels: int) -> list[Piece]:
    """`levels` is the number that a 3D array has."""
    kernel, (i, j, k, ni, nj, nk) = found.kernel, call.box
    pieces = []
    for section, lines in zip(kernel.sections, found.lines, strict=True):
        region = Region(
            i, i + ni, j, j + nj, k + section.start.level(nk), k + section.end.level(nk)
        )
        if lines and region.levels > 0:
            arrays = {name: call.arguments[name] for name in kernel.fields}
            pieces.append(Piece(call, arrays, lines, region, section.order == "backward"))
    shared = set()
    for name, users in _users(kernel, pieces).items():
        is_vertical = name in call.variant.footprint.temporaries
        for group in [users] if is_vertical else _on_common_levels(users):
            region = around(piece.reach for piece in group)._replace(k0=k, k1=k + nk)
            array = Temporary(
                Kind.VOLUME, np.dtype(kernel.temporaries[name]), levels, region=region
            )
            shared |= {array} if len(group) > 1 else set()
            for piece in group:
                piece.arrays[name] = array
    return [part for piece in pieces for part in _without_races(piece, shared)]


def _users(kernel: ir.Kernel, pieces: list[Piece]) -> dict[str, list[Piece]]:
    users = defaultdict(list)
    for piece in pieces:
        names = [n for line in piece.lines for n, _ in (*line.exposed, *line.written)]
        for name in dict.fromkeys([*names, *(n for line in piece.lines for n in line.searched)]):
            if name in kernel.temporaries:
                users[name].append(piece)
    return users


def _on_common_levels(pieces: list[Piece]) -> list[list[Piece]]:
    groups: list[list[Piece]] = []
    end = 0
    for piece in sorted(pieces, key=lambda piece: piece.region.k0):
        if not groups or piece.region.k0 >= end:
            groups.append([])
        groups[-1].append(piece)
        end = max(end, piece.region.k1)
    return groups


def _without_races(piece: Piece, shared: set[Temporary]) -> Iterator[Piece]:
    """A thread computes its neighbours' values anew, which it cannot if they depend on memory that
    those neighbours write. Such a piece is cut into single lines, and a sweep into single levels.
    """
    needed = piece.sideways & piece.writes.keys()
    if not (needed if piece.is_column else needed and shared & piece.writes.keys()):
        yield piece
        return
    regions = [piece.region]
    if piece.is_column:
        levels = range(piece.region.k0, piece.region.k1)[:: -1 if piece.backward else 1]
        regions = [piece.region._replace(k0=k, k1=k + 1) for k in levels]
    yield from (replace(piece, lines=(line,), region=r) for r in regions for line in piece.lines)
