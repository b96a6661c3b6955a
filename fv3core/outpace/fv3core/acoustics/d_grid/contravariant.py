"""The contravariant C-grid wind: the rate at which air moves along the grid lines."""

from collections.abc import Iterator

from gt4py.cartesian.gtscript import __INLINED, PARALLEL, computation, interval

from outpace.dsl import AXES, Array, Field, I, Mask, Pair, Real, Surface, across, faces, stencil
from outpace.fv3core.grid import Grid
from outpace.util.constants import N_HALO_DEFAULT
from outpace.util.decomposition import Stagger
from outpace.util.gather import Gather, Point

# Positions in the gather's arguments: contravariant x and y, then covariant x and y.
COVARIANT = 2


@stencil
def contravariant_component(
    covariant: Field,
    across_wind: Field,
    contravariant: Field,
    cos: Surface,
    inverse_sin2: Surface,
    low_side_sin: Surface,
    high_side_sin: Surface,
    on_edge: Mask,
    dt: Real,
) -> None:
    """On a tile's edge the C-grid wind is normal to the face, and the upwind cell's angle holds."""
    from __externals__ import along_x, axis

    with computation(PARALLEL), interval(...):
        if __INLINED(along_x):
            around = (
                across_wind[-1, 0, 0] + across_wind + across_wind[-1, 1, 0] + across_wind[0, 1, 0]
            )
        else:
            around = (
                across_wind[0, -1, 0] + across_wind[1, -1, 0] + across_wind + across_wind[1, 0, 0]
            )
        wind = (covariant - 0.25 * cos * around) * inverse_sin2
        if on_edge:
            wind = covariant / (high_side_sin[axis - 1] if covariant * dt > 0.0 else low_side_sin)
        contravariant = wind


def _faces_around(face: Point) -> list[Point]:
    """The four faces of the other axis that touch a face."""
    component, patch, i, j = face
    if component == 0:
        return [(1, patch, i + di, j + dj) for dj in (0, 1) for di in (-1, 0)]
    return [(0, patch, i + di, j + dj) for di in (0, 1) for dj in (-1, 0)]


def _rows_beside_edges(grid: Grid) -> Iterator[Point]:
    """Faces that end on a tile's edge, from the second after each cube corner."""
    decomposition = grid.space.decomposition
    if not decomposition.has_edges:
        return
    size, counts = decomposition.nx_tile, (decomposition.nx, decomposition.ny)
    for position, patch in enumerate(decomposition.patches):
        origin = (patch.i0, patch.j0)
        for axis, other in ((0, 1), (1, 0)):
            rows = [row - origin[other] for row in (-1, 0, size - 1, size)]
            for row in (row for row in rows if -1 <= row <= counts[other]):
                for face in range(counts[axis] + 1):
                    if 2 <= face + origin[axis] <= size - 2:
                        i, j = (face, row) if axis == 0 else (row, face)
                        yield axis, position, i, j


def _pairs_at_cube_corners(grid: Grid) -> Iterator[tuple[Point, Point]]:
    """The two inner faces of each of the three cells at a cube corner."""
    for corner in grid.space.decomposition.cube_corners():
        for i, j in ((0, 0), (0, -1), (-1, 0)):
            x_face = (0, corner.patch, *corner.index(Stagger.X_FACE, 1 if i == 0 else -1, j))
            y_face = (1, corner.patch, *corner.index(Stagger.Y_FACE, i, 1 if j == 0 else -1))
            if i == 0:
                yield x_face, y_face
            if j == 0:
                yield y_face, x_face


def _edge_table(grid: Grid) -> Gather:
    """Beside a tile's edge: contravariant = covariant - cos * mean(contravariant across).

    The covariant wind across is of no use there, as the edge's own is normal to it. At a cube
    corner two such equations hold each other's unknown, and are solved together.
    """

    def quarter_cos(face: Point) -> float:
        component, patch, i, j = face
        cos = grid.metrics.face_cos[AXES[component]]
        return 0.25 * float(cos[patch, i + N_HALO_DEFAULT, j + N_HALO_DEFAULT])

    def known_terms(face: Point, unknown: Point | None = None) -> list[tuple[float, Point]]:
        covariant = (face[0] + COVARIANT, *face[1:])
        weight = -quarter_cos(face)
        return [(1.0, covariant)] + [(weight, f) for f in _faces_around(face) if f != unknown]

    terms = [(face, *term) for face in _rows_beside_edges(grid) for term in known_terms(face)]
    for face, partner in _pairs_at_cube_corners(grid):
        gain = 1.0 / (1.0 - quarter_cos(face) * quarter_cos(partner))
        for factor, equation, unknown in (
            (gain, face, partner),
            (-gain * quarter_cos(face), partner, face),
        ):
            terms += [(face, factor * w, source) for w, source in known_terms(equation, unknown)]
    return Gather.from_terms(terms)


class ContravariantWind:
    """Turns the C-grid wind (`uc`, `vc`) into contravariant components (`ut`, `vt`), in m/s."""

    def __init__(self, grid: Grid) -> None:
        self._grid = grid
        self._edge_table = _edge_table(grid)
        self._on_edge = Pair(*(grid.space.edge_mask(axis, low=(0,), high=(0,)) for axis in AXES))

    def __call__(self, covariant: Pair[Array], dt: float) -> Pair[Array]:
        """Valid on three halo rows to either side of each axis. Only the sign of `dt` counts."""
        grid = self._grid
        wind = Pair(*(grid.space.scratch(faces(axis)) for axis in AXES))
        for axis in AXES:
            other = across(axis)
            contravariant_component(
                covariant[axis],
                covariant[other],
                wind[axis],
                grid.face_cos[axis],
                grid.face_inverse_sin2[axis],
                grid.low_side_sin[axis],
                grid.high_side_sin[axis],
                self._on_edge[axis],
                dt,
                on=faces(axis).grow_along(axis, 1).grow_along(other, N_HALO_DEFAULT),
                axis=axis,
                along_x=axis is I,
            )
        grid.space.gather(self._edge_table, *wind, *covariant)
        return wind
