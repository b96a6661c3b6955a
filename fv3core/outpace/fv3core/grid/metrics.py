"""The metric terms of the horizontal grid: what each means and where it lives."""

import dataclasses
from collections.abc import Callable
from typing import Any, Generic, Self, TypeAlias, TypeVar

import numpy as np

from outpace.dsl import Pair
from outpace.fv3core.grid.sphere import Values as Values
from outpace.fv3core.grid.sphere import towards_tilted_pole
from outpace.util.planet import EARTH, Planet

T = TypeVar("T")
Vector: TypeAlias = tuple[T, T, T]
"""Components along the planet-centred axes through 0°E, 90°E and the North Pole."""


@dataclasses.dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class MetricTerms(Generic[T]):
    """Every metric term, each held as a `T`. Fortran FV3: `gridstruct`.

    A `Pair` is indexed by axis, so that an operator can be written once. Member `axis` of a face
    term lives on `faces(axis)`. The Fortran names are given in the order x, y. "The angle" is
    the one between the two families of grid lines, which do not cross at right angles.
    """

    planet: Planet = EARTH
    """Where the grid lies. Everything that works on the grid takes its constants from here."""

    lon: T
    """Longitude of cell centres, in radians from 0 to 2 pi (`agrid`)."""
    lat: T
    """Latitude of cell centres, in radians (`agrid`)."""
    corner_lon: T
    """Longitude of cell corners, in radians (`grid`)."""
    corner_lat: T
    """Latitude of cell corners, in radians (`grid`)."""
    coriolis: T
    """Coriolis parameter at cell centres, in 1/s (`f0`)."""
    corner_coriolis: T
    """Coriolis parameter at corners, in 1/s (`fC`)."""

    area: T
    """Cell area, in m2 (`area`)."""
    inverse_area: T
    """(`rarea`)"""
    corner_area: T
    """Area between the cell centres around a corner, in m2 (`area_c`)."""
    inverse_corner_area: T
    """(`rarea_c`)"""
    min_area: float
    """Smallest cell area of the whole grid (`da_min`)."""
    min_corner_area: float
    """The same for `corner_area` (`da_min_c`)."""
    stretch_factor: float = 1.0
    """How much Schmidt's transformation shrinks the finest cells (`stretch_fac`)."""
    axis_tilt: float = 0.0
    """Angle by which the axis of rotation leans from the pole towards 180°E (`alpha`)."""

    face_length: Pair[T]
    """Length of a face, in m. An x face runs along y (`dy`, `dx`)."""
    inverse_face_length: Pair[T]
    """(`rdy`, `rdx`)"""
    cell_width: Pair[T]
    """Distance between the midpoints of a cell's two faces on the axis, in m (`dxa`, `dya`)."""
    inverse_cell_width: Pair[T]
    """(`rdxa`, `rdya`)"""
    center_distance: Pair[T]
    """On faces: distance between the centres of the two cells, in m (`dxc`, `dyc`)."""
    inverse_center_distance: Pair[T]
    """(`rdxc`, `rdyc`)"""

    cell_cos: T
    """Cosine of the angle at cell centres (`cosa_s`, `cos_sg` 5)."""
    cell_sin: T
    """(`sin_sg` 5)"""
    cell_inverse_sin2: T
    """One over the square of the sine (`rsin2`)."""
    face_cos: Pair[T]
    """Cosine of the angle at the middle of a face: the mean of both sides (`cosa_u`, `cosa_v`)."""
    face_sin: Pair[T]
    """(`sina_u`, `sina_v`)"""
    face_inverse_sin2: Pair[T]
    """One over the square of the sine; on tile edges, over the sine (`rsin_u`, `rsin_v`)."""
    corner_cos: T
    """Cosine of the angle at corners (`cosa`)."""
    corner_inverse_sin2: T
    """One over the square of the sine; not meant for tile edges (`rsina`)."""
    low_side_cos: Pair[T]
    """On cells: cosine of the angle just inside the west or south face (`cos_sg` 1, 2)."""
    low_side_sin: Pair[T]
    """(`sin_sg` 1, 2)"""
    high_side_cos: Pair[T]
    """On cells: the same just inside the east or north face (`cos_sg` 3, 4)."""
    high_side_sin: Pair[T]
    """(`sin_sg` 3, 4)"""

    divergence_weight: Pair[T]
    """On faces: sine times centre distance over face length (`divg_v`, `divg_u`)."""
    diffusion_weight: Pair[T]
    """On faces: sine times face length over centre distance (`del6_v`, `del6_u`)."""
    edge_corner_weight: Pair[T]
    """On the corners of tile edges, zero elsewhere: weight of the lower of the two neighbouring
    faces in a corner value. `.x` is on the west and east edges (`edge_w`, `edge_e`), `.y` on the
    south and north edges (`edge_s`, `edge_n`)."""
    edge_face_weight: Pair[T]
    """On the faces of tile edges, zero elsewhere: weight of the next face towards the edge's
    middle, which moves a two-cell mean to the face's midpoint (`edge_vect_w`, `edge_vect_e`;
    `edge_vect_s`, `edge_vect_n`)."""

    east: Vector[T]
    """Unit vector towards the east, at cell centres (`vlon`)."""
    north: Vector[T]
    """Unit vector towards the north, at cell centres (`vlat`)."""
    cell_direction: Pair[Vector[T]]
    """Unit vector along the axis, at cell centres (`ec1`, `ec2`)."""
    corner_direction: Pair[Vector[T]]
    """Unit vector along the axis, at corners (`ee1`, `ee2`)."""
    face_tangent: Pair[Vector[T]]
    """Unit vector along a face: the direction of its D-grid wind (`ew` 2, `es` 1)."""
    face_normal: Pair[Vector[T]]
    """Unit vector at right angles to a face, towards higher index (`en2`, `en1`)."""
    to_east: Pair[T]
    """Weights of twice the covariant x and y winds in the eastward wind (`a11`, `a12`)."""
    to_north: Pair[T]
    """The same for the northward wind (`a21`, `a22`)."""


class Metrics(MetricTerms[Values]):
    """The metric terms of this process's patches, as float64 NumPy arrays.

    Each has the shape (patches, nx + 7, ny + 7), with the patch's first cell at [:, 3, 3].
    """

    def without_rotation(self) -> Self:
        """The same grid on a planet that does not turn."""
        zero: Any = np.zeros_like(self.coriolis)
        return dataclasses.replace(self, coriolis=zero, corner_coriolis=zero)

    def with_tilted_axis(self, angle: float) -> Self:
        """The same sphere, turning about an axis that leans by `angle`, in radians."""
        if angle == 0.0:
            return self
        twice = 2.0 * self.planet.rotation_rate
        cells: Any = twice * towards_tilted_pole(self.lon, self.lat, angle)
        corners: Any = twice * towards_tilted_pole(self.corner_lon, self.corner_lat, angle)
        return dataclasses.replace(self, axis_tilt=angle, coriolis=cells, corner_coriolis=corners)


def map_term(function: Callable[[Values], T], term: Any) -> Any:
    """Apply `function` to every array of a term, keeping its pairs, vectors and plain numbers."""
    if isinstance(term, Pair):
        return Pair(*(map_term(function, member) for member in term))
    if isinstance(term, tuple):
        return tuple(map_term(function, member) for member in term)
    return function(term) if isinstance(term, np.ndarray) else term
