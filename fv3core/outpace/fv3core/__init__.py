"""The FV3 dynamical core."""

from typing import TYPE_CHECKING

from outpace.fv3core.options import DynamicsOptions
from outpace.util import lazy

if TYPE_CHECKING:
    from outpace.fv3core.dynamical_core import DynamicalCore
    from outpace.fv3core.grid import Grid, built_in_levels, cubed_sphere
    from outpace.fv3core.initial import initialize
    from outpace.fv3core.state import State

__all__ = [
    "DynamicalCore",
    "DynamicsOptions",
    "Grid",
    "State",
    "built_in_levels",
    "cubed_sphere",
    "initialize",
]

__getattr__ = lazy.exports(
    __name__,
    {
        "DynamicalCore": "dynamical_core",
        "Grid": "grid",
        "State": "state",
        "built_in_levels": "grid",
        "cubed_sphere": "grid",
        "initialize": "initial",
    },
)
