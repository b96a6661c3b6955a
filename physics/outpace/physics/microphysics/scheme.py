"""The whole scheme, as the dynamical core calls it."""

from collections.abc import Mapping

import numpy as np

from outpace.dsl import CELLS, Array, Domain, Space
from outpace.physics.microphysics import (
    aggregation,
    fast,
    freezing,
    melting,
    sedimentation,
    vapor,
    warm_rain,
)
from outpace.physics.microphysics.air import Air
from outpace.physics.microphysics.cloud_fraction import diagnose_cloud_fraction
from outpace.physics.microphysics.collection import subgrid_range
from outpace.physics.microphysics.negative import fill_negative_water
from outpace.physics.microphysics.options import MicrophysicsOptions
from outpace.physics.microphysics.saturation import pressure_table
from outpace.physics.microphysics.step import LiquidWatch, Step
from outpace.util.planet import EARTH, Planet
from outpace.util.planet.water import CLOUD_FRACTION

FEWEST_LEVELS = 4


class Microphysics:
    """The GFDL cloud microphysics, version 3 (Zhou et al. 2022).

    The methods update their arrays in place, from `first_level` down. `tracers` are per unit mass
    of moist air with its condensate, under FV3's names. `density_temperature` is
    T (1 + zvir qv) (1 - condensate), and `height_thickness` is negative. The tracer `cld_amt`, if
    there is one, is diagnosed when `last_step` is true.

    Args:
        hydrostatic: heat at constant pressure, not constant volume, and leave the vertical wind.
        planet: gives gravity. Its air must be the Earth's.

    Attributes:
        precipitation: rain, ice, snow and graupel that have landed since `begin_step`, in kg/m2.
            Always float64.
        around_liquid: set it to measure condensation and evaporation.
    """

    def __init__(
        self,
        space: Space,
        options: MicrophysicsOptions,
        cell_area: Array,
        *,
        hydrostatic: bool = False,
        planet: Planet = EARTH,
    ) -> None:
        planet.require_earth_air("the GFDL microphysics")
        self._space = space
        self._gravity = planet.gravity
        self._hydrostatic = hydrostatic
        self._options = options.model_copy(update={"do_sedi_w": False}) if hydrostatic else options
        self._cell_area = cell_area
        self._water_table = space.table(pressure_table(over_ice=False))
        self._ice_table = space.table(pressure_table(over_ice=True))
        self.around_liquid: LiquidWatch | None = None
        self.precipitation = {
            species: space.array(CELLS.surface, "kg/m^2", dtype=np.float64)
            for species in ("rain", "ice", "snow", "graupel")
        }

    def begin_step(self) -> None:
        """Start the precipitation from zero."""
        for landed in self.precipitation.values():
            self._space.fill(landed, 0.0, on=CELLS.surface)

    def adjust_saturation(
        self,
        *,
        tracers: Mapping[str, Array],
        density_temperature: Array,
        pressure_thickness: Array,
        height_thickness: Array,
        surface_geopotential: Array,
        dt: float,
        first_level: int = 0,
        last_step: bool = True,
        phase_changes: bool = True,
    ) -> None:
        """Fill negative water, and run the fast `phase_changes`. Fortran FV3: `fast_sat_adj`."""
        air = Air.from_model(
            self._options,
            tracers,
            density_temperature,
            pressure_thickness,
            height_thickness,
            surface_geopotential,
            self._cell_area,
            self._levels(first_level),
            self._gravity,
            self._hydrostatic,
        )
        step = Step(self._options, dt, self._water_table, self._ice_table, self.around_liquid)
        if self._options.fix_negative:
            fill_negative_water(air)
        if phase_changes:
            fast.change_phases(air, step)
        if last_step:
            self._diagnose_clouds(air, step, tracers)
        air.to_model(tracers, density_temperature, pressure_thickness)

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
        first_level: int = 0,
        last_step: bool = True,
    ) -> None:
        """Run every process for `dt` seconds. Fortran FV3: `gfdl_mp_driver`."""
        options = self._options
        air = Air.from_model(
            options,
            tracers,
            density_temperature,
            pressure_thickness,
            height_thickness,
            surface_geopotential,
            self._cell_area,
            self._levels(first_level),
            self._gravity,
            self._hydrostatic,
        )
        wind = sedimentation.Wind(eastward_wind, northward_wind, vertical_wind)
        energy = sedimentation.kinetic_energy(air, options, wind)
        if options.fix_negative:
            fill_negative_water(air)
        substeps = options.substeps(dt)
        step = Step(options, dt / substeps, self._water_table, self._ice_table, self.around_liquid)
        for _ in self._space.repeat(substeps):
            speeds = sedimentation.sediment(air, step, wind, pressure_thickness, self.precipitation)
            _warm_rain(air, step)
            if options.do_warm_rain_mp:
                vapor.condense(air, step)
            else:
                _ice_processes(air, step, speeds)
                _vapor_processes(air, step)
        if last_step:
            self._diagnose_clouds(air, step, tracers)
        remaining = sedimentation.kinetic_energy(air, options, wind)
        sedimentation.dissipate(air, energy, remaining, pressure_thickness)
        air.to_model(tracers, density_temperature, pressure_thickness)

    def _levels(self, first_level: int) -> Domain:
        if (count := self._space.nz - first_level) < FEWEST_LEVELS:
            raise ValueError(f"the microphysics needs at least {FEWEST_LEVELS} levels, not {count}")
        return CELLS.levels(first_level)

    def _diagnose_clouds(self, air: Air, step: Step, tracers: Mapping[str, Array]) -> None:
        if self._options.do_qa and CLOUD_FRACTION in tracers:
            diagnose_cloud_fraction(air, step, tracers[CLOUD_FRACTION])


def _warm_rain(air: Air, step: Step) -> None:
    warm_rain.evaporate_rain(air, step)
    warm_rain.rain_collects_liquid(air, step)
    warm_rain.liquid_becomes_rain(air, step)


def _ice_processes(air: Air, step: Step, speeds: Mapping[str, Array]) -> None:
    """Fortran FV3: `ice_cloud`."""
    melting.melt_ice(air, step)
    freezing.freeze_to_ice_and_snow(air, step)
    ice_range = subgrid_range(air, air.ice, step.options.z_slope_ice)
    melting.melt_snow(air, step, speeds)
    melting.melt_graupel(air, step, speeds)
    aggregation.snow_collects_ice(air, step)
    aggregation.ice_becomes_snow(air, step, ice_range)
    aggregation.graupel_collects_ice(air, step)
    freezing.freeze_rain(air, step, speeds)
    aggregation.graupel_collects_snow(air, step, speeds)
    aggregation.snow_becomes_graupel(air, step)
    freezing.rime_graupel(air, step, speeds)


def _vapor_processes(air: Air, step: Step) -> None:
    """Fortran FV3: `subgrid_z_proc`."""
    vapor.adjust_instantly(air, step)
    vapor.condense(air, step)
    freezing.freeze_to_ice(air)
    freezing.freeze_droplets(air, step)
    vapor.deposit_on_ice(air, step)
    vapor.deposit_on_snow(air, step)
    vapor.deposit_on_graupel(air, step)
