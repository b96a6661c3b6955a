"""A recorded sequence of operations that can be replayed."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Protocol

from outpace.dsl.build import Builder, Progress, build
from outpace.dsl.operations import GatherCall, Operation, StencilCall, leaves

if TYPE_CHECKING:
    from outpace.dsl.space import Space


class Executor(Builder, Protocol):
    def prepare(self, operations: Sequence[Operation]) -> Callable[[], None]:
        """Give scratch its memory, and return a function that runs the operations."""


class Program:
    """What `Space.record` gives. Call it to do the recorded work again, on the same arrays.

    `result` is what the recorded function returned.
    """

    def __init__(self, space: Space, operations: Sequence[Operation], result: Any = None) -> None:
        self.result = result
        self._space = space
        self._operations = operations
        self._run: Callable[[], None] | None = None

    def compile(self, progress: Progress | None = None) -> None:
        """Build every stencil that is not in the cache, and check every call."""
        if self._run is None:
            space = self._space
            calls = [call for call in leaves(self._operations) if isinstance(call, StencilCall)]
            build(space.executor, (call.variant for call in calls), space.cores, progress)
            for leaf in leaves(self._operations):
                if isinstance(leaf, StencilCall | GatherCall):
                    leaf.check(space.geometry)
            self._run = space.executor.prepare(self._operations)

    def __call__(self) -> None:
        self.compile()
        assert self._run is not None
        self._run()
