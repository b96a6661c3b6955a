"""Idealised initial states."""

from outpace.fv3core.initial.atmosphere import Atmosphere
from outpace.fv3core.initial.cases import TEST_CASES, initialize
from outpace.fv3core.initial.sampling import Sampler

__all__ = ["TEST_CASES", "Atmosphere", "Sampler", "initialize"]
