"""The state of the atmosphere between time steps, with the record of each of its variables.

A configuration is checked against these records, so GT4Py is imported only to allocate.
"""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Annotated, Self, get_args

from outpace.fv3core.known_tracers import tracer_variable
from outpace.util.arrays.variable import (
    INTERFACES,
    SURFACE,
    X_FACE_LAYERS,
    Y_FACE_LAYERS,
    Variable,
)

if TYPE_CHECKING:
    from outpace.dsl import Array, Pair, Space

#: The variables that hydrostatic dynamics derives from those that they follow.
NON_HYDROSTATIC = ("w", "delz")

#: An array spells its units as Pace's do. These go by the variable's units, or by its name.
_ARRAY_UNITS = {
    **{"m s-1": "m/s", "m2 s-2": "m^2/s^2", "kg kg-1": "kg/kg", "Pa s-1": "Pa/s"},
    **{"peln": "ln(Pa)", "pkz": "Pa^kappa"},
}


def allocate(space: "Space", variable: Variable) -> "Array":
    """A lasting array of zeros, where `variable` lives."""
    from outpace.dsl import CELLS, X_FACES, Y_FACES, Domain

    domains: dict[tuple[str, ...], Domain] = {
        SURFACE: CELLS.surface,
        INTERFACES: CELLS.interfaces,
        X_FACE_LAYERS: X_FACES,
        Y_FACE_LAYERS: Y_FACES,
    }
    units = _ARRAY_UNITS.get(variable.name) or _ARRAY_UNITS.get(variable.units, variable.units)
    return space.array(domains.get(variable.on, CELLS), units)


@dataclass(frozen=True)
class State:
    """The fields that outlive a time step, each with FV3's name for it. Level 0 is the top.

    A step needs only the compute domain of the fields down to `tracers`, and fills the halos that
    it reads. It overwrites the diagnostic fields that follow. If the air is hydrostatic, the
    vertical wind and the height thickness are diagnostic too.

    Attributes:
        temperature: within a step the array holds density potential temperature.
        tracers: by FV3's names, per unit mass of moist air with its condensate.
        surface_pressure, log_pressure: as in FV3, they still include the water that fell out after
            the last remap.
        initial_x_wind, initial_y_wind: the wind towards which an idealised case is damped.
    """

    x_wind: Annotated[
        "Array",
        Variable("u", "m s-1", "D-grid wind along x", "x_wind", Y_FACE_LAYERS, in_restart=True),
    ]
    y_wind: Annotated[
        "Array",
        Variable("v", "m s-1", "D-grid wind along y", "y_wind", X_FACE_LAYERS, in_restart=True),
    ]
    vertical_wind: Annotated[
        "Array",
        Variable(
            "w",
            "m s-1",
            "vertical wind",
            "upward_air_velocity",
            in_restart=True,
            restart_name="W",
            follows=("pt", "delp"),
        ),
    ]
    temperature: Annotated[
        "Array",
        Variable(
            "pt",
            "K",
            "temperature",
            "air_temperature",
            synonyms=("t", "ta", "temp", "temperature"),
            in_restart=True,
            restart_name="T",
            sign=1,
            bounds=(100.0, 380.0),
        ),
    ]
    pressure_thickness: Annotated[
        "Array",
        Variable(
            "delp",
            "Pa",
            "pressure thickness",
            in_restart=True,
            sign=1,
            bounds=(0.0, 2.0e5),
            note="a layer's weight per unit area, water included",
        ),
    ]
    height_thickness: Annotated[
        "Array",
        Variable(
            "delz",
            "m",
            "height of a layer's bottom less that of its top",
            in_restart=True,
            restart_name="DZ",
            follows=("pt", "delp"),
            sign=-1,
        ),
    ]
    surface_geopotential: Annotated[
        "Array",
        Variable(
            "phis",
            "m2 s-2",
            "surface geopotential",
            "surface_geopotential",
            SURFACE,
            in_restart=True,
        ),
    ]
    tracers: dict[str, "Array"]

    eastward_wind: Annotated[
        "Array",
        Variable(
            "ua",
            "m s-1",
            "eastward wind",
            "eastward_wind",
            synonyms=("ucomp",),
            follows=("u", "v"),
            bounds=(-200.0, 200.0),
        ),
    ]
    northward_wind: Annotated[
        "Array",
        Variable(
            "va",
            "m s-1",
            "northward wind",
            "northward_wind",
            synonyms=("vcomp",),
            follows=("u", "v"),
            bounds=(-200.0, 200.0),
        ),
    ]
    pressure_velocity: Annotated[
        "Array",
        Variable(
            "omga",
            "Pa s-1",
            "pressure velocity",
            "lagrangian_tendency_of_air_pressure",
            note="the rate of change of hydrostatic pressure following the air",
        ),
    ]
    surface_pressure: Annotated[
        "Array",
        Variable(
            "ps", "Pa", "surface pressure", "surface_air_pressure", SURFACE, follows=("delp",)
        ),
    ]
    log_pressure: Annotated[
        "Array", Variable("peln", "1", "logarithm of (pe / 1 Pa)", on=INTERFACES)
    ]
    exner: Annotated["Array", Variable("pkz", "1", "(full pressure / 1 Pa) to the power kappa")]

    initial_x_wind: Annotated[
        "Array | None",
        Variable("u0", "m s-1", "initial wind along x", on=Y_FACE_LAYERS, in_restart=True),
    ] = None
    initial_y_wind: Annotated[
        "Array | None",
        Variable("v0", "m s-1", "initial wind along y", on=X_FACE_LAYERS, in_restart=True),
    ] = None

    @classmethod
    def zeros(
        cls, space: "Space", tracer_names: Iterable[str | Variable], *, ideal_case: bool = False
    ) -> Self:
        """Allocate a state. `ideal_case` adds room for the initial wind."""
        arrays = {
            attribute: allocate(space, variable)
            for attribute, variable in VARIABLES.items()
            if ideal_case or variable not in INITIAL_WIND
        }
        tracers = (tracer_variable(t) if isinstance(t, str) else t for t in tracer_names)
        return cls(**arrays, tracers={tracer.name: allocate(space, tracer) for tracer in tracers})

    @property
    def wind(self) -> "Pair[Array]":
        """The D-grid wind, as x and y components."""
        from outpace.dsl import Pair

        return Pair(self.x_wind, self.y_wind)

    def by_fortran_name(self) -> dict[str, "Array"]:
        """Every field, the tracers too, under FV3's name for it."""
        arrays = {name: getattr(self, attribute) for attribute, name in FORTRAN_NAMES.items()}
        return {name: array for name, array in arrays.items() if array is not None} | self.tracers


#: The record of each field of `State` other than the tracers, and FV3's name for it.
VARIABLES: dict[str, Variable] = {
    field.name: get_args(field.type)[1] for field in fields(State) if field.name != "tracers"
}
FORTRAN_NAMES = {attribute: variable.name for attribute, variable in VARIABLES.items()}

INITIAL_WIND = (VARIABLES["initial_x_wind"], VARIABLES["initial_y_wind"])
