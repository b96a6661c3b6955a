"""A GPU played by the host, strict enough that a missing copy or a missing wait fails."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from functools import partial

import numpy as np

from outpace.dsl.runtime.devices import Host, Window
from outpace.dsl.runtime.storage import NAN_BYTE

_CAPACITY = 80 << 30


class StandInDriver:
    """Its memory is its own and starts as NaN, and its queue runs only when the host waits."""

    name = "a stand-in on the host"

    def __init__(self) -> None:
        self.architecture = Host().architecture()
        self.queue: deque[Callable[[], object]] = deque()
        self.blocks: dict[int, np.ndarray] = {}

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


def _at(address: int, size: int) -> np.ndarray:
    return np.asarray(Window(address, size))
