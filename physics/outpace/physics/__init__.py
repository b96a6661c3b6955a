"""Physical parameterizations."""

from outpace.physics.microphysics.options import MicrophysicsOptions

__all__ = ["MicrophysicsOptions"]
