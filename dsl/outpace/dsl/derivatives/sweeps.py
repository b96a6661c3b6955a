"""Arrange the way out and the way back through a program, and what is kept between the two.

The adjoint of an operation reads values as they were before it. Memory is slow and arithmetic is
not, so the way out keeps only what passes between *stretches* of calls that fuse. On the way back
each stretch is computed again, just before its adjoint and in the same cache. A loop keeps the
arrays that it carries, for each pass, and computes each pass again in the same way.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple, Protocol

from outpace.dsl.compiler.annotations import Kind
from outpace.dsl.compiler.domain import Box
from outpace.dsl.derivatives import small_calls, variants
from outpace.dsl.derivatives.buffers import (
    Reach,
    around,
    read_by,
    scratch_like,
    substituted,
    written_by,
)
from outpace.dsl.derivatives.stack import Stack
from outpace.dsl.language.space import Space
from outpace.dsl.runtime.operations import (
    GatherCall,
    HostCall,
    Leaf,
    Operation,
    Repeat,
    StencilCall,
    leaves,
)
from outpace.dsl.runtime.storage import Buffer

#: A stretch has at most so many calls, so that its scratch fits the cache.
_LONGEST_STRETCH = 200

#: What a loop whose count varies is allowed for, when memory is planned.
_LIKELY_PASSES = 3


class Rules(Protocol):
    space: Space
    active: set[Buffer]

    def state_of(self, operations: Iterable[Operation]) -> list[Buffer]: ...

    def adjoint_of(self, leaf: Leaf, value: Callable[[Buffer], Buffer | None]) -> list[Operation]:
        """`value` finds a buffer's values from before the call, or None if it had none."""


class _Ways(NamedTuple):
    out: list[Operation]
    back: list[Operation]
    restores: bool = False
    """Whether the way back itself brings back what the way out has overwritten."""


class Sweeps:
    """Works on the operations of one `Preparation`.

    Attributes:
        stacks: those that the program fills and empties, with their likely depths.
    """

    def __init__(self, rules: Rules) -> None:
        self._rules, self._reach = rules, Reach(rules.space.geometry)
        self._written: set[Buffer] = set()
        self.stacks: dict[Stack, int] = {}

    def there_and_back(self, operations: Sequence[Operation]) -> list[Operation]:
        """As much of the work as the adjoint needs, and then the adjoint."""
        own = written_by(operations)
        out: list[Operation] = []
        backs: list[list[Operation]] = []
        kept: list[dict[Buffer, Buffer]] = []
        needs: dict[Buffer, list[tuple[int, Box]]] = defaultdict(list)
        for unit in _units(operations):
            ways = self._ways(unit)
            restored = written_by(ways.out) if ways.restores else {}
            for buffer, box in self._reach.of(ways.back):
                if buffer in own and buffer not in restored:
                    needs[buffer].append((len(backs), box))
            backs.append(ways.back)
            kept.append({})
            for buffer in written_by(ways.out):
                boxes = {box for _, box in needs[buffer]}
                if self._overwrites(ways.out, buffer, boxes):
                    copy = scratch_like(buffer)
                    out.append(small_calls.copy(buffer, copy, around(boxes)))
                    for number, _ in needs.pop(buffer):
                        kept[number][buffer] = copy
            out += ways.out
        back = [
            substituted(operation, lambda buffer: copies.get(buffer, buffer))  # noqa: B023
            for operations, copies in zip(reversed(backs), reversed(kept), strict=True)
            for operation in operations
        ]
        return [*_needed(out, back), *back]

    def _overwrites(self, out: Sequence[Operation], buffer: Buffer, boxes: Iterable[Box]) -> bool:
        writers = [operation for operation in out if buffer in written_by([operation])]
        return any(self._reach.may_write(each, buffer, box) for box in boxes for each in writers)

    def _has_values(self, buffer: Buffer) -> bool:
        return buffer.memory is not None or buffer in self._written

    def _ways(self, unit: list[Operation]) -> _Ways:
        first = unit[0]
        if isinstance(first, Repeat):
            ways = self._loop(first)
        elif isinstance(first, StencilCall | GatherCall):
            ways = _Ways(unit, self._stretch(list(leaves(unit))))
        else:
            ways = _Ways(unit, self._rules.adjoint_of(first, lambda buffer: buffer))
            if isinstance(first, HostCall) and ways.back:
                stack = self._stack(first.buffers, 1)
                push, pop = (HostCall(f, stack.buffers) for f in (stack.push, stack.pop))
                ways = _Ways([push, first], [pop, *ways.back], restores=True)
        self._written.update(written_by(unit))
        return ways

    def _stretch(self, calls: list[Leaf]) -> list[Operation]:
        """Its way back. The calls write to new scratch where they would spoil a needed value."""
        boxes: dict[Buffer, list[Box]] = defaultdict(list)
        for buffer, box in self._reach.of(calls):
            boxes[buffer].append(box)
        places: dict[Buffer, Buffer] = {}
        needs: dict[Buffer, set[Box]] = defaultdict(set)

        def place(buffer: Buffer) -> Buffer:
            return places.get(buffer, buffer)

        def value(notes: dict[Buffer, Buffer], buffer: Buffer) -> Buffer | None:
            return notes.get(buffer, place(buffer) if self._has_values(buffer) else None)

        again: list[Operation] = []
        back: list[Operation] = []
        for call in calls:
            notes = _notes(call)
            adjoint = self._rules.adjoint_of(call, partial(value, notes))
            back[:0] = adjoint
            for buffer, box in self._reach.of(adjoint):
                needs[buffer].add(box)
            for buffer in call.writes:
                old = place(buffer)
                if old is buffer or self._overwrites([call], buffer, needs[old]):
                    places[buffer] = scratch_like(buffer)
                    if self._has_values(buffer) and boxes[buffer]:
                        again.append(small_calls.copy(old, places[buffer], around(boxes[buffer])))
                self._written.add(buffer)
            again.append(substituted(_noting(call, notes) if adjoint and notes else call, place))
        return [*_needed(again, back), *back]

    def _loop(self, loop: Repeat) -> _Ways:
        written, active = written_by(loop.body), self._rules.active
        if active.isdisjoint(written):
            return _Ways([loop], [])

        @cache
        def own(buffer: Buffer) -> Buffer:
            if buffer.memory is not None or buffer not in written:
                return buffer
            copy = scratch_like(buffer)
            active.update([copy] if buffer in active else ())
            return copy

        body = self.there_and_back([substituted(operation, own) for operation in loop.body])
        read = read_by(body)
        passes = loop.count - loop.start if isinstance(loop.count, int) else _LIKELY_PASSES
        stack = self._stack((b for b in self._rules.state_of(loop.body) if b in read), passes)

        def pop() -> None:
            stack.pop()
            if loop.trip is not None:
                loop.trip.value = loop.start + stack.depth

        out = replace(loop, body=[HostCall(stack.push, stack.buffers), *loop.body])
        back = Repeat(lambda: stack.depth, [HostCall(pop, stack.buffers), *body])
        return _Ways([out], [back], restores=True)

    def _stack(self, buffers: Iterable[Buffer], depth: int) -> Stack:
        stack = Stack(self._rules.space.device, buffers)
        self.stacks[stack] = depth
        return stack


