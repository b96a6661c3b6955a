"""Give each point of a tile to one patch, so that an adjoint does the same sums on any layout.

Patches compute some points twice, in their halos and on the faces between them. If each copy had a
share of the weight, the rounding would depend on the cuts. So a point's whole weight lies with its
*owner*: the patch of its cell, or beyond the tile's edge that of the nearest cell. The other
*copies* have none, and the patches together do just what one patch for the whole tile would do.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from outpace.dsl.compiler.domain import Box
from outpace.dsl.runtime.storage import HALO
from outpace.util.mesh.decomposition import Decomposition
from outpace.util.mesh.gather import Gather, Points
from outpace.util.mesh.halo import Exchange, Message


class Links(NamedTuple):
    """Copies between points whose `patch` is an index in the whole grid, in an order all share."""

    target: Points
    source: Points
    sign: np.ndarray

    def select(self, rows: np.ndarray) -> Links:
        return Links(self.target.select(rows), self.source.select(rows), self.sign[rows])


class Ownership:
    """Who owns the points that one process holds, and who has copies of those that it owns.

    Attributes:
        is_cut: whether a tile has several patches. If not, there are no copies.
    """

    def __init__(self, decomposition: Decomposition) -> None:
        self._whole, self._tiling = decomposition, decomposition.tiling
        self._held = np.array([patch.index for patch in decomposition.patches])
        self.is_cut = decomposition.layout != (1, 1)

    def owners(self, points: Points) -> Points:
        """The same points, as their owners have them."""
        tile, i0, j0, _, _ = self._tiling.bounds(points.patch)
        return self._on_patches(Points(points.field, tile, i0 + points.i, j0 + points.j))

    def is_owned(self, points: Points) -> np.ndarray:
        """For points of this process's patches, as a gather names them."""
        points = points._replace(patch=self._held[points.patch])
        return np.asarray(self.owners(points).patch == points.patch)

    def is_held(self, points: Points) -> np.ndarray:
        return np.isin(points.patch, self._held)

    def localized(self, points: Points) -> Points:
        return points._replace(patch=np.searchsorted(self._held, points.patch))

    def is_owed(self, box: Box, di: int, dj: int) -> np.ndarray:
        """As a 2D array's data: the owned points that a call on `box` reads at (di, dj)."""
        points = self._window(self._held)
        reader = self.owners(points._replace(i=points.i - di, j=points.j - dj))
        i, j = reader.i - box.i, reader.j - box.j
        found = (i >= 0) & (i < box.ni) & (j >= 0) & (j < box.nj)
        found &= self.owners(points).patch == points.patch
        return found.reshape(len(self._held), self._whole.nx + 1 + 2 * HALO, -1)

    @cached_property
    def copies(self) -> Links:
        """From owners to their copies, wherever either is this process's."""
        near = np.unique(self.owners(self._window(self._held)).patch)
        points = self._window(near)
        links = Links(points, self.owners(points), np.ones(len(points.i)))
        return self._ours(links.select(links.source.patch != points.patch))

    def copies_that_read(self, di: int, dj: int) -> Links:
        """Those of the `copies` that have a point of their own patch at the offset (di, dj)."""
        target = self.copies.target
        read = target._replace(i=target.i + di, j=target.j + dj)
        return self.copies.select(self.owners(read).patch == target.patch)

    def between_tiles(self, table: Gather) -> Links:
        """An exchange of whole tiles, as one between the owners of its points."""
        target, source = self._on_patches(table.target), self._on_patches(table.source)
        return self._ours(Links(target, source, table.weight))

    def exchange(self, links: Links) -> Exchange:
        """This process's part in making these copies."""
        receives, sends = self.is_held(links.target), self.is_held(links.source)

        def messages(ours: Points, theirs: Points, rows: np.ndarray) -> Iterator[Message]:
            ranks = self._whole.owner(theirs.patch)
            for rank in np.unique(ranks[rows]):
                chosen = rows & (ranks == rank)
                yield Message(int(rank), self.localized(ours.select(chosen)), links.sign[chosen])

        local = links.select(receives & sends)
        return Exchange(
            Gather(self.localized(local.target), self.localized(local.source), local.sign),
            sends=tuple(messages(links.source, links.target, sends & ~receives)),
            receives=tuple(messages(links.target, links.source, receives & ~sends)),
        )

    def _ours(self, links: Links) -> Links:
        return links.select(self.is_held(links.target) | self.is_held(links.source))

    def _on_patches(self, of_tiles: Points) -> Points:
        field, tile, i, j = of_tiles
        cell = i.clip(0, self._whole.nx_tile - 1), j.clip(0, self._whole.ny_tile - 1)
        patch = self._tiling.patch_at(tile, *cell)
        _, i0, j0, _, _ = self._tiling.bounds(patch)
        return Points(field, patch, i - i0, j - j0)

    def _window(self, patches: np.ndarray) -> Points:
        """Every point of these patches' arrays."""
        axes = (np.arange(-HALO, size + 1 + HALO) for size in (self._whole.nx, self._whole.ny))
        patch, i, j = (each.ravel() for each in np.meshgrid(patches, *axes, indexing="ij"))
        return Points(np.zeros_like(patch), patch, i, j)
