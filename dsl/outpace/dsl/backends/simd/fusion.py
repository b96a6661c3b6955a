"""Group consecutive operations into runs that are done one plane, or one row, at a time."""

from __future__ import annotations

import enum
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

from outpace.dsl.compiler.annotations import Kind
from outpace.dsl.runtime.operations import (
    ExchangeCall,
    GatherCall,
    HostCall,
    Operation,
    Reduction,
    Repeat,
    StencilCall,
    leaves,
)
from outpace.dsl.runtime.storage import Buffer


class Outer(enum.Flag):
    """The axis that a run is cut along."""

    NONE = 0
    LEVELS = enum.auto()
    ROWS = enum.auto()


@dataclass(eq=False)
class Run:
    """Stencils, gathers within patches, and counted loops of them."""

    operations: Sequence[Operation]
    outer: Outer


@dataclass(eq=False)
class Series:
    """Runs with no exchange between them, so that a patch can go through all before the next."""

    runs: list[Run]


@dataclass(eq=False)
class Loop:
    """A loop that cannot be part of a run."""

    repeat: Repeat
    steps: list[Step]


Step: TypeAlias = Series | Loop | ExchangeCall | Reduction | HostCall


@dataclass
class _Traffic:
    """What decides whether operations may be interleaved."""

    allowed: Outer = Outer.LEVELS | Outer.ROWS
    written: set[Buffer] = field(default_factory=set)
    across_levels: set[Buffer] = field(default_factory=set)
    across_rows: set[Buffer] = field(default_factory=set)

    def add(self, other: _Traffic) -> Outer:
        """Take in more operations, and say which cuts remain possible."""
        self.allowed &= other.allowed
        if other.written & self.across_levels or other.across_levels & self.written:
            self.allowed &= Outer.ROWS
        if other.written & self.across_rows or other.across_rows & self.written:
            self.allowed &= Outer.LEVELS
        self.written |= other.written
        self.across_levels |= other.across_levels
        self.across_rows |= other.across_rows
        return self.allowed


def schedule(operations: Sequence[Operation], fuse: bool) -> list[Step]:
    steps: list[Step] = []
    for step in _steps(operations, fuse):
        if not isinstance(step, Run):
            steps.append(step)
        elif fuse and steps and isinstance(steps[-1], Series):
            steps[-1].runs.append(step)
        else:
            steps.append(Series([step]))
    return steps


def _steps(operations: Sequence[Operation], fuse: bool) -> Iterator[Run | Step]:
    traffic = [_traffic(operation) for operation in operations]
    live = _live_scratch(operations)

    def longest(indices: range) -> int:
        total = _Traffic()
        for count, index in enumerate(indices):
            # A sweep through a few levels is not worth turning a run of planes into one of rows.
            spoils = (
                count and Outer.LEVELS in total.allowed and _is_shallow_sweep(operations[index])
            )
            if spoils or not total.add(traffic[index]):
                return count
        return len(indices)

    start = 0
    while start < len(operations):
        operation, end = operations[start], start + 1
        if isinstance(operation, ExchangeCall | Reduction | HostCall):
            yield operation
        elif isinstance(operation, Repeat) and not (fuse and traffic[start].allowed):
            yield Loop(operation, schedule(operation.body, fuse))
        elif not traffic[start].allowed:  # a gather on 2D arrays
            yield Run([operation], Outer.LEVELS)
        else:
            if fuse:
                end = start + longest(range(start, len(operations)))
                # Operations that would fit either this run or the next go where they let the least
                # scratch leave the cache.
                next_end = end + longest(range(end, len(operations)))
                if next_end > end:
                    earliest = min(end, next_end - longest(range(next_end - 1, start, -1)))
                    end = min(range(end, earliest - 1, -1), key=live.__getitem__)
            total = _Traffic()
            for part in traffic[start:end]:
                total.add(part)
            outer = Outer.LEVELS if Outer.LEVELS in total.allowed else Outer.ROWS
            yield Run(operations[start:end], outer)
        start = end


def _is_shallow_sweep(operation: Operation) -> bool:
    return (
        isinstance(operation, StencilCall)
        and operation.variant.footprint.sweeps
        and 2 * operation.box.nk < max(buffer.levels for buffer in operation.buffers)
    )


def _live_scratch(operations: Sequence[Operation]) -> list[int]:
    """How many 3D scratch arrays a cut before each operation would pass through."""
    spans: dict[Buffer, range] = {}
    for index, operation in enumerate(operations):
        for leaf in leaves([operation]):
            for buffer in leaf.buffers:
                if buffer.memory is None and buffer.kind is Kind.VOLUME:
                    first = spans[buffer].start if buffer in spans else index + 1
                    spans[buffer] = range(first, index + 1)
    counts = [0] * len(operations)
    for span in spans.values():
        for index in span:
            counts[index] += 1
    return counts


def _traffic(operation: Operation) -> _Traffic:
    if isinstance(operation, StencilCall):
        return _stencil_traffic(operation)
    if isinstance(operation, GatherCall) and operation.buffers[0].kind is Kind.VOLUME:
        return _Traffic(Outer.LEVELS, set(operation.buffers))
    if isinstance(operation, Repeat) and operation.is_fixed:
        total = _Traffic()
        for inner in operation.body:
            if not total.add(_traffic(inner)):
                break
        return total
    return _Traffic(Outer.NONE)


def _stencil_traffic(call: StencilCall) -> _Traffic:
    footprint, traffic = call.variant.footprint, _Traffic()
    for name, use in footprint.fields.items():
        buffer = call.arguments[name]
        if use.written:
            traffic.written.add(buffer)
        if use.vertical:
            traffic.across_levels.add(buffer)
        if use.extent.south or use.extent.north:
            traffic.across_rows.add(buffer)
    if footprint.sweeps or footprint.temporaries or traffic.written & traffic.across_levels:
        traffic.allowed = Outer.ROWS
    elif footprint.recomputes_rows:
        traffic.allowed = Outer.LEVELS
    return traffic
