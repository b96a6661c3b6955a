"""What tangents and adjoints share: which arrays are active, and a partner for each."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from types import FunctionType
from typing import Protocol, runtime_checkable

import numpy as np

from outpace.dsl.compiler.annotations import Kind
from outpace.dsl.derivatives import variants
from outpace.dsl.derivatives.directions import Direction, as_directions
from outpace.dsl.errors import DerivativeError
from outpace.dsl.language.array import Array
from outpace.dsl.language.space import Space
from outpace.dsl.runtime.operations import (
    ExchangeCall,
    GatherCall,
    HostCall,
    Leaf,
    Operation,
    StencilCall,
    leaves,
)
from outpace.dsl.runtime.parameter import Parameter
from outpace.dsl.runtime.program import Program
from outpace.dsl.runtime.storage import Buffer

#: The others run GT4Py's own form of a stencil, which a derived kernel does not have.
BACKENDS = ("simd:cpu", "cuda", "cuda:emulated")


@runtime_checkable
class DifferentiableCallback(Protocol):
    """A host call's function that brings its derivatives. `partner` gives an array's own."""

    def tangent(self, partner: Callable[[Array], Array]) -> None:
        """Do the call's work, and carry the changes along."""

    def adjoint(self, partner: Callable[[Array], Array]) -> None:
        """Turn the weights after the call into those before it, with the arrays as before it."""


