"""The idealised cases, by FV3's `test_case` number."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

from outpace.fv3core.grid import Grid
from outpace.fv3core.initial.atmosphere import Atmosphere, load
from outpace.fv3core.initial.baroclinic_wave import baroclinic_wave
from outpace.fv3core.initial.passive_tracers import passive_tracers
from outpace.fv3core.options import DynamicsOptions
from outpace.fv3core.state import State

Case = Callable[[Grid, DynamicsOptions], Atmosphere]

TEST_CASES: Mapping[int, Case] = {
    12: partial(baroclinic_wave, perturbed=False),
    13: baroclinic_wave,
}


def initialize(
    state: State, grid: Grid, options: DynamicsOptions, test_case: int | Case = 13
) -> None:
    """Set the prognostic fields of `state`, on the compute domain. Fortran FV3: `init_case`.

    Nothing is compiled. `DynamicalCore.diagnose` derives the other fields.

    Args:
        test_case: a key of `TEST_CASES`, or a function like its values.
    """
    if not callable(test_case):
        if test_case not in TEST_CASES:
            raise ValueError(
                f"test_case = {test_case} is not implemented; "
                f"choose from {', '.join(map(str, TEST_CASES))}"
            )
        test_case = TEST_CASES[test_case]
    atmosphere = test_case(grid, options)
    passive = passive_tracers(state.tracers, grid.metrics, atmosphere.tracers, options.nwat)
    atmosphere = replace(atmosphere, tracers={**passive, **atmosphere.tracers})
    load(state, atmosphere, grid.vertical, options.adiabatic)
