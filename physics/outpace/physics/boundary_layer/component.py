"""The sea and the boundary layer of Reed and Jablonowski (2012), as a component."""

from pydantic import Field

from outpace.physics.component import Air, Clock, Component, ComponentOptions, Tendencies


class SeaBoundaryLayer(Component):
    """A sea of one temperature gives the air heat and vapour, and slows its wind."""

    class Options(ComponentOptions):
        sea_temperature: float = Field(default=302.15, ge=250.0, le=350.0, description="In K")

    changes = ("temperature", "eastward_wind", "northward_wind", "sphum")

    def check(self) -> None:
        if self.setting.adiabatic:
            raise ValueError("evaporates water, so adiabatic must be off")
        self.setting.planet.require_earth_air("the boundary layer of Reed and Jablonowski")

    def __call__(self, air: Air, tendencies: Tendencies, clock: Clock) -> None:
        from outpace.physics.boundary_layer.reed import add_boundary_layer  # which imports GT4Py

        gravity = self.setting.planet.gravity
        add_boundary_layer(air, tendencies, self.options.sea_temperature, gravity, clock.dt)
