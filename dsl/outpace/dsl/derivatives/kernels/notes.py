"""Have a kernel that writes at variable levels note the old values that it uses.

It is called for one level at a time, and changes few points of a column. Its adjoint can then read
the notes, where otherwise each level would need a copy of the whole column.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace

from outpace.dsl.compiler import ir
from outpace.dsl.compiler.annotations import Kind
from outpace.dsl.derivatives.kernels.expressions import accesses, body_of


def notes_of(kernel: ir.Kernel) -> dict[str, str]:
    """The name of the note of each field that needs one."""
    body = body_of(kernel)
    written, read = ir.writes(body), {access.name for access in ir.reads(body)}
    if not any(access.shift for access in written):
        return {}
    volumes = {name for name, (kind, _) in kernel.fields.items() if kind is Kind.VOLUME}
    return {a.name: f"noted__{a.name}" for a in written if a.name in volumes & read}


def noting(kernel: ir.Kernel, notes: Mapping[str, str]) -> ir.Kernel:
    """A kernel that has an adjoint never reads, at a variable level, what it has written there."""

    def noted(points: list[ir.Access]) -> Iterator[ir.Assign]:
        for point in dict.fromkeys(point for point in points if point.name in notes):
            yield ir.Assign(replace(point, name=notes[point.name]), point)

    def with_notes(block: ir.Block) -> Iterator[ir.Statement]:
        for statement in block:
            yield from noted([point for point in ir.own_reads(statement) if point.shift])
            if isinstance(statement, ir.Assign):
                yield statement
            else:
                inner = (tuple(with_notes(part)) for part in ir.blocks(statement))
                yield type(statement)(statement.condition, *inner)

    (section,) = kernel.sections
    first = noted([point for point in accesses(section.body) if not point.shift])
    return replace(
        kernel,
        fields=kernel.fields | {note: kernel.fields[name] for name, note in notes.items()},
        sections=(replace(section, body=(*first, *with_notes(section.body))),),
    )
