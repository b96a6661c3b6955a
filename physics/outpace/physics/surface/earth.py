"""The Earth's sea, ice and land, as a component."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Literal

from pydantic import Field

from outpace.physics.component import Air, Clock, Duration, Grid, Start, Values
from outpace.physics.declarations import refuse_idle
from outpace.physics.surface.component import (
    EXCHANGE,
    LOOK,
    SEA_TEMPERATURE,
    Ground,
    TurbulenceOptions,
    on_surface,
)
from outpace.physics.surface.first_state import first_state
from outpace.physics.surface.geography import Geography
from outpace.physics.surface.tile import Outcome, Tile
from outpace.util.arrays.variable import Variable
from outpace.util.weather.data_files import find_data

CLIMATOLOGY = Path("forcing.nc")
_FILES = ("sea_temperature_file", "sea_ice_file", "land_mask_file", "land_file")

_kept = partial(on_surface, in_restart=True)
_EITHER = (
    on_surface("land_fraction", "1", "share of land", "land_area_fraction"),
    on_surface("sea_ice_fraction", "1", "share of the sea under ice", "sea_ice_area_fraction"),
    _kept(
        "ice_temperature", "K", "temperature of the sea ice's skin", "sea_ice_surface_temperature"
    ),
    _kept("land_temperature", "K", "temperature of the land's skin"),
    _kept("soil_temperature", "K", "temperature from 4 to 34 cm down", "soil_temperature"),
    _kept("deep_soil_temperature", "K", "temperature of the 2 m below that", "soil_temperature"),
    _kept("soil_water", "kg m-2", "water in the bucket"),
    _kept("snow_amount", "kg m-2", "snow on the land", "surface_snow_amount", aliases=("snw",)),
    on_surface("runoff_rate", "kg m-2 s-1", "runoff", "runoff_flux", aliases=("mrro",)),
)
_SLAB = (
    replace(SEA_TEMPERATURE, in_restart=True),
    _kept("sea_ice_thickness", "m", "mean thickness of the ice over the sea"),
)
_PRESCRIBED = (
    SEA_TEMPERATURE,
    _kept("sea_temperature_anomaly", "K", "what is added to the file's sea temperature"),
    _kept("sea_ice_anomaly", "1", "what is added to the file's share of ice"),
)


class EarthSurface(Ground):
    """Sea, sea ice and land from maps, with their fluxes and the boundary layer."""

    class Options(TurbulenceOptions):
        gust: float = Field(
            default=3.0, ge=0.01, description=TurbulenceOptions.model_fields["gust"].description
        )
        critical_richardson: float = Field(
            default=0.1,
            gt=0.0,
            description=TurbulenceOptions.model_fields["critical_richardson"].description,
        )
        mixing_length: float = Field(
            default=10.0,
            ge=0.0,
            description=TurbulenceOptions.model_fields["mixing_length"].description,
        )
        sea: Literal["prescribed", "slab"] = Field(
            default="prescribed", description="Whether the sea and its ice follow files or fluxes"
        )
        sea_temperature_file: Path = Field(
            default=CLIMATOLOGY, description="One field or twelve months; a slab starts from it"
        )
        sea_ice_file: Path = Field(default=CLIMATOLOGY, description="Likewise, the share of ice")
        land_mask_file: Path = Field(default=CLIMATOLOGY, description="The share of land")
        land_file: Path = Field(
            default=CLIMATOLOGY, description="The land's albedo, cover and climate"
        )
        anomaly_time: Duration = Field(
            default=90 * 86400.0,
            description="In which a prescribed sea goes from its analysis to the files",
        )
        heat_capacity: float = Field(default=2.0e8, gt=0.0, description="Of the slab (J/m²/K)")
        sea_albedo: float = Field(default=0.07, ge=0.0, lt=1.0, description="Of open water")
        emissivity: float = Field(default=0.98, gt=0.0, le=1.0, description="Of every surface")
        bucket: float = Field(default=150.0, gt=0.0, description="The soil's most water (kg/m²)")
        plant_resistance: float = Field(
            default=200.0, ge=0.0, description="To evaporation from land without snow (s/m)"
        )

    takes_precipitation = True

    @property
    def variables(self) -> tuple[Variable, ...]:  # type: ignore[override]
        sea = _SLAB if self.options.sea == "slab" else _PRESCRIBED
        return (*sea, *_EITHER, *LOOK, *EXCHANGE)

    def check(self) -> None:
        super().check()
        if self.setting.on_plane:
            raise ValueError("takes its land and sea from maps, so needs the sphere")
        if self.options.sea == "slab":
            refuse_idle(self.options, "anomaly_time", without="sea: prescribed")
        else:
            refuse_idle(self.options, "heat_capacity", without="sea: slab")
        for name in _FILES:
            find_data(getattr(self.options, name))

    def prepare(self, grid: Grid) -> None:
        self._world = Geography(grid, self.options, self.own)

    def first_values(self, grid: Grid, start: Start) -> dict[str, Values]:
        options, names = self.options, {variable.name for variable in self.variables}
        sea, ice = (getattr(options, name) != CLIMATOLOGY for name in _FILES[:2])
        values = first_state(grid, start, options, has_own_sea=sea, has_own_ice=ice)
        return {name: values[name] for name in values.keys() & names}

    def describe(self, clock: Clock) -> tuple[Sequence[Tile], float]:
        return self._world.tiles(clock), self.options.emissivity

    def advance(
        self, tiles: Sequence[Tile], outcomes: Sequence[Outcome], air: Air, clock: Clock
    ) -> None:
        self._world.advance(tiles, outcomes, air.precipitation, clock.dt)
