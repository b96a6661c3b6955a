"""What an executor knows of a Space, and what a Space asks of an executor."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple, Protocol, TypeAlias

import numpy as np

from outpace.dsl.build.variant import Variant
from outpace.dsl.build.workers import Builder
from outpace.dsl.compiler.annotations import Kind
from outpace.dsl.runtime.devices import Host
from outpace.dsl.runtime.operations import Leaf, Operation
from outpace.dsl.runtime.scratch import Pool
from outpace.dsl.runtime.storage import Buffer, Geometry
from outpace.util.mesh.decomposition import Decomposition

RunMode: TypeAlias = Literal["BuildAndRun", "Build", "Run"]


@dataclass(frozen=True, eq=False)
class Context:
    """The sizes, the device and the settings. `Space` says what each setting means."""

    decomposition: Decomposition
    geometry: Geometry
    device: Host
    backend: str
    real: np.dtype
    threads: int
    cores: int
    poison: bool
    fuse: bool
    run_mode: RunMode
    flush_subnormals: bool

    @cached_property
    def pool(self) -> Pool:
        return Pool(self.device)

    @cached_property
    def level(self) -> Buffer:
        """The index of each level."""
        values = np.arange(self.geometry.nz + 1, dtype=np.int32)
        return Buffer(Kind.PROFILE, values.dtype, len(values), self.pool.copy_of(values))


class KernelCounts(NamedTuple):
    """What a program asks of a GPU."""

    kernels: int
    """How many were compiled for it."""
    launches: int
    traffic: int
    """The bytes that one run moves, if each kernel takes each 3D array from memory once."""
    registers: int | None
    """The most that a thread has. None on the stand-in."""
    spilled_bytes: int

    def __str__(self) -> str:
        text = (
            f"{self.launches} launches of {self.kernels} kernels move {self.traffic / 1e9:.3g} GB"
        )
        if self.registers is None:
            return text
        spills = f"{self.spilled_bytes} bytes spill" if self.spilled_bytes else "none spills"
        return f"{text}; a kernel has at most {self.registers} registers, and {spills}"


class Runnable(Protocol):
    def __call__(self) -> None: ...

    def profile(self) -> Mapping[Leaf, tuple[float, int]]:
        """Run once, and give each operation's seconds and memory traffic."""


class Executor(Builder[Variant], Protocol):
    def prepare(self, operations: Sequence[Operation]) -> Runnable:
        """Give scratch its memory, and lay the operations out for running."""
