"""Your own physics in plain Python: the sun warms a slab of water, which warms the air

Put this file beside a configuration, and name its class there:

    physics:
      - {type: "slab_ocean:SlabOcean", depth: 2, interval: 1 hour}
    output:
      sea: {every: 3 hours, variables: [sea_temperature, sensible_heat_flux]}
"""

import numpy as np
from pydantic import Field

from outpace.physics import SURFACE, ComponentOptions, PythonComponent, Variable

WATER_HEAT_CAPACITY = 4.2e6  # J/m3/K


class SlabOcean(PythonComponent):
    """A well-mixed layer of water under the sun of an equinox."""

    class Options(ComponentOptions):
        depth: float = Field(10.0, gt=0, description="In m")
        sunlight: float = Field(300.0, ge=0, description="What an overhead sun adds, in W/m2")
        conductance: float = Field(10.0, ge=0, description="To the lowest layer, in W/m2/K")

    variables = (
        Variable("sea_temperature", "K", on=SURFACE, in_restart=True),
        Variable("sensible_heat_flux", "W m-2", on=SURFACE),
    )
    changes = ("temperature",)

    def prepare(self, grid):
        self.lon, self.lat = grid.lon.view[:].copy(), grid.lat.view[:].copy()  # (patch, x, y)
        self.sea_temperature = 271.0 + 29.0 * np.cos(self.lat) ** 2

    def __call__(self, air, tendencies, clock):
        options, planet = self.options, self.setting.planet
        overhead = -np.cos(self.lat) * np.cos(self.lon + 2.0 * np.pi * clock.day_of_year)
        flux = options.conductance * (self.sea_temperature - air.temperature[..., -1])
        gain = options.sunlight * np.maximum(overhead, 0.0) - flux
        self.sea_temperature += clock.dt * gain / (WATER_HEAT_CAPACITY * options.depth)
        self.sensible_heat_flux = flux

        heating = np.zeros_like(air.temperature)  # (patch, x, y, level)
        mass = air.pressure_thickness[..., -1] / planet.gravity
        heating[..., -1] = flux / (mass * planet.heat_capacity)
        tendencies.add(temperature=heating)
