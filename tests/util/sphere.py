"""Analytic fields on the sphere, placed by folding paper round a cube: no tables of neighbours."""

import numpy as np

X, Y, Z = np.eye(3)
# Each tile's centre, and the directions of its x and y axes.
FRAMES = [(X, Y, Z), (Y, -X, Z), (Z, -X, -Y), (-X, -Z, -Y), (-Y, -Z, X), (-Z, Y, X)]


def _fold(tile, cells, stagger, i, j):
    """Positions on the unit sphere, and the directions of the two axes there."""
    centre, *axes = FRAMES[tile]
    offsets = np.meshgrid(
        2 * i + 1 - stagger.x - cells, 2 * j + 1 - stagger.y - cells, indexing="ij"
    )
    offsets = [offset[..., None] for offset in offsets]
    position, normal, folds = cells * centre, centre, 0
    for axis, offset in zip(axes, offsets, strict=True):
        beyond = np.maximum(abs(offset) - cells, 0)
        position = position + np.clip(offset, -cells, cells) * axis - beyond * centre
        normal = np.where(beyond > 0, np.sign(offset) * axis, normal)
        folds = folds + (beyond > 0)
    # On a fold, an axis points between its directions on the two sides.
    directions = [
        np.select(
            [abs(offset) > cells, abs(offset) == cells],
            [-np.sign(offset) * centre, axis - np.sign(offset) * normal],
            axis,
        )
        for axis, offset in zip(axes, offsets, strict=True)
    ]
    position = np.where(folds == 2, np.nan, position)
    return position / np.linalg.norm(position, axis=-1, keepdims=True), directions


def field(tile, cells, staggers, i0, j0, nx, ny, halo):
    """A scalar, or a vector's two components, on part of a tile; NaN beyond cube corners."""
    components = []
    for axis, stagger in enumerate(staggers):
        i = np.arange(i0 - halo, i0 + nx + stagger.x + halo)
        j = np.arange(j0 - halo, j0 + ny + stagger.y + halo)
        position, directions = _fold(tile, cells, stagger, i, j)
        x, y, z = np.moveaxis(position, -1, 0)
        vector = np.stack([2 + x + 0.3 * y * z, 3 + 0.7 * y + z * x * x, 5 + z - 0.2 * x * y], -1)
        weights = directions[axis] if len(staggers) == 2 else np.array([1.0, np.e, np.pi])
        components.append((vector * weights).sum(axis=-1))
    return components


def without_halo(values, halo, width=0):
    """A copy that is NaN further than `width` from the compute domain; x and y come last."""
    kept = np.full_like(values, np.nan)
    margin = halo - width
    inner = (..., *(slice(margin, length - margin) for length in values.shape[-2:]))
    kept[inner] = values[inner]
    return kept
