"""Subgrid mixing, and applying tendencies."""

from dataclasses import replace

import numpy as np

from outpace.dsl import CELLS, Pair
from outpace.fv3core.options import DynamicsOptions
from outpace.fv3core.state import FORTRAN_NAMES, State
from outpace.fv3core.tendencies import PhysicsUpdate, Tendencies, advance
from outpace.physics import SubgridMixing
from outpace.util.planet.water import CLOUD_FRACTION, WATER_SPECIES
from tests.savepoints.harness import savepoint


@savepoint("FVSubgridZ", indices=(0, 1))
def subgrid_mixing(given):
    mixing = SubgridMixing(
        given.space,
        time_scale=given["fv_sg_adj"],
        layers=given["k_bot_full"],
        top_pressure=given.grid.vertical.ptop,
        moist=given["nwat"] == 6,
    )
    u_dt, v_dt = mixing(
        temperature=given["pt"],
        eastward_wind=given["ua"],
        northward_wind=given["va"],
        vertical_wind=given["w"],
        tracers={name: given[name] for name in WATER_SPECIES},
        pressure_thickness=given["delp"],
        height_thickness=given["delz"],
        log_pressure=given["peln"],
        exner=given["pkz"],
        dt=given["dt"],
    )
    advance(given["ua"], u_dt, given["dt"], on=CELLS)
    advance(given["va"], v_dt, given["dt"], on=CELLS)
    updated = {name: given[name] for name in ("pt", "ua", "va", "w", *WATER_SPECIES)}
    return updated | {"u_dt": u_dt, "v_dt": v_dt}


@savepoint("FVUpdatePhys", skipped=dict.fromkeys(("pe", "pk"), "the state keeps only peln"))
def physics_update(given):
    tracers = (*WATER_SPECIES, CLOUD_FRACTION)
    state = replace(
        State.zeros(given.space, ()),
        tracers={name: given[name] for name in tracers},
        **{ours: given[name] for ours, name in FORTRAN_NAMES.items() if name in given},
    )
    state.log_pressure.data[...] = np.log(given["pe"].data)
    tendencies = Tendencies(
        wind=Pair(given["u_dt"], given["v_dt"]),
        temperature=given["t_dt"],
        tracers={name: given[f"{name}_dt"] for name in tracers},
    )
    options = DynamicsOptions(nwat=given["nwat"], phys_hydrostatic=given["phys_hydrostatic"])
    PhysicsUpdate(given.grid, options)(state, tendencies, given["dt"])
    names = ("u", "v", "delp", "delz", "pt", "ua", "va", "ps", "peln", *tracers)
    return {name: state.by_fortran_name()[name] for name in names}
