"""Grids for the tests of initial states."""

import numpy as np

from outpace.dsl import Space
from outpace.fv3core.grid import Grid, built_in_levels, cubed_sphere, periodic_plane
from outpace.util.mesh.decomposition import Decomposition
from outpace.util.mesh.topology import PERIODIC_PLANE
from outpace.util.planet import EARTH


def make_grid(
    size=12, layout=(1, 1), levels=(32,), stretch=None, plane=None, backend="numpy", planet=EARTH
):
    """A cubed sphere, or with `plane` = (ny, dx, dy) a plane. `levels` may be a VerticalGrid."""
    if plane:
        decomposition = Decomposition(size, layout, ny_tile=plane[0], topology=PERIODIC_PLANE)
        metrics = periodic_plane(decomposition, *plane[1:], planet=planet)
    else:
        decomposition = Decomposition(size, layout)
        metrics = cubed_sphere(decomposition, stretch=stretch, planet=planet)
    vertical = built_in_levels(*levels, planet=planet) if isinstance(levels, tuple) else levels
    return Grid(Space(decomposition, vertical.nz, backend=backend), metrics, vertical)


def assert_same_bits(tiles, patches, grid, name=""):
    for patch, values in zip(grid.space.decomposition.patches, patches, strict=True):
        expected = tiles[patch.tile, patch.i0 :, patch.j0 :][: len(values), : values.shape[1]]
        np.testing.assert_array_equal(values, expected, err_msg=name)
