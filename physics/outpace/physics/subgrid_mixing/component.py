"""FV3's subgrid mixing, as a component."""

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


class TwoLayerMixing(Component):
    """Mixes neighbouring layers whose Richardson number is small. Fortran FV3: `fv_subgrid_z`."""

    class Options(ComponentOptions):
        time_scale: Duration = Field(
            default=1800.0, description="Of the relaxation towards the mixed column"
        )
        layers: int | None = Field(
            default=None, ge=0, description="How many mix, counted from the top; by default all"
        )
        cutoff: float | None = Field(
            default=None,
            gt=0.0,
            frozen=True,
            description="In place of `layers`: down to the layer that holds this pressure (Pa)",
        )
        surface_pressure: float | None = Field(
            default=None,
            gt=0.0,
            frozen=True,
            description="Of the column in which that layer is found; by default the planet's",
        )

    changes = ("eastward_wind", "northward_wind")
    adjusts = True

    def check(self) -> None:
        if self.options.layers is not None and self.options.cutoff is not None:
            raise ValueError("takes layers or cutoff, not both")

    def prepare(self, grid: Grid) -> None:
        from outpace.physics.subgrid_mixing.scheme import SubgridMixing  # which imports GT4Py

        layers = self.options.layers
        if self.options.cutoff is not None:
            bottoms = grid.vertical.interface_pressure(self.options.surface_pressure)[1:-1]
            layers = 1 + int((bottoms <= self.options.cutoff).sum())
        self._mix = SubgridMixing(
            grid.space,
            time_scale=self.options.time_scale,
            layers=grid.space.nz if layers is None else layers,
            top_pressure=grid.vertical.ptop,
            moist=self.setting.moist,
            hydrostatic=self.setting.hydrostatic,
            planet=self.setting.planet,
        )

    def __call__(self, air: Air, tendencies: Tendencies, clock: Clock) -> None:
        eastward, northward = self._mix(
            temperature=air.temperature,
            eastward_wind=air.eastward_wind,
            northward_wind=air.northward_wind,
            vertical_wind=air.vertical_wind,
            tracers=air.tracers,
            pressure_thickness=air.pressure_thickness,
            height_thickness=air.height_thickness,
            log_pressure=air.log_pressure,
            exner=air.exner,
            dt=clock.dt,
        )
        tendencies.add(eastward_wind=eastward, northward_wind=northward)
