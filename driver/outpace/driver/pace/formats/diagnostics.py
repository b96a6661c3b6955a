"""The output of Pace's `diagnostics_config`, in Pace's file layouts."""

from pathlib import Path

import numpy as np

from outpace.driver.errors import on_every_rank, writing
from outpace.driver.io.output.continuing import Continuation, Existing, continuation
from outpace.driver.model.coordinates import metric
from outpace.driver.model.sampling import Sample
from outpace.driver.model.tiles import whole_surface
from outpace.driver.model.view import ModelView
from outpace.driver.pace.formats.netcdf_store import NetCDFStore
from outpace.driver.pace.formats.store import Store
from outpace.driver.pace.formats.variables import (
    PLANE_CONSTANTS,
    SPHERE_CONSTANTS,
    PaceVariable,
    pace_variables,
)
from outpace.driver.pace.formats.zarr_store import ZarrStore
from outpace.fv3core import Sampler
from outpace.util.arrays.variable import SURFACE
from outpace.util.mesh.decomposition import Stagger


class Diagnostics:
    """It has the methods of a `StreamOutput`, and every process makes every call."""

    def __init__(self, model: ModelView, path: Path) -> None:
        self._model = model
        self._decomposition = model.space.decomposition
        variables, _ = pace_variables(model.config)
        self._sample = Sample(model, dict.fromkeys(v.source for v in variables.values()))
        self.program = self._sample.program
        is_netcdf = model.config.diagnostics_config.output_format == "netcdf"
        self._store: Store = (NetCDFStore if is_netcdf else ZarrStore)(path, model, variables)
        self._plan = Continuation()

    @property
    def is_due(self) -> bool:
        """Whether the last step is one to write."""
        return self._model.step_number % self._model.config.output_frequency == 0

    def survey(self, overwrite: bool) -> None:
        """On rank 0, look at what is there, and raise an `InputError` if it is in the way."""
        path, key = self._store.path, "diagnostics_config.path"
        self._plan = continuation(self._model, path, key, self._existing, overwrite)

    def begin(self) -> None:
        """Clear the way, write the grid, and write the initial state if that is wanted."""
        decomposition, store = self._decomposition, self._store
        if decomposition.comm is not None:
            self._plan = decomposition.comm.bcast(self._plan)
        variables = PLANE_CONSTANTS if self._model.config.is_plane else SPHERE_CONSTANTS
        constants = {n: whole_surface(decomposition, self._grid(v)) for n, v in variables.items()}
        with on_every_rank(decomposition.comm), writing(store.path):
            if decomposition.rank == 0:
                store.path.mkdir(parents=True, exist_ok=True)
                store.truncate(self._plan.kept)
                for name, whole in constants.items():
                    if whole is not None and self._plan.kept == 0:
                        store.write_constant(name, variables[name], whole)
        if self._model.config.output_initial_state and not self._plan.has_start:
            self.write()

    def write(self) -> None:
        """Add the model's present state."""
        self.program()
        with writing(self._store.path):
            self._store.append(self._values)

    def _grid(self, variable: PaceVariable) -> np.ndarray:
        if self._model.config.is_plane:
            return np.asarray(getattr(Sampler(self._model.grid), variable.source)[..., 0])
        stagger = Stagger.CELL if variable.dims == SURFACE else Stagger.CORNER
        return metric(self._model, variable.source, stagger)

    def _values(self, variable: PaceVariable) -> np.ndarray:
        values = self._sample.values(variable.source)
        return values if variable.level is None else values[..., variable.level]

    def _existing(self) -> Existing | None:
        (times, found), shapes = self._store.contents(), self._store.shapes
        if not times and not found:
            return None
        if any(shapes.get(name, shape) != shape for name, shape in found.items()):
            return Existing(times, "output from another grid")
        different = sorted(found.keys() ^ shapes.keys())
        if different and self._model.config.initialization.is_restart:
            return Existing(times, f"output with other variables ({', '.join(different)})")
        return Existing(times, None)
