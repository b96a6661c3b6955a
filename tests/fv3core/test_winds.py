"""Lat-lon winds and wind tendencies, against a flow that crosses the poles and the cube's edges."""

import numpy as np
import pytest

from outpace.dsl import CELLS, X_FACES, Y_FACES, Space
from outpace.fv3core.grid import Grid, built_in_levels, cubed_sphere
from outpace.fv3core.initial import Sampler
from outpace.fv3core.winds import LatLonWinds, WindTendencies
from outpace.util.mesh.decomposition import Decomposition


def eastward(lon, lat):
    return 0.6 * np.cos(lat) + 0.8 * np.sin(lat) * np.cos(lon)


def northward(lon, lat):
    return -0.8 * np.sin(lon)


def tilted_rotation(size, backend):
    """A grid, with the flow on the D grid and at cell centres."""
    space = Space(Decomposition(size), 1, backend=backend, poison=True)
    grid = Grid(space, cubed_sphere(space.decomposition), built_in_levels(1, "resampled"))
    sampler = Sampler(grid)
    centred = [formula(sampler.lon, sampler.lat) for formula in (eastward, northward)]
    return grid, sampler.d_grid_wind(eastward, northward), centred


def arrays(space, domains, values=(0.0, 0.0)):
    made = [space.array(domain) for domain in domains]
    for array, value in zip(made, values, strict=True):
        array.view[:] = value
    return made


def worst(results, expected):
    return max(abs(r.view[:] - e).max() for r, e in zip(results, expected, strict=True))


@pytest.mark.parametrize("order", [2, 4])
def test_lat_lon_winds_converge(order, backend):
    def error(size):
        grid, staggered, centred = tilted_rotation(size, backend)
        results = arrays(grid.space, (CELLS, CELLS))
        LatLonWinds(grid, order)(*arrays(grid.space, (Y_FACES, X_FACES), staggered), *results)
        return worst(results, centred)

    coarse, fine = error(9), error(18)
    assert fine < 0.3 * coarse < 0.3 * 0.02


def test_other_orders_are_refused():
    with pytest.raises(ValueError, match="c2l_ord = 3"):
        LatLonWinds(tilted_rotation(4, "numpy")[0], 3)


@pytest.mark.parametrize("sizes", [(8, 16), (9, 19)])
def test_tendencies_converge_on_tile_edges_too(sizes, backend):
    def error(size):
        grid, staggered, centred = tilted_rotation(size, backend)
        wind = arrays(grid.space, (Y_FACES, X_FACES))
        WindTendencies(grid)(*wind, *arrays(grid.space, (CELLS, CELLS), centred), 1.0)
        return worst(wind, staggered)

    coarse, fine = map(error, sizes)
    assert fine < 0.3 * coarse < 0.3 * 0.02
