"""Reading a restart that Pace wrote."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path

import numpy as np

from outpace.driver.config.calendars import Calendar, ModelTime
from outpace.driver.config.grid import GridDetails
from outpace.driver.config.schema import Config
from outpace.driver.config.text_files import read_text
from outpace.driver.config.yaml_files import parse_yaml
from outpace.driver.errors import InputError
from outpace.driver.io.netcdf import open_whole
from outpace.driver.io.restart import layout
from outpace.driver.io.restart.layout import Stored
from outpace.driver.io.restart.source import Source, check_each, filled_values
from outpace.fv3core.known_tracers import PACE_TRACERS
from outpace.util.mesh.decomposition import Patch
from outpace.util.mesh.topology import CUBE

_PACE_HALO = 3
_PACE_PADDING = 2 * _PACE_HALO + 1


class PaceSource(Source):
    """Pace's format: a file for each rank, with that rank's halos and the axes (x, y, z)."""

    def __init__(self, folder: Path, config: Config) -> None:
        super().__init__(folder, config)
        self._names = {
            **{stored: name for name, stored in layout.PROGNOSTIC.items()},
            **{Stored(layout.TRACERS, name): pace for pace, name in PACE_TRACERS.items()},
        }
        with open_whole(self._path(0)) as file:
            self._shape = file["delp"].shape
            self._size = self._shape[0] - _PACE_PADDING
            self._variables = set(file.variables)
        self._parts = max(1, config.nx_tile // max(1, self._size))

    def _path(self, rank: int) -> Path:
        return self.folder / f"restart_dycore_state_{rank}.nc"

    def _rank(self, tile: int, column: int, row: int) -> int:
        return (tile * self._parts + row) * self._parts + column

    def time(self, calendar: Calendar, given: ModelTime | None) -> ModelTime | None:
        path = self.folder / layout.CONFIGURATION
        if given is not None or not path.exists():
            return given
        try:
            start = parse_yaml(read_text(path), str(path), [])["initialization"]["config"]
            return ModelTime.parse(start["start_time"], calendar)
        except (KeyError, TypeError, ValueError, AttributeError):
            raise InputError(f"{path}: has no valid initialization.config.start_time") from None

    def tracer_names(self) -> tuple[str, ...]:
        return tuple(name for pace, name in PACE_TRACERS.items() if pace in self._variables)

    def holds(self, stored: Stored) -> bool:
        return self._names.get(stored) in self._variables

    def check(self, fields: Iterable[Stored]) -> None:
        names = [self._names[stored] for stored in fields]
        tiles = CUBE.tiles
        ranks = tiles * self._parts**2
        present = len(list(self.folder.glob("restart_dycore_state_*.nc")))
        side = self._size + _PACE_PADDING
        is_other_cube = present != ranks and round((present / tiles) ** 0.5) ** 2 * tiles == present
        if (
            is_other_cube
            or self.config.is_plane
            or self._size * self._parts != self.config.nx_tile
            or self._shape != (side, side, self.config.nz + 1)
        ):
            found = f"one of {present} patches of {self._size} by {self._size} cells"
            raise self._misfit(self._path(0), f"{found} on {self._shape[-1] - 1} layers")
        self._check_stretch()
        check_each(partial(self._check_file, rank, names) for rank in range(ranks))

    def _check_stretch(self) -> None:
        path = self.folder / layout.CONFIGURATION
        if not path.exists():
            return
        try:
            given = parse_yaml(read_text(path), str(path), [])["grid_config"]["config"]
            theirs = GridDetails.model_validate(given).stretch
        except (KeyError, TypeError, ValueError):  # it does not tell
            return
        if theirs != self.config.grid_config.config.stretch:
            found = (
                "stretched by {:g} at {:g} E {:g} N".format(*theirs) if theirs else "unstretched"
            )
            raise InputError(f"{path}: its grid is {found}, unlike {self.config.grid_label}")

    def _check_file(self, rank: int, names: list[str]) -> None:
        with open_whole(self._path(rank)) as file:
            for name in names:
                if name not in file.variables:
                    raise InputError(f"{self._path(rank)}: has no variable {name}")
                if file[name].shape != self._shape[: 2 if name == "phis" else 3]:
                    raise self._misfit(self._path(rank), f"{name} of shape {file[name].shape}")

    def read(self, targets: Mapping[Stored, np.ndarray], patch: Patch) -> None:
        by_rank = defaultdict(list)
        for stored, target in targets.items():
            for row, ours_y, theirs_y in self._overlaps(patch.j0, target.shape[1]):
                for column, ours_x, theirs_x in self._overlaps(patch.i0, target.shape[0]):
                    index = (theirs_x, theirs_y, slice(self.config.nz))[: target.ndim]
                    part = (target[ours_x, ours_y], self._names[stored], index)
                    by_rank[self._rank(patch.tile, column, row)].append(part)
        for rank, parts in by_rank.items():
            with open_whole(self._path(rank)) as file:
                for values, name, index in parts:
                    values[...] = filled_values(file[name], index)

    def _part(self, index: int) -> int:
        """The rank's row or column that owns a point; a shared face goes to the high side."""
        return min(index // self._size, self._parts - 1)

    def _overlaps(self, start: int, count: int) -> list[tuple[int, slice, slice]]:
        """Cut a run of points along one axis: (part, its slice in the run, its slice on file)."""
        overlaps = []
        last = self._part(start + count - 1)
        for part in range(self._part(start), last + 1):
            low = max(start, part * self._size)
            high = start + count if part == last else (part + 1) * self._size
            shift = _PACE_HALO - part * self._size
            overlaps.append(
                (part, slice(low - start, high - start), slice(low + shift, high + shift))
            )
        return overlaps

    def origin(self, stored: Stored, tile: int, i: int, j: int) -> tuple[Path, str]:
        return self._path(self._rank(tile, self._part(i), self._part(j))), self._names[stored]
