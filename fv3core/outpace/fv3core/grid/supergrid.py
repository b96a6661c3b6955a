"""A cubed sphere whose corners come from the six tile files of FRE-NCtools' `make_hgrid`.

Such a *supergrid* has twice the model's resolution, so every second point is a cell's corner. As
in FV3, all other terms are derived from those. Fortran FV3: `read_grid`.
"""

import math
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from outpace.fv3core.grid import sphere
from outpace.fv3core.grid.sphere import Values
from outpace.fv3core.grid.window import Window
from outpace.util.files.reading import whole_netcdf
from outpace.util.mesh.decomposition import Decomposition
from outpace.util.mesh.topology import CUBE
from outpace.util.planet import EARTH, Planet

if TYPE_CHECKING:
    from outpace.fv3core.grid.metrics import Metrics

#: In radians. It allows for files in single precision.
_WIDEST_SEAM = 2.0e-6

#: The angle from a tile's centre to its corner, on a cube that is not stretched.
_HALF_DIAGONAL = math.atan(math.sqrt(2.0))


class Supergrid:
    """The files `<prefix>1.nc` to `<prefix>6.nc`. Any fault in one is a ValueError that names it.

    Attributes:
        size: the model's cells along a tile's edge.
    """

    def __init__(self, prefix: str | Path) -> None:
        self._paths = [Path(f"{prefix}{tile + 1}.nc") for tile in range(CUBE.tiles)]
        self._points: int | None = None
        self._read(0, slice(0, 1), slice(0, 1))
        assert self._points is not None
        self.size: int = self._points // 2

    def check(self) -> None:
        """Raise unless the tiles join as FV3's do."""
        along = np.arange(self.size + 1)
        ends = np.zeros_like(along), np.full_like(along, self.size)
        rims = [*((end, along) for end in ends), *((along, end) for end in ends)]
        for tile, path in enumerate(self._paths):
            for i, j in rims:
                gap = self._at(np.full_like(i, tile), i, j) - self._corners(tile, i, j)
                if np.abs(gap).max() > _WIDEST_SEAM:
                    raise ValueError(f"{path} does not join its neighbours as FV3's tiles do")
        origin, east, _, north = self._vertices().T
        if sphere.dot(origin, sphere.cross(east, north)) <= 0.0:
            raise ValueError(f"{self._paths[-1]} is a mirror image of FV3's tile")

    def stretch_factor(self) -> float:
        """That of Schmidt's transformation, which shrinks the sixth tile."""
        first, _, opposite, _ = self._vertices().T
        half_diagonal = 0.5 * float(sphere.distance(first, opposite))
        return round(math.tan(0.5 * _HALF_DIAGONAL) / math.tan(0.5 * half_diagonal), 5)

    def place(self) -> str:
        """Where the sixth tile lies, which tells one cube from another."""
        lon, lat = np.round(np.degrees(sphere.to_lon_lat(self._vertices()[:, ::2])), 3)
        ends = (f"{x % 360.0:g} E {y + 0.0:g} N" for x, y in zip(lon, lat, strict=True))
        return f"tile 6 from {' to '.join(ends)}"

    def metrics(self, decomposition: Decomposition, planet: Planet = EARTH) -> "Metrics":
        """The terms of this process's patches. All processes must call this together."""
        from outpace.fv3core.grid.spherical_terms import spherical_metrics  # imports GT4Py

        def corners(window: Window) -> Values:
            i, j = np.broadcast_arrays(*window.index)
            # What lies beyond a cube corner is filled later, so any point will do there.
            j = np.where((i < 0) | (i > self.size), np.clip(j, 0, self.size), j)
            return self._corners(window.tile, i, j)

        if (decomposition.nx_tile, decomposition.has_edges) != (self.size, True):
            raise ValueError(f"{self._paths[0]} is of a cubed sphere of size C{self.size}")
        return spherical_metrics(decomposition, corners, self.stretch_factor(), planet)

    def _vertices(self) -> Values:
        """Those of the sixth tile, anticlockwise from the south-west."""
        i, j = self.size * np.array([[0, 1, 1, 0], [0, 0, 1, 1]])
        return self._at(np.full(4, CUBE.tiles - 1), i, j)

    def _corners(self, tile: int, i: np.ndarray, j: np.ndarray) -> Values:
        """Also in the halo. Of tiles that share a point the first gives it, so that all agree."""
        side = 2 * self.size
        home = CUBE.locate(tile, 2 * i, 2 * j, side, side)
        best = np.stack(home[:3])
        step_x, step_y = ((at == side).astype(int) - (at == 0) for at in (home.x, home.y))
        for steps in ((step_x, 0 * step_y), (0 * step_x, step_y)):
            other = CUBE.cross(home.tile, home.x, home.y, *steps, side, side)
            best = np.where(other.tile < best[0], np.stack(other[:3]), best)
        return self._at(best[0], best[1] // 2, best[2] // 2)

    def _at(self, tiles: np.ndarray, i: np.ndarray, j: np.ndarray) -> Values:
        points = np.empty((3, *tiles.shape))
        for tile in np.unique(tiles):
            own = tiles == tile
            x, y = 2 * i[own], 2 * j[own]
            box = self._read(tile, slice(y.min(), y.max() + 1), slice(x.min(), x.max() + 1))
            points[:, own] = sphere.from_lon_lat(*(v[y - y.min(), x - x.min()] for v in box))
        return points

    def _read(self, tile: int, rows: slice, columns: slice) -> list[Values]:
        """Longitudes and latitudes, in radians."""
        path, angles = self._paths[tile], []
        try:
            with whole_netcdf(path) as file:
                for name in ("x", "y"):
                    if name not in file.variables:
                        raise ValueError(f"it has no variable {name!r}")
                    variable = file[name]
                    self._check_shape(name, variable.shape)
                    if variable.dimensions == ("nxp", "nyp"):
                        values = variable[columns, rows].T
                    else:
                        values = variable[rows, columns]
                    values = np.ma.filled(values.astype(np.float64), np.nan)
                    angles.append(_radians(name, values, str(getattr(variable, "units", "degree"))))
        except (OSError, RuntimeError, ValueError) as error:
            reason = getattr(error, "strerror", None) or error
            raise ValueError(f"cannot read a grid from {path}: {reason}") from None
        return angles

    def _check_shape(self, name: str, shape: tuple[int, ...]) -> None:
        if len(shape) != 2 or shape[0] != shape[1] or shape[0] % 2 == 0:
            raise ValueError(f"{name} has the shape {shape}, not 2 n + 1 points along both axes")
        self._points = self._points or shape[0]
        if shape[0] != self._points:
            raise ValueError(f"{name} has {shape[0]} points a side, and tile 1 has {self._points}")


def _radians(name: str, values: Values, units: str) -> Values:
    if not np.isfinite(values).all():
        raise ValueError(f"{name} has missing values")
    if not units.lower().startswith(("degree", "radian")):
        raise ValueError(f"{name} is in {units!r}, not in degrees or radians")
    return np.radians(values) if units.lower().startswith("degree") else values
