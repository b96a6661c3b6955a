"""Tile files laid out as those of FRE-NCtools' `make_hgrid`."""

import numpy as np
import xarray as xr

from outpace.fv3core.grid import cubed_sphere
from outpace.util import Decomposition


def write_supergrid(folder, size, stretch=None, change=lambda number, file: file):
    """Gives their prefix. Our own cube of twice the size has the supergrid's points."""
    metrics = cubed_sphere(Decomposition(2 * size), stretch=stretch)
    for tile in range(6):
        lon, lat = (
            np.degrees(term[tile, 3:-3, 3:-3].T)
            for term in (metrics.corner_lon, metrics.corner_lat)
        )
        dims = ("nyp", "nxp")
        file = xr.Dataset(
            {
                "x": (dims, lon, {"units": "degree_east"}),
                "y": (dims, lat, {"units": "degree_north"}),
            }
        )
        change(tile + 1, file).to_netcdf(folder / f"C{size}.tile{tile + 1}.nc")
    return folder / f"C{size}.tile"
