"""Any variable of the catalog, from the model's state."""

from __future__ import annotations

import math
from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from outpace.driver.model import derived_stencils
from outpace.driver.model.fv3_names import PACE_TRACERS, PRECIPITATION_KINDS
from outpace.driver.model.variables import COLUMN_PREFIX
from outpace.dsl import CELLS, Array
from outpace.fv3core.tendencies import advance
from outpace.physics.microphysics.saturation import pressure_table
from outpace.util.planet.water import WATER_SPECIES

if TYPE_CHECKING:
    from outpace.driver.model.model import Model

#: So that round-off does not put 1000 hPa under ground whose pressure is 1000 hPa.
_SLACK = 1.0 - 1.0e-6

_RATES: dict[str, tuple[str, ...]] = {f"{kind}_rate": (kind,) for kind in PRECIPITATION_KINDS}
_RATES["precipitation_rate"] = PRECIPITATION_KINDS
_AMOUNTS = {f"accumulated_{name.removesuffix('_rate')}": kinds for name, kinds in _RATES.items()}


class _Interfaces(NamedTuple):
    pe: Array
    peln: Array
    pk: Array
    height: Array


class _Layers(NamedTuple):
    pressure: Array
    log_pressure: Array
    height: Array


class Derivation:
    """Derives variables from the state of one moment, sharing what they have in common."""

    def __init__(self, model: Model) -> None:
        self._model, self._space, self._state = model, model.space, model.state

    def field(self, name: str) -> Array:
        """A variable on the model's own levels."""
        model, state = self._model, self._state
        if name in _RATES:
            return self._fallen(model.precipitation.latest, _RATES[name], model.config.dt_atmos)
        if name in _AMOUNTS:
            return self._fallen(model.precipitation.accumulated, _AMOUNTS[name], 1.0)
        match name:
            case "pe" | "peln" | "pk":
                return getattr(self._interfaces, name)
            case "pressure":
                return self._layers.pressure
            case "geopotential_height":
                return self._layers.height
            case "sea_level_pressure":
                return self._sea_level_pressure()
            case "vorticity":
                return self._vorticity()
            case "relative_humidity":
                return self._relative_humidity()
            case "q_con":
                return self._condensate()
        if name in model.fields:
            return model.fields[name]
        if name in PACE_TRACERS:
            return state.tracers[PACE_TRACERS[name]]
        column, tracer = self._space.scratch(CELLS.surface), name.removeprefix(COLUMN_PREFIX)
        if tracer == name:
            raise KeyError(name)
        derived_stencils.weigh_column(
            self.field(tracer), state.pressure_thickness, column, on=CELLS
        )
        return column

    def on_pressures(self, name: str, pressures: tuple[float, ...]) -> list[Array]:
        """A variable of the layers, as one surface for each pressure in Pa."""
        if name == "geopotential_height":  # which is known down to the ground
            q, coordinate, on = self._interfaces.height, self._interfaces.peln, CELLS.interfaces
        else:
            q, coordinate, on = self.field(name), self._layers.log_pressure, CELLS
        ground = self._state.surface_pressure
        surfaces = [self._space.scratch(CELLS.surface) for _ in pressures]
        for surface, pressure in zip(surfaces, pressures, strict=True):
            target = (math.log(pressure), _SLACK * pressure, math.nan)
            derived_stencils.interpolate_to_pressure(q, coordinate, ground, surface, *target, on=on)
        return surfaces

    @cached_property
    def _interfaces(self) -> _Interfaces:
        state = self._state
        found = _Interfaces(*(self._space.scratch(CELLS.interfaces) for _ in _Interfaces._fields))
        derived_stencils.integrate_columns(
            state.pressure_thickness,
            state.height_thickness,
            state.surface_geopotential,
            *found,
            self._model.grid.vertical.ptop,
            on=CELLS.interfaces,
        )
        return found

    @cached_property
    def _layers(self) -> _Layers:
        found = _Layers(*(self._space.scratch(CELLS) for _ in _Layers._fields))
        bounds = self._interfaces.peln, self._interfaces.height
        derived_stencils.centre_in_layers(self._state.pressure_thickness, *bounds, *found, on=CELLS)
        return found

    def _sea_level_pressure(self) -> Array:
        result = self._space.scratch(CELLS.surface)
        bounds = self._interfaces.peln, self._interfaces.height
        derived_stencils.reduce_to_sea_level(
            self._state.temperature, *bounds, result, on=CELLS.interfaces
        )
        return result

    def _vorticity(self) -> Array:
        grid, result = self._model.grid, self._space.scratch(CELLS)
        lengths = grid.face_length.y, grid.face_length.x
        derived_stencils.circulation_per_area(
            *self._state.wind, *lengths, grid.inverse_area, result, on=CELLS
        )
        return result

    def _relative_humidity(self) -> Array:
        space, state = self._space, self._state
        result = space.scratch(CELLS)
        derived_stencils.percent_of_saturation(
            state.tracers["sphum"],
            state.temperature,
            state.pressure_thickness,
            state.height_thickness,
            space.table(pressure_table(over_ice=False)),
            space.level,
            result,
            on=CELLS,
        )
        return result

    def _condensate(self) -> Array:
        total = self._space.scratch(CELLS)
        self._space.fill(total, 0.0, on=CELLS)
        for name in WATER_SPECIES[1 : self._model.config.dycore_config.nwat]:
            advance(total, self._state.tracers[name], 1.0, on=CELLS)
        return total

    def _fallen(self, amounts: Mapping[str, Array], kinds: tuple[str, ...], per: float) -> Array:
        total = self._space.scratch(CELLS.surface)
        self._space.fill(total, 0.0, on=CELLS.surface)
        for kind in kinds:
            if kind in amounts:
                derived_stencils.add_scaled(total, amounts[kind], 1.0 / per, on=CELLS.surface)
        return total
