"""Names that have moved."""

from outpace.driver.model.derived import PRECIPITATION_KINDS
from outpace.fv3core.known_tracers import PACE_TRACERS

__all__ = ["PACE_TRACERS", "PRECIPITATION_KINDS"]
