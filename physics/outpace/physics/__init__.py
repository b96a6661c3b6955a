"""Physical parameterizations."""

from outpace.physics.microphysics.columns import step_microphysics
from outpace.physics.microphysics.options import MicrophysicsOptions
from outpace.physics.microphysics.scheme import Microphysics
from outpace.physics.subgrid_mixing import SubgridMixing

__all__ = ["Microphysics", "MicrophysicsOptions", "SubgridMixing", "step_microphysics"]
