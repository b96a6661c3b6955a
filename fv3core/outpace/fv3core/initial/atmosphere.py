"""What an idealised case defines, and how that becomes a model state."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from outpace.dsl import Array
from outpace.fv3core.grid import VerticalGrid
from outpace.fv3core.grid.metrics import Values
from outpace.fv3core.state import State
from outpace.util.physical_constants import GRAVITY, R_DRY, VIRTUAL_FACTOR


@dataclass(frozen=True, kw_only=True)
class Atmosphere:
    """An atmosphere in hydrostatic balance, without vertical motion.

    Each value broadcasts to the compute domain of its field of `State`: (patch, x, y, level).
    Surface values have a level axis of length 1, as `Sampler` gives them.

    Attributes:
        surface_pressure: in Pa.
        surface_geopotential: in m2/s2.
        temperature: in K.
        x_wind, y_wind: on the D grid, in m/s.
        tracers: by name. Any others start at zero.
    """

    surface_pressure: ArrayLike
    temperature: ArrayLike
    surface_geopotential: ArrayLike = 0.0
    x_wind: ArrayLike = 0.0
    y_wind: ArrayLike = 0.0
    tracers: Mapping[str, ArrayLike] = field(default_factory=dict)


def layers(vertical: VerticalGrid, surface_pressure: ArrayLike) -> tuple[Values, Values]:
    """Each layer's difference in pressure and in the logarithm of pressure, bottom less top."""
    thickness = np.diff(vertical.ak) + np.asarray(surface_pressure) * np.diff(vertical.bk)
    top = np.full_like(thickness[..., :1], vertical.ptop)
    pressure = np.cumsum(np.concatenate([top, thickness], axis=-1), axis=-1)
    return thickness, np.diff(np.log(pressure))


def load(state: State, atmosphere: Atmosphere, vertical: VerticalGrid, adiabatic: bool) -> None:
    """Set the prognostic fields. Fortran FV3: `p_var`, which derives the layer heights."""
    if missing := sorted(set(atmosphere.tracers) - set(state.tracers)):
        raise ValueError(
            f"the initial state needs the tracer {missing[0]}, "
            f"but the model has {', '.join(state.tracers) or 'none'}"
        )
    thickness, log_thickness = layers(vertical, atmosphere.surface_pressure)
    vapor = np.asarray(0.0 if adiabatic else atmosphere.tracers.get("sphum", 0.0))
    virtual_temperature = np.asarray(atmosphere.temperature) * (1.0 + VIRTUAL_FACTOR * vapor)

    def assign(array: Array | None, values: ArrayLike) -> None:
        if array is not None:
            view = array.view[:]
            (view if view.ndim == 4 else view[..., None])[...] = values

    assign(state.pressure_thickness, thickness)
    assign(state.height_thickness, -R_DRY / GRAVITY * virtual_temperature * log_thickness)
    assign(state.temperature, atmosphere.temperature)
    assign(state.surface_geopotential, atmosphere.surface_geopotential)
    assign(state.vertical_wind, 0.0)
    for x_wind, y_wind in (state.wind, (state.initial_x_wind, state.initial_y_wind)):
        assign(x_wind, atmosphere.x_wind)
        assign(y_wind, atmosphere.y_wind)
    for name, tracer in state.tracers.items():
        assign(tracer, atmosphere.tracers.get(name, 0.0))
