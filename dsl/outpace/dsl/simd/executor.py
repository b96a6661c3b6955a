"""Run a program from C. Python comes back only for messages and host calls."""

from __future__ import annotations

import itertools
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from outpace.dsl.mail import Mail, crosses_processes
from outpace.dsl.operations import ExchangeCall, HostCall, Leaf, Operation, Repeat, leaves
from outpace.dsl.scratch import Timeline, share
from outpace.dsl.simd import library
from outpace.dsl.simd.copies import Copies
from outpace.dsl.simd.fusion import Loop, Run, Step, schedule
from outpace.dsl.simd.nodes import Argument, Node, NodeKind, Records
from outpace.dsl.simd.runs import RunLayout
from outpace.dsl.simd.toolchain import Toolchain, toolchain
from outpace.dsl.storage import NAN_BYTE, Buffer, round_up
from outpace.dsl.traffic import transfers
from outpace.dsl.variant import Variant

if TYPE_CHECKING:
    from outpace.dsl.space import Space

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


@dataclass(eq=False)
class _Arrival:
    """The second half of an exchange between processes: wait, and unpack."""

    call: ExchangeCall


class Plan:
    """A program laid out in memory for the runner."""

    def __init__(self, space: Space, tools: Toolchain, operations: Sequence[Operation]) -> None:
        self._space = space
        self._runner = library.load_runner(tools)
        self._records = Records()
        self._copies = Copies(space, self._records, self._address)
        self._is_profiling = False
        self._steps = steps = schedule(operations, space.fuse)

        timeline = Timeline()
        self._moments: dict[int, int] = {}
        self._runs: list[Run] = []
        self._order: dict[int, list[Step | _Arrival]] = {}
        self._walk(steps, timeline)
        # Scratch that one run alone uses never needs to exist whole.
        run_moments = {self._moments[id(run)] for run in self._runs}
        shared = {
            buffer: lifetime
            for buffer, lifetime in timeline.lifetimes.items()
            if lifetime.first < lifetime.last or lifetime.first not in run_moments
        }
        blocks = share(shared, lambda buffer: space.geometry.size(buffer.kind, buffer.dtype))
        self._memory = {buffer: space.pool.block(*block) for buffer, block in blocks.items()}
        self._births: dict[int, list[Buffer]] = defaultdict(list)
        if space.poison:
            for buffer, lifetime in shared.items():
                self._births[lifetime.first].append(buffer)
        self._layouts = {id(run): RunLayout(space, run, self._is_private) for run in self._runs}
        self._actions = self._to_actions(self._lower(steps))

    def __call__(self) -> None:
        _perform(self._actions)

    def profile(self) -> dict[Leaf, tuple[float, int]]:
        """Times are averaged over the threads. In a run, an array is booked to its first user."""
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
        traffic = dict(self._traffic(self._steps, 1))
        return {operation: (seconds[operation], traffic[operation]) for operation in seconds}

    def _traffic(self, steps: Sequence[Step], times: int) -> Iterator[tuple[Leaf, int]]:
        for step in steps:
            if isinstance(step, Loop):
                yield from self._traffic(step.steps, times * step.repeat.times())
                continue
            cached: set[tuple[Buffer, str]] = set()
            for leaf in leaves(step.operations if isinstance(step, Run) else [step]):
                moved = transfers(leaf, self._space.geometry)
                new = {key for key in moved.keys() - cached if not self._is_private(key[0])}
                yield leaf, times * sum(moved[key] for key in new)
                cached |= new

    def _is_private(self, buffer: Buffer) -> bool:
        return buffer.memory is None and buffer not in self._memory

    def _walk(self, steps: list[Step], timeline: Timeline) -> None:
        self._order[id(steps)] = list(_with_arrivals(steps))
        for step in self._order[id(steps)]:
            self._moments[id(step)] = timeline.now
            if isinstance(step, Loop):
                timeline.open_loop(step.repeat)
                self._walk(step.steps, timeline)
                timeline.close_loop()
            else:
                timeline.use(_buffers(step))
                if isinstance(step, Run):
                    self._runs.append(step)

    def _address(self, buffer: Buffer) -> int:
        return self._records.keep(self._memory[buffer] if buffer.memory is None else buffer.memory)

    @cached_property
    def _workspace(self) -> Argument:
        space = self._space
        guard = 8 * space.geometry.guard
        needed = max(layout.size for layout in self._layouts.values())
        # Sizes are rounded coarsely, so that programs share a few blocks.
        each = round_up(needed + 2 * guard, 1 << max(needed.bit_length() - 2, 16))
        block = space.pool.block(each * space.threads, "workspace")
        return Argument(self._records.keep(block) + guard, thread=each)

    def _lower(self, steps: list[Step]) -> Iterator[Node | Action]:
        space, records = self._space, self._records
        for step in self._order[id(steps)]:
            for buffer in self._births.get(self._moments[id(step)], ()):
                memory = records.words(*Argument(self._address(buffer)))
                details = records.words(memory, self._memory[buffer].nbytes, NAN_BYTE)
                yield Node(NodeKind.FILL, details=details)
            if isinstance(step, Run):
                yield self._layouts[id(step)].node(records, self._workspace, self._address)
            elif isinstance(step, Loop):
                yield self._loop(step.repeat, list(self._lower(step.steps)))
            elif isinstance(step, HostCall):
                yield step.callback
            elif isinstance(step, _Arrival):
                mail = Mail(step.call, space.decomposition.comm, space.pool)
                yield mail.wait
                yield self._copies.unpack(step.call, mail.incoming)
            else:
                if crosses_processes(step):
                    mail = Mail(step, space.decomposition.comm, space.pool)
                    yield self._copies.pack(step, mail.outgoing)
                    yield mail.start
                yield self._copies.local(step)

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


def _buffers(step: Run | ExchangeCall | HostCall | _Arrival) -> set[Buffer]:
    if isinstance(step, Run):
        return {buffer for leaf in leaves(step.operations) for buffer in leaf.buffers}
    return set((step.call if isinstance(step, _Arrival) else step).buffers)


def _with_arrivals(steps: Sequence[Step]) -> Iterator[Step | _Arrival]:
    """Wait for messages only when the runs that do not need them are done."""
    pending: _Arrival | None = None
    for step in steps:
        if pending and not (isinstance(step, Run) and _buffers(step).isdisjoint(_buffers(pending))):
            yield pending
            pending = None
        yield step
        if isinstance(step, ExchangeCall) and crosses_processes(step):
            pending = _Arrival(step)
    if pending:
        yield pending
