"""Nudging, as a component."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from outpace.physics.component import (
    Air,
    Clock,
    Component,
    ComponentOptions,
    Duration,
    Grid,
    Tendencies,
)
from outpace.util.planet import EARTH
from outpace.util.weather.analysis import Analysis
from outpace.util.weather.archive import Archive

Nudged = Literal["eastward_wind", "northward_wind", "temperature", "sphum"]


def _listed(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


class Nudging(Component):
    """Relaxes the air towards analyses, which it interpolates linearly in time.

    It acts from the first of their times to the last, and below their top. Fortran FV3:
    `fv_nwp_nudge`, without its nudging of the surface pressure and of tropical cyclones.
    """

    class Options(ComponentOptions):
        path: Annotated[tuple[Path, ...], BeforeValidator(_listed)] = Field(
            default=(), description="The [analyses](forecast.md#nudging): files, or patterns"
        )
        member: int | None = Field(default=None, ge=0, description="If they hold an ensemble")
        time_scale: Duration = Field(default=21600.0, description="The relaxation time")
        fields: Annotated[tuple[Nudged, ...], BeforeValidator(_listed)] = Field(
            default=("eastward_wind", "northward_wind", "temperature"),
            min_length=1,
            description="What is relaxed",
        )

    @property
    def changes(self) -> tuple[str, ...]:  # type: ignore[override]
        return tuple(dict.fromkeys(self.options.fields))

    def check(self) -> None:
        if self.setting.on_plane or self.setting.planet != EARTH:
            raise ValueError("needs the Earth's own sphere and air")
        if not self.options.path:
            raise ValueError("needs the `path` of its analyses")
        archive = Archive(self.options.path, self.options.member)
        if len(archive.times) < 2:
            raise ValueError(f"needs analyses of two times or more, which {archive.origin} lacks")
        needs_humidity = "sphum" in self.changes or not self.setting.adiabatic
        for time in archive.times[[0, -1]]:
            Analysis(archive.at(time), needs_humidity=needs_humidity)

    def prepare(self, grid: Grid) -> None:
        from outpace.physics.nudging.relaxation import Relaxation  # which imports GT4Py

        archive = Archive(self.options.path, self.options.member)
        self._relax = Relaxation(archive, grid, self.changes, self.setting.adiabatic)

    def __call__(self, air: Air, tendencies: Tendencies, clock: Clock) -> None:
        self._relax(air, tendencies, clock, self.options.time_scale)
