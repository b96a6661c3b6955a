"""The remap with its inline microphysics, and the whole time step."""

from outpace.dsl import CELLS
from outpace.fv3core.dynamical_core import DynamicalCore
from outpace.fv3core.physics_coupling import PhysicsCoupling
from outpace.physics import Microphysics, MicrophysicsOptions
from tests.savepoints.cases.lagrangian_to_eulerian import NOT_KEPT, options_of, remap, state_of
from tests.savepoints.cases.microphysics import SURFACE_RATES, add_rate
from tests.savepoints.harness import savepoint

SECONDS_PER_DAY = 86400.0
SKIPPED = NOT_KEPT | {"prew": "cloud water does not fall"}


def microphysics_of(given):
    # The stored `ntimes` is the count that the case's own step took.
    namelist = given.resolved["gfdl_mp_nml"] | {"ntimes": 1}
    return Microphysics(given.space, MicrophysicsOptions(**namelist), given.grid.area)


def with_precipitation(rates, microphysics, dt):
    for name, species in SURFACE_RATES.items():
        add_rate(microphysics.precipitation[species], rates[name], SECONDS_PER_DAY / dt, on=CELLS)
    return {name: rates[name] for name in SURFACE_RATES}


@savepoint("Remapping", skipped=SKIPPED, excluded_columns=((2, 2, 1),))
def remap_with_microphysics(given):
    microphysics = microphysics_of(given)
    coupling = PhysicsCoupling(given.grid, options_of(given), given["pdt"], microphysics)
    coupling.begin_step()
    return remap(given, coupling) | with_precipitation(given, microphysics, given["mdt"])


@savepoint(
    "FVDynamics",
    skipped=SKIPPED | {"q_con": "not kept: it is the sum of the condensates"},
    excluded_columns=((2, 2, 1), (5, 12, 7)),
)
def time_step(given):
    state, microphysics = state_of(given), microphysics_of(given)
    core = DynamicalCore(
        given.grid, options_of(given), state.tracers, given["bdt"], inline_physics=microphysics
    )
    core(state)
    outputs = {name: array for name, array in state.by_fortran_name().items() if name != "phis"}
    rates = {name: given.space.array(CELLS.surface) for name in SURFACE_RATES}
    return outputs | with_precipitation(rates, microphysics, given["bdt"])
