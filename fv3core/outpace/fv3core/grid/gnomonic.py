"""The gnomonic cubed sphere whose tile edges are divided into equal arcs (`grid_type` 0)."""

import math

import numpy as np

from outpace.fv3core.grid import sphere
from outpace.fv3core.grid.metrics import Metrics, Values
from outpace.fv3core.grid.schmidt import Stretch, transformed
from outpace.fv3core.grid.spherical_terms import spherical_metrics
from outpace.fv3core.grid.window import Window
from outpace.util.mesh.decomposition import Decomposition
from outpace.util.planet import EARTH, Planet

# For each tile: the direction of its centre, of its x axis and of its y axis.
_FRAMES = np.array(
    [
        [(1, 0, 0), (0, 1, 0), (0, 0, 1)],
        [(0, 1, 0), (-1, 0, 0), (0, 0, 1)],
        [(0, 0, 1), (-1, 0, 0), (0, -1, 0)],
        [(-1, 0, 0), (0, 0, -1), (0, -1, 0)],
        [(0, -1, 0), (0, 0, -1), (1, 0, 0)],
        [(0, 0, -1), (0, 1, 0), (1, 0, 0)],
    ]
)

_CORNER_LATITUDE = math.asin(1.0 / math.sqrt(3.0))
_NO_SHIFT = 1.0e-4


def cubed_sphere(
    decomposition: Decomposition,
    shift_fac: float = 18.0,
    *,
    stretch: Stretch | None = None,
    planet: Planet = EARTH,
) -> Metrics:
    """The metric terms of this process's patches of FV3's cubed sphere.

    Every value depends only on its tile and its index in the tile, so all layouts give the same
    bits. All processes must call this together, to agree on the smallest areas.
    Fortran FV3: `init_grid`, `gnomonic_ed`, `mirror_grid`.

    Args:
        decomposition: the grid's size, and the patches to compute.
        shift_fac: the cube is turned westwards by 180 degrees / `shift_fac`, or not at all if
            that is 0. The default keeps its corners away from the mountains of East Asia.
        stretch: refines the grid around a target. `shift_fac` is then not used, as in FV3.
        planet: gives the radius and the rotation.
    """
    if not decomposition.has_edges:
        raise ValueError("a cubed sphere needs a decomposition with topology=CUBE")
    if not 0.0 <= shift_fac < math.inf:
        raise ValueError(f"shift_fac = {shift_fac} must be zero or positive, and finite")
    shift = math.pi / shift_fac if shift_fac > _NO_SHIFT else 0.0
    cos, sin = math.cos(shift), math.sin(shift)

    def corners(window: Window) -> Values:
        if stretch is not None:
            return transformed(sphere.unit(_cube_points(window)), stretch)
        x, y, z = _cube_points(window)
        return sphere.unit(np.stack([cos * x + sin * y, cos * y - sin * x, z]))

    factor = 1.0 if stretch is None else stretch.factor
    return spherical_metrics(decomposition, corners, factor, planet)


def _cube_points(window: Window) -> Values:
    """The window's cell corners on the surface of the cube that reaches from -1 to 1."""
    size = window.size
    # Whole-number coordinates, from -size to size, make points that tiles share exactly equal.
    x, y = np.broadcast_arrays(*(2 * index - size for index in window.index))
    # A halo folds over the tile's edge onto the neighbouring face.
    beyond = np.maximum(np.maximum(abs(x), abs(y)) - size, 0)
    in_frame = (size - beyond, np.clip(x, -size, size), np.clip(y, -size, size))
    steps = np.einsum("fc,fxy->cxy", _FRAMES[window.tile], np.stack(in_frame))

    reach = [math.sqrt(2.0) * math.tan(_CORNER_LATITUDE * step / size) for step in range(size)]
    return np.sign(steps) * np.array([*reach, 1.0])[abs(steps)]
