"""Turn a program's operations into launches of kernels, with Python between them."""

from __future__ import annotations

import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from outpace.dsl.backends.stock import passes
from outpace.dsl.backends.stock.launches import Launch, Spare, frame, load
from outpace.dsl.backends.stock.moves import Moves
from outpace.dsl.compiler.annotations import Kind
from outpace.dsl.errors import StencilError
from outpace.dsl.runtime.mail import Mail, crosses_processes
from outpace.dsl.runtime.operations import (
    ExchangeCall,
    GatherCall,
    HostCall,
    Leaf,
    Operation,
    Repeat,
    StencilCall,
)
from outpace.dsl.runtime.placement import REACH, Placement
from outpace.dsl.runtime.traffic import transfers

if TYPE_CHECKING:
    from outpace.dsl.backends.stock.executor import StockExecutor
    from outpace.dsl.language.space import Space


@dataclass(eq=False)
class Loop:
    repeat: Repeat
    steps: list[Step]


Step: TypeAlias = Launch | Loop | Callable[[], object]


class Plan:
    """Calling it starts each launch from Python, and returns when the device has finished."""

    def __init__(
        self, space: Space, executor: StockExecutor, operations: Sequence[Operation]
    ) -> None:
        self._space, self._executor, self._operations = space, executor, operations
        self._placement = Placement(space, operations)
        self._moves = Moves(space, executor, self._placement)
        self._spares: dict[object, Spare] = {}
        self._steps_of: dict[Leaf, list[Step]] = {}
        self.steps = list(self._lower(operations))

    def __call__(self) -> None:
        self._perform(self.steps)
        self._space.device.synchronize()

    def profile(self) -> dict[Leaf, tuple[float, int]]:
        seconds: dict[Leaf, float] = defaultdict(float)
        traffic: dict[Leaf, int] = defaultdict(int)
        for leaf in self._unrolled(self._operations):
            start = time.perf_counter()
            self._perform(self._steps_of[leaf])
            self._space.device.synchronize()
            seconds[leaf] += time.perf_counter() - start
            traffic[leaf] += sum(transfers(leaf, self._space.geometry).values())
        return {leaf: (seconds[leaf], traffic[leaf]) for leaf in seconds}

    def _perform(self, steps: Sequence[Step]) -> None:
        for step in steps:
            if isinstance(step, Loop):
                for _ in range(self._times(step.repeat)):
                    self._perform(step.steps)
            else:
                step()

    def _unrolled(self, operations: Sequence[Operation]) -> Iterator[Leaf]:
        for operation in operations:
            if isinstance(operation, Repeat):
                for _ in range(self._times(operation)):
                    yield from self._unrolled(operation.body)
            else:
                yield operation

    def _times(self, repeat: Repeat) -> int:
        if callable(repeat.count):
            self._space.device.synchronize()
        return repeat.times()

    def _on_host(self, action: Callable[[], object]) -> None:
        self._space.device.synchronize()
        action()

    def _lower(self, operations: Sequence[Operation]) -> Iterator[Step]:
        for operation in operations:
            yield from map(self._moves.poison, self._placement.to_poison(operation))
            if isinstance(operation, Repeat):
                yield Loop(operation, list(self._lower(operation.body)))
            else:
                self._steps_of[operation] = list(self._leaf(operation))
                yield from self._steps_of[operation]

    def _leaf(self, leaf: Leaf) -> Iterator[Step]:
        match leaf:
            case StencilCall():
                yield from self._stencil(leaf)
            case GatherCall():
                yield from self._moves.gather(leaf.table, leaf.buffers, leaf.levels)
            case ExchangeCall():
                yield from self._exchange(leaf)
            case HostCall():
                yield partial(self._on_host, leaf.callback)

    def _exchange(self, call: ExchangeCall) -> Iterator[Step]:
        space, mail = self._space, None
        if crosses_processes(call):
            mail = Mail(call, space.decomposition.comm, space.pool)
            for parcel in mail.outgoing:
                yield from self._moves.post(parcel, outgoing=True)
            yield partial(self._on_host, mail.start)
        for each in call.transfers:
            yield from self._moves.gather(each.table.local, each.buffers, range(each.levels))
        if mail:
            yield mail.wait
            for parcel in mail.incoming:
                yield from self._moves.post(parcel, outgoing=False)

    def _stencil(self, call: StencilCall) -> Iterator[Launch]:
        space, placement, box = self._space, self._placement, call.box
        _check_levels(call, space.backend)
        uses = call.variant.footprint.fields
        outputs = [call.arguments[name] for name, use in uses.items() if use.written]
        arrays: list[np.ndarray | Spare] = []
        origins = []
        for use, buffer in zip(uses.values(), call.buffers, strict=True):
            memory, view = placement.memory(buffer), placement.view(buffer)
            corner: tuple[int, ...] = (0, box.i + REACH, box.j + REACH, box.k)
            corner = (0, box.k) if buffer.kind is Kind.PROFILE else corner[: view.ndim]
            start = sum(index * stride for index, stride in zip(corner, view.strides, strict=True))
            origins.append(view.ctypes.data - memory.ctypes.data + start)
            if not use.written and buffer in outputs:
                # Generated code takes its arguments to be distinct, so the input is a copy.
                copy = self._spare(("input", sum(isinstance(a, Spare) for a in arrays)))
                yield self._moves.copy(memory, copy)
                arrays.append(copy)
            else:
                arrays.append(memory)
        written = [use.written for use in uses.values()]
        scalars = [call.scalars[name] for name in call.variant.footprint.scalars]
        if searched := passes.searched(call.variant):
            arrays.append(space.memory_of(space.level.buffer))
            origins.append(0)
            written.append(False)
        for name in searched:
            top, count = (box.k, call.arguments[name].levels) if name in uses else (0, box.nk)
            scalars += [np.int32(-top), np.int32(count - 1 - top)]
        sizes = (space.geometry.patches, *box[3:])
        words = frame(space.threads, sizes, self._executor.strides, origins, scalars)
        kernel = load(self._executor.product(call.variant))
        if size := kernel.workspace(words):
            arrays.append(self._spare("workspace").at_least(size))
            written.append(True)
        yield Launch(kernel, arrays, written, words)

    def _spare(self, name: object) -> Spare:
        return self._spares.setdefault(name, Spare(self._space.pool, name))


def _check_levels(call: StencilCall, backend: str) -> None:
    """numpy and simd:cpu cut an interval to the domain. GT4Py's compiled code would leave it."""
    count = call.box.nk
    for use in call.variant.footprint.fields.values():
        for span in use.spans:
            first, last = (bound.offset + count * bound.from_end for bound in span[:2])
            if not 0 <= first <= last <= count:
                raise StencilError(
                    f"stencil {call.variant.name}: its intervals do not fit into {count} levels, "
                    f"as they must on {backend}"
                )
