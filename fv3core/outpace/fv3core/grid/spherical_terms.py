"""The metric terms that follow from the positions of the cell corners on a cubed sphere.

Fortran FV3: `init_grid`, `grid_area`, `grid_utils_init`. There, halos are exchanged; here every
patch computes its own. `MetricTerms` says what each term means.
"""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from outpace.dsl import Pair
from outpace.fv3core.grid import sphere
from outpace.fv3core.grid.metrics import Metrics, Values, map_term
from outpace.fv3core.grid.schmidt import is_stretched
from outpace.fv3core.grid.sphere import distance, dot, heading, midpoint, quadrilateral_area
from outpace.fv3core.grid.window import HALO, Window, shifted
from outpace.util.mesh.decomposition import Decomposition, Stagger
from outpace.util.planet import Planet

_AXES = (0, 1)
_FACES = (Stagger.X_FACE, Stagger.Y_FACE)
_CELLS = (Stagger.CELL, Stagger.CELL)

Terms = dict[str, Any]


def spherical_metrics(
    decomposition: Decomposition,
    corners: Callable[[Window], Values],
    stretch_factor: float,
    planet: Planet,
) -> Metrics:
    """All terms, from a function that gives a window's cell corners as points on the unit sphere.

    Unless it is stretched, the grid must be symmetric about each tile edge. Lengths and areas that
    straddle one then follow the bend of the grid lines; on a stretched grid they cut across it.
    """
    patches = []
    for patch in decomposition.patches:
        window = Window(decomposition, patch)
        # Cells beyond a cube corner are degenerate until they are filled.
        with np.errstate(divide="ignore", invalid="ignore"):
            terms = _Geometry(window, corners(window), is_stretched(stretch_factor), planet).terms()
        patches.append({name: map_term(window.trim, term) for name, term in terms.items()})
    terms = {name: _stack([patch.pop(name) for patch in patches]) for name in list(patches[0])}

    for name in ("area", "corner_area"):
        values = terms[name][:, HALO : -HALO - 1, HALO : -HALO - 1]
        terms[f"min_{name}"] = -float(decomposition.maximum(np.array([-values.min()]))[0])
    for name in ("area", "corner_area", "face_length", "cell_width", "center_distance"):
        terms[f"inverse_{name}"] = map_term(lambda values: 1.0 / values, terms[name])
    return Metrics(**terms, stretch_factor=stretch_factor, planet=planet)


def _stack(patches: list[Any]) -> Any:
    if isinstance(patches[0], np.ndarray):
        return np.stack(patches)
    members = [_stack(list(member)) for member in zip(*patches, strict=True)]
    return Pair(*members) if isinstance(patches[0], Pair) else tuple(members)


def _sine(cosine: Values) -> Values:
    return np.sqrt(np.maximum(0.0, 1.0 - cosine * cosine))


def _vectors(by_axis: Iterable[Values]) -> Pair[tuple[Values, ...]]:
    return Pair(*map(tuple, by_axis))


