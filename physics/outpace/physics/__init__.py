"""Physical parameterizations."""

from outpace.physics.microphysics.options import MicrophysicsOptions
from outpace.physics.subgrid_mixing import SubgridMixing

__all__ = ["MicrophysicsOptions", "SubgridMixing"]
