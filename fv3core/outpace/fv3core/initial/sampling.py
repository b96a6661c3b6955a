"""Analytic functions of position, as values on the grid."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from outpace.fv3core.grid import sphere
from outpace.fv3core.grid.sphere import Values
from outpace.fv3core.grid.window import HALO, tile_indices

if TYPE_CHECKING:
    from outpace.fv3core.grid import Grid

Formula = Callable[[Values, Values], Values]
"""A function of longitude and latitude in radians, or on a plane of x and y in metres.

The last axis of both, for levels, has length 1.
"""

Position = tuple[Values, Values]


class WindPoints(NamedTuple):
    """Points on the faces that hold a D-grid wind, with that wind's direction there."""

    position: Position
    east: Values
    north: Values

    def wind(self, eastward: Formula, northward: Formula | None = None) -> Values:
        """The part of a wind that blows along the faces."""
        wind = eastward(*self.position) * self.east
        return wind if northward is None else wind + northward(*self.position) * self.north


class Sampler:
    """Evaluates formulas over the compute domain, giving arrays of (patch, x, y, level).

    Attributes:
        lon, lat: of the cell centres, in radians.
        x, y: on a plane only: of the cell centres, in m from its south-west corner.
    """

    def __init__(self, grid: "Grid") -> None:
        self._metrics = metrics = grid.metrics
        self._on_sphere = grid.space.decomposition.has_edges
        self.lon, self.lat = _cells(metrics.lon), _cells(metrics.lat)
        self._face: list[Position]
        if self._on_sphere:
            self._center = self.lon, self.lat
            self._corner = _corners(metrics.corner_lon), _corners(metrics.corner_lat)
            points = sphere.from_lon_lat(*self._corner)
            self._face = [
                sphere.to_lon_lat(sphere.midpoint(*_ends(points, 1 - axis))) for axis in (0, 1)
            ]
        else:
            i, j = tile_indices(grid.space.decomposition)
            dx, dy = metrics.cell_width
            self._center = self.x, self.y = _cells((i + 0.5) * dx), _cells((j + 0.5) * dy)
            self._corner = x, y = _corners(i * dx), _corners(j * dy)
            self._face = [(_middle(x, 1 - axis), _middle(y, 1 - axis)) for axis in (0, 1)]

    def cell_mean(self, formula: Formula) -> Values:
        """A 1-2-1 weighted mean over a cell's centre, the middles of its faces and its corners."""
        faces = sum(sum(_ends(_everywhere(formula, self._face[axis]), axis)) for axis in (0, 1))
        west, east = _ends(_everywhere(formula, self._corner), 0)
        corners = sum(_ends(west + east, 1))
        return 0.25 * formula(*self._center) + 0.125 * faces + 0.0625 * corners

    def d_grid_wind(
        self, eastward: Formula, northward: Formula | None = None
    ) -> tuple[Values, Values]:
        """The x and y wind: a 1-2-1 weighted mean over the ends and the middle of each face."""

        def along(axis: int) -> Values:
            low, middle, high = (at.wind(eastward, northward) for at in self.wind_points(axis))
            return 0.25 * (low + high) + 0.5 * middle

        return along(0), along(1)

    def midpoint_wind(
        self, eastward: Formula, northward: Formula | None = None
    ) -> tuple[Values, Values]:
        """The x and y wind, at the middle of each face."""
        u, v = (self.wind_points(axis)[1].wind(eastward, northward) for axis in (0, 1))
        return u, v

    def wind_points(self, axis: int) -> tuple[WindPoints, WindPoints, WindPoints]:
        """The low end, the middle and the high end of the faces that hold the x (0) or y wind."""
        at_corners = _corners(np.stack(tuple(self._metrics.corner_direction)[axis]))
        tangent, _ = _ends(_corners(np.stack(tuple(self._metrics.face_tangent)[1 - axis])), axis)
        low, high = (
            self._directed((first, second), direction)
            for first, second, direction in zip(
                *(_ends(values, axis) for values in (*self._corner, at_corners)), strict=True
            )
        )
        return low, self._directed(self._face[1 - axis], tangent), high

    def _directed(self, position: Position, direction: Values) -> WindPoints:
        position = np.ascontiguousarray(position[0]), np.ascontiguousarray(position[1])
        if not self._on_sphere:
            return WindPoints(position, direction[0], direction[1])
        east, north = sphere.east_and_north(*position)
        return WindPoints(position, sphere.dot(east, direction), sphere.dot(north, direction))


def _everywhere(formula: Formula, position: Position) -> Values:
    """The formula's values at every point, even if it gives just a number or a profile."""
    return formula(*position) + np.zeros_like(position[0])


def _corners(values: Values) -> Values:
    return np.ascontiguousarray(values[..., HALO:-HALO, HALO:-HALO, None])


def _cells(values: Values) -> Values:
    return np.ascontiguousarray(_corners(values)[..., :-1, :-1, :])


def _ends(values: Values, axis: int) -> tuple[Values, Values]:
    """The values at the low and the high end of each interval along x (0) or y (1)."""
    if axis == 0:
        return values[..., :-1, :, :], values[..., 1:, :, :]
    return values[..., :-1, :], values[..., 1:, :]


def _middle(values: Values, axis: int) -> Values:
    low, high = _ends(values, axis)
    return 0.5 * (low + high)
