"""Cut a kernel into kernels that have adjoints. Temporaries that pass between them become fields.

A cut falls before each sideways read of something that the kernel has written, and between the
levels of a sweep that writes at a variable level.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Mapping
from functools import reduce
from typing import NamedTuple

from outpace.dsl.compiler import ir, registers, stages
from outpace.dsl.compiler.annotations import Kind
from outpace.dsl.compiler.footprint import Extent, extents
from outpace.dsl.derivatives.kernels.expressions import (
    BOTTOM,
    TOP,
    accesses,
    body_of,
    levels_of,
    tidied,
)
from outpace.dsl.errors import DerivativeError


class Piece(NamedTuple):
    """A kernel, and where within the original's domain it is called, in order."""

    kernel: ir.Kernel
    extent: Extent
    levels: list[range]


def needs_cutting(kernel: ir.Kernel) -> bool:
    body = body_of(kernel)
    written = {access.name for access in ir.writes(body)}
    return any(access.shift for access in ir.writes(body)) or any(
        access.is_sideways and access.name in written for access in ir.reads(body)
    )


def pieces(kernel: ir.Kernel, levels: int) -> list[Piece]:
    """For a call on so many `levels`."""
    kernel = stages.without_copies(kernel)
    computed = extents(kernel)[0]
    parts = [
        (section, body)
        for section, found in zip(kernel.sections, stages.split(kernel), strict=True)
        if levels_of(section, levels)
        for body in _bodies(kernel, section, found, computed)
    ]
    shared = dict.fromkeys(_shared(kernel, [body for _, body in parts]))
    fields = kernel.fields | {name: (Kind.VOLUME, kernel.temporaries[name]) for name in shared}
    temporaries = {name: t for name, t in kernel.temporaries.items() if name not in shared}
    found = []
    for number, (section, body) in enumerate(parts):
        sections = (ir.Section(section.order, TOP, BOTTOM, body),)
        piece = ir.Kernel(f"{kernel.name}_{number}", fields, kernel.scalars, temporaries, sections)
        ranges = [levels_of(section, levels)]
        if any(access.shift for access in ir.writes(body)):
            ranges = [
                range(k, k + 1) for k in ranges[0][:: -1 if section.order == "backward" else 1]
            ]
        extent = reduce(Extent.union, (computed[statement] for statement in body))
        found.append(Piece(tidied(piece), extent, ranges))
    return found


def _bodies(
    kernel: ir.Kernel,
    section: ir.Section,
    found: list[stages.Stage],
    computed: Mapping[ir.Statement, Extent],
) -> list[ir.Block]:
    """A piece writes its fields all over its domain, so outputs part from what reaches further."""

    def writes_output(statement: ir.Statement) -> bool:
        return any(access.name in kernel.fields for access in ir.writes([statement]))

    if any(writes_output(statement) and any(computed[statement]) for statement in section.body):
        raise DerivativeError(
            "an output is needed beyond the domain; write it in a stencil of its own"
        )
    bodies: list[ir.Block] = []
    for stage in found:
        groups = (tuple(group) for _, group in itertools.groupby(stage.body, writes_output))
        bodies += groups if any(stage.extent) else [stage.body]
    written = {access.name for access in ir.writes(section.body)}
    is_carried = any(
        access.is_vertical or kernel.fields.get(access.name, (None,))[0] is Kind.SURFACE
        for access in accesses(section.body)
        if access.name in written
    )
    if is_carried and len(bodies) > 1:
        raise DerivativeError(
            "what a sweep writes is read sideways; give that part a computation of its own"
        )
    return bodies


def _shared(kernel: ir.Kernel, bodies: list[ir.Block]) -> Iterator[str]:
    written: set[str] = set()
    for body in bodies:
        exposed = registers.flow(body)[0]
        for access in accesses(body):
            is_passed = access.is_vertical or (access in exposed and access.name in written)
            if is_passed and access.name in kernel.temporaries:
                yield access.name
        written |= {access.name for access in ir.writes(body)}
