"""The FV3 dynamical core."""

from typing import TYPE_CHECKING

from outpace.fv3core.options import DynamicsOptions
from outpace.util import lazy

if TYPE_CHECKING:
    from outpace.fv3core.dynamical_core import DynamicalCore
    from outpace.fv3core.grid import Grid, Stretch, built_in_levels, cubed_sphere, periodic_plane
    from outpace.fv3core.initial import Atmosphere, Layer, Sampler, initialize, read_terrain
    from outpace.fv3core.state import State

__all__ = [
    "Atmosphere",
    "DynamicalCore",
    "DynamicsOptions",
    "Grid",
    "Layer",
    "Sampler",
    "State",
    "Stretch",
    "built_in_levels",
    "cubed_sphere",
    "initialize",
    "periodic_plane",
    "read_terrain",
]

__getattr__ = lazy.exports(
    __name__,
    {
        "Atmosphere": "initial",
        "DynamicalCore": "dynamical_core",
        "Grid": "grid",
        "Layer": "initial",
        "Sampler": "initial",
        "State": "state",
        "Stretch": "grid",
        "built_in_levels": "grid",
        "cubed_sphere": "grid",
        "initialize": "initial",
        "periodic_plane": "grid",
        "read_terrain": "initial",
    },
)
