"""The initial state of the shallow-water model."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from numpy.typing import ArrayLike


@dataclass(frozen=True, kw_only=True)
class Layer:
    """A layer of shallow water. Each value broadcasts to (patch, x, y, 1), as from `Sampler`.

    Attributes:
        thickness: gravity times the depth, in m2/s2.
        surface_geopotential: of the bottom, in m2/s2.
        x_wind, y_wind: on the D grid, in m/s.
        tracers: by name. Any others start at their `surface_value`.
        dye: values for the model's first tracer, whatever its name.
    """

    thickness: ArrayLike
    surface_geopotential: ArrayLike = 0.0
    x_wind: ArrayLike = 0.0
    y_wind: ArrayLike = 0.0
    tracers: Mapping[str, ArrayLike] = field(default_factory=dict)
    dye: ArrayLike | None = None
