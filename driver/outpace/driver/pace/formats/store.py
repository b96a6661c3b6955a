"""What Pace's two file layouts have in common."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

import cftime
import numpy as np

from outpace.driver.io.output.continuing import Continuation
from outpace.driver.model.view import ModelView
from outpace.driver.pace.formats.variables import PLANE_CONSTANTS, SPHERE_CONSTANTS, PaceVariable
from outpace.util.files.layout import StoredArray
from outpace.util.pace.io.layout import time_axis

_SOURCE = "Outpace"

#: Gives a variable's values, with the axes (patch, x, y[, z]).
Values = Callable[[PaceVariable], np.ndarray]


class Contents(NamedTuple):
    """The times in existing output, and the shape on a tile of each of its variables.

    `is_ours` and `stranger` are as in `Existing`.
    """

    times: list[cftime.datetime]
    shapes: dict[str, tuple[int, ...]]
    is_ours: bool = True
    stranger: Path | None = None


def is_marked(attributes: Mapping[str, object]) -> bool:
    """Whether a file or a group with these attributes is Outpace's, and not Pace's own."""
    return attributes.get("source") == _SOURCE


class Store(ABC):
    """A folder of output. Every process calls `append`; only rank 0 calls the other methods."""

    def __init__(self, path: Path, model: ModelView, variables: Mapping[str, PaceVariable]) -> None:
        self.path = path
        self.plan = Continuation()
        self._model = model
        self._decomposition = model.space.decomposition
        self._variables = variables
        self._constants = PLANE_CONSTANTS if model.config.is_plane else SPHERE_CONSTANTS
        self.shapes = {name: tuple(self._sizes(v).values()) for name, v in variables.items()}

    @abstractmethod
    def contents(self) -> Contents:
        """What the folder holds already."""

    @abstractmethod
    def own_entries(self) -> list[Path]:
        """The files and folders in it that Outpace wrote."""

    @abstractmethod
    def written(self) -> list[Path]:
        """The files and folders that this run may have written, found without opening any."""

    @abstractmethod
    def truncate(self, count: int) -> None:
        """Keep only the first `count` times."""

    @abstractmethod
    def write_constant(self, name: str, variable: PaceVariable, values: np.ndarray) -> None:
        """Write a field with the axes (tile, x, y)."""

    @abstractmethod
    def append(self, values: Values) -> None:
        """Add the model's present state."""

    def _attributes(self) -> dict[str, str]:
        """Each change has a name of its own, since xarray joins no files whose attributes clash."""
        changes = {f"change_{n}": line for n, line in enumerate(self.plan.history, 1)}
        return {"source": _SOURCE} | changes

    def _real(self, usual: int) -> np.dtype:
        """The type of a stored value, given the bits that this layout has by default."""
        config = self._model.config
        bits = config.diagnostics_config.precision or usual
        return np.dtype(f"float{config.precision if bits == 'float' else bits}")

    def _sizes(self, variable: PaceVariable) -> dict[str, int]:
        """The lengths of a variable's axes on a tile."""
        config = self._model.config
        cells = dict(zip("xyz", (*config.tile_cells, config.nz), strict=True))
        return {dim: cells[dim[0]] + dim.endswith("_interface") for dim in variable.dims}

    def _time_axis(self) -> StoredArray:
        """One that starts now, in whole seconds as in Pace unless the run has fractions of one."""
        model = self._model
        is_whole = model.config.dt_atmos.is_integer() and model.start_time.date.microsecond == 0
        return time_axis(model.time.date.replace(microsecond=0), "i8" if is_whole else "f8")

    def _time_value(self, units: str) -> float:
        date = self._model.time.date
        return float(cftime.date2num(date, units, date.calendar))
