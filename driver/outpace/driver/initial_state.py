"""The state at the start of a run. Fortran FV3: `fv_restart`."""

from collections.abc import Mapping

import numpy as np

from outpace.driver.config.schema import Config, Tracer
from outpace.driver.restart.reading import contents, read_fields
from outpace.driver.restart.sources import Source
from outpace.dsl import Array
from outpace.fv3core.grid import Grid
from outpace.fv3core.initial import initialize
from outpace.fv3core.state import State
from outpace.util.physical_constants import GRAVITY, R_DRY, VIRTUAL_FACTOR


def set_initial_state(
    config: Config, source: Source | None, grid: Grid, state: State, fields: Mapping[str, Array]
) -> None:
    """Fill the prognostic fields of `state`, which `fields` holds under a restart's names."""
    details = config.initialization.config
    if source is None:
        initialize(state, grid, config.dycore_config, 13 if details.perturbed else 12)
        stored = {}
    else:
        stored = contents(source, config.tracer_names, make_nh=details.make_nh)
        read_fields(source, stored, fields)
        for tracer in config.tracers:
            if tracer.name not in stored:
                state.tracers[tracer.name].view[:] = _profile(tracer, config.nz)
        if not details.mountain:
            state.surface_geopotential.view[:] = 0.0
    for initial, wind in (("u0", "u"), ("v0", "v")):
        if initial in fields and initial not in stored:
            fields[initial].view[:] = fields[wind].view[:]
    if details.make_nh:
        _balance_hydrostatically(state, grid.vertical.ptop, config.dycore_config.adiabatic)


def _profile(tracer: Tracer, nz: int) -> np.ndarray:
    if tracer.top_value is None:
        return np.full(nz, tracer.surface_value)
    return np.geomspace(tracer.surface_value, tracer.top_value, nz)


def _balance_hydrostatically(state: State, top_pressure: float, adiabatic: bool) -> None:
    thickness = state.pressure_thickness.view[:].astype(np.float64)
    log_pressure = np.log(np.cumsum(np.insert(thickness, 0, top_pressure, axis=-1), axis=-1))
    temperature = state.temperature.view[:]
    if not adiabatic:
        temperature = temperature * (1.0 + VIRTUAL_FACTOR * state.tracers["sphum"].view[:])
    state.height_thickness.view[:] = -R_DRY / GRAVITY * temperature * np.diff(log_pressure)
    state.vertical_wind.view[:] = 0.0
