"""A kernel's source, and one launch of it whose arrays have no addresses yet."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np

from outpace.dsl.runtime.operations import Leaf
from outpace.dsl.runtime.parameter import Parameter
from outpace.dsl.runtime.storage import Buffer

Shape: TypeAlias = tuple[int, int, int]

Memory: TypeAlias = Buffer | np.ndarray
"""An array of the program, or a block or message that the device has allocated."""


class Source(NamedTuple):
    """CUDA C++ that defines one kernel."""

    name: str
    text: str


class Pointer(NamedTuple):
    memory: Memory
    offset: int = 0
    """In bytes."""


class Record(NamedTuple):
    """Eight-byte words in the device's memory. The kernel gets their address."""

    words: Sequence[Argument]


Argument: TypeAlias = int | np.generic | Pointer | Parameter | Record
"""For a parameter, the kernel gets the address of its value, which is a float64."""


@dataclass(eq=False)
class Launch:
    """`leaves` are the operations that it works for, and `traffic` the least bytes that it moves.

    `reads` need not list what no kernel ever writes.
    """

    source: Source
    grid: Shape
    block: Shape
    arguments: Sequence[Argument]
    reads: Collection[Memory]
    writes: Collection[Memory]
    leaves: Sequence[Leaf]
    traffic: int


def blocks(count: int, size: int) -> int:
    return -(-count // size)
