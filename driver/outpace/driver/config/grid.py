"""The block `grid_config`: a cubed sphere, which may be stretched, or a doubly periodic plane."""

import math
from typing import Annotated, Literal

from pydantic import Field

from outpace.driver.config.key_types import AnyCase, Block, LocalPath, MayBeQuoted
from outpace.fv3core.grid import Stretch
from outpace.fv3core.grid.schmidt import CubeTransform
from outpace.util.planet import Planet

#: Where `GridDetails` lies in a configuration.
GRID = ("grid_config", "config")

SPHERE, PLANE = 0, 4

#: The `type` of a grid whose corners come from files.
EXTERNAL = "external"

#: The keys that only one `grid_type` reads.
OWN_KEYS = {
    SPHERE: (
        *("shift_fac", "stretch_factor", "lon_target", "lat_target"),
        *("do_schmidt", "do_cube_transform", "axis_tilt"),
    ),
    PLANE: ("dx_const", "dy_const", "deglat"),
}

_QUARTER_OF_THE_EQUATOR = 1.0e7  # m, nearly, on the Earth


class GridDetails(Block):
    """The details of `GridConfig`."""

    grid_type: Annotated[Literal[0, 4], MayBeQuoted] = Field(
        default=0, description="The cubed sphere, or the doubly periodic plane"
    )
    rotating: bool | None = Field(
        default=None,
        description="Whether there is a Coriolis force; by default as in the case or the restart",
    )

    axis_tilt: float = Field(
        default=0.0,
        description="For shallow water: lean the axis of rotation towards 180 E (radians)",
    )

    shift_fac: float = Field(
        default=18.0, ge=0.0, description="Turn an unstretched cube west by 180 / this degrees"
    )
    stretch_factor: float = Field(
        default=1.0, ge=1.0, le=100.0, description="Refine the sphere by this around the target"
    )
    lon_target: float = Field(default=350.0, ge=-360.0, le=360.0, description="In degrees east")
    lat_target: float = Field(default=-90.0, ge=-90.0, le=90.0, description="In degrees north")
    do_schmidt: bool | None = Field(
        default=None,
        description="Stretch, and move the sixth tile to the target; by default if "
        "`stretch_factor` is not 1",
    )
    do_cube_transform: bool = Field(
        default=False, description="As `do_schmidt`, but the sixth tile's y axis points north"
    )

    grid_file_path: LocalPath | None = Field(
        default=None, description="`external`: the tiles' files, up to their number and `.nc`"
    )

    dx_const: float = Field(default=1000.0, ge=1.0, le=1.0e7, description="A plane's cell (m)")
    dy_const: float = Field(default=1000.0, ge=1.0, le=1.0e7, description="By default `dx_const`")
    deglat: float = Field(
        default=15.0, ge=-90.0, le=90.0, description="The latitude of a plane's Coriolis force"
    )

    npz_type: str = Field(default="", description="The variant of the built-in levels")
    eta_file: LocalPath | None = Field(default=None, description="Take ak and bk from this file")
    restart_path: LocalPath | None = Field(
        default=None, description="Take ak and bk from this restart"
    )

    @property
    def is_plane(self) -> bool:
        """Whether the grid is the doubly periodic plane."""
        return self.grid_type == PLANE

    @property
    def stretch(self) -> Stretch | None:
        """The Schmidt transformation, if there is one."""
        is_on = self.stretch_factor != 1.0 if self.do_schmidt is None else self.do_schmidt
        if self.is_plane or not (is_on or self.do_cube_transform):
            return None
        kind = CubeTransform if self.do_cube_transform else Stretch
        return kind(self.stretch_factor, self.lon_target, self.lat_target)

    def finest_cells(self, nx_tile: int, planet: Planet) -> tuple[float, float]:
        """The mean sides of a cell on the finest tile, in m."""
        if self.is_plane:
            return self.dx_const, self.dy_const
        side = _QUARTER_OF_THE_EQUATOR * planet.relative_radius / (nx_tile * self.stretch_factor)
        return side, side

    @property
    def elongation(self) -> float:
        """How much harder damping hits the shortest wave than on square cells of the same area."""
        ratio = self.dx_const / self.dy_const
        return 0.5 * (ratio + 1.0 / ratio)

    def sound_path(self, nx_tile: int, planet: Planet) -> float:
        """The length that limits a time step, in m: the side of a cell, if that is square."""
        dx, dy = self.finest_cells(nx_tile, planet)
        return dx * dy * math.sqrt(2.0) / math.hypot(dx, dy)


class GridConfig(Block):
    """The grid. A restart in FV3's format brings its own levels."""

    type: Annotated[Literal["generated", "external"], AnyCase] = Field(
        default="generated", description="An [external grid](pace.md#external-grids) is read"
    )
    config: GridDetails = GridDetails()
