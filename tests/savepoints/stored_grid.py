"""Metrics and Grid from a `grid.nc` that the Fortran wrote, for any layout and set of patches."""

import functools
from pathlib import Path

import netCDF4
import numpy as np

from outpace.dsl import Pair
from outpace.fv3core.grid import Grid, Metrics, VerticalGrid

HALO = 3
FILL_VALUE = 1.0e8

# A string is a variable, followed by its Fortran indices after i and j.
FORTRAN_NAMES = {
    "lon": "agrid 1",
    "lat": "agrid 2",
    "corner_lon": "grid 1",
    "corner_lat": "grid 2",
    "coriolis": "f0",
    "corner_coriolis": "fC",
    "area": "area",
    "inverse_area": "rarea",
    "corner_area": "area_c",
    "inverse_corner_area": "rarea_c",
    "min_area": "da_min",
    "min_corner_area": "da_min_c",
    "face_length": Pair("dy", "dx"),
    "inverse_face_length": Pair("rdy", "rdx"),
    "cell_width": Pair("dxa", "dya"),
    "inverse_cell_width": Pair("rdxa", "rdya"),
    "center_distance": Pair("dxc", "dyc"),
    "inverse_center_distance": Pair("rdxc", "rdyc"),
    "cell_cos": "cosa_s",
    "cell_sin": "sin_sg 5",
    "cell_inverse_sin2": "rsin2",
    "face_cos": Pair("cosa_u", "cosa_v"),
    "face_sin": Pair("sina_u", "sina_v"),
    "face_inverse_sin2": Pair("rsin_u", "rsin_v"),
    "corner_cos": "cosa",
    "corner_inverse_sin2": "rsina",
    "low_side_cos": Pair("cos_sg 1", "cos_sg 2"),
    "low_side_sin": Pair("sin_sg 1", "sin_sg 2"),
    "high_side_cos": Pair("cos_sg 3", "cos_sg 4"),
    "high_side_sin": Pair("sin_sg 3", "sin_sg 4"),
    "divergence_weight": Pair("divg_v", "divg_u"),
    "diffusion_weight": Pair("del6_v", "del6_u"),
    "edge_corner_weight": Pair("edge_x", "edge_y"),
    "edge_face_weight": Pair("edge_vect_x", "edge_vect_y"),
    "east": ("vlon 1", "vlon 2", "vlon 3"),
    "north": ("vlat 1", "vlat 2", "vlat 3"),
    "cell_direction": Pair(("ec1 1", "ec1 2", "ec1 3"), ("ec2 1", "ec2 2", "ec2 3")),
    "corner_direction": Pair(("ee1 1", "ee1 2", "ee1 3"), ("ee2 1", "ee2 2", "ee2 3")),
    "face_tangent": Pair(("ew 1 2", "ew 2 2", "ew 3 2"), ("es 1 1", "es 2 1", "es 3 1")),
    "face_normal": Pair(("en2 1", "en2 2", "en2 3"), ("en1 1", "en1 2", "en1 3")),
    "to_east": Pair("a11", "a12"),
    "to_north": Pair("a21", "a22"),
}


@functools.cache
def _read(path):
    """Every variable of the file; the horizontal ones padded with NaN to whole tiles with halo."""
    variables = {}
    with netCDF4.Dataset(path) as file:
        file.set_auto_mask(False)
        size = file["grid"].shape[1]
        for name, variable in file.variables.items():
            values = variable[...]
            if values.ndim > 1:
                starts = np.atleast_1d(variable.start)[:2] + HALO - 1
                padding = [(0, 0)] * values.ndim
                for axis, start in enumerate(starts, 1):
                    padding[axis] = (start, size - start - values.shape[axis])
                values = np.pad(values, padding, constant_values=np.nan)
            variables[name] = values
    for prefix in ("edge", "edge_vect"):
        for axis, sides in (("x", "we"), ("y", "sn")):
            weight = np.zeros_like(variables["area"])
            for position, side in zip((HALO, size - HALO - 1), sides, strict=True):
                line = variables[f"{prefix}_{side}"]
                weight[:, position] = np.where(line < FILL_VALUE, line, 0.0)
            variables[f"{prefix}_{axis}"] = weight if axis == "x" else weight.swapaxes(1, 2)
    return variables


def stored_metrics(path, decomposition):
    """The Fortran's metric terms, cut into the patches of `decomposition`."""
    variables = _read(Path(path))
    nx, ny = decomposition.nx + 2 * HALO + 1, decomposition.ny + 2 * HALO + 1

    def load(names):
        if isinstance(names, Pair):
            return Pair(load(names.x), load(names.y))
        if isinstance(names, tuple):
            return tuple(map(load, names))
        name, *indices = names.split()
        if variables[name].ndim == 0:
            return float(variables[name])
        tiles = variables[name][(..., *(int(index) - 1 for index in indices))]
        return np.stack(
            [tiles[p.tile, p.i0 : p.i0 + nx, p.j0 : p.j0 + ny] for p in decomposition.patches]
        )

    return Metrics(**{term: load(names) for term, names in FORTRAN_NAMES.items()})


def stored_vertical_grid(path):
    variables = _read(Path(path))
    return VerticalGrid(variables["ak"], variables["bk"], int(variables["ks"]))


def stored_grid(path, space, vertical=None):
    """The Grid of `space` from the file `path`.

    Leaf savepoints use the vertical axis for independent samples. A space whose level count is
    not the file's therefore gets evenly spaced levels, unless `vertical` is given.
    """
    if vertical is None:
        vertical = stored_vertical_grid(path)
        if vertical.nz != space.nz:
            bk = np.linspace(0.0, 1.0, space.nz + 1)
            vertical = VerticalGrid(vertical.ptop * (1.0 - bk), bk)
    return Grid(space, stored_metrics(path, space.decomposition), vertical)
