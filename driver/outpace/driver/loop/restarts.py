"""Which restarts a run writes, and which of its older ones it deletes."""

import logging
from collections.abc import Collection, Sequence
from pathlib import Path

from outpace.driver.config.schedule import Schedule
from outpace.driver.errors import on_every_rank, writing
from outpace.driver.io.output.protocol import Output
from outpace.driver.io.restart.folders import Folders
from outpace.driver.io.restart.lineage import Lineage
from outpace.driver.io.restart.manifest import read_manifest
from outpace.driver.io.restart.writing import Occasion, write_restart
from outpace.driver.loop.resuming import drop_claims
from outpace.driver.model.view import ModelView

logger = logging.getLogger(__name__)


class Restarts:
    """Those of one run. Every process makes every call.

    Args:
        inputs: what the run started from.
        overwrite: whether a restart of ours that is in the way needs no keeping.
        goes_on: whether one of this same run needs none.
    """

    def __init__(
        self,
        model: ModelView,
        outputs: Sequence[Output],
        inputs: Collection[Path],
        *,
        overwrite: bool,
        goes_on: bool,
    ) -> None:
        self._model, self._outputs = model, outputs
        self._overwrite, self._goes_on = overwrite, goes_on
        self._options = options = model.config.restart_config
        self._family = Folders(options.path, inputs)
        self._schedule = Schedule(options.interval, model.config, model.start_time)
        self._spared: set[Path] = set()
        #: Where the outputs write, once they have looked.
        self.output_paths: Collection[Path] = ()

    def due(self) -> dict[Path, bool]:
        """The folders to write after the last step, and for each whether `keep` counts it."""
        options, steps, date = self._options, self._model.step_number, self._model.time.date
        numbered, found = Path(f"{options.path}_{steps - 1}"), {}
        if steps - 1 in options.intermediate_restart:
            found[numbered] = False
        if options.interval is not None and self._schedule.is_due(steps):
            fraction = f"_{date.microsecond:06}" if date.microsecond else ""
            dated = Path(f"{options.path}_{date.strftime('%Y-%m-%d_%H%M%S')}{fraction}")
            found.setdefault(dated if options.dated else numbered, True)
        return found

    def write(self, folder: Path, lineage: Lineage, *, is_periodic: bool = False) -> None:
        """The output goes to disk first, so that no restart is ahead of it."""
        model, decomposition = self._model, self._model.space.decomposition
        with on_every_rank(decomposition.comm):
            for output in self._outputs if decomposition.rank == 0 else ():
                output.flush()
        statistics = {k: v for output in self._outputs for k, v in output.unfinished().items()}
        is_spare = decomposition.rank == 0 and self._is_spare(folder, lineage)
        occasion = Occasion(lineage, statistics, self.output_paths, is_periodic)
        write_restart(model, folder, occasion, self._family, may_replace=is_spare)
        with on_every_rank(decomposition.comm), writing(folder):
            if decomposition.rank == 0:
                drop_claims(self._options.path)
                self._prune(lineage)

    def _is_spare(self, folder: Path, lineage: Lineage) -> bool:
        start = self._model.config.initialization
        if start.is_restart and start.config.path.resolve() == folder.resolve():
            return True
        there = read_manifest(folder) if self._goes_on else None
        is_same_run = there is not None and there.is_of(lineage.began)
        return (self._overwrite or is_same_run) and not self._family.holds_input(folder)

    def _prune(self, lineage: Lineage) -> None:
        if self._options.keep is None:
            return
        now = self._model.config.elapsed(self._model.step_number)
        periodic = [
            manifest
            for manifest in map(read_manifest, self._family.all())
            if manifest and manifest.is_periodic and manifest.is_of(lineage.began)
            if manifest.elapsed <= now
        ]
        for old in sorted(periodic, key=lambda m: m.elapsed)[: -self._options.keep]:
            if old.folder not in self._spared and not self._family.delete(old.folder):
                self._spared.add(old.folder)
                logger.info("keeping %s, which the run started from or has other files", old.folder)
