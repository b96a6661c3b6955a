"""A C12 sphere, and fields on it that depend on position alone, whatever the layout."""

from functools import cache

import numpy as np

from outpace.dsl import AXES, CELLS, CORNERS, I, Pair, Space, faces
from outpace.fv3core.grid import Grid, VerticalGrid, cubed_sphere
from outpace.util.mesh.decomposition import Decomposition

SIZE = 12
HALO = 3


@cache
def small_grid(nz, layout=(1, 1), precision=64, backend="numpy"):
    decomposition = Decomposition(SIZE, layout)
    space = Space(decomposition, nz, backend=backend, precision=precision, poison=True)
    bk = np.linspace(0.0, 1.0, nz + 1)
    return Grid(space, cubed_sphere(decomposition), VerticalGrid(100.0 * (1.0 - bk), bk))


def position(grid, domain):
    """Unit vectors to the points of a staggering, shaped (3, patches, x, y)."""
    lon, lat = grid.metrics.corner_lon, grid.metrics.corner_lat
    points = np.stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])
    for dimension, staggered in ((2, domain.stagger.x), (3, domain.stagger.y)):
        if not staggered:
            points = points + np.roll(points, -1, dimension)
    return points / np.linalg.norm(points, axis=0)


def ripples(grid, domain, seed, wavenumber=12.0):
    """Waves between -1 and 1, down to the grid's scale, that differ by level."""
    levels = grid.space.nz + 1
    random = np.random.default_rng(seed)
    phase = np.einsum(
        "cpxy,cwk->wpxyk", position(grid, domain), random.normal(0.0, wavenumber, (3, 2, levels))
    )
    return np.sin(phase[0] + 1.0) * np.cos(phase[1])


def field(grid, domain, values):
    """An array with `values` on the domain, and NaN in its halo."""
    array = grid.space.array(domain)
    whole = np.broadcast_to(values, array.data.shape)
    _, nx, ny, nz = array.view[:].shape
    array.data[...] = np.nan
    array.view[:] = whole[:, HALO : HALO + nx, HALO : HALO + ny, :nz]
    return array


def scalar(grid, values, domain=CELLS):
    """An array with its halo."""
    array = field(grid, domain, values)
    grid.space.exchange(array)
    return array


def vector(grid, domains, components):
    """A pair of arrays with their halos."""
    pair = Pair(*(field(grid, *member) for member in zip(domains, components, strict=True)))
    grid.space.exchange(pair)
    return pair


def sweeping_flow(grid, seed):
    """Courant numbers and swept areas of a flow that both turns and diverges."""
    stream, potential = (ripples(grid, on, seed, wavenumber=2.0) for on in (CORNERS, CELLS))
    potential = scalar(grid, potential).data
    courant = [
        0.5 * sign * (np.roll(stream, -1, 2 if axis is I else 1) - stream)
        + 0.3 * (potential - np.roll(potential, 1, 1 if axis is I else 2))
        for axis, sign in zip(AXES, (1.0, -1.0), strict=True)
    ]
    domains = [faces(axis) for axis in AXES]
    return vector(grid, domains, courant), vector(
        grid, domains, [grid.min_area * values for values in courant]
    )


def cell_area(grid):
    space = grid.space
    return grid.metrics.area[:, HALO : HALO + space.nx, HALO : HALO + space.ny, None]


def outflow(flux):
    """What leaves each cell."""
    return np.diff(flux.x.view[:], axis=1) + np.diff(flux.y.view[:], axis=2)


def on_tiles(array):
    """The values of all patches, as whole tiles."""
    decomposition, values = array.space.decomposition, array.view[:]
    _, nx, ny, nz = values.shape
    tiles = np.empty((6, SIZE + array.stagger.x, SIZE + array.stagger.y, nz), values.dtype)
    for patch, block in zip(decomposition.patches, values, strict=True):
        tiles[patch.tile, patch.i0 : patch.i0 + nx, patch.j0 : patch.j0 + ny] = block
    return tiles
