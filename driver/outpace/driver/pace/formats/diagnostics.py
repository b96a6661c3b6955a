"""The output of Pace's `diagnostics_config`, in Pace's file layouts."""

import shutil
from pathlib import Path

import numpy as np

from outpace.driver.errors import InputError, on_every_rank, writing
from outpace.driver.io.output.continuing import Existing, Policy, announce, continuation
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
from outpace.util.files.disk import Flusher
from outpace.util.mesh.decomposition import Stagger


class Diagnostics:
    """The folder `path`, as an `Output`. It may hold the user's files too."""

    def __init__(self, model: ModelView, path: Path) -> None:
        self._model = model
        self._decomposition = model.space.decomposition
        variables, _ = pace_variables(model.config)
        self._sample = Sample(model, dict.fromkeys(v.source for v in variables.values()))
        self.program = self._sample.program
        is_netcdf = model.config.diagnostics_config.output_format == "netcdf"
        self._store: Store = (NetCDFStore if is_netcdf else ZarrStore)(path, model, variables)
        self.paths = (path / "diagnostics",)  # so that the lock lies in the folder
        self._flush = Flusher()

    @property
    def is_due(self) -> bool:
        return self._model.step_number % self._model.config.output_frequency == 0

    def survey(self, policy: Policy) -> None:
        path, key = self._store.path, "diagnostics_config.path"
        self._store.plan = continuation(self._model, path, key, self._existing, policy)

    def begin(self) -> None:
        """Clear the way, write the grid, and write the initial state if that is wanted."""
        decomposition, store = self._decomposition, self._store
        if decomposition.comm is not None:
            store.plan = decomposition.comm.bcast(store.plan)
        plan, config = store.plan, self._model.config
        variables = PLANE_CONSTANTS if self._model.config.is_plane else SPHERE_CONSTANTS
        constants = {n: whole_surface(decomposition, self._grid(v)) for n, v in variables.items()}
        with on_every_rank(decomposition.comm), writing(store.path):
            if decomposition.rank == 0:
                store.path.mkdir(parents=True, exist_ok=True)
                announce(store.path, plan)
                if plan.aside is not None:
                    self._move_to(plan.aside)
                store.truncate(plan.kept)
                for name, whole in constants.items():
                    if whole is not None and plan.kept == 0:
                        store.write_constant(name, variables[name], whole)
        is_initial = self._model.step_number == config.first_step or plan.kept == 0
        if config.output_initial_state and is_initial and not plan.has_start:
            self.write()

    def observe(self) -> None:
        """There are no statistics."""

    def unfinished(self) -> dict[str, np.ndarray]:
        return {}

    def flush(self) -> None:
        with writing(self._store.path):
            self._flush(self._store.written())

    def close(self) -> None:
        """Nothing stays open."""

    def write(self) -> None:
        self.program()
        with writing(self._store.path):
            self._store.append(self._values)

    def _move_to(self, folder: Path) -> None:
        entries = self._store.own_entries()
        folder.mkdir()
        for metadata in self._store.path.glob(".z[ga]*"):
            shutil.copy2(metadata, folder)
        for entry in entries:
            entry.rename(folder / entry.name)

    def _grid(self, variable: PaceVariable) -> np.ndarray:
        if self._model.config.is_plane:
            return np.asarray(getattr(Sampler(self._model.grid), variable.source)[..., 0])
        stagger = Stagger.CELL if variable.dims == SURFACE else Stagger.CORNER
        return metric(self._model, variable.source, stagger)

    def _values(self, variable: PaceVariable) -> np.ndarray:
        values = self._sample.values(variable.source)
        return values if variable.level is None else values[..., variable.level]

    def _existing(self) -> Existing | None:
        (times, found, is_ours, stranger), shapes = self._store.contents(), self._store.shapes
        if stranger is not None and not times and not found:
            raise InputError(f"{stranger}: is not Outpace's, and is in the way of the output")
        if not times and not found:
            return None
        mismatch = None
        different = sorted(found.keys() ^ shapes.keys())
        if any(shapes.get(name, shape) != shape for name, shape in found.items()):
            mismatch = "output from another grid"
        elif found and different and self._model.config.initialization.is_restart:
            mismatch = f"output with other variables ({', '.join(different)})"
        return Existing(times, mismatch, is_ours, stranger)
