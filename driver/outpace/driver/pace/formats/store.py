"""What Pace's two file layouts have in common."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

import cftime
import numpy as np

from outpace.driver.model.model import Model
from outpace.driver.model.variables import SURFACE, PaceVariable

#: Gives a variable's values, with the axes (patch, x, y[, z]).
Values = Callable[[PaceVariable], np.ndarray]

_CORNERS = ("x_interface", "y_interface")

#: The grid of the sphere, whose sources are metric terms, and that of a plane.
SPHERE_CONSTANTS = {
    "lat": PaceVariable(_CORNERS, "radians", "corner_lat"),
    "lon": PaceVariable(_CORNERS, "radians", "corner_lon"),
    "lat_agrid": PaceVariable(SURFACE, "radians", "lat"),
    "lon_agrid": PaceVariable(SURFACE, "radians", "lon"),
}
PLANE_CONSTANTS = {f"{axis}_agrid": PaceVariable(SURFACE, "m", axis) for axis in "xy"}


class Contents(NamedTuple):
    """The times in existing output, and the shape on a tile of each of its variables."""

    times: list[cftime.datetime]
    shapes: dict[str, tuple[int, ...]]


class Store(ABC):
    """A folder of output. Every process calls `append`; only rank 0 calls the other methods."""

    def __init__(self, path: Path, model: Model, variables: Mapping[str, PaceVariable]) -> None:
        self.path = path
        self._model = model
        self._decomposition = model.space.decomposition
        self._variables = variables
        nx, ny = model.config.tile_cells
        self._sizes = {"x": nx, "y": ny, "z": model.config.nz}
        self._sizes |= {f"{dim}_interface": size + 1 for dim, size in self._sizes.items()}
        self.shapes = {
            name: tuple(self._sizes[dim] for dim in variable.dims)
            for name, variable in variables.items()
        }

    @abstractmethod
    def contents(self) -> Contents:
        """What the folder holds already."""

    @abstractmethod
    def truncate(self, count: int) -> None:
        """Keep only the first `count` times."""

    @abstractmethod
    def write_constant(self, name: str, variable: PaceVariable, values: np.ndarray) -> None:
        """Write a field with the axes (tile, x, y)."""

    @abstractmethod
    def append(self, values: Values) -> None:
        """Add the model's present state."""

    def _time_type(self) -> str:
        """Integer seconds, as in Pace, unless the run has fractions of one."""
        model = self._model
        is_whole = model.config.dt_atmos.is_integer() and model.start_time.date.microsecond == 0
        return "i8" if is_whole else "f8"

    def _time_attributes(self) -> dict[str, str]:
        """Those of a time axis that starts now."""
        date = self._model.time.date.replace(microsecond=0)
        return {"units": f"seconds since {date.isoformat(sep=' ')}", "calendar": date.calendar}

    def _time_value(self, units: str) -> float:
        date = self._model.time.date
        return float(cftime.date2num(date, units, date.calendar))