class Derivative:
    """Derivatives of programs with respect to some `arrays` and `parameters`.

    An array is *active* if it is one of those, or if a program computes it from an active one or
    from such a parameter. Each lasting active array has a partner of its own shape, which all the
    derived programs share, so that they can be run one after another.
    """

    def __init__(
        self,
        space: Space,
        arrays: Iterable[Array] = (),
        parameters: Sequence[Parameter | Direction] = (),
    ) -> None:
        if space.backend not in BACKENDS:
            raise DerivativeError(
                f"derivatives run on the backends {', '.join(BACKENDS)}, not on {space.backend}"
            )
        if space.decomposition.total_members > 1:
            raise DerivativeError("an ensemble has no derivatives; run its members one at a time")
        self.space, self.parameters = space, tuple(parameters)
        self.directions = as_directions(parameters)
        self.constants: dict[Parameter | Buffer, list[int]] = {}
        for number, direction in enumerate(self.directions):
            for constant in direction.rates():
                self.constants.setdefault(constant, []).append(number)
        self.active: set[Buffer] = set()
        self._partners: dict[Buffer, Buffer] = {}
        for array in arrays:
            if (
                array.buffer.kind not in (Kind.VOLUME, Kind.SURFACE)
                or array.buffer.dtype.kind != "f"
            ):
                raise DerivativeError("a derivative is taken with respect to real 2D or 3D arrays")
            space.memory_of(array.buffer)
            self.active.add(array.buffer)

    def __getitem__(self, array: Array) -> Array:
        """The array's partner."""
        if array.buffer.kind not in (Kind.VOLUME, Kind.SURFACE) or array.buffer.dtype.kind != "f":
            raise DerivativeError("only a real 2D or 3D array has a partner")
        self.space.memory_of(array.buffer)
        return Array(self.space, self.partner(array.buffer), array.domain, "")

    def clear(self) -> None:
        """Set every partner to zero."""
        for partner in self._partners.values():
            if partner.memory is not None:
                self.values(partner)[:] = 0

    def activate(self, *programs: Program) -> None:
        """Find what these programs make active, when they run in any order.

        `of` does so for its own program. Call this first if one reads what a later one writes.
        """
        for program in programs:
            program.compile()
        calls = [leaf for program in programs for leaf in leaves(program.operations)]
        self.spread(calls)
        count = sum(len(self.active_names(c)) for c in calls if isinstance(c, StencilCall))
        if self.space.decomposition.maximum(np.array([count, -count], float)).sum():
            raise DerivativeError(
                "the processes disagree on what varies; only some record a gather or a stencil"
            )

    def spread(self, operations: Sequence[Operation]) -> None:
        count = -1
        while count < len(self.active):
            count = len(self.active)
            for leaf in leaves(operations):
                self.active.update(self._made_active(leaf))

    def active_names(self, call: StencilCall) -> frozenset[str]:
        """Those of its kernel. Empty if the call writes nothing that is active."""
        uses, scalars = call.variant.footprint.fields, call.variant.footprint.scalars
        values = {**{n: call.arguments[n] for n in uses}, **{n: call.scalars[n] for n in scalars}}
        given = frozenset(n for n, x in values.items() if x in self.active or x in self.constants)
        names = variants.active_names(call.variant, given) if given else given
        return names if any(uses[n].written for n in names if n in uses) else frozenset()

    def partner(self, buffer: Buffer) -> Buffer:
        if buffer not in self._partners:
            self._partners[buffer] = self._new_partner(buffer)
        return self._partners[buffer]

    def state_of(self, operations: Iterable[Operation]) -> list[Buffer]:
        """The lasting buffers that must be put back to run these again.

        What only Python writes, and is not active, is left to it: it may know what it has loaded.
        """
        return list(
            {
                buffer: None
                for leaf in leaves(operations)
                for buffer in leaf.writes
                if buffer.memory is not None
                and (buffer in self.active or not isinstance(leaf, HostCall))
            }
        )

    def zeros(self, kind: Kind, dtype: np.dtype, levels: int) -> Buffer:
        """A lasting buffer."""
        is_field = kind in (Kind.VOLUME, Kind.SURFACE)
        size = self.space.geometry.size(kind, dtype) if is_field else levels * dtype.itemsize
        return Buffer(kind, dtype, levels, self.space.device.allocate(size))

    def values(self, buffer: Buffer) -> np.ndarray:
        """All the memory of a lasting buffer, as numbers."""
        return self.space.device.expose(self.space.memory_of(buffer)).view(buffer.dtype)

    def callback_of(self, call: HostCall) -> DifferentiableCallback:
        if not isinstance(call.callback, DifferentiableCallback):
            function, name = call.callback, str(call.callback)
            if isinstance(function, FunctionType):
                name = f"{function.__module__}.{function.__qualname__}"
            raise DerivativeError(f"{name} is plain Python, and brings no derivative")
        return call.callback

    def _new_partner(self, buffer: Buffer) -> Buffer:
        if buffer.memory is None:
            return Buffer(buffer.kind, buffer.dtype, buffer.levels)
        return self.zeros(buffer.kind, buffer.dtype, buffer.levels)

    def _made_active(self, leaf: Leaf) -> Iterator[Buffer]:
        if isinstance(leaf, StencilCall):
            uses, names = leaf.variant.footprint.fields, self.active_names(leaf)
            yield from (leaf.arguments[n] for n, use in uses.items() if use.written and n in names)
            return
        if isinstance(leaf, GatherCall) and any(leaf.table in d.tables for d in self.directions):
            yield from leaf.buffers
        for group in _coupled(leaf):
            if any(buffer in self.active or buffer in self.constants for buffer in group):
                yield from (b for b in group if b in leaf.writes and b.dtype.kind == "f")


def _coupled(leaf: Leaf) -> list[tuple[Buffer, ...]]:
    """Groups of its buffers that are active together.

    Only processes with a cube's corner record a gather, and all must agree on what is active. So a
    gather couples just the arrays that one of its terms joins, as the stencil that it mends does.
    """
    if isinstance(leaf, ExchangeCall):
        return [transfer.buffers for transfer in leaf.transfers]
    if isinstance(leaf, GatherCall):
        pairs = set(zip(leaf.table.target.field, leaf.table.source.field, strict=True))
        return [(leaf.buffers[target], leaf.buffers[source]) for target, source in pairs]
    return [leaf.buffers]


class DerivedProgram(Program):
    """One that first has `prepare` bring what it reads up to date.

    Attributes:
        stacked_bytes: about what its loops keep on the host.
    """

    def __init__(
        self,
        space: Space,
        operations: Sequence[Operation],
        prepare: Callable[[], None],
        stacked_bytes: int = 0,
    ) -> None:
        super().__init__(space, operations)
        self._prepare, self.stacked_bytes = prepare, stacked_bytes

    def __call__(self) -> None:
        self._prepare()
        super().__call__()
