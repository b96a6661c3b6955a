"""The grid as stencils see it."""

import dataclasses
from typing import TYPE_CHECKING, Any

from outpace.dsl import Array, Space
from outpace.fv3core.grid.metrics import Metrics, MetricTerms, map_term
from outpace.fv3core.grid.vertical import VerticalGrid

_TERMS = frozenset(field.name for field in dataclasses.fields(MetricTerms))


class Grid(MetricTerms[Array]):
    """The horizontal and vertical grid of a `Space`.

    Every term of `Metrics` is an attribute here too, as 2D fields in the working precision.
    Each is made when first used and then shared, so none may be written to.

    Attributes:
        space: where the fields live.
        metrics: the same terms in float64 NumPy, for deriving further weights.
        vertical: the vertical coordinate.
        planet: the planet for which the metric terms were made.
    """

    def __init__(self, space: Space, metrics: Metrics, vertical: VerticalGrid) -> None:
        if vertical.nz != space.nz:
            raise ValueError(
                f"the vertical grid has {vertical.nz} layers, but the space has {space.nz}"
            )
        if vertical.reference_pressure != metrics.planet.reference_pressure:
            raise ValueError(
                f"the levels are for a reference pressure of {vertical.reference_pressure:g} Pa, "
                f"but the planet's is {metrics.planet.reference_pressure:g} Pa; make both with "
                "the same `planet`"
            )
        shape = space.tile_index(0).shape
        if metrics.area.shape != shape:
            raise ValueError(
                f"the metric terms have the shape {metrics.area.shape}, but the space needs {shape}"
            )
        self.space = space
        self.metrics = metrics
        self.vertical = vertical
        # The base class's defaults for these would hide them from `__getattr__`.
        self.__dict__.update(
            planet=metrics.planet,
            stretch_factor=metrics.stretch_factor,
            axis_tilt=metrics.axis_tilt,
        )

    if not TYPE_CHECKING:  # Hidden, so that a type checker still catches a misspelt term.

        def __getattr__(self, name: str) -> Any:
            if name not in _TERMS:
                raise AttributeError(f"the grid has no term named {name!r}")
            term = map_term(self.space.surface, getattr(self.metrics, name))
            self.__dict__[name] = term
            return term
