"""The forcing of Held and Suarez (1994), as a component."""

from pydantic import Field

from outpace.physics.component import (
    Air,
    Clock,
    Component,
    ComponentOptions,
    Duration,
    Grid,
    Tendencies,
)


class HeldSuarez(Component):
    """Relaxes the temperature towards a zonal equilibrium, and drags on the wind near the ground.

    Fortran FV3: `Held_Suarez_Tend`.
    """

    class Options(ComponentOptions):
        equator: float = Field(
            default=315.0, gt=0.0, description="The equilibrium at the equator's ground (K)"
        )
        equator_to_pole: float = Field(default=60.0, description="Its fall towards a pole (K)")
        stability: float = Field(
            default=10.0,
            description="The rise of its potential temperature in a scale height, at the "
            "equator (K)",
        )
        coldest: float = Field(default=200.0, gt=0.0, description="Its least value (K)")
        cooling_days: float = Field(
            default=40.0, gt=0.0, description="The relaxation time above the boundary layer"
        )
        surface_cooling_days: float = Field(
            default=4.0, gt=0.0, description="The relaxation time at the equator's ground"
        )
        drag_days: float = Field(default=1.0, gt=0.0, description="The drag's time at the ground")
        boundary_layer_top: float = Field(
            default=0.7, ge=0.0, lt=1.0, description="As a fraction of the surface pressure"
        )
        day: Duration | None = Field(
            default=None,
            frozen=True,
            description="The unit of those times; by default, as in FV3, 24 hours times the "
            "planet's radius over 6371 km",
        )
        upper_atmosphere: bool = Field(
            default=False,
            description="Above 100 hPa, relax in 40 to 10 days towards a profile that warms up "
            "to 1 hPa and cools beyond",
        )

    changes = ("temperature", "eastward_wind", "northward_wind")

    def check(self) -> None:
        if self.setting.on_plane:
            raise ValueError(
                "relaxes towards a temperature that depends on latitude, so needs the sphere"
            )
        if self.options.upper_atmosphere:
            self.setting.planet.require_earth_air("the upper atmosphere of Held and Suarez")

    def prepare(self, grid: Grid) -> None:
        from outpace.physics.held_suarez.forcing import Forcing  # which imports GT4Py

        self._force = Forcing(grid.space, grid.metrics.lat, self.options, self.setting.planet)

    def __call__(self, air: Air, tendencies: Tendencies, clock: Clock) -> None:
        self._force(air, tendencies, clock.dt)
