"""Print a kernel in which a thread is one point."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

from outpace.dsl.backends.cuda.demand import Demand
from outpace.dsl.backends.cuda.expressions import guarded
from outpace.dsl.backends.cuda.launch import Launch, blocks
from outpace.dsl.backends.cuda.pieces import Line, Piece, Temporary
from outpace.dsl.backends.cuda.printer import WARP, KernelPrinter
from outpace.dsl.backends.cuda.regions import HERE, Offset, Region, around, plus
from outpace.dsl.compiler import ir
from outpace.dsl.runtime.storage import Buffer, Geometry

#: A block has several rows and levels, which share their neighbours and their 2D fields in cache.
_ROWS, _LEVELS = 2, 2


def point_launch(demand: Demand, geometry: Geometry) -> Launch:
    printer = _PointPrinter(demand, geometry)
    levels = printer.region.levels
    block = (WARP, _ROWS, _LEVELS) if levels >= _LEVELS else (WARP, _ROWS * _LEVELS, 1)
    size = sum(region.points * array.dtype.itemsize for array, region in demand.passes)
    return printer.launch(printer.body(), block, blocks(levels, block[2]), size * geometry.patches)


class _PointPrinter(KernelPrinter):
    """Each array that the kernel writes has a variable for each offset at which it is needed.

    A line is computed in all columns, also outside its own domain, and only the assignment of its
    result is guarded. The compiler can then start all the loads at once.
    """

    def __init__(self, demand: Demand, geometry: Geometry) -> None:
        pieces = list(demand.lines)
        super().__init__(pieces, around(demand.stores.values()), demand.stores, geometry)
        self._demand = demand
        self._last_writers = {array: piece for piece in pieces for array in piece.writes}
        self._variables: dict[tuple[Buffer, Offset], str] = {}
        self._new: list[str] = []
        self._holding: set[str] = set()
        self._line, self._offset = pieces[0].lines[0], HERE

    def body(self) -> Iterator[str]:
        first, end = self.level(self.region.k0), self.level(self.region.k1)
        yield f"const int k = {first} + blockIdx.y * blockDim.z + threadIdx.z;"
        yield f"if (k >= {end}) return;"
        for piece in self.pieces:
            self.piece = piece
            lines = list(self._piece(piece))
            yield f"// {piece.call.name}"
            yield from (*self._new, *lines)
            self._new.clear()
            for array in piece.writes:
                name = self._variables.get((array, HERE))
                if name and array in self.stored and self._last_writers[array] is piece:
                    yield f"if (d{name}) {self.element(array)} = {name};"

    def _piece(self, piece: Piece) -> Iterator[str]:
        work = [(line, offset) for line, offsets in self._demand.lines[piece] for offset in offsets]
        for dk, part in itertools.groupby(work, lambda item: item[1][2]):
            lines = [text for line, offset in part for text in self._instance(line, offset)]
            yield from guarded(self._on_levels(piece.region, dk), lines)

    def _instance(self, line: Line, offset: Offset) -> Iterator[str]:
        self._line, self._offset = line, offset
        # Outside its domain a loop would start from undefined values, and might not end.
        inside = self.within(self.piece.region.grown(line.extent), offset) if line.has_loop else ""
        return guarded(inside, self.block((line.statement,)))

    def _on_levels(self, region: Region, dk: int) -> str:
        first, end = region.k0 - dk, region.k1 - dk
        tests = [f"k >= {self.level(first)}"] if first > self.region.k0 else []
        tests += [f"k < {self.level(end)}"] if end < self.region.k1 else []
        return " && ".join(tests)

    def read(self, access: ir.Access) -> str:
        if access.shift is not None:
            return self.searched(access, self._offset)
        array = self.piece.arrays[access.name]
        offset = plus(self._offset, (access.di, access.dj, access.dk))
        if array in self._last_writers:
            return self._variable(array, offset)
        return self.element(array, offset)

    def write(self, target: ir.Access, value: str) -> str:
        array = self.piece.arrays[target.name]
        name = self._variable(array, self._offset)
        inside = self.within(self.piece.target(target.name, self._line), self._offset)
        is_kept = array in self.stored and self._offset == HERE
        if inside and name in self._holding and (is_kept or not isinstance(array, Temporary)):
            value = f"gtscript::select({inside}, {value}, {name})"
        self._holding.add(name)
        return f"{name} = {value};" + (f" d{name} |= {inside or 'true'};" if is_kept else "")

    def _variable(self, array: Buffer, offset: Offset) -> str:
        if (array, offset) not in self._variables:
            name = self._variables[array, offset] = f"v{len(self._variables)}"
            self._new.append(f"{array.dtype} {name}{{}};")
            if array in self.stored and offset == HERE:
                self._new.append(f"bool d{name} = false;")
            if region := self._demand.loads.get(array, {}).get(offset):
                load = f"{name} = {self.element(array, offset)};"
                self._new += guarded(self._on_levels(region, offset[2]), [load])
                self._holding.add(name)
        return self._variables[array, offset]
