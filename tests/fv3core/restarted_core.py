"""A dynamical core and its state, from one of the Fortran's restarts."""

import netCDF4
import numpy as np

from outpace.dsl import Space
from outpace.fv3core.dynamical_core import DynamicalCore
from outpace.fv3core.grid import Grid, cubed_sphere, read_levels
from outpace.fv3core.state import State
from outpace.util.mesh.decomposition import Decomposition

SIZE = 12
RESTART_NAMES = {"w": "W", "pt": "T", "delz": "DZ"}
PROGNOSTIC = ("u", "v", "w", "pt", "delp", "delz")


def read_restart(folder, name):
    """A variable as (tile, x, y[, z])."""
    tiles = []
    for tile in range(1, 7):
        stem = "fv_core" if name in (*PROGNOSTIC, "phis", "u0", "v0") else "fv_tracer"
        with netCDF4.Dataset(folder / f"{stem}.res.tile{tile}.nc") as dataset:
            tiles.append(np.asarray(dataset[RESTART_NAMES.get(name, name)][0], dtype=float).T)
    return np.array(tiles)


class RestartedCore:
    def __init__(self, folder, options, tracers, dt, *, layout=(1, 1), physics=None, **space):
        vertical = read_levels(folder / "fv_core.res.nc")
        self.decomposition = Decomposition(SIZE, layout)
        self.space = Space(self.decomposition, vertical.nz, **space)
        self.grid = Grid(self.space, cubed_sphere(self.decomposition), vertical)
        self.state = State.zeros(self.space, tracers, ideal_case=options.is_ideal_case)
        self.fields = self.state.by_fortran_name()
        for name in (*PROGNOSTIC, "phis", *tracers, *("u0", "v0") * options.is_ideal_case):
            self[name] = read_restart(folder, name)
        inline_physics = physics(self.grid) if physics else None
        self.core = DynamicalCore(self.grid, options, tracers, dt, inline_physics=inline_physics)
        self.step = self.space.record(lambda: self.core(self.state))

    def _pieces(self, array):
        for patch, values in zip(self.decomposition.patches, array.view[:], strict=True):
            x, y = values.shape[:2]
            yield np.s_[patch.tile, patch.i0 : patch.i0 + x, patch.j0 : patch.j0 + y], values

    def __setitem__(self, name, tiles):
        for where, values in self._pieces(self.fields[name]):
            values[...] = tiles[where]

    def __getitem__(self, name):
        """A field as (tile, x, y[, z])."""
        array = self.fields[name]
        x, y = SIZE + array.stagger.x, SIZE + array.stagger.y
        tiles = np.empty((6, x, y, *array.view[:].shape[3:]))
        for where, values in self._pieces(array):
            tiles[where] = values
        return tiles
