"""The state of one moment, with the pressures and heights that derived variables share."""

import math
from functools import cached_property
from typing import NamedTuple

from outpace.driver.model import derived_stencils
from outpace.driver.model.view import ModelView
from outpace.dsl import CELLS, Array
from outpace.physics.microphysics.saturation import pressure_table

#: So that round-off does not put 1000 hPa under ground whose pressure is 1000 hPa.
_SLACK = 1.0 - 1.0e-6


class Interfaces(NamedTuple):
    """Hydrostatic pressure, its logarithm, its power kappa, and the height."""

    pressure: Array
    log_pressure: Array
    exner: Array
    height: Array


class Layers(NamedTuple):
    """Hydrostatic pressure, its logarithm, and the height."""

    pressure: Array
    log_pressure: Array
    height: Array


class Air:
    """What a derived variable is computed from. `air["pt"]` is an array of the model.

    Attributes:
        stencils: the module `derived_stencils`, which `derived` cannot import without GT4Py.
    """

    def __init__(self, model: ModelView) -> None:
        self.model, self.space, self.grid = model, model.space, model.grid
        self.planet = model.grid.planet
        self.stencils = derived_stencils
        self._fields = model.fields

    def __getitem__(self, name: str) -> Array:
        return self._fields[name]

    def new(self, *, surface: bool = False, zero: bool = False) -> Array:
        """Room for a result on the layers, or on the surface."""
        domain = CELLS.surface if surface else CELLS
        result = self.space.scratch(domain)
        if zero:
            self.space.fill(result, 0.0, on=domain)
        return result

    @cached_property
    def interfaces(self) -> Interfaces:
        """Summed from the layers' thicknesses."""
        found = Interfaces(*(self.space.scratch(CELLS.interfaces) for _ in Interfaces._fields))
        derived_stencils.integrate_columns(
            *(self["delp"], self["delz"], self["phis"]),
            *found,
            self.grid.vertical.ptop,
            self.planet.gravity,
            self.planet.kappa,
            on=CELLS.interfaces,
        )
        return found

    @cached_property
    def layers(self) -> Layers:
        """In the middle of each layer."""
        found = Layers(*(self.new() for _ in Layers._fields))
        bounds = self.interfaces.log_pressure, self.interfaces.height
        derived_stencils.centre_in_layers(self["delp"], *bounds, *found, on=CELLS)
        return found

    @cached_property
    def saturation_table(self) -> Array:
        """The microphysics' table of the vapour pressure over liquid water."""
        return self.space.table(pressure_table(over_ice=False))

    def on_pressures(self, field: Array, pressures: tuple[float, ...]) -> list[Array]:
        """A field of the layers or the interfaces, as one surface for each pressure in Pa."""
        levels = self.interfaces if field.domain.on_interfaces else self.layers
        surfaces = [self.new(surface=True) for _ in pressures]
        for surface, pressure in zip(surfaces, pressures, strict=True):
            target = (math.log(pressure), _SLACK * pressure, math.nan)
            derived_stencils.interpolate_to_pressure(
                field, levels.log_pressure, self["ps"], surface, *target, on=field.domain
            )
        return surfaces
