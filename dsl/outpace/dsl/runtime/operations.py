"""What a program is made of. Executors run these; none of them sees model code."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, Literal, TypeAlias

import numpy as np

from outpace.dsl.build.variant import Variant
from outpace.dsl.compiler.annotations import Kind
from outpace.dsl.compiler.domain import Box
from outpace.dsl.errors import StencilError
from outpace.dsl.runtime.devices import Host
from outpace.dsl.runtime.parameter import Parameter, Trip
from outpace.dsl.runtime.storage import HALO, MARGIN, Buffer, Geometry
from outpace.util.mesh.decomposition import Decomposition
from outpace.util.mesh.gather import Gather
from outpace.util.mesh.halo import Exchange

ReductionKind: TypeAlias = Literal["sum", "min", "max"]


class _Leaf:
    """Unless it says otherwise, an operation both reads and writes each of its `buffers`."""

    timer = ""
    discards: tuple[Buffer, ...] = ()
    """Lasting arrays whose values are not needed from here on: see `Space.discard`."""

    @property
    def reads(self) -> tuple[Buffer, ...]:
        return tuple(getattr(self, "buffers"))  # noqa: B009

    @property
    def writes(self) -> tuple[Buffer, ...]:
        return self.reads


@dataclass(eq=False)
class StencilCall(_Leaf):
    variant: Variant
    arguments: dict[str, Buffer]
    scalars: dict[str, np.generic | Parameter]
    box: Box

    @property
    def name(self) -> str:
        return self.variant.name

    @property
    def reads(self) -> tuple[Buffer, ...]:
        return tuple(
            self.arguments[n] for n, use in self.variant.footprint.fields.items() if use.read
        )

    @property
    def writes(self) -> tuple[Buffer, ...]:
        uses = self.variant.footprint.fields
        return tuple(self.arguments[name] for name, use in uses.items() if use.written)

    @property
    def used_scalars(self) -> list[np.generic | Parameter]:
        """Those that the stencil uses, in the order of its parameters."""
        return [self.scalars[name] for name in self.variant.footprint.scalars]

    @cached_property
    def cells(self) -> list[np.ndarray]:
        """Where each of those lies, as one float64."""
        return [
            scalar.cell if isinstance(scalar, Parameter) else np.array([scalar], np.float64)
            for scalar in self.used_scalars
        ]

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
class GatherCall(_Leaf):
    """A gather within each patch, on each of `levels`."""

    name: ClassVar = "gather"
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
    table_for: Callable[[Decomposition], Exchange] | None = None
    """Makes the table of a recorded exchange for another layout."""


@dataclass(eq=False)
class ExchangeCall(_Leaf):
    """Gathers between patches, which share one message for each neighbouring process."""

    name: ClassVar = "exchange"
    transfers: tuple[Transfer, ...]

    @property
    def buffers(self) -> tuple[Buffer, ...]:
        return tuple(buffer for transfer in self.transfers for buffer in transfer.buffers)


@dataclass(eq=False)
class Reduction(_Leaf):
    """The sum or an extreme of `source` over `box` in every patch of each member."""

    name: ClassVar = "reduction"
    kind: ReductionKind
    source: Buffer
    box: Box
    by_level: bool
    result: Buffer
    comm: Any
    """The processes whose patches count, or None for this one alone."""
    members: int = 1
    """How many this process holds. With several, `result` has a row for each patch."""

    @property
    def buffers(self) -> tuple[Buffer, ...]:
        return self.source, self.result

    @property
    def reads(self) -> tuple[Buffer, ...]:
        return (self.source,)

    @property
    def writes(self) -> tuple[Buffer, ...]:
        return (self.result,)

    @property
    def tallies(self) -> int:
        """Those of one member."""
        return self.box.nk if self.by_level else 1

    @property
    def result_levels(self) -> slice:
        """Where the results go. A single one goes on every level."""
        first, count = (self.box.k, self.box.nk) if self.by_level else (0, self.result.levels)
        return slice(first, first + count)


@dataclass(eq=False)
class HostCall(_Leaf):
    callback: Callable[[], object]
    buffers: tuple[Buffer, ...]


@dataclass(eq=False)
class Repeat:
    """Passes numbered from `start` to below `count`. A profile's count is its largest value."""

    count: int | Callable[[], int] | Parameter | Buffer
    body: list[Operation] = field(default_factory=list)
    start: int = 0
    trip: Trip | None = None

    @property
    def recorded(self) -> Repeat:
        """The loop by which its scratch knows it."""
        return self

    @property
    def is_fixed(self) -> bool:
        """Whether every run makes the same passes, and they are all alike."""
        return isinstance(self.count, int) and self.trip is None

    @property
    def reads(self) -> tuple[Buffer, ...]:
        return (self.count,) if isinstance(self.count, Buffer) else ()

    def times(self, device: Host) -> int:
        count = self.count
        if isinstance(count, Buffer):
            assert count.memory is not None
            stop = float(np.fmax.reduce(device.fetch(count.memory).view(count.dtype)))
        elif callable(count):
            with device.paused():
                stop = count()
        else:
            stop = count.value if isinstance(count, Parameter) else count
        return max(math.ceil(stop) - self.start, 0) if math.isfinite(stop) else 0

    def passes(self, device: Host) -> Iterator[None]:
        for number in range(self.start, self.start + self.times(device)):
            if self.trip is not None:
                self.trip.value = number
            yield


Leaf: TypeAlias = StencilCall | GatherCall | ExchangeCall | Reduction | HostCall
Operation: TypeAlias = Leaf | Repeat


def leaves(operations: Iterable[Operation]) -> Iterator[Leaf]:
    for operation in operations:
        if isinstance(operation, Repeat):
            yield from leaves(operation.body)
        else:
            yield operation
