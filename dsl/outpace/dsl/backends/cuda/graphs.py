"""Give launches their addresses, and join them into graphs that the device replays."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from outpace.dsl.backends.cuda.launch import Argument, Launch, Pointer, Record, Shape, Source
from outpace.dsl.backends.cuda.schedule import Schedule, launches
from outpace.dsl.runtime.context import Context
from outpace.dsl.runtime.parameter import Parameter


class Node(NamedTuple):
    """A launch as the driver takes it. `pointers` has the address of each of the `words`."""

    function: Any
    grid: Shape
    block: Shape
    words: np.ndarray
    pointers: np.ndarray


class Launcher(Protocol):
    """The part of a driver that runs kernels, in the queue of its copies."""

    def load(self, binary: Any, name: str, /) -> Any:
        """The kernel of that name, from the file that it was compiled to."""

    def graph(self, nodes: Sequence[Node], after: Sequence[Sequence[int]]) -> Callable[[], None]:
        """What starts all the nodes, each when those listed for it have ended."""

    def time(self, node: Node) -> float:
        """Run it, and give its seconds."""


class Binding:
    """A schedule on a device: `nodes` has each of its launches."""

    def __init__(
        self, context: Context, schedule: Schedule, functions: Mapping[Source, Any]
    ) -> None:
        self._context, self._schedule = context, schedule
        self._records: list[np.ndarray] = []
        every = list(launches(schedule.steps))
        found = (a for launch in every for a in launch.arguments if isinstance(a, Parameter))
        self._parameters = {parameter: n for n, parameter in enumerate(dict.fromkeys(found))}
        self._values = context.device.allocate(8 * len(self._parameters))
        self.nodes = {}
        for launch in every:
            words = self._words(launch.arguments)
            pointers = words.ctypes.data + 8 * np.arange(len(words), dtype=np.int64)
            function = functions[launch.source]
            self.nodes[launch] = Node(function, launch.grid, launch.block, words, pointers)

    def send_parameters(self) -> None:
        """Copy their values to the device, if any has changed."""
        values = b"".join(parameter.cell.tobytes() for parameter in self._parameters)
        if values != self._values.tobytes():
            self._values[:] = np.frombuffer(values, np.uint8)
            self._context.device.send(self._values)

    def dependencies(self, stretch: Sequence[Launch]) -> Iterator[list[int]]:
        """For each launch, the earlier ones that write what it uses or read what it writes."""
        writer: dict[int, int] = {}
        readers: dict[int, list[int]] = defaultdict(list)
        ancestors: list[int] = []  # a bit for each launch
        for number, launch in enumerate(stretch):
            reads, writes = (
                {self._schedule.block(memory).ctypes.data for memory in group}
                for group in (launch.reads, launch.writes)
            )
            before = {writer[block] for block in reads | writes if block in writer}
            before.update(reader for block in writes for reader in readers.pop(block, ()))
            direct, implied = [], 0
            for earlier in sorted(before, reverse=True):
                if not implied >> earlier & 1:
                    direct.append(earlier)
                    implied |= ancestors[earlier]
            ancestors.append(implied | 1 << number)
            writer |= dict.fromkeys(writes, number)
            for block in reads - writes:
                readers[block].append(number)
            yield direct

    def _words(self, arguments: Sequence[Argument]) -> np.ndarray:
        """A narrower argument lies at the start of its word."""
        return np.frombuffer(b"".join(map(self._word, arguments)), np.int64)

    def _word(self, argument: Argument) -> bytes:
        device = self._context.device
        if isinstance(argument, Pointer):
            argument = device.address(self._schedule.block(argument.memory)) + argument.offset
        elif isinstance(argument, Parameter):
            argument = device.address(self._values) + 8 * self._parameters[argument]
        elif isinstance(argument, Record):
            record = self._context.pool.copy_of(self._words(argument.words))
            self._records.append(record)
            argument = device.address(record)
        value = argument if isinstance(argument, np.generic) else np.int64(argument)
        return value.tobytes().ljust(8, b"\0")
