"""Physical parameterizations."""

from typing import TYPE_CHECKING

from outpace.physics.microphysics.options import MicrophysicsOptions
from outpace.util import lazy

if TYPE_CHECKING:
    from outpace.physics.microphysics.columns import step_microphysics
    from outpace.physics.microphysics.scheme import Microphysics
    from outpace.physics.subgrid_mixing.scheme import SubgridMixing

__all__ = ["Microphysics", "MicrophysicsOptions", "SubgridMixing", "step_microphysics"]

__getattr__ = lazy.exports(
    __name__,
    {
        "Microphysics": "microphysics.scheme",
        "SubgridMixing": "subgrid_mixing.scheme",
        "step_microphysics": "microphysics.columns",
    },
)