class _Geometry:
    """The points of one window, and the terms made from them. Lists are indexed by axis."""

    def __init__(self, window: Window, corner: Values, stretched: bool, planet: Planet) -> None:
        self.planet = planet
        self.window = window
        self.stretched = stretched
        self.corner = corner = window.fill_cube_corners(corner, Stagger.CORNER, 0)
        # The far end of each face.
        self.face_end = [shifted(corner, 1 - axis, 1) for axis in _AXES]
        self.face = [midpoint(corner, end) for end in self.face_end]
        self.high_face = [shifted(self.face[axis], axis, 1) for axis in _AXES]
        self.tangent = [heading(corner, self.face_end[axis], self.face[axis]) for axis in _AXES]
        # Anticlockwise from the south-west.
        self.vertices = (
            corner,
            self.face_end[1],
            shifted(self.face_end[1], 1, 1),
            self.face_end[0],
        )
        a, b, c, d = self.vertices
        center = sphere.unit((a + c) + (b + d))
        # Centres as seen along each axis, which differ only beyond cube corners.
        self.center = [window.fill_cube_corners(center, Stagger.CELL, axis) for axis in _AXES]
        self.low_center = [shifted(self.center[axis], axis, -1) for axis in _AXES]
        self.direction = self._fill(
            [heading(self.face[axis], self.high_face[axis], center) for axis in _AXES], _CELLS
        )

    def terms(self) -> Terms:
        terms = self._positions() | self._sizes() | self._angles() | self._directions()
        terms |= self._edge_weights()
        terms |= self._wind_rotation(terms["lon"], terms["lat"], terms["cell_sin"])
        sine, length, spacing = (terms[n] for n in ("face_sin", "face_length", "center_distance"))
        by_axis = list(zip(sine, length, spacing, strict=True))
        terms["divergence_weight"] = Pair(*(s * across / along for s, along, across in by_axis))
        terms["diffusion_weight"] = Pair(*(s * along / across for s, along, across in by_axis))
        return terms

    def _fill(self, twins: list[Values], staggers: tuple[Stagger, Stagger]) -> list[Values]:
        """Fill a term and its twin on the other axis from each other, beyond the cube corners.

        Like FV3, we continue cell terms along their axis and face terms across it.
        """
        return [
            self.window.fill_cube_corners(
                twins[axis], stagger, axis if stagger is Stagger.CELL else 1 - axis, twins[1 - axis]
            )
            for axis, stagger in enumerate(staggers)
        ]

    def _positions(self) -> Terms:
        corner_lon, corner_lat = sphere.to_lon_lat(self.corner)
        return {
            "lon": sphere.to_lon_lat(self.center[0])[0],
            "lat": sphere.to_lon_lat(self.center[1])[1],
            "corner_lon": corner_lon,
            "corner_lat": corner_lat,
            "coriolis": 2.0 * self.planet.rotation_rate * self.center[1][2],
            "corner_coriolis": 2.0 * self.planet.rotation_rate * self.corner[2],
        }

    def _sizes(self) -> Terms:
        length = [distance(self.corner, end) for end in self.face_end]
        width = [distance(self.face[axis], self.high_face[axis]) for axis in _AXES]
        spacing = [
            np.where(
                self.window.on_edge(axis) & (not self.stretched),
                distance(low, face) + distance(face, center),
                distance(low, center),
            )
            for axis, (low, face, center) in enumerate(
                zip(self.low_center, self.face, self.center, strict=True)
            )
        ]
        area = self.window.fill_cube_corners(quadrilateral_area(*self.vertices), Stagger.CELL, 0)
        radius = self.planet.radius
        return {
            "area": radius**2 * area,
            "corner_area": radius**2 * self._corner_area(),
            "face_length": Pair(*(radius * arc for arc in self._fill(length, _FACES))),
            "cell_width": Pair(*(radius * arc for arc in self._fill(width, _CELLS))),
            "center_distance": Pair(*(radius * arc for arc in self._fill(spacing, _FACES))),
        }

    def _corner_area(self) -> Values:
        """As in FV3, a cube corner takes the formula of the south or north edge."""

        def between(low: Values, high: Values, axis: int) -> Values:
            return quadrilateral_area(
                shifted(low, 1 - axis, -1), low, high, shifted(high, 1 - axis, -1)
            )

        window = self.window
        area = between(self.low_center[0], self.center[0], 0)
        for axis in _AXES:
            low, high = self.low_center[axis], self.center[axis]
            if self.stretched:
                on_edge = between(low, high, axis)
            else:
                inner = np.where(window.index[axis] == 0, high, low)
                on_edge = 2.0 * between(self.face[axis], inner, axis)
            area = np.where(window.on_edge(axis), on_edge, area)
        return window.fill_cube_corners(area, Stagger.CORNER, 0)

    def _side_cosines(self) -> tuple[list[Values], list[Values]]:
        """Cosines just inside each cell's low and high face."""
        low, high = [], []
        for axis in _AXES:
            center, tangent = self.center[axis], self.tangent[axis]
            low_face, high_face = self.face[axis], self.high_face[axis]
            low.append(dot(heading(low_face, center, low_face), tangent))
            high.append(dot(heading(center, high_face, high_face), shifted(tangent, axis, 1)))
        fill = self.window.fill_cube_corners
        return (
            [fill(low[axis], Stagger.CELL, axis, high[1 - axis], low[1 - axis]) for axis in _AXES],
            [fill(high[axis], Stagger.CELL, axis, low[1 - axis], high[1 - axis]) for axis in _AXES],
        )

    def _vertex_cosines(self) -> list[Values]:
        """Cosines just inside each cell's south-west and north-east corner."""
        sw, se, ne, nw = self.vertices
        cosines = [
            dot(heading(sw, se, sw), heading(sw, nw, sw)),
            dot(heading(nw, ne, ne), heading(se, ne, ne)),
        ]
        return [self.window.fill_cube_corners(cosine, Stagger.CELL, 0) for cosine in cosines]

    def _angles(self) -> Terms:
        def face_mean(low: list[Values], high: list[Values]) -> list[Values]:
            return [0.5 * (shifted(high[axis], axis, -1) + low[axis]) for axis in _AXES]

        def corner_mean(vertex: list[Values]) -> Values:
            return 0.5 * (shifted(shifted(vertex[1], 0, -1), 1, -1) + vertex[0])

        low_cos, high_cos = self._side_cosines()
        vertex_cos = self._vertex_cosines()
        low_sin, high_sin, vertex_sin = (
            [_sine(cosine) for cosine in cosines] for cosines in (low_cos, high_cos, vertex_cos)
        )
        along_x, along_y = self.direction
        cell_cos = self.window.fill_cube_corners(dot(along_x, along_y), Stagger.CELL, 0)
        cell_sin, corner_sin = _sine(cell_cos), corner_mean(vertex_sin)
        face_sin = face_mean(low_sin, high_sin)
        face_sin2 = [
            np.where(self.window.on_edge(axis), sine, sine * sine)
            for axis, sine in enumerate(face_sin)
        ]
        return {
            "cell_cos": cell_cos,
            "cell_sin": cell_sin,
            "cell_inverse_sin2": 1.0 / (cell_sin * cell_sin),
            "face_cos": Pair(*face_mean(low_cos, high_cos)),
            "face_sin": Pair(*face_sin),
            "face_inverse_sin2": Pair(*(1.0 / square for square in face_sin2)),
            "corner_cos": corner_mean(vertex_cos),
            "corner_inverse_sin2": 1.0 / (corner_sin * corner_sin),
            "low_side_cos": Pair(*low_cos),
            "low_side_sin": Pair(*low_sin),
            "high_side_cos": Pair(*high_cos),
            "high_side_sin": Pair(*high_sin),
        }

    def _corner_direction(self, axis: int) -> Values:
        """Direction of the grid line through a corner; on a tile edge, that of its inner half."""
        corner, index = self.corner, self.window.index[axis]
        start = np.where(index == 0, corner, shifted(corner, axis, -1))
        end = np.where(index == self.window.size, corner, shifted(corner, axis, 1))
        return heading(start, end, corner)

    def _directions(self) -> Terms:
        corner = self.corner
        at_corner = [self._corner_direction(axis) for axis in _AXES]
        normal = (
            sphere.left_normal(self.face_end[0], corner),
            sphere.left_normal(corner, self.face_end[1]),
        )
        return {
            "cell_direction": _vectors(self.direction),
            "corner_direction": _vectors(self._fill(at_corner, (Stagger.CORNER, Stagger.CORNER))),
            "face_tangent": _vectors(self.tangent),
            "face_normal": _vectors(normal),
        }

    def _wind_rotation(self, lon: Values, lat: Values, cell_sin: Values) -> Terms:
        east, north = sphere.east_and_north(lon, lat)
        x_east, y_east = (dot(direction, east) for direction in self.direction)
        x_north, y_north = (dot(direction, north) for direction in self.direction)
        return {
            "east": tuple(east),
            "north": tuple(north),
            "to_east": Pair(0.5 * y_north / cell_sin, -0.5 * x_north / cell_sin),
            "to_north": Pair(-0.5 * y_east / cell_sin, 0.5 * x_east / cell_sin),
        }

    def _edge_weights(self) -> Terms:
        """Linear interpolation along a tile edge, from where two-cell means really lie.

        Grid lines bend at the edge, so the point half-way between two centres is off the middle
        of their face. Fortran FV3: `edge_factors`, `efactor_a2c_v`.
        """
        size = self.window.size
        at_corner, at_face = [], []
        for axis in _AXES:
            along = 1 - axis
            index, on_edge = self.window.index[along], self.window.on_edge(axis)
            mean = midpoint(self.low_center[axis], self.center[axis])
            previous, following = shifted(mean, along, -1), shifted(mean, along, 1)

            own, other = distance(mean, self.corner), distance(previous, self.corner)
            inside = on_edge & (index > 0) & (index < size)
            at_corner.append(np.where(inside, own / (own + other), 0.0))

            inner = np.where(index < size // 2, following, previous)
            own, other = distance(mean, self.face[axis]), distance(inner, self.face[axis])
            inside = on_edge & (index >= 0) & (index < size)
            at_face.append(np.where(inside, own / (own + other), 0.0))
        return {"edge_corner_weight": Pair(*at_corner), "edge_face_weight": Pair(*at_face)}
