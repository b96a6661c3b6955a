"""What the dynamical core asks of the moist physics that follows each remap."""

from collections.abc import Mapping
from typing import Protocol

from outpace.dsl import Array


class InlinePhysics(Protocol):
    """Column physics that runs inside the time step (FV3's `intermediate_phys`).

    The methods are recorded with the step. They update their arrays in place, on the compute
    domain from `first_level` down. `density_temperature` is T (1 + zvir qv) (1 - q_con). The
    cloud fraction is due only if `last_step`.
    """

    def begin_step(self) -> None:
        """Start the precipitation of a time step from zero."""

    def adjust_saturation(
        self,
        *,
        tracers: Mapping[str, Array],
        density_temperature: Array,
        pressure_thickness: Array,
        height_thickness: Array,
        surface_geopotential: Array,
        dt: float,
        first_level: int,
        last_step: bool,
        phase_changes: bool,
    ) -> None:
        """Remove negative water, and if `phase_changes` run the fast ones (`fast_sat_adj`)."""

    def precipitate(
        self,
        *,
        tracers: Mapping[str, Array],
        density_temperature: Array,
        pressure_thickness: Array,
        height_thickness: Array,
        surface_geopotential: Array,
        eastward_wind: Array,
        northward_wind: Array,
        vertical_wind: Array,
        dt: float,
        first_level: int,
        last_step: bool,
    ) -> None:
        """Run the whole microphysics for `dt` (`gfdl_mp_driver`)."""
