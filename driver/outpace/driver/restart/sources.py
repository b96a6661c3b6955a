"""The two kinds of restart folder, read one patch at a time."""

import json
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import netCDF4
import numpy as np

from outpace.driver.clock import CALENDARS, Calendar, ModelTime
from outpace.driver.config.schema import Config
from outpace.driver.errors import InputError
from outpace.driver.names import PACE_TRACERS
from outpace.driver.netcdf import open_whole
from outpace.driver.restart import layout
from outpace.driver.restart.layout import Stored
from outpace.driver.text import parse_yaml, read_text
from outpace.util.decomposition import Patch
from outpace.util.topology import CUBE

_MOST_PROBLEMS = 12
_PACE_HALO = 3
_PACE_PADDING = 2 * _PACE_HALO + 1


class _Misfit(InputError):
    """A file is of another grid."""


class Source(ABC):
    """A restart that is to fit the grid of `config`."""

    def __init__(self, folder: Path, config: Config) -> None:
        self.folder = folder
        self._config = config
        self._tiles = range(config.topology.tiles)

    @property
    def levels_file(self) -> Path | None:
        """The file with ak and bk, if the restart has one."""
        return None

    def rotates(self) -> bool:
        """Whether the run that wrote it had a Coriolis force, as far as it tells."""
        return True

    @abstractmethod
    def time(self, calendar: Calendar, given: ModelTime | None) -> ModelTime | None:
        """The time of the state, given the configuration's calendar and start time."""

    @abstractmethod
    def tracer_names(self) -> tuple[str, ...]:
        """FV3's names of the tracers that it holds."""

    @abstractmethod
    def holds(self, stored: Stored) -> bool:
        """Whether it has a field that a restart may lack."""

    @abstractmethod
    def check(self, fields: Iterable[Stored]) -> None:
        """Raise unless every file is whole and has these fields on the expected grid."""

    @abstractmethod
    def read(self, targets: Mapping[Stored, np.ndarray], patch: Patch) -> None:
        """Fill arrays with the axes (x, y[, z]) with these fields on a patch."""

    @abstractmethod
    def origin(self, stored: Stored, tile: int, i: int, j: int) -> tuple[Path, str]:
        """The file and the variable that hold a field at a point."""

    def _misfit(self, path: Path, found: str) -> InputError:
        config = self._config
        return _Misfit(
            f"{path}: holds {found}, which does not fit {config.grid_name} with "
            f"{config.nz} layers (see nx_tile and nz, or npx and npz)"
        )


def open_source(folder: Path, config: Config) -> Source:
    """The restart in `folder`, of whichever kind it is."""
    if not folder.is_dir():
        older = Path(f"{folder}.previous")
        hint = f"; {older} holds an earlier one" if older.is_dir() else ""
        raise InputError(f"{folder / layout.LEVELS}: there is no restart folder {folder}{hint}")
    is_fv3 = any(folder.glob("fv_core.res*")) or not any(folder.glob("restart_dycore_state_*.nc"))
    return (FortranSource if is_fv3 else PaceSource)(folder, config)


def _values(variable: netCDF4.Variable, index: tuple[Any, ...]) -> np.ndarray:
    return np.ma.filled(variable[index].astype(np.float64), np.nan)


def _check_each(checks: Iterable[Callable[[], object]]) -> None:
    """Run every check. Of the files that do not fit the grid, only the first is reported."""
    problems: list[str] = []
    misfits: list[str] = []
    for check in checks:
        try:
            check()
        except InputError as error:
            (misfits if isinstance(error, _Misfit) else problems).extend(error.problems)
    if problems or misfits:
        raise InputError(*misfits[:1], *problems[:_MOST_PROBLEMS])


