"""The GFDL cloud microphysics, as a component."""

from pydantic import Field

from outpace.physics.component import ComponentOptions, Grid, InlineComponent
from outpace.physics.microphysics.options import MicrophysicsOptions, Positive


class CloudMicrophysics(InlineComponent):
    """Clouds and precipitation. The core calls it after each remap, wherever a suite lists it."""

    class Options(MicrophysicsOptions, ComponentOptions):
        # It sets the number of substeps, which a recording keeps.
        mp_time: Positive = Field(default=MicrophysicsOptions().mp_time, frozen=True)

    def check(self) -> None:
        if not self.setting.moist:
            raise ValueError("needs the six water species: nwat 6, and so not adiabatic: true")
        self.setting.planet.require_earth_air("the GFDL microphysics")

    def prepare(self, grid: Grid) -> None:
        from outpace.physics.microphysics.scheme import Microphysics  # which imports GT4Py

        self.scheme = Microphysics(
            grid.space,
            self.options,
            grid.area,
            hydrostatic=self.setting.hydrostatic,
            planet=self.setting.planet,
        )
