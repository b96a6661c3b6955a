"""The cubed sphere and the vertical coordinate."""

from outpace.fv3core.grid.grid import Grid
from outpace.fv3core.grid.metrics import Metrics
from outpace.fv3core.grid.vertical import VerticalGrid

__all__ = ["Grid", "Metrics", "VerticalGrid"]
