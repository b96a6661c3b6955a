"""A GPU played by the host, strict enough that a missing copy or a missing wait fails."""

from __future__ import annotations

import ctypes
import random
import time
from collections import deque
from collections.abc import Callable, Sequence
from functools import partial
from graphlib import TopologicalSorter
from pathlib import Path
from typing import Any

import numpy as np

from outpace.dsl.backends.cuda.graphs import Node
from outpace.dsl.runtime.devices import Host, Window
from outpace.dsl.runtime.storage import NAN_BYTE

_CAPACITY = 80 << 30


class StandInDriver:
    """Its memory is its own and starts as NaN, and its queue runs only when the host waits.

    The nodes of a graph run in any order that their dependencies allow, and so do their threads.
    """

    name = "a stand-in on the host"

    def __init__(self) -> None:
        self.architecture = Host().architecture()
        self.queue: deque[Callable[[], object]] = deque()
        self.blocks: dict[int, np.ndarray] = {}
        self._random = random.Random(0)

    def allocate(self, size: int) -> int:
        block = np.full(size, NAN_BYTE, np.uint8)
        self.blocks[block.ctypes.data] = block
        return int(block.ctypes.data)

    def free(self, address: int) -> None:
        self.queue.append(partial(self.blocks.pop, address))

    def free_bytes(self) -> int:
        return _CAPACITY - sum(block.nbytes for block in self.blocks.values())

    def allocate_pinned(self, size: int) -> np.ndarray:
        return np.full(size, NAN_BYTE, np.uint8)

    def fill(self, address: int, byte: int, size: int) -> None:
        self.queue.append(partial(_at(address, size).fill, byte))

    def upload(self, address: int, values: np.ndarray) -> None:
        self.queue.append(partial(np.copyto, _at(address, values.nbytes), values.copy()))

    def download(self, values: np.ndarray, address: int) -> None:
        self.synchronize()
        values[...] = _at(address, values.nbytes)

    def synchronize(self) -> None:
        while self.queue:
            self.queue.popleft()()

    def load(self, binary: Path, name: str) -> Any:
        function = ctypes.CDLL(str(binary)).outpace_launch
        function.argtypes = [ctypes.c_void_p, ctypes.c_void_p, ctypes.c_uint]
        function.restype = None
        return function

    def graph(self, nodes: Sequence[Node], after: Sequence[Sequence[int]]) -> Callable[[], None]:
        return partial(self.queue.append, partial(self._run_graph, nodes, after))

    def time(self, node: Node) -> float:
        self.synchronize()
        start = time.perf_counter()
        self._run(node)
        return time.perf_counter() - start

    def _run_graph(self, nodes: Sequence[Node], after: Sequence[Sequence[int]]) -> None:
        order = TopologicalSorter(dict(enumerate(after)))
        order.prepare()
        ready: list[int] = []
        while ready := [*ready, *order.get_ready()]:
            number = ready.pop(self._random.randrange(len(ready)))
            self._run(nodes[number])
            order.done(number)

    def _run(self, node: Node) -> None:
        shape = np.array([*node.grid, *node.block], np.uint32)
        node.function(node.pointers.ctypes.data, shape.ctypes.data, self._random.getrandbits(31))


def _at(address: int, size: int) -> np.ndarray:
    return np.asarray(Window(address, size))
