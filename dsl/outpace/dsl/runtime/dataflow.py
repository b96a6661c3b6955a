"""What a program reads from outside itself, and what it leaves behind."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from outpace.dsl.runtime.operations import Operation, Reduction, Repeat, StencilCall
from outpace.dsl.runtime.parameter import Parameter, Trip
from outpace.dsl.runtime.storage import Buffer


class Dataflow(NamedTuple):
    """Each in the order of first use. Scratch is left out."""

    inputs: tuple[Buffer, ...]
    outputs: tuple[Buffer, ...]
    parameters: tuple[Parameter, ...]


def dataflow(operations: Sequence[Operation]) -> Dataflow:
    """A stencil writes only part of an array, so an array that is read at all is an input.

    A reduction alone replaces its result whole.
    """
    found = list(_uses(operations, set()))

    def lasting(role: str) -> tuple[Buffer, ...]:
        buffers = dict.fromkeys(thing for use, thing in found if use == role)
        return tuple(buffer for buffer in buffers if buffer.memory is not None)

    scalars = dict.fromkeys(thing for _, thing in found if isinstance(thing, Parameter))
    parameters = tuple(scalar for scalar in scalars if not isinstance(scalar, Trip))
    return Dataflow(lasting("input"), lasting("output"), parameters)


def _uses(operations: Sequence[Operation], replaced: set[Buffer]) -> Iterator[tuple[str, Any]]:
    for operation in operations:
        yield from (("input", buffer) for buffer in operation.reads if buffer not in replaced)
        if isinstance(operation, Repeat):
            yield "scalar", operation.count
            yield from _uses(operation.body, set(replaced))  # the body may not run
            continue
        yield from (("output", buffer) for buffer in operation.writes)
        if isinstance(operation, StencilCall):
            yield from (("scalar", scalar) for scalar in operation.used_scalars)
        elif isinstance(operation, Reduction):
            replaced.add(operation.result)
