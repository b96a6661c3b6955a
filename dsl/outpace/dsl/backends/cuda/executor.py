"""Run a program as CUDA graphs. Python comes back only for messages, counts and host calls."""

from __future__ import annotations

import itertools
import pickle
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import cast

from outpace.dsl.backends.cuda.compilers import HostCompiler, Nvrtc
from outpace.dsl.backends.cuda.graphs import Binding, Launcher
from outpace.dsl.backends.cuda.launch import Launch
from outpace.dsl.backends.cuda.pieces import Outline, outline
from outpace.dsl.backends.cuda.schedule import Loop, Schedule, Step, launches
from outpace.dsl.build import cache
from outpace.dsl.build.variant import Variant
from outpace.dsl.compiler.annotations import Kind
from outpace.dsl.errors import BuildError
from outpace.dsl.runtime.actions import Action, perform, perform_loop
from outpace.dsl.runtime.context import Context, KernelCounts
from outpace.dsl.runtime.devices import Gpu, Host
from outpace.dsl.runtime.operations import Leaf, Operation

EMULATED = "cuda:emulated"

_OUTLINE_SOURCES = (
    *("backends/cuda/pieces.py", "compiler/cost.py"),
    *("compiler/registers.py", "compiler/stages.py"),
)
_MOST_NODES = 10_000
"""A loop that would give a graph more than these launches the graph of its body again instead."""


class CudaExecutor:
    """Building a stencil only outlines it: the kernels follow from the program that calls it."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._outlines: dict[Variant, Outline] = {}
        geometry = context.geometry
        if geometry.patches * geometry.patch_stride(Kind.VOLUME) >= 1 << 30:
            raise BuildError("an array of 2^30 points is too large for a GPU; use more processes")

    def product(self, variant: Variant) -> Path:
        return variant.cached(f"cuda/{cache.source_digest(*_OUTLINE_SOURCES)}", ".pickle")

    def make(self, variant: Variant, path: Path) -> None:
        path.write_bytes(pickle.dumps(outline(variant.kernel())))

    def prepare(self, operations: Sequence[Operation]) -> Plan:
        return Plan(self._context, Schedule(self._context, operations, self._outline))

    def _outline(self, variant: Variant) -> Outline:
        if variant not in self._outlines:
            self._outlines[variant] = pickle.loads(self.product(variant).read_bytes())
        return self._outlines[variant]


class Plan:
    """A compiled program. It takes the device's memory when it first runs."""

    def __init__(self, context: Context, schedule: Schedule) -> None:
        self._context, self._schedule = context, schedule
        device, flush = context.device, context.flush_subnormals
        if isinstance(device, Gpu):
            device.require_room()
        is_emulated = context.backend == EMULATED
        self._compiler = HostCompiler(flush) if is_emulated else Nvrtc(flush, device.architecture())
        self._sources = {launch.source for launch in launches(schedule.steps)}
        self._compiler.build(self._sources, context.cores)

    def __call__(self) -> None:
        perform(self._actions)

    def counts(self) -> KernelCounts:
        counted = list(_counted(self._schedule.steps, self._context.device))
        compiler = self._compiler
        usage = [compiler.usage(s) for s in self._sources] if isinstance(compiler, Nvrtc) else []
        return KernelCounts(
            kernels=len(self._sources),
            launches=len(counted),
            traffic=sum(launch.traffic for launch in counted),
            registers=max((each.registers for each in usage), default=None),
            spilled_bytes=sum(each.spilled_bytes for each in usage),
        )

    def profile(self) -> dict[Leaf, tuple[float, int]]:
        """Kernels run one at a time. Calls that share one get equal parts of its cost."""
        seconds: dict[Leaf, float] = defaultdict(float)
        traffic: dict[Leaf, int] = defaultdict(int)
        for step in _as_run(self._schedule.steps, self._context.device):
            if not isinstance(step, Launch):
                step()
                continue
            self._binding.send_parameters()
            taken = self._launcher.time(self._binding.nodes[step])
            for leaf in step.leaves:
                seconds[leaf] += taken / len(step.leaves)
                traffic[leaf] += step.traffic // len(step.leaves)
        return {leaf: (seconds[leaf], traffic[leaf]) for leaf in seconds}

    @property
    def _launcher(self) -> Launcher:
        assert isinstance(self._context.device, Gpu)
        return cast(Launcher, self._context.device.driver)

    @cached_property
    def _binding(self) -> Binding:
        load, binary = self._launcher.load, self._compiler.binary
        functions = {source: load(binary(source), source.name) for source in self._sources}
        return Binding(self._context, self._schedule, functions)

    @cached_property
    def _actions(self) -> list[Action]:
        return list(self._to_actions(self._schedule.steps))

    def _to_actions(self, steps: Sequence[Step]) -> Iterator[Action]:
        """Consecutive launches become one graph."""
        binding = self._binding
        for is_graph, group in itertools.groupby(_unrolled(steps), lambda s: isinstance(s, Launch)):
            found = list(group)
            if is_graph:
                stretch = list(launches(found))
                nodes = [binding.nodes[launch] for launch in stretch]
                yield binding.send_parameters
                yield self._launcher.graph(nodes, list(binding.dependencies(stretch)))
            for step in found:
                if isinstance(step, Loop):
                    body = list(self._to_actions(step.steps))
                    yield partial(perform_loop, step.repeat, self._context.device, body)
                elif not isinstance(step, Launch):
                    yield step


def _unrolled(steps: Sequence[Step]) -> Iterator[Step]:
    for step in steps:
        if isinstance(step, Loop) and step.repeat.is_fixed:
            body, times = list(_unrolled(step.steps)), step.repeat.times(Host())
            if len(body) * times <= _MOST_NODES:
                yield from body * times
                continue
        yield step


def _as_run(steps: Sequence[Step], device: Host) -> Iterator[Launch | Action]:
    for step in steps:
        if isinstance(step, Loop):
            for _ in step.repeat.passes(device):
                yield from _as_run(step.steps, device)
        else:
            yield step


def _counted(steps: Sequence[Step], device: Host) -> Iterator[Launch]:
    """A loop whose count comes from the data makes the passes that it last made."""
    for step in steps:
        if isinstance(step, Loop):
            times = 0 if callable(step.repeat.count) else step.repeat.times(device)
            yield from list(_counted(step.steps, device)) * times
        elif isinstance(step, Launch):
            yield step
