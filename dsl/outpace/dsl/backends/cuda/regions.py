"""Blocks of points within a patch."""

from __future__ import annotations

from collections.abc import Iterable
from functools import reduce
from typing import NamedTuple, TypeAlias

from outpace.dsl.compiler.footprint import Extent

Offset: TypeAlias = tuple[int, int, int]
HERE: Offset = (0, 0, 0)


def plus(a: Offset, b: Offset) -> Offset:
    return a[0] + b[0], a[1] + b[1], a[2] + b[2]


class Region(NamedTuple):
    """From the first index to below the second, along each axis."""

    i0: int
    i1: int
    j0: int
    j1: int
    k0: int
    k1: int

    @property
    def levels(self) -> int:
        return self.k1 - self.k0

    @property
    def points(self) -> int:
        return (self.i1 - self.i0) * (self.j1 - self.j0) * self.levels

    def shifted(self, offset: Offset) -> Region:
        (i0, i1, j0, j1, k0, k1), (i, j, k) = self, offset
        return Region(i0 + i, i1 + i, j0 + j, j1 + j, k0 + k, k1 + k)

    def grown(self, extent: Extent) -> Region:
        (i0, i1, j0, j1, k0, k1), (west, east, south, north) = self, extent
        return Region(i0 - west, i1 + east, j0 - south, j1 + north, k0, k1)

    def overlaps(self, other: Region) -> bool:
        return all(self[n] < other[n + 1] and other[n] < self[n + 1] for n in (0, 2, 4))

    def spans(self, other: Region) -> bool:
        """Whether it has all of the other's columns."""
        return all(self[n] <= other[n] and other[n + 1] <= self[n + 1] for n in (0, 2))

    def union(self, other: Region | None) -> Region:
        """The least region around both."""
        if other is None or other == self:
            return self
        return Region(*((max if n % 2 else min)(self[n], other[n]) for n in range(6)))

    def without(self, other: Region) -> Region | None:
        """A region around the points that the other lacks, if there are any."""
        if not other.spans(self):
            return self
        k0 = max(self.k0, other.k1) if other.k0 <= self.k0 else self.k0
        k1 = min(self.k1, other.k0) if other.k1 >= self.k1 else self.k1
        return self._replace(k0=k0, k1=k1) if k0 < k1 else None


def around(regions: Iterable[Region]) -> Region:
    return reduce(Region.union, regions)
