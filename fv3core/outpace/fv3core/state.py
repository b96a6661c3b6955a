"""The state of the atmosphere between time steps."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from typing import Self

from outpace.dsl import CELLS, X_FACES, Y_FACES, Array, Pair, Space
from outpace.util.planet.water import CLOUD_FRACTION

#: FV3's name for each field of `State` other than the tracers.
FORTRAN_NAMES = {
    "x_wind": "u",
    "y_wind": "v",
    "vertical_wind": "w",
    "temperature": "pt",
    "pressure_thickness": "delp",
    "height_thickness": "delz",
    "surface_geopotential": "phis",
    "eastward_wind": "ua",
    "northward_wind": "va",
    "pressure_velocity": "omga",
    "surface_pressure": "ps",
    "log_pressure": "peln",
    "exner": "pkz",
    "initial_x_wind": "u0",
    "initial_y_wind": "v0",
}


@dataclass(frozen=True)
class State:
    """The fields that outlive a time step. Level 0 is the top.

    A step needs only the compute domain of the fields down to `tracers`, and fills the halos that
    it reads. It overwrites the diagnostic fields that follow. If the air is hydrostatic, the
    vertical wind and the height thickness are diagnostic too.

    Attributes:
        x_wind: D-grid wind along x, on y faces.
        y_wind: D-grid wind along y, on x faces.
        vertical_wind: positive upwards.
        temperature: of the air. Within a step the array holds density potential temperature.
        pressure_thickness: weight of a layer per unit area, water included.
        height_thickness: height of a layer's bottom less that of its top, so negative.
        surface_geopotential: gravity times the height of the ground.
        tracers: by FV3's names, per unit mass of moist air with its condensate.
        eastward_wind, northward_wind: at cell centres.
        pressure_velocity: rate of change of hydrostatic pressure following the air.
        surface_pressure, log_pressure: hydrostatic, the latter on layer interfaces. As in FV3,
            they still include the water that fell out after the last remap.
        exner: a layer's full pressure in Pa to the power kappa.
        initial_x_wind, initial_y_wind: the wind towards which an idealised case is damped.
    """

    x_wind: Array
    y_wind: Array
    vertical_wind: Array
    temperature: Array
    pressure_thickness: Array
    height_thickness: Array
    surface_geopotential: Array
    tracers: dict[str, Array]

    eastward_wind: Array
    northward_wind: Array
    pressure_velocity: Array
    surface_pressure: Array
    log_pressure: Array
    exner: Array

    initial_x_wind: Array | None = None
    initial_y_wind: Array | None = None

    @classmethod
    def zeros(cls, space: Space, tracer_names: Iterable[str], *, ideal_case: bool = False) -> Self:
        """Allocate a state. `ideal_case` adds room for the initial wind."""
        return cls(
            x_wind=space.array(Y_FACES, "m/s"),
            y_wind=space.array(X_FACES, "m/s"),
            vertical_wind=space.array(CELLS, "m/s"),
            temperature=space.array(CELLS, "K"),
            pressure_thickness=space.array(CELLS, "Pa"),
            height_thickness=space.array(CELLS, "m"),
            surface_geopotential=space.array(CELLS.surface, "m^2/s^2"),
            tracers={
                name: space.array(CELLS, "1" if name == CLOUD_FRACTION else "kg/kg")
                for name in tracer_names
            },
            eastward_wind=space.array(CELLS, "m/s"),
            northward_wind=space.array(CELLS, "m/s"),
            pressure_velocity=space.array(CELLS, "Pa/s"),
            surface_pressure=space.array(CELLS.surface, "Pa"),
            log_pressure=space.array(CELLS.interfaces, "ln(Pa)"),
            exner=space.array(CELLS, "Pa^kappa"),
            initial_x_wind=space.array(Y_FACES, "m/s") if ideal_case else None,
            initial_y_wind=space.array(X_FACES, "m/s") if ideal_case else None,
        )

    @property
    def wind(self) -> Pair[Array]:
        """The D-grid wind, as x and y components."""
        return Pair(self.x_wind, self.y_wind)

    def by_fortran_name(self) -> dict[str, Array]:
        """Every field, the tracers too, under FV3's name for it."""
        named = {
            FORTRAN_NAMES[field.name]: array
            for field in fields(self)
            if isinstance(array := getattr(self, field.name), Array)
        }
        return named | self.tracers
