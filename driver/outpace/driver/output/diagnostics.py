"""A run's output: starting it or continuing it, without losing what is there."""

import logging
from pathlib import Path

from outpace.driver.errors import InputError, on_every_rank, writing
from outpace.driver.model import Model
from outpace.driver.output.netcdf_store import NetCDFStore
from outpace.driver.output.store import Contents, Store
from outpace.driver.output.variables import grid_constants, select
from outpace.driver.tiles import whole_surface

logger = logging.getLogger(__name__)


class Diagnostics:
    """The output that `diagnostics_config` describes. Every process makes every call.

    Building it only looks at the folder. A run from a restart continues the output that is there.
    Output that is in the way is an `InputError`, unless `overwrite` lets `begin` remove it.
    """

    def __init__(self, model: Model, path: Path, *, overwrite: bool) -> None:
        self._model = model
        self._decomposition = decomposition = model.space.decomposition
        self._store = _open_store(model, path)
        self._kept = 0
        self._has_start = False
        with on_every_rank(decomposition.comm):
            if decomposition.rank == 0:
                self._survey(overwrite)
        if decomposition.comm is not None:
            self._has_start = decomposition.comm.bcast(self._has_start)

    def begin(self) -> None:
        """Clear the way, write the grid, and write the initial state if that is wanted."""
        decomposition, store = self._decomposition, self._store
        constants = grid_constants()
        values = {
            n: whole_surface(decomposition, c.values(self._model)) for n, c in constants.items()
        }
        with on_every_rank(decomposition.comm), writing(store.path):
            if decomposition.rank == 0:
                store.path.mkdir(parents=True, exist_ok=True)
                store.truncate(self._kept)
                for name, whole in values.items():
                    if whole is not None and self._kept == 0:
                        store.write_constant(name, constants[name], whole)
        if self._model.config.output_initial_state and not self._has_start:
            self.write()

    def write(self) -> None:
        """Add the model's present state."""
        with writing(self._store.path):
            self._store.append()

    def _survey(self, overwrite: bool) -> None:
        store, start = self._store, self._model.start_time.date
        try:
            existing = store.contents()
        except InputError as error:
            if overwrite:
                return
            raise InputError(f"{error}; --overwrite replaces the output there") from None
        obstacle = self._mismatch(existing)
        if obstacle is None:
            self._kept = sum(time <= start for time in existing.times)
            self._has_start = start in existing.times
            if self._kept < len(existing.times):
                obstacle = f"output up to {existing.times[-1]}, later than this restart ({start})"
        if obstacle is not None and not overwrite:
            raise InputError(
                f"{store.path}: already holds {obstacle}; choose another diagnostics_config.path, "
                "or add --overwrite"
            )
        if self._kept:
            logger.info("continuing the output in %s", store.path)

    def _mismatch(self, existing: Contents) -> str | None:
        """Why this run cannot add to the existing output, if it cannot."""
        shapes = self._store.shapes
        if not existing.times and not existing.shapes:
            return None
        if any(shapes.get(name, shape) != shape for name, shape in existing.shapes.items()):
            return "output from another grid"
        if not self._model.config.initialization.is_restart:
            return "the output of an earlier run"
        if different := sorted(existing.shapes.keys() ^ shapes.keys()):
            return f"output with other variables ({', '.join(different)})"
        if any(time.calendar != self._model.start_time.date.calendar for time in existing.times):
            return "output in another calendar"
        return None


def _open_store(model: Model, path: Path) -> Store:
    variables = select(model.config).variables
    if model.config.diagnostics_config.output_format == "netcdf":
        return NetCDFStore(path, model, variables)
    from outpace.driver.output.zarr_store import ZarrStore  # zarr is slow to import

    return ZarrStore(path, model, variables)
