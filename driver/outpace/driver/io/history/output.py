"""One file of a `diag_table`, as an `Output` of the time loop."""

import json
import logging
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

import numpy as np

from outpace.driver.config.schedule import Schedule
from outpace.driver.errors import InputError, on_every_rank, writing
from outpace.driver.io.history import axes
from outpace.driver.io.history.fields import HistoryFile, Reduction, history_files
from outpace.driver.io.history.reductions import Reduced
from outpace.driver.io.history.statics import STATICS
from outpace.driver.io.history.tile_file import TileFile
from outpace.driver.io.history.time_axis import TimeAxis, base_time
from outpace.driver.io.output import carrying, identity
from outpace.driver.io.output.continuing import Policy
from outpace.driver.io.restart.source import Source
from outpace.driver.model.sampling import Statistic
from outpace.driver.model.tiles import whole_surface, whole_tiles
from outpace.driver.model.view import ModelView

logger = logging.getLogger(__name__)


def history_outputs(model: ModelView, restart: Source | None) -> list["HistoryOutput"]:
    """Those of the run's `diag_table`. Every process must call this."""
    return [HistoryOutput(model, file, restart) for file in history_files(model.config)]


class HistoryOutput:
    """Rank 0 writes a file for each tile.

    `restart` is that of the model's present state, which may hold unfinished statistics.
    """

    def __init__(self, model: ModelView, file: HistoryFile, restart: Source | None) -> None:
        config = model.config
        self._model, self._file, self._restart = model, file, restart
        self._decomposition = model.space.decomposition
        self._schedule = Schedule(file.interval, config, model.start_time)
        self._last_step = config.first_step + config.steps(model.start_time)
        base = base_time(config, model.start_time)
        self._time = TimeAxis(file, base)
        self._settings = json.dumps(
            file.table.model_dump(
                mode="json", include={"file_name", "freq", "time_units", "unlimdim"}
            )
            | {"base_date": str(base), "diag_plevs": config.diag_plevs.model_dump()}
            | {
                "fields": {
                    n: [f.source, f.reduction, f.section, f.dtype] for n, f in file.fields.items()
                }
            }
        )
        names: dict[Reduction, list[str]] = {}
        for field in file.fields.values():
            if field.reduction is not None:
                names.setdefault(field.reduction, []).append(field.source)
        self._reduced = {how: Reduced(model, sources, how) for how, sources in names.items()}
        self._tiles = self._tile_files()
        self.paths = file.paths(config)
        self.program = self

    def compile(self, progress: Callable[[int, int], object] | None = None) -> None:
        """Build the stencils of all its samples."""
        for reduced in self._reduced.values():
            for sample in reduced.samples:
                sample.program.compile(progress)

    @property
    def is_due(self) -> bool:
        step = self._model.step_number
        is_end = step == self._last_step if self._file.is_final else self._schedule.is_due(step)
        return is_end and not self._file.is_static

    def survey(self, policy: Policy) -> None:
        """A namelist can be run again in its folder, as with the Fortran, but nothing is lost."""
        policy = replace(policy, sets_aside=not policy.is_resumable)
        problems: list[str] = []
        for tile in self._tiles.values():
            try:
                tile.survey(policy)
            except InputError as error:
                problems += error.problems
        if problems:  # the tiles are alike
            raise InputError(problems[0])

    def begin(self) -> None:
        model, file, step = self._model, self._file, self._model.step_number
        statics: dict[int, dict[str, np.ndarray]] = {tile: {} for tile in self._tiles}
        for name, field in file.fields.items():
            for tile, values in self._static(field.source) if field.reduction is None else ():
                statics.get(tile, {})[name] = values.T
        with on_every_rank(self._decomposition.comm):
            attributes = self._attributes() if self._tiles else {}
            for tile, tile_file in self._tiles.items():
                tile_file.begin(attributes, statics[tile])
            if file.is_final or not self._schedule.begins_at(step):
                for label, statistic, is_sum in self._statistics():
                    carrying.take_up(model, statistic, label, self._restart, is_sum=is_sum)
        is_timed = not (file.is_static or file.is_final)
        if (
            is_timed
            and step < self._last_step
            and not self._schedule.ends_between(step, self._last_step)
        ):
            logger.warning(
                "diag_table: %s: the run ends before this file's interval does", file.name
            )

    def observe(self) -> None:
        for reduced in self._reduced.values():
            reduced.observe()

    def write(self) -> None:
        steps = max(reduced.steps for reduced in self._reduced.values())
        stamps = self._time.stamps(self._model.time, round(steps * self._model.config.dt_atmos, 6))
        for reduced in self._reduced.values():
            reduced.finish()
        with ExitStack() as files:
            put = {
                n: files.enter_context(tile.appending(stamps)) for n, tile in self._tiles.items()
            }
            for name, field in self._file.fields.items():
                if field.reduction is not None:
                    values = self._reduced[field.reduction].values(field.source)
                    for tile, whole in whole_tiles(self._decomposition, values):
                        if tile in put:
                            put[tile](name, whole.T)
        for reduced in self._reduced.values():
            reduced.reset()

    def unfinished(self) -> dict[str, np.ndarray]:
        return {
            name: values
            for label, statistic, _ in self._statistics()
            for name, values in carrying.unfinished(self._model, statistic, label).items()
        }

    def flush(self) -> None:
        for tile in self._tiles.values():
            with writing(tile.file.path):
                tile.file.flush()

    def close(self) -> None:
        for tile in self._tiles.values():
            tile.file.close()

    def _attributes(self) -> dict[str, Any]:
        table = self._model.config.diag_table
        described = {"NumFilesInSet": np.int32(1), "title": table.title if table else ""}
        described |= {"grid_type": "regular", "grid_tile": "N/A"}
        own = identity.attributes(self._model, self._settings)
        return described | self._file.table.global_meta | own

    def _statistics(self) -> Iterator[tuple[str, Statistic, bool]]:
        """Each with its label in a restart, and whether its totals are sums."""
        for (kind, number), reduced in self._reduced.items():
            for index, statistic in enumerate(reduced.statistics):
                yield f"{self._settings} {kind} {number} {index}", statistic, reduced.is_sum

    def _static(self, name: str) -> Iterator[tuple[int, np.ndarray]]:
        values = STATICS[name].values(self._model)
        if values.ndim == 1:
            return ((tile, values) for tile in self._tiles)
        return whole_tiles(self._decomposition, values)

    def _tile_files(self) -> dict[int, TileFile]:
        """On rank 0, those of the tiles that have a field. A region may leave some without."""
        model, file = self._model, self._file
        areas = (
            {field.section.area for field in file.fields.values()}
            if not model.config.is_plane
            else set()
        )
        corners: list[Any] = [
            whole_surface(self._decomposition, STATICS[name].values(model))
            for name in ("grid_lon", "grid_lat")
            if any(areas)
        ]
        if self._decomposition.rank != 0:
            return {}
        boxes = {area: axes.boxes(area, *corners) for area in areas if area}
        whole, found = axes.whole_axes(model), {}
        for tile, path in enumerate(file.paths(model.config)):
            own = axes.TileAxes(
                whole, file.fields, {area: box[tile] for area, box in boxes.items()}
            )
            if own.dims:
                found[tile] = TileFile(model, path, file, own, self._time, self._settings)
        return found