class FortranSource(Source):
    """FV3's format: a file for each tile, with the axes (time, z, y, x)."""

    @property
    def levels_file(self) -> Path:
        return self.folder / layout.LEVELS

    def time(self, calendar: Calendar, given: ModelTime | None) -> ModelTime | None:
        numbers = None
        if (path := self.folder / layout.COUPLER_TIME).exists():
            (code,), _, numbers = _integer_lines(path, (1, 6, 6))
            if not 0 <= code < len(CALENDARS):
                raise InputError(f"{path}: {code} is not a calendar code (0 to 4)")
            calendar = CALENDARS[code]
        # The solo model rewrites this file alone, so it is the newer where there are both.
        if (self.folder / layout.SOLO_TIME).exists():
            (numbers,) = _integer_lines(path := self.folder / layout.SOLO_TIME, (6,))
        if numbers is None:
            return given
        try:
            time = ModelTime.from_fortran(numbers, calendar)
        except (ValueError, OverflowError) as error:
            raise InputError(f"{path}: {error}") from None
        # Only the manifest can hold a fraction of a second.
        exact = str(self._manifest().get("time"))
        return ModelTime.parse(exact, time.calendar) if exact.startswith(f"{time}.") else time

    def rotates(self) -> bool:
        return bool(self._manifest().get("rotating", True))

    def _manifest(self) -> dict[str, Any]:
        path = self.folder / layout.MANIFEST
        if not path.exists():
            return {}
        try:
            manifest = json.loads(read_text(path))
            is_readable = manifest["format_version"] <= layout.FORMAT_VERSION
        except (ValueError, KeyError, TypeError):
            raise InputError(f"{path}: truncated or damaged") from None
        if not is_readable:
            raise InputError(
                f"{path}: format_version {manifest['format_version']} is from a newer Outpace; "
                f"this one reads up to {layout.FORMAT_VERSION}"
            )
        return dict(manifest)

    def tracer_names(self) -> tuple[str, ...]:
        with open_whole(self.folder / layout.tile_file(layout.TRACERS, 0)) as file:
            return tuple(name for name, variable in file.variables.items() if variable.ndim == 4)

    def holds(self, stored: Stored) -> bool:
        paths = [self.folder / layout.tile_file(stored.stem, tile) for tile in self._tiles]
        is_optional = stored.stem in (layout.PRECIPITATION, layout.STATISTICS)
        if is_optional and not any(path.exists() for path in paths):
            return False
        with open_whole(paths[0]) as file:
            return stored.variable in file.variables

    def check(self, fields: Iterable[Stored]) -> None:
        fields = list(fields)
        stems = dict.fromkeys(stored.stem for stored in fields)
        self._check_grid()
        _check_each(
            [self._check_listed_files, self._check_levels_file]
            + [partial(self._check_file, s, tile, fields) for s in stems for tile in self._tiles]
        )

    def _check_grid(self) -> None:
        """The Fortran's files tell only their size, and how many tiles there are."""
        ours = self._config.grid_label
        if (theirs := self._manifest().get("grid", ours)) != ours:
            raise InputError(f"{self.folder}: is a restart of {theirs}, not of {ours}")
        if (path := self.folder / layout.tile_file(layout.CORE, len(self._tiles))).exists():
            raise self._misfit(path, f"a tile {len(self._tiles) + 1}")

    def _check_listed_files(self) -> None:
        paths = [self.folder / str(name) for name in self._manifest().get("files", ())]
        if missing := [path for path in paths if not path.exists()]:
            raise InputError(*(f"{path}: the file is missing" for path in missing))

    def _check_levels_file(self) -> None:
        with open_whole(self.levels_file):
            pass

    def _check_file(self, stem: str, tile: int, fields: list[Stored]) -> None:
        path = self.folder / layout.tile_file(stem, tile)
        with open_whole(path) as file:
            for stored in (stored for stored in fields if stored.stem == stem):
                if stored.variable not in file.variables:
                    is_derivable = stem == layout.CORE and stored.variable in ("W", "DZ")
                    hint = "; make_nh=true derives it, for a hydrostatic state" * is_derivable
                    raise InputError(f"{path}: has no variable {stored.variable}{hint}")
                columns, rows = self._config.tile_cells
                sizes = (rows + stored.stagger.y, columns + stored.stagger.x)
                expected = (1, self._config.nz, *sizes) if stored.has_levels else (1, *sizes)
                shape = file[stored.variable].shape
                if shape[:1] == (0,):
                    raise InputError(f"{path}: truncated: it holds no time")
                if shape != expected:
                    *levels, ny, nx = shape[1:] if len(shape) > 2 else (0, 0)
                    found = f"{nx - stored.stagger.x} by {ny - stored.stagger.y} cells"
                    raise self._misfit(path, found + "".join(f" on {n} layers" for n in levels))

    def read(self, targets: Mapping[Stored, np.ndarray], patch: Patch) -> None:
        for stem in dict.fromkeys(stored.stem for stored in targets):
            with open_whole(self.folder / layout.tile_file(stem, patch.tile)) as file:
                for stored, target in targets.items():
                    if stored.stem == stem:
                        x = slice(patch.i0, patch.i0 + target.shape[0])
                        y = slice(patch.j0, patch.j0 + target.shape[1])
                        target[...] = _values(file[stored.variable], (0, ..., y, x)).T

    def origin(self, stored: Stored, tile: int, i: int, j: int) -> tuple[Path, str]:
        return self.folder / layout.tile_file(stored.stem, tile), stored.variable


def _integer_lines(path: Path, counts: tuple[int, ...]) -> list[list[int]]:
    """The leading integers of the first lines of a text file."""
    lines = [line for line in read_text(path).split("\n") if line.strip()] + [""] * len(counts)
    numbers = []
    for number, (line, count) in enumerate(zip(lines, counts, strict=False), 1):
        words = line.replace(",", " ").split()[:count]
        if len(words) < count or not all(word.isdecimal() for word in words):
            raise InputError(f"{path}: truncated or damaged: line {number} needs {count} integers")
        numbers.append([int(word) for word in words])
    return numbers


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
            or self._config.is_plane
            or self._size * self._parts != self._config.nx_tile
            or self._shape != (side, side, self._config.nz + 1)
        ):
            found = f"one of {present} patches of {self._size} by {self._size} cells"
            raise self._misfit(self._path(0), f"{found} on {self._shape[-1] - 1} layers")
        _check_each(partial(self._check_file, rank, names) for rank in range(ranks))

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
                    index = (theirs_x, theirs_y, slice(self._config.nz))[: target.ndim]
                    part = (target[ours_x, ours_y], self._names[stored], index)
                    by_rank[self._rank(patch.tile, column, row)].append(part)
        for rank, parts in by_rank.items():
            with open_whole(self._path(rank)) as file:
                for values, name, index in parts:
                    values[...] = _values(file[name], index)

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
