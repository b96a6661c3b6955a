"""Run a program from C. Python comes back only for messages and host calls."""

from __future__ import annotations

import itertools
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from outpace.dsl.backends.simd import library
from outpace.dsl.backends.simd.copies import Copies
from outpace.dsl.backends.simd.fusion import Loop, Series, schedule
from outpace.dsl.backends.simd.memory import Arrival, Event, ProgramMemory
from outpace.dsl.backends.simd.nodes import Argument, Node, NodeKind, Records
from outpace.dsl.backends.simd.runs import RunLayout
from outpace.dsl.build.toolchain import Toolchain, toolchain
from outpace.dsl.build.variant import Variant
from outpace.dsl.runtime.mail import Mail, crosses_processes
from outpace.dsl.runtime.operations import ExchangeCall, HostCall, Leaf, Operation, Repeat, leaves
from outpace.dsl.runtime.storage import NAN_BYTE, Buffer, round_up
from outpace.dsl.runtime.traffic import transfers

if TYPE_CHECKING:
    from outpace.dsl.language.space import Space

Action: TypeAlias = Callable[[], object]


class SimdExecutor:
    def __init__(self, space: Space) -> None:
        self._space = space
        self._tools = toolchain()
        self._products: dict[Variant, Path] = {}

    def product(self, variant: Variant) -> Path:
        if variant not in self._products:
            self._products[variant] = library.kernel_path(variant, self._tools)
        return self._products[variant]

    def make(self, variant: Variant, path: Path) -> None:
        library.build_kernel(variant, self._tools, path)

    def prepare(self, operations: Sequence[Operation]) -> Plan:
        return Plan(self._space, self._tools, operations)


class Plan:
    """A program laid out in memory for the runner."""

    def __init__(self, space: Space, tools: Toolchain, operations: Sequence[Operation]) -> None:
        self._space = space
        self._runner = library.load_runner(tools)
        self._records = Records()
        self._is_profiling = False
        self._located: dict[Buffer, Argument] = {}
        self._memory = memory = ProgramMemory(space, schedule(operations, space.fuse))
        self._copies = Copies(space, self._records, self._locate)
        self._layouts = {run: RunLayout(space, run, memory.is_private) for run in memory.runs}
        self._actions = self._to_actions(self._lower(memory.events))

    def __call__(self) -> None:
        _perform(self._actions)

    def profile(self) -> dict[Leaf, tuple[float, int]]:
        """Times are averaged over the threads. In a series, its first user pays for an array."""
        for _, clock in self._records.clocks:
            clock[0] = 0
        start, first_tick = time.perf_counter(), self._runner.outpace_ticks()
        self._is_profiling = True
        try:
            self()
        finally:
            self._is_profiling = False
        tick = (time.perf_counter() - start) / (self._runner.outpace_ticks() - first_tick)
        seconds: dict[Leaf, float] = defaultdict(float)
        for operation, clock in self._records.clocks:
            seconds[operation] += int(clock[0]) * tick / self._space.threads
        traffic = dict(self._traffic(self._memory.events, 1))
        return {operation: (seconds[operation], traffic[operation]) for operation in seconds}

    def _traffic(self, events: Sequence[Event], times: int) -> Iterator[tuple[Leaf, int]]:
        memory = self._memory
        for event in events:
            if isinstance(event, Loop):
                yield from self._traffic(memory.bodies[event], times * event.repeat.times())
            elif isinstance(event, ExchangeCall):
                yield event, times * sum(transfers(event, self._space.geometry).values())
            elif isinstance(event, Series):
                cached: set[tuple[Buffer, str]] = set()
                for leaf in leaves(part for run in event.runs for part in run.operations):
                    moved = transfers(leaf, self._space.geometry)
                    new = {key for key in moved.keys() - cached if memory.is_whole(key[0])}
                    yield leaf, times * sum(moved[key] for key in new)
                    cached |= new

    def _locate(self, buffer: Buffer) -> Argument:
        if buffer not in self._located:
            self._records.keep(self._memory.block(buffer))
            self._located[buffer] = self._memory.locate(buffer)
        return self._located[buffer]

    @cached_property
    def _workspace(self) -> Argument:
        space = self._space
        guard = 8 * space.geometry.guard
        needed = max(layout.size for layout in self._layouts.values())
        # Sizes are rounded coarsely, so that programs share a few blocks.
        each = round_up(needed + 2 * guard, 1 << max(needed.bit_length() - 2, 16))
        block = space.pool.block(each * space.threads, "workspace")
        return Argument(self._records.keep(block) + guard, thread=each)

    def _lower(self, events: Sequence[Event]) -> Iterator[Node | Action]:
        space, memory = self._space, self._memory
        for event in events:
            if isinstance(event, Series):
                yield from self._series(event)
                continue
            yield from self._poison(memory.born_at(event))
            if isinstance(event, Loop):
                yield self._loop(event.repeat, list(self._lower(memory.bodies[event])))
            elif isinstance(event, HostCall):
                yield event.callback
            elif isinstance(event, Arrival):
                mail = Mail(event.call, space.decomposition.comm, space.pool)
                yield mail.wait
                yield self._copies.unpack(event.call, mail.incoming)
            else:
                if crosses_processes(event):
                    mail = Mail(event, space.decomposition.comm, space.pool)
                    yield self._copies.pack(event, mail.outgoing)
                    yield mail.start
                yield self._copies.local(event)

    def _series(self, series: Series) -> Iterator[Node]:
        memory, patches = self._memory, self._space.geometry.patches
        at_a_time = 1 if memory.by_patch and len(series.runs) > 1 else patches
        nodes: list[Node] = []
        for run in series.runs:
            born = memory.born_at(run)
            if memory.by_patch:
                yield from self._poison(filter(memory.is_whole, born))
                born = [buffer for buffer in born if not memory.is_whole(buffer)]
            nodes += self._poison(born)
            layout = self._layouts[run]
            nodes.append(layout.node(self._records, self._workspace, self._locate, at_a_time))
        yield Node(NodeKind.EACH_PATCH, 0, patches // at_a_time, nodes)

    def _poison(self, buffers: Iterable[Buffer]) -> Iterator[Node]:
        for buffer in buffers if self._space.poison else ():
            block = self._memory.block(buffer)
            start = self._records.words(*Argument(self._records.keep(block)))
            yield Node(NodeKind.FILL, details=self._records.words(start, block.nbytes, NAN_BYTE))

    def _loop(self, repeat: Repeat, body: list[Node | Action]) -> Node | Action:
        nodes = [part for part in body if isinstance(part, Node)]
        if len(nodes) == len(body) and not callable(repeat.count):
            return Node(NodeKind.REPEAT, 0, repeat.count, nodes)
        actions = self._to_actions(iter(body))
        return lambda: _perform(actions * repeat.times())

    def _to_actions(self, parts: Iterator[Node | Action]) -> list[Action]:
        """Consecutive nodes become one call of the runner."""
        actions: list[Action] = []
        for are_nodes, group in itertools.groupby(parts, lambda part: isinstance(part, Node)):
            found = list(group)
            if are_nodes:
                nodes = [part for part in found if isinstance(part, Node)]
                root = self._records.nodes([Node(NodeKind.REPEAT, 0, 1, nodes)])
                actions.append(partial(self._run, root))
            else:
                actions += [part for part in found if not isinstance(part, Node)]
        return actions

    def _run(self, root: int) -> None:
        self._runner.outpace_run(root, self._space.threads, self._is_profiling)


def _perform(actions: Sequence[Action]) -> None:
    for action in actions:
        action()
