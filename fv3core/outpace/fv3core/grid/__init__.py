"""The horizontal grids and the vertical coordinate."""

from typing import TYPE_CHECKING

from outpace.fv3core.grid.level_choices import built_in_levels
from outpace.fv3core.grid.level_files import read_levels
from outpace.fv3core.grid.schmidt import Stretch
from outpace.fv3core.grid.vertical import VerticalGrid
from outpace.util import lazy

if TYPE_CHECKING:
    from outpace.fv3core.grid.gnomonic import cubed_sphere
    from outpace.fv3core.grid.grid import Grid
    from outpace.fv3core.grid.metrics import Metrics
    from outpace.fv3core.grid.plane import periodic_plane

__all__ = [
    "Grid",
    "Metrics",
    "Stretch",
    "VerticalGrid",
    "built_in_levels",
    "cubed_sphere",
    "periodic_plane",
    "read_levels",
]

__getattr__ = lazy.exports(
    __name__,
    {"Grid": "grid", "Metrics": "metrics", "cubed_sphere": "gnomonic", "periodic_plane": "plane"},
)
