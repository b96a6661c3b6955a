"""Tables that fill the halo blocks beyond cube corners.

Only three tiles meet at a cube corner, so the block there has no values of its own. An operator
along one axis needs the points that it would reach by carrying on round the corner: the adjacent
halo strip, turned by a right angle. The halo must be up to date first.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache

from outpace.util.arrays.dimensions import N_HALO_DEFAULT
from outpace.util.mesh.decomposition import CubeCorner, Decomposition, Stagger
from outpace.util.mesh.gather import Gather, Point

Term = tuple[Point, float, Point]


@lru_cache(maxsize=256)
def scalar_corner_fill(
    decomposition: Decomposition,
    axis: int,
    stagger: Stagger = Stagger.CELL,
    *,
    fields: int = 1,
    width: int = N_HALO_DEFAULT,
) -> Gather:
    """Fill the whole block of `fields` scalars for an operator along `axis` (0 is x).

    Fortran FV3: `copy_corners` for cells, `fill_corners` with `BGRID` for corners.
    """
    if stagger not in (Stagger.CELL, Stagger.CORNER):
        raise ValueError(f"values on {stagger.name} fill corners only as one of a pair")
    return scalar_fill_table(decomposition.cube_corners(), axis, stagger, fields, width)


def scalar_fill_table(
    corners: Sequence[CubeCorner], axis: int, stagger: Stagger, fields: int, width: int
) -> Gather:
    """`scalar_corner_fill` at the given corners.

    Values on faces are turned by their indices, and so each moves by half a cell.
    """
    if axis not in (0, 1):
        raise ValueError(f"axis must be 0 (x) or 1 (y), not {axis!r}")
    return Gather.from_terms(
        (
            (field, corner.patch, *corner.index(stagger, i, j)),
            1.0,
            (field, corner.patch, *corner.index(stagger, *source)),
        )
        for corner in corners
        for field in range(fields)
        for i, j in _block(width)
        for source in [(j, stagger.y - 1 - i) if axis == 0 else (stagger.x - 1 - j, i)]
    )


@lru_cache(maxsize=256)
def inner_corner_fill(decomposition: Decomposition, axis: int, *, fields: int = 1) -> Gather:
    """Fill only the two cells that continue the first halo row (axis 0) or column (axis 1).

    Fortran FV3: `fill_4corners`, `fill2_4corners`.
    """
    cells = [(-1, -1), (-2, -1) if axis == 0 else (-1, -2)]
    return Gather.from_terms(
        term
        for corner in decomposition.cube_corners()
        for field in range(fields)
        for term in _turned(corner, axis, cells, (field, Stagger.CELL), (field, Stagger.CELL))
    )


@lru_cache(maxsize=256)
def vector_corner_fill(
    decomposition: Decomposition,
    staggers: tuple[Stagger, Stagger] = (Stagger.Y_FACE, Stagger.X_FACE),
    *,
    signed: bool = True,
) -> Gather:
    """Fill each of a vector's x and y components from the other; on the D grid by default.

    With `signed=False` no sign changes, as for lengths.
    Fortran FV3: `fill_corners(x, y)` with `DGRID`, `CGRID` or `AGRID`; `signed` is `VECTOR`.
    """
    c_grid = staggers[0] is Stagger.X_FACE
    components = list(enumerate(staggers))
    terms: list[Term] = []
    for corner in decomposition.cube_corners():
        sign = corner.sign_x * corner.sign_y * (1.0 if c_grid else -1.0) if signed else 1.0
        for field in (0, 1):
            axis = 1 - field if c_grid else field
            block = _block(N_HALO_DEFAULT)
            terms += _turned(corner, axis, block, components[field], components[1 - field], sign)
    return Gather.from_terms(terms)


def _block(width: int) -> list[tuple[int, int]]:
    return [(i, j) for j in range(-width, 0) for i in range(-width, 0)]


def _turned(
    corner: CubeCorner,
    axis: int,
    points: list[tuple[int, int]],
    target: tuple[int, Stagger],
    source: tuple[int, Stagger],
    sign: float = 1.0,
) -> Iterator[Term]:
    """Terms that fill `points`, given as at the south-west corner, of one (field, stagger)."""
    if axis not in (0, 1):
        raise ValueError(f"axis must be 0 (x) or 1 (y), not {axis!r}")
    (target_field, target_stagger), (source_field, source_stagger) = target, source
    for i, j in points:
        x, y = 2 * i + 1 - target_stagger.x, 2 * j + 1 - target_stagger.y  # in half cells
        x, y = (y, -x) if axis == 0 else (-y, x)
        yield (
            (target_field, corner.patch, *corner.index(target_stagger, i, j)),
            sign,
            (source_field, corner.patch, *corner.index(source_stagger, x // 2, y // 2)),
        )
