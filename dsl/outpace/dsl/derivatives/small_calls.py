"""The calls that derivatives need beside those of the derived kernels."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache, partial, reduce
from typing import Any

from outpace.dsl.build.variant import Variant
from outpace.dsl.compiler import ir
from outpace.dsl.compiler.annotations import Kind
from outpace.dsl.compiler.domain import Box
from outpace.dsl.derivatives.buffers import Reach, around, common
from outpace.dsl.derivatives.kernels.expressions import BOTTOM, TOP, apply, select, zero
from outpace.dsl.derivatives.ownership import Ownership
from outpace.dsl.derivatives.variants import DerivedVariant
from outpace.dsl.language.space import Space
from outpace.dsl.runtime.operations import StencilCall
from outpace.dsl.runtime.storage import Buffer


def point(name: str, buffer: Buffer, di: int = 0, dj: int = 0) -> ir.Access:
    return ir.Access(name, buffer.dtype.name, di, dj)


def assignment(
    name: str, target: Buffer, value: ir.Expression, box: Box, **sources: Buffer
) -> StencilCall:
    """`value` reads `sources` by their names, and the target as "target"."""
    buffers = {"target": target, **sources}
    fields = tuple((n, (buffer.kind, buffer.dtype.name)) for n, buffer in buffers.items())
    box = box._replace(k=0, nk=1) if target.kind is Kind.SURFACE else box
    return StencilCall(_variant(name, fields, value), buffers, {}, box)


@cache
def _variant(name: str, fields: tuple[tuple[str, Any], ...], value: ir.Expression) -> Variant:
    order = "forward" if fields[0][1][0] is Kind.SURFACE else "parallel"
    section = ir.Section(order, TOP, BOTTOM, (ir.Assign(ir.Access("target", value.dtype), value),))
    definition: Any = assignment
    return DerivedVariant(ir.Kernel(name, dict(fields), {}, {}, (section,)), definition, 64)


def clear(target: Buffer, box: Box) -> StencilCall:
    return assignment("clear", target, zero(target.dtype.name), box)


def copy(source: Buffer, target: Buffer, box: Box) -> StencilCall:
    return assignment("keep", target, point("source", source), box, source=source)


def collect(
    space: Space,
    ownership: Ownership,
    weight: Buffer,
    owed: Mapping[tuple[int, int], Buffer],
    box: Box,
) -> StencilCall:
    """Have each owner take what the points of `box` owe to it, from each offset in turn."""

    def mask(di: int, dj: int) -> Buffer:
        return space.surface(ownership.is_owed(box, di, dj)).buffer

    terms: list[ir.Expression] = [point("target", weight)]
    sources = {}
    for number, ((di, dj), buffer) in enumerate(owed.items()):
        key = ("is owed", box.i, box.j, box.ni, box.nj, di, dj)
        sources[f"owed_{number}"] = buffer
        sources[f"is_owed_{number}"] = is_owed = space.pool.shared(key, partial(mask, di, dj))
        debt = point(f"owed_{number}", buffer, -di, -dj)
        terms.append(select(point(f"is_owed_{number}", is_owed), debt))
    reached = [box._replace(i=box.i + di, j=box.j + dj) for di, dj in owed]
    reach = common(around([box, *reached]), Reach(space.geometry).whole(weight))
    return assignment("collect", weight, reduce(partial(apply, "+"), terms), reach, **sources)
