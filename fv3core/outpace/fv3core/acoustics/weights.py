"""Helpers for deriving the acoustic step's constant 2D weights from the metric terms."""

import numpy as np

from outpace.dsl import AXES, Axis, Space, across
from outpace.fv3core.grid import window
from outpace.fv3core.grid.metrics import Values


def shifted(values: Values, axis: Axis, offset: int) -> Values:
    """What GTScript reads as `values[axis + offset]`; meaningless where that leaves the array."""
    return window.shifted(values, AXES.index(axis), offset)


def without_missing_side(space: Space, length: Values, axis: Axis) -> Values:
    """A length on `faces(axis)`, with zero on the face just beyond each cube corner.

    Three cells meet there, not four. The x face and the y face just outside the tile are then one
    and the same face, which a loop around the corner must count once.
    """
    on_edge = space.edge_mask(axis, low=(0,), high=(0,)).data
    outside = space.edge_mask(across(axis), low=(-1,), high=(0,)).data
    return np.where(on_edge & outside, 0.0, length)
