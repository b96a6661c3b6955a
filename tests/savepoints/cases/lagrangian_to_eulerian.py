"""The whole vertical remap, without the moist physics."""

from dataclasses import replace

import numpy as np

from outpace.fv3core.remap import VerticalRemap
from outpace.fv3core.state import FORTRAN_NAMES, State
from outpace.fv3core.thermodynamics import Moisture, Thermodynamics
from tests.reference import dynamics_options
from tests.savepoints.harness import savepoint

NOT_KEPT = {
    "pe": "not kept: it is ak + bk ps, and peln is judged",
    "pk": "not kept: nothing in the non-hydrostatic model reads it",
}


def options_of(given):
    groups = ("fv_core_nml", "fv_thermo_nml", "integ_phys_nml")
    values = {key: value for group in groups for key, value in given.resolved[group].items()}
    return dynamics_options(values)


def state_of(given):
    """A State of the given inputs, and otherwise NaN."""
    state = State.zeros(given.space, given.resolved["tracers"])
    for array in state.by_fortran_name().values():
        array.data[...] = np.nan
    names = FORTRAN_NAMES | ({"surface_geopotential": "hs"} if "hs" in given else {})
    return replace(
        state,
        tracers={name: given[name] for name in state.tracers},
        **{ours: given[theirs] for ours, theirs in names.items() if theirs in given},
    )


def remap(given, physics=None):
    """Lagrangian_to_Eulerian on the given inputs; its outputs by Fortran name."""
    state, options, last_step = state_of(given), options_of(given), bool(given["last_step"])
    # The Fortran passes the neighbouring columns as pressures, and we as thicknesses.
    thickness = state.pressure_thickness.data[..., :-1]
    np.copyto(thickness, np.diff(given["pe"].data), where=np.isnan(thickness))

    thermodynamics = Thermodynamics(given.space, given.grid.planet, options, tuple(state.tracers))
    VerticalRemap(given.grid, options, tuple(state.tracers), thermodynamics)(
        state, given["ws"], last_step=last_step
    )
    if physics:
        physics(state, last_step=last_step)
    moisture = Moisture.scratch(given.space)
    if last_step:
        thermodynamics.density_to_actual(state, moisture)
    else:
        thermodynamics.density_to_potential(state, moisture)

    outputs = state.by_fortran_name() | {"q_con": moisture.condensate, "cappa": moisture.kappa}
    return {name: array for name, array in outputs.items() if name not in ("phis", "ua", "va")}


@savepoint("RemappingNoMP", indices=range(2), skipped=NOT_KEPT)
def remap_without_physics(given):
    return remap(given)
