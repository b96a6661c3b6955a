"""Analytic functions of position, as values on the grid."""

from collections.abc import Callable

import numpy as np

from outpace.fv3core.grid import Metrics, sphere
from outpace.fv3core.grid.metrics import Values
from outpace.fv3core.grid.window import HALO

Formula = Callable[[Values, Values], Values]
"""A function of longitude and latitude, in radians. Their last axis, for levels, has length 1."""


def _corners(values: Values) -> Values:
    return np.ascontiguousarray(values[..., HALO:-HALO, HALO:-HALO, None])


def _ends(values: Values, axis: int) -> tuple[Values, Values]:
    """The values at the low and the high end of each interval along x (0) or y (1)."""
    if axis == 0:
        return values[..., :-1, :, :], values[..., 1:, :, :]
    return values[..., :-1, :], values[..., 1:, :]


def _cells(values: Values) -> Values:
    return np.ascontiguousarray(_corners(values)[..., :-1, :-1, :])


class Sampler:
    """Evaluates formulas over the compute domain, giving arrays of (patch, x, y, level).

    Attributes:
        lon, lat: of the cell centres.
    """

    def __init__(self, metrics: Metrics) -> None:
        self._metrics = metrics
        self.lon, self.lat = _cells(metrics.lon), _cells(metrics.lat)
        self._corner = _corners(metrics.corner_lon), _corners(metrics.corner_lat)
        points = sphere.from_lon_lat(*self._corner)
        self._face = [
            sphere.to_lon_lat(sphere.midpoint(*_ends(points, 1 - axis))) for axis in (0, 1)
        ]

    def cell_mean(self, formula: Formula) -> Values:
        """A 1-2-1 weighted mean over a cell's centre, the middles of its faces and its corners."""
        faces = sum(sum(_ends(formula(*self._face[axis]), axis)) for axis in (0, 1))
        west, east = _ends(formula(*self._corner), 0)
        corners = sum(_ends(west + east, 1))
        return 0.25 * formula(self.lon, self.lat) + 0.125 * faces + 0.0625 * corners

    def d_grid_wind(
        self, eastward: Formula, northward: Formula | None = None
    ) -> tuple[Values, Values]:
        """The x and y wind: a 1-2-1 weighted mean over the ends and the middle of each face."""

        def component(lon: Values, lat: Values, direction: Values) -> Values:
            east, north = sphere.east_and_north(lon, lat)
            wind = eastward(lon, lat) * sphere.dot(east, direction)
            if northward is None:
                return wind
            return wind + northward(lon, lat) * sphere.dot(north, direction)

        def along(axis: int) -> Values:
            metrics = self._metrics
            at_corners = _corners(np.stack(tuple(metrics.corner_direction)[axis]))
            tangent, _ = _ends(_corners(np.stack(tuple(metrics.face_tangent)[1 - axis])), axis)
            low, high = _ends(component(*self._corner, at_corners), axis)
            return 0.25 * (low + high) + 0.5 * component(*self._face[1 - axis], tangent)

        return along(0), along(1)
