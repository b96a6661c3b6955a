"""The registry of idealised cases."""

from collections.abc import Mapping

from outpace.fv3core.initial.baroclinic_wave import BaroclinicWave, SteadyState
from outpace.fv3core.initial.case import Case
from outpace.fv3core.initial.mountain import Mountain
from outpace.fv3core.initial.supercell import Supercell
from outpace.fv3core.initial.tropical_cyclone import TropicalCyclone

CASES: Mapping[str, type[Case]] = {
    "baroclinic": BaroclinicWave,
    "steady_state": SteadyState,
    "tropicalcyclone": TropicalCyclone,
    "mountain": Mountain,
    "supercell": Supercell,
}
