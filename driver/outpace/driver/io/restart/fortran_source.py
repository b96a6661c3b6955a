"""Reading a restart in FV3's format."""

import json
from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from outpace.driver.config.calendars import CALENDARS, Calendar, ModelTime
from outpace.driver.config.text_files import read_text
from outpace.driver.errors import InputError
from outpace.driver.io.netcdf import open_whole
from outpace.driver.io.restart import layout
from outpace.driver.io.restart.layout import Stored
from outpace.driver.io.restart.source import Source, check_each, filled_values
from outpace.util.mesh.decomposition import Patch
from outpace.util.planet import Planet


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

    def planet(self) -> Planet:
        try:
            return Planet(**self._manifest().get("planet", {}))
        except (TypeError, ValueError) as error:
            raise InputError(f"{self.folder / layout.MANIFEST}: damaged: {error}") from None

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
        return tuple(name for name, rank in self._ranks(layout.TRACERS).items() if rank == 4)

    def component_names(self) -> tuple[str, ...]:
        return tuple(self._ranks(layout.COMPONENTS))

    def holds(self, stored: Stored) -> bool:
        return stored.variable in self._ranks(stored.stem)

    def _ranks(self, stem: str) -> dict[str, int]:
        """The fields in one kind of file, each with the number of its dimensions."""
        paths = [self.folder / layout.tile_file(stem, tile) for tile in self._tiles]
        if stem in layout.OPTIONAL and not any(path.exists() for path in paths):
            return {}
        with open_whole(paths[0]) as file:
            return {n: v.ndim for n, v in file.variables.items() if n not in file.dimensions}

    def check(self, fields: Iterable[Stored]) -> None:
        fields = list(fields)
        stems = dict.fromkeys(stored.stem for stored in fields)
        self._check_grid()
        check_each(
            [self._check_listed_files, self._check_levels_file]
            + [partial(self._check_file, s, tile, fields) for s in stems for tile in self._tiles]
        )

    def _check_grid(self) -> None:
        """The Fortran's files tell only their size, and how many tiles there are."""
        ours = self.config.grid_label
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
                cells = (*self.config.tile_cells, self.config.nz)
                extra = [int(dim.endswith("_interface")) for dim in stored.on]
                expected = (1, *[n + more for n, more in zip(cells, extra, strict=False)][::-1])
                shape = file[stored.variable].shape
                if shape[:1] == (0,):
                    raise InputError(f"{path}: truncated: it holds no time")
                if shape != expected:
                    *levels, ny, nx = shape[1:] if len(shape) > 2 else (0, 0)
                    found = f"{nx - extra[0]} by {ny - extra[1]} cells"
                    found = f"{stored.variable} in " * (stem == layout.COMPONENTS) + found
                    raise self._misfit(path, found + "".join(f" on {n} layers" for n in levels))

    def read(self, targets: Mapping[Stored, np.ndarray], patch: Patch) -> None:
        for stem in dict.fromkeys(stored.stem for stored in targets):
            with open_whole(self.folder / layout.tile_file(stem, patch.tile)) as file:
                for stored, target in targets.items():
                    if stored.stem == stem:
                        x = slice(patch.i0, patch.i0 + target.shape[0])
                        y = slice(patch.j0, patch.j0 + target.shape[1])
                        target[...] = filled_values(file[stored.variable], (0, ..., y, x)).T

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
