"""Idealised initial states."""

from typing import TYPE_CHECKING

from outpace.fv3core.initial.atmosphere import Atmosphere
from outpace.fv3core.initial.case import Case
from outpace.fv3core.initial.cases import CASES
from outpace.fv3core.initial.layer import Layer
from outpace.fv3core.initial.sampling import Sampler
from outpace.fv3core.initial.terrain import read_terrain
from outpace.util import lazy

if TYPE_CHECKING:
    from outpace.fv3core.initial.start import initialize

__all__ = ["CASES", "Atmosphere", "Case", "Layer", "Sampler", "initialize", "read_terrain"]

__getattr__ = lazy.exports(__name__, {"initialize": "start"})
