"""What a program is made of. Executors run these; none of them sees model code."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np

from outpace.dsl.build.variant import Variant
from outpace.dsl.compiler.annotations import Kind
from outpace.dsl.compiler.domain import Box
from outpace.dsl.errors import StencilError
from outpace.dsl.runtime.storage import HALO, MARGIN, Buffer, Geometry
from outpace.util.mesh.gather import Gather
from outpace.util.mesh.halo import Exchange


@dataclass(eq=False)
class StencilCall:
    variant: Variant
    arguments: dict[str, Buffer]
    scalars: dict[str, np.generic]
    box: Box

    @property
    def buffers(self) -> tuple[Buffer, ...]:
        """The arrays that the stencil uses, in the order of its parameters."""
        fields = self.variant.footprint.fields
        return tuple(self.arguments[name] for name in fields if name in self.arguments)

    def check(self, geometry: Geometry) -> None:
        for problem in self._problems(geometry):
            raise StencilError(f"stencil {self.variant.name}: {problem}")

    def _problems(self, geometry: Geometry) -> Iterator[str]:
        footprint, box = self.variant.footprint, self.box
        for name in (*footprint.fields, *footprint.scalars):
            if name not in self.arguments and name not in self.scalars:
                yield f"{name} is used, so it cannot be None"
        halo = (
            -box.i,
            box.i + box.ni - geometry.nx - 1,
            -box.j,
            box.j + box.nj - geometry.ny - 1,
        )
        if max(halo) > HALO:
            yield f"its domain reaches beyond the {HALO} points of halo"
        for name, use in footprint.fields.items():
            buffer, levels = self.arguments[name], use.levels(box.nk)
            if max(map(sum, zip(halo, use.extent, strict=True))) > HALO + MARGIN:
                yield f"{name} is read more than {HALO + MARGIN} points outside the patch"
            if buffer.kind in (Kind.VOLUME, Kind.PROFILE) and levels:
                if box.k + levels.start < 0 or box.k + levels.stop > buffer.levels:
                    yield (
                        f"{name} has levels 0 to {buffer.levels - 1}, but is used on levels "
                        f"{box.k + levels.start} to {box.k + levels.stop - 1}"
                    )
        for name, use in footprint.temporaries.items():
            levels = use.levels(box.nk)
            if levels.start < 0 or levels.stop > box.nk:
                yield f"the temporary {name} is used above or below the domain"
        for output, other in itertools.permutations(footprint.fields, 2):
            if self.arguments[output] is self.arguments[other]:
                if (output, other) in footprint.distinct:
                    yield (
                        f"one array is passed as the output {output} and as {other}, which is "
                        f"read at an offset, or used after {output} is written; use scratch"
                    )


@dataclass(eq=False)
class GatherCall:
    """A gather within each patch, on each of `levels`."""

    table: Gather
    buffers: tuple[Buffer, ...]
    levels: range

    def check(self, geometry: Geometry) -> None:
        source, target = self.table.source, self.table.target
        if (source.patch != target.patch).any():
            raise StencilError("a gather stays within patches; an exchange goes between them")
        lows = (0, 0, -HALO, -HALO)
        highs = (
            len(self.buffers),
            geometry.patches,
            geometry.nx + 1 + HALO,
            geometry.ny + 1 + HALO,
        )
        for points in (source, target):
            for name, index, low, high in zip(points._fields, points, lows, highs, strict=True):
                if index.min() < low or index.max() >= high:
                    raise StencilError(f"a gather's {name} must lie from {low} to {high - 1}")


@dataclass(eq=False)
class Transfer:
    """One scalar, or the two components of one vector, in an exchange."""

    table: Exchange
    buffers: tuple[Buffer, ...]
    levels: int


@dataclass(eq=False)
class ExchangeCall:
    """Gathers between patches, which share one message for each neighbouring process."""

    transfers: tuple[Transfer, ...]

    @property
    def buffers(self) -> tuple[Buffer, ...]:
        return tuple(buffer for transfer in self.transfers for buffer in transfer.buffers)


@dataclass(eq=False)
class HostCall:
    callback: Callable[[], object]
    buffers: tuple[Buffer, ...]


@dataclass(eq=False)
class Repeat:
    count: int | Callable[[], int]
    body: list[Operation] = field(default_factory=list)

    def times(self) -> int:
        return self.count() if callable(self.count) else self.count


Leaf: TypeAlias = StencilCall | GatherCall | ExchangeCall | HostCall
Operation: TypeAlias = Leaf | Repeat


def leaves(operations: Iterable[Operation]) -> Iterator[Leaf]:
    for operation in operations:
        if isinstance(operation, Repeat):
            yield from leaves(operation.body)
        else:
            yield operation
