"""Print a kernel in which a thread is one column, and goes through the levels of each piece."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from outpace.dsl.backends.cuda.demand import Lives
from outpace.dsl.backends.cuda.expressions import guarded, indent, plus
from outpace.dsl.backends.cuda.launch import Launch
from outpace.dsl.backends.cuda.pieces import Piece
from outpace.dsl.backends.cuda.printer import WARP, KernelPrinter
from outpace.dsl.backends.cuda.regions import around
from outpace.dsl.compiler import ir
from outpace.dsl.compiler.annotations import Kind
from outpace.dsl.runtime.storage import Buffer, Geometry

_BLOCK = (2 * WARP, 1, 1)
"""Small, since a coarse grid has hardly enough columns for every multiprocessor."""

_PREFETCH = 2
"""How many levels ahead of its loads a sweep asks the cache for a value."""


def column_launch(pieces: Sequence[Piece], lives: Lives, geometry: Geometry) -> Launch:
    printer = _ColumnPrinter(pieces, lives, geometry)
    body = list(printer.body())
    return printer.launch(body, _BLOCK, 1, printer.traffic * geometry.patches)


@dataclass
class _Window:
    """The neighbouring levels of one column of an array, as variables that move with a sweep.

    So a level is loaded once, and what one level writes reaches the next without a trip to memory.
    A position is a vertical offset, counted in the direction of the sweep.
    """

    array: Buffer
    di: int
    dj: int
    name: str
    exposed: set[int] = field(default_factory=set)
    written: set[int] = field(default_factory=set)
    assigned: set[int] = field(default_factory=set)

    @property
    def positions(self) -> range:
        used = self.exposed | self.written
        return range(min(used), max(used) + 1)

    @property
    def takes_from_memory(self) -> bool:
        """Whether the level that comes into the window may be read as it was before the sweep."""
        first = self.positions[-1]
        return first in self.exposed or (bool(self.exposed) and first not in self.assigned)

    def variable(self, position: int) -> str:
        return f"{self.name}_{position - self.positions[0]}"


class _ColumnPrinter(KernelPrinter):
    def __init__(self, pieces: Sequence[Piece], lives: Lives, geometry: Geometry) -> None:
        stored = {
            array
            for piece in pieces
            for array in piece.writes
            if lives.outlasts(array, piece) or array in piece.searched
        }
        super().__init__(pieces, around(piece.reach for piece in pieces), stored, geometry)
        self.traffic = 0
        self._lives = lives
        self._windows: dict[tuple[Buffer, int, int], _Window] = {}
        self._line, self._direction = pieces[0].lines[0], 1

    def body(self) -> Iterator[str]:
        for piece in self.pieces:
            self.piece = piece
            yield f"// {piece.call.name}"
            yield from guarded(self.within(piece.reach) or "true", self._sweep(piece))

    def _sweep(self, piece: Piece) -> Iterator[str]:
        self._direction = step = -1 if piece.backward else 1
        self._open_windows(piece)
        windows = [w for w in self._windows.values() if w.array.kind is Kind.VOLUME]
        surfaces = [w for w in self._windows.values() if w.array.kind is Kind.SURFACE]
        streams = [w for w in windows if w.takes_from_memory and self._has_values(w)]
        first, end = self.level(piece.region.k0), self.level(piece.region.k1)
        yield f"int k = {f'{end} - 1' if piece.backward else first};"
        for window in self._windows.values():
            for position in window.positions:
                is_loaded = position < window.positions[-1] or window.takes_from_memory
                is_loaded &= bool(window.exposed) and self._has_values(window)
                value = self._in_memory(window, position) if is_loaded else "{}"
                yield f"{window.array.dtype} {window.variable(position)} = {value};"
        level = list(self._level(windows))
        yield from self._flags(surfaces)
        if piece.region.levels == 1:
            yield from level
        else:
            yield f"for (; {f'k >= {first}' if piece.backward else f'k < {end}'}; k += {step}) {{"
            yield from indent((*self._ahead(streams), *level, *self._advance(windows, streams)))
            yield "}"
        yield from self._stores(surfaces)
        moved = [w.array for w in streams if not (w.di or w.dj)] + list(piece.searched)
        moved += [array for array in piece.writes if self._is_stored(array)]
        sizes = (array.dtype.itemsize for array in moved if array.kind is Kind.VOLUME)
        self.traffic += piece.reach.points * sum(sizes)

    def _open_windows(self, piece: Piece) -> None:
        self._windows = {}
        for line in piece.lines:
            for role in ("exposed", "written", "assigned"):
                for name, (di, dj, dk) in getattr(line, role):
                    array = piece.arrays[name]
                    if array in piece.searched or (
                        array.kind is not Kind.VOLUME and array not in piece.writes
                    ):
                        continue
                    new = _Window(array, di, dj, f"v{len(self._windows)}")
                    window = self._windows.setdefault((array, di, dj), new)
                    position = dk * self._direction
                    if role != "exposed" or position not in window.assigned:
                        getattr(window, role).add(position)

    def _level(self, windows: Sequence[_Window]) -> Iterator[str]:
        yield from self._flags(windows)
        for line in self.piece.lines:
            self._line = line
            yield from self.block((line.statement,))
        yield from self._stores(windows)

    def _ahead(self, streams: Sequence[_Window]) -> Iterator[str]:
        """A level is loaded while the one before it is computed."""
        for window in streams:
            position = window.positions[-1] + 1
            yield f"const {window.array.dtype} n{window.name} = {self._near(window, position)};"
            yield f"prefetch(&{self._near(window, position + _PREFETCH)});"

    def _advance(self, windows: Sequence[_Window], streams: Sequence[_Window]) -> Iterator[str]:
        for window in windows:
            names = [window.variable(position) for position in window.positions]
            names += [f"n{window.name}"] if window in streams else []
            yield from (f"{a} = {b};" for a, b in itertools.pairwise(names))

    def _flags(self, windows: Sequence[_Window]) -> Iterator[str]:
        return (f"bool d{w.variable(p)} = false;" for w, p in self._changing(windows))

    def _stores(self, windows: Sequence[_Window]) -> Iterator[str]:
        for window, position in self._changing(windows):
            name = window.variable(position)
            yield f"if (d{name}) {self._in_memory(window, position)} = {name};"

    def _changing(self, windows: Sequence[_Window]) -> list[tuple[_Window, int]]:
        return [(w, p) for w in windows if self._is_stored(w.array) for p in sorted(w.written)]

    def _is_stored(self, array: Buffer) -> bool:
        return self._lives.outlasts(array, self.piece)

    def _has_values(self, window: _Window) -> bool:
        return self._lives.precedes(window.array, self.piece)

    def _in_memory(self, window: _Window, position: int) -> str:
        return self.element(window.array, (window.di, window.dj, position * self._direction))

    def _near(self, window: _Window, position: int) -> str:
        """Beyond the array's last level, that level again."""
        level = f"clamped(k{plus(position * self._direction)}, 0, levels - 1)"
        return self.element(window.array, (window.di, window.dj, 0), level)

    def read(self, access: ir.Access) -> str:
        if access.shift is not None:
            return self.searched(access)
        array = self.piece.arrays[access.name]
        if window := self._windows.get((array, access.di, access.dj)):
            return window.variable(access.dk * self._direction)
        return self.element(array, (access.di, access.dj, access.dk))

    def write(self, target: ir.Access, value: str) -> str:
        array, place = self.piece.arrays[target.name], self.read(target)
        inside = self.within(self.piece.target(target.name, self._line), known=self.piece.reach)
        has_flag = array not in self.piece.searched and self._is_stored(array)
        text = f"{place} = {value};" + (f" d{place} = true;" if has_flag else "")
        return f"if ({inside}) {{ {text} }}" if inside else text
