"""Rewrite a program so that each of its operations has an adjoint. It computes the same bits."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from outpace.dsl.derivatives import variants
from outpace.dsl.derivatives.buffers import grown, scratch_like, substituted, written_by
from outpace.dsl.derivatives.derivative import Derivative
from outpace.dsl.derivatives.sweeps import passed_on
from outpace.dsl.runtime.operations import Operation, Reduction, Repeat, StencilCall, leaves
from outpace.dsl.runtime.storage import Buffer

#: No loop is written out to more calls than this, since deriving them would take too long.
_MOST_UNROLLED = 2000


class Preparation:
    """The result has scratch of its own, and only lasting arrays carry values round its loops.

    A loop that is written out need not compute each pass once more on the way back, but all its
    passes then keep their values at once. So loops are written out until that takes `spare` bytes.
    """

    def __init__(self, derivative: Derivative, spare: float) -> None:
        self._derivative, self._spare = derivative, spare
        self._copies: dict[Buffer, Buffer] = {}

    def block(self, operations: Sequence[Operation]) -> Iterator[Operation]:
        for operation in operations:
            if isinstance(operation, Repeat):
                yield from self._loop(operation)
            elif isinstance(operation, StencilCall) and self._derivative.active_names(operation):
                yield from self._stencil(operation)
            else:
                yield substituted(operation, self._own)

    def _own(self, buffer: Buffer) -> Buffer:
        if buffer.memory is None and buffer not in self._copies:
            self._copies[buffer] = scratch_like(buffer)
        return self._copies.get(buffer, buffer)

    def _loop(self, loop: Repeat) -> Iterator[Operation]:
        calls = list(leaves(loop.body))
        scratch = [buffer for buffer in written_by(calls) if buffer.memory is None]
        may_unroll = loop.is_fixed and not any(isinstance(call, Reduction) for call in calls)
        passes = loop.times(self._derivative.space.device) if loop.is_fixed else 0
        if passes == 1 or (may_unroll and self._affords(loop, passes)):
            for _ in range(passes):
                for buffer in (buffer for buffer in scratch if id(loop) in buffer.born_in):
                    self._copies.pop(buffer, None)
                yield from self.block(loop.body)
            return
        yield replace(loop, body=list(self.block(loop.body)))
        for buffer in (buffer for buffer in scratch if id(loop) not in buffer.born_in):
            self._derivative.space.memory_of(self._copies[buffer])

    def _affords(self, loop: Repeat, passes: int) -> bool:
        """All processes decide alike, since the answer changes their exchanges."""
        space = self._derivative.space
        each = sum(space.geometry.size(b.kind, b.dtype) for b in passed_on(loop.body))
        calls = passes * len(list(leaves(loop.body)))
        needed, calls = space.decomposition.maximum(np.array([(passes - 1) * each, calls], float))
        if needed > self._spare or calls > _MOST_UNROLLED:
            return False
        self._spare -= needed
        return True

    def _stencil(self, call: StencilCall) -> Iterator[StencilCall]:
        variant, box = call.variant, call.box
        arguments = {name: self._own(call.arguments[name]) for name in variant.footprint.fields}
        first = {buffer: name for name, buffer in reversed(arguments.items())}
        if aliases := tuple((n, first[b]) for n, b in arguments.items() if n != first[b]):
            variant = variants.merged(variant, aliases)
        pieces = variants.pieces_of(variant, box.nk)
        if not pieces:
            yield StencilCall(variant, arguments, call.scalars, box)
        for piece_variant, piece in pieces:
            for name, (kind, dtype) in piece.kernel.fields.items():
                if name not in arguments:
                    levels = self._derivative.space.geometry.levels(kind)
                    arguments[name] = Buffer(kind, np.dtype(dtype), levels)
            used = {name: arguments[name] for name in piece.kernel.fields}
            for part in piece.levels:
                where = grown(box, piece.extent)._replace(k=box.k + part.start, nk=len(part))
                yield StencilCall(piece_variant, used, call.scalars, where)
