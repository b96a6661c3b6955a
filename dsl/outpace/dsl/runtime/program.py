"""A recorded sequence of operations that can be replayed."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from outpace.dsl.build import cache
from outpace.dsl.build.variant import Variant
from outpace.dsl.build.workers import Builder, Progress, build
from outpace.dsl.runtime.operations import (
    ExchangeCall,
    GatherCall,
    HostCall,
    Leaf,
    Operation,
    StencilCall,
    leaves,
)

if TYPE_CHECKING:
    from outpace.dsl.language.space import Space


class Cost(NamedTuple):
    """What one operation of a program took, summed over its repeats."""

    module: str
    """That of its stencil. A gather has the one before it; an exchange has "exchange"."""
    name: str
    seconds: float
    traffic: int
    """The least number of bytes that it must move to and from main memory."""


class Runnable(Protocol):
    def __call__(self) -> None: ...

    def profile(self) -> Mapping[Leaf, tuple[float, int]]:
        """Run once, and give each operation's seconds and memory traffic."""


class Executor(Builder[Variant], Protocol):
    def prepare(self, operations: Sequence[Operation]) -> Runnable:
        """Give scratch its memory, and lay the operations out for running."""


class Program:
    """What `Space.record` gives. Call it to do the recorded work again, on the same arrays.

    `result` is what the recorded function returned.
    """

    def __init__(self, space: Space, operations: Sequence[Operation], result: Any = None) -> None:
        self.result = result
        self._space = space
        self._operations = operations
        self._run: Runnable | None = None

    def compile(self, progress: Progress | None = None) -> None:
        """Build every stencil that is not in the cache, and check every call."""
        if self._run is None:
            space = self._space
            calls = [call for call in leaves(self._operations) if isinstance(call, StencilCall)]
            with cache.building(space.run_mode != "Run"):
                build(space.executor, (call.variant for call in calls), space.cores, progress)
                for leaf in leaves(self._operations):
                    if isinstance(leaf, StencilCall | GatherCall):
                        leaf.check(space.geometry)
                self._run = space.executor.prepare(self._operations)

    def __call__(self) -> None:
        self._compiled()()

    def profile(self) -> list[Cost]:
        """Run once, and say where the time went. Waiting and Python are not counted."""
        measured = self._compiled().profile()
        costs, module = [], ""
        for leaf in leaves(self._operations):
            if isinstance(leaf, StencilCall):
                module, name = leaf.variant.definition.__module__, leaf.variant.name
            else:
                name = "gather" if isinstance(leaf, GatherCall) else "exchange"
            if leaf in measured and not isinstance(leaf, HostCall):
                is_exchange = isinstance(leaf, ExchangeCall)
                costs.append(Cost(name if is_exchange else module, name, *measured[leaf]))
        return costs

    def _compiled(self) -> Runnable:
        if self._space.run_mode == "Build":
            raise RuntimeError("a Space with run_mode Build compiles programs, but runs none")
        self.compile()
        assert self._run is not None
        return self._run
