"""GFDL's simple physics, as a component."""

from dataclasses import replace
from functools import partial

import numpy as np

from outpace.physics.component import Air, Clock, Component, Grid, Tendencies
from outpace.physics.declarations import WIND
from outpace.physics.simple_physics.options import SimplePhysicsOptions
from outpace.util.arrays.variable import SURFACE, Variable
from outpace.util.planet.water import CLOUD_FRACTION, WATER_SPECIES

_surface = partial(Variable, on=SURFACE)
_SEA = _surface("sea_temperature", "K", "temperature of the sea")
_PRESCRIBED = _surface("prescribed_sea_temperature", "K", "temperature to which a slab returns")
_FRICTION = _surface(
    "friction_velocity", "m s-1", "friction velocity, or -1 before the first step", in_restart=True
)
_SENSIBLE = _surface("sensible_heat_flux", "W m-2", "upward flux of heat", aliases=("hflux",))
_LATENT = _surface("latent_heat_flux", "W m-2", "upward flux of latent heat", aliases=("qflux",))
_HEIGHT = _surface("boundary_layer_height", "m", "top of the boundary layer", aliases=("pblh",))
_OUTGOING = _surface("outgoing_longwave", "W m-2", "upward longwave flux at the model top")

#: The variables that start as the prescribed temperature of the sea.
SEA_TEMPERATURES = (_SEA.name, _PRESCRIBED.name)


class SimplePhysics(Component):
    """GFDL's simple physics: a sea with its fluxes, and if asked radiation and a boundary layer.

    Fortran FV3: `GFDL_sim_phys`.
    """

    Options = SimplePhysicsOptions

    @property
    def adjusts(self) -> bool:  # type: ignore[override]
        return bool(self.options.do_abl)

    @property
    def changes(self) -> tuple[str, ...]:  # type: ignore[override]
        moves_condensate = self.options.do_abl and self.setting.moist
        return ("temperature", *WIND, *(WATER_SPECIES if moves_condensate else WATER_SPECIES[:1]))

    @property
    def needs(self) -> tuple[str, ...]:  # type: ignore[override]
        return (CLOUD_FRACTION,) if self.options.is_shaded_by_clouds else ()

    @property
    def variables(self) -> tuple[Variable, ...]:  # type: ignore[override]
        options, from_air = self.options, self.options.sea_follows_air
        return (
            replace(_SEA, in_restart=options.mixed_layer or from_air),
            replace(_PRESCRIBED, in_restart=from_air),
            *(_FRICTION, _SENSIBLE, _LATENT),
            *([_HEIGHT] if options.do_abl else []),
            *([_OUTGOING] if options.gray_rad else []),
        )

    def check(self) -> None:
        options, setting = self.options, self.setting
        if setting.adiabatic:
            raise ValueError("evaporates water, so adiabatic must be off")
        setting.planet.require_earth_air("GFDL's simple physics")
        if options.zero_winds and not setting.on_plane:
            raise ValueError("zero_winds needs the plane")
        if options.is_shaded_by_clouds and not setting.moist:
            raise ValueError("prog_low_cloud needs the six water species; turn it off")
        if options.do_highwind and options.v10m <= options.v10n:
            raise ValueError("v10m must exceed v10n")

    def prepare(self, grid: Grid) -> None:
        from outpace.physics.simple_physics.scheme import Scheme  # which imports GT4Py

        options, arrays = self.options, {v.name: vars(self)[v.name] for v in self.variables}
        from_peak = (grid.lat.view[:] - np.radians(options.shift_n)) / (np.pi / 3.0)
        by_latitude = 270.5 + 32.0 * np.exp(-(from_peak**2))
        for name in SEA_TEMPERATURES:
            arrays[name].view[:] = options.sst0 if options.uniform_sst else by_latitude
        arrays["friction_velocity"].view[:] = -1.0 if options.do_init else 1.0e-3
        self._scheme = Scheme(grid, options, self.setting, arrays)

    def __call__(self, air: Air, tendencies: Tendencies, clock: Clock) -> None:
        self._scheme(air, tendencies, clock)
