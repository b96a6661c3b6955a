"""Refuse GTScript that GT4Py accepts but that some backend runs wrongly or not at all."""

from __future__ import annotations

from collections.abc import Iterator

from outpace.dsl.compiler import ir
from outpace.dsl.compiler.annotations import Kind
from outpace.dsl.errors import StencilError

_NUMPY_LOOP_NAMES = ("i", "j", "k", "I", "J", "K", "lk", "np", "ufuncs")


def check(kernel: ir.Kernel) -> None:
    for problem in _problems(kernel):
        raise StencilError(f"stencil {kernel.name}: {problem}")


def _problems(kernel: ir.Kernel) -> Iterator[str]:
    for name in (*kernel.fields, *kernel.scalars, *kernel.temporaries):
        if name in _NUMPY_LOOP_NAMES:
            yield f"the name {name} clashes with the numpy backend's own; choose another"
    body = [statement for section in kernel.sections for statement in section.body]
    reads = ir.reads(body)
    for access in ir.writes(body):
        if kernel.fields.get(access.name, (None,))[0] in (Kind.PROFILE, Kind.TABLE):
            yield f"{access.name} is a profile or a table, which a stencil cannot write"
    for access in reads:
        if access.name not in kernel.fields and access.name not in kernel.temporaries:
            yield f"{access.name} is read but never assigned"
    searched = {access.name for access in reads if access.shift is not None}
    for name in searched & {access.name for access in reads if access.is_sideways}:
        yield f"{name} is read at both a variable K offset and a horizontal one; DaCe cannot"
    for statement in ir.statements(body):
        if isinstance(statement, ir.While) and not _loops_on_a_flag(statement):
            yield (
                "a `while` must test a plain flag that only the last statement of its body "
                "assigns, because the numpy backend tests it again at every statement"
            )
    for section in kernel.sections:
        yield from _races(section)


def _loops_on_a_flag(loop: ir.While) -> bool:
    flag, last = loop.condition, loop.body[-1]
    return (
        isinstance(flag, ir.Access)
        and not (flag.is_sideways or flag.is_vertical)
        and isinstance(last, ir.Assign)
        and last.target == flag
        and all(access.name != flag.name for access in ir.writes(loop.body[:-1]))
    )


def _races(section: ir.Section) -> Iterator[str]:
    writes = ir.writes(section.body)
    written = {access.name for access in writes}
    for access in (*ir.reads(section.body), *writes):
        if access.name in written and access.is_vertical:
            if section.order == "parallel":
                yield f"{access.name} is written, and used at a K offset, in one PARALLEL interval"
            elif access.is_sideways:
                yield f"{access.name} is written, and read at a K and horizontal offset, in a sweep"
    for statement in section.body:
        assigned = {access.name for access in ir.writes([statement])}
        for access in ir.reads([statement]):
            if access.name in assigned and access.is_sideways:
                yield f"{access.name} is assigned and read at a horizontal offset in one statement"
