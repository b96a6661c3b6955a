"""Cut a kernel into stages: stretches of statements that one loop over the points can run."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import reduce

from outpace.dsl.compiler import ir
from outpace.dsl.compiler.annotations import Kind
from outpace.dsl.compiler.footprint import Extent, extents, footprint


@dataclass(frozen=True, eq=False)
class Stage:
    body: ir.Block
    extent: Extent


def split(kernel: ir.Kernel) -> list[list[Stage]]:
    """The stages of each section. One ends where a point would need its neighbour's result."""
    computed = extents(kernel)[0]
    return [
        [
            Stage(body, reduce(Extent.union, (computed[statement] for statement in body)))
            for body in _stretches(section.body)
        ]
        for section in kernel.sections
    ]


def _stretches(block: ir.Block) -> Iterator[ir.Block]:
    body: list[ir.Statement] = []
    written: set[str] = set()
    shifted: set[str] = set()
    for statement in block:
        writes = {access.name for access in ir.writes([statement])}
        shifts = {access.name for access in ir.reads([statement]) if access.is_sideways}
        if shifts & written or writes & shifted:
            yield tuple(body)
            body, written, shifted = [], set(), set()
        body.append(statement)
        written |= writes
        shifted |= shifts
    if body:
        yield tuple(body)


def without_copies(kernel: ir.Kernel) -> ir.Kernel:
    """Replace temporaries that only rename something, as the arguments of inlined functions do."""
    everything = [statement for section in kernel.sections for statement in section.body]
    assignments = Counter(access.name for access in ir.writes(everything))
    uses = footprint(kernel)
    copies: dict[str, ir.Expression] = {}

    def is_constant(value: ir.Expression) -> bool:
        if not isinstance(value, ir.Access):
            return isinstance(value, ir.Literal | ir.Scalar)
        if value.shift is not None or value.name not in kernel.fields:
            return False
        # An argument that is read at the point alone may be an output under another name.
        use = uses.fields[value.name]
        is_profile = kernel.fields[value.name][0] is Kind.PROFILE
        return not use.written and (is_profile or use.vertical or any(use.extent))

    def rewrite(value: ir.Expression) -> ir.Expression:
        if isinstance(value, ir.Apply):
            return replace(value, arguments=tuple(map(rewrite, value.arguments)))
        if not isinstance(value, ir.Access):
            return value
        if value.name not in copies:
            return shifted(value)
        source = copies[value.name]
        if isinstance(source, ir.Access) and kernel.fields[source.name][0] is not Kind.PROFILE:
            return replace(source, di=source.di + value.di, dj=source.dj + value.dj)
        return source

    def shifted(access: ir.Access) -> ir.Access:
        return access if access.shift is None else replace(access, shift=rewrite(access.shift))

    def rewrite_block(block: ir.Block) -> Iterator[ir.Statement]:
        for statement in block:
            if isinstance(statement, ir.If):
                condition, body = rewrite(statement.condition), tuple(rewrite_block(statement.body))
                yield ir.If(condition, body, tuple(rewrite_block(statement.orelse)))
            elif isinstance(statement, ir.While):
                yield ir.While(rewrite(statement.condition), tuple(rewrite_block(statement.body)))
            else:
                name, value = statement.target.name, rewrite(statement.value)
                is_plain = name in kernel.temporaries and name not in uses.temporaries
                if is_plain and assignments[name] == 1 and is_constant(value):
                    copies[name] = value
                else:
                    yield ir.Assign(shifted(statement.target), value)

    sections = [replace(s, body=tuple(rewrite_block(s.body))) for s in kernel.sections]
    return replace(kernel, sections=tuple(sections))