def passed_on(operations: Sequence[Operation]) -> list[Buffer]:
    """The 3D arrays that the way out would keep: those that these write, and use in two units."""
    uses = Counter(
        buffer
        for unit in _units(operations)
        for buffer in {buffer for leaf in leaves(unit) for buffer in leaf.buffers}
    )
    return [b for b in written_by(operations) if b.kind is Kind.VOLUME and uses[b] > 1]


def _notes(call: Leaf) -> dict[Buffer, Buffer]:
    if not isinstance(call, StencilCall):
        return {}
    noted = (call.arguments[name] for name in variants.notes_of(call.variant))
    return {buffer: scratch_like(buffer) for buffer in noted}


def _noting(call: Leaf, notes: dict[Buffer, Buffer]) -> StencilCall:
    assert isinstance(call, StencilCall)
    names = variants.notes_of(call.variant)
    added = {note: notes[call.arguments[name]] for name, note in names.items()}
    return StencilCall(
        variants.noting(call.variant), call.arguments | added, call.scalars, call.box
    )


def _needed(out: Sequence[Operation], back: Sequence[Operation]) -> list[Operation]:
    """What may concern another process, or Python, is never left out."""
    wanted, kept = set(read_by(back)), []
    for operation in reversed(out):
        is_local = isinstance(operation, StencilCall | GatherCall)
        if not is_local or not wanted.isdisjoint(written_by([operation])):
            kept.append(operation)
            wanted.update(read_by([operation]))
    return kept[::-1]


def _units(operations: Sequence[Operation]) -> Iterator[list[Operation]]:
    """Stretches, each of which couples either levels or neighbours, and all else one by one."""
    stretch: list[Operation] = []
    couplings: set[str] = set()
    for operation in operations:
        own = _couplings(operation)
        is_other = own is None or (own and couplings and own != couplings)
        if stretch and (is_other or len(stretch) == _LONGEST_STRETCH):
            yield stretch
            stretch, couplings = [], set()
        if own is None:
            yield [operation]
        else:
            stretch.append(operation)
            couplings |= own
    if stretch:
        yield stretch


def _couplings(operation: Operation) -> set[str] | None:
    if not isinstance(operation, StencilCall):
        return {"neighbours"} if isinstance(operation, GatherCall) else None
    footprint, found = operation.variant.footprint, set()
    for name, use in footprint.fields.items():
        if operation.arguments[name].kind is Kind.VOLUME:
            found |= {"levels"} if use.vertical else set()
            found |= {"neighbours"} if any(use.extent) else set()
    return found | ({"levels"} if footprint.sweeps or footprint.temporaries else set())
