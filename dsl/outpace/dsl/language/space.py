"""The patches of one process, with the backend that computes on them."""

from __future__ import annotations

import copy
import dataclasses
import os
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from outpace.dsl.backends import choice
from outpace.dsl.compiler.annotations import DTYPES, Kind
from outpace.dsl.compiler.domain import CELLS, Axis, Domain, Pair, is_x
from outpace.dsl.errors import StencilError
from outpace.dsl.language import basic_stencils
from outpace.dsl.language.array import Array
from outpace.dsl.runtime import reductions
from outpace.dsl.runtime.context import Context, RunMode
from outpace.dsl.runtime.members import MemberPrograms
from outpace.dsl.runtime.operations import (
    ExchangeCall,
    GatherCall,
    HostCall,
    Leaf,
    Operation,
    Reduction,
    ReductionKind,
    Repeat,
    StencilCall,
    Transfer,
)
from outpace.dsl.runtime.parameter import Parameter, Trip
from outpace.dsl.runtime.program import Program
from outpace.dsl.runtime.storage import HALO, NAN_BYTE, Buffer
from outpace.util.mesh.decomposition import Decomposition
from outpace.util.mesh.gather import Gather
from outpace.util.mesh.halo import Exchange, edge_synchronization, halo_exchange
from outpace.util.parallel.job import cores_per_rank

Vector: TypeAlias = Pair[Array] | tuple[Array, Array]


class Space:
    """Makes arrays, and runs or records the stencils, gathers and exchanges that use them.

    Args:
        decomposition: the cube's patches, and which of them this process holds.
        nz: the number of layers.
        backend: one of `BACKENDS`, another name for one (gt:cpu), or "auto".
        precision: 32 or 64, the bits of a `Real`.
        threads: for compiled code. By default OMP_NUM_THREADS, or else one a core, and no more.
        cores: how many this process may use, for threads and for building. By default all.
        poison: fill scratch and margins with NaN, so that a stencil that uses them is found out.
        fuse: let our own backends interleave recorded operations. The bits are the same either way.
        orchestrate: on a DaCe backend, run recorded programs as SDFGs.
        run_mode: with "Build", programs compile but do not run, and a GPU backend needs no GPU.
            With "Run", a kernel that the cache lacks is an error.
        flush_subnormals: let our own backends take numbers below the normal range for zero. The
            others always keep them.
    """

    def __init__(
        self,
        decomposition: Decomposition,
        nz: int,
        *,
        backend: str = "simd:cpu",
        precision: int = 64,
        threads: int | None = None,
        cores: int | None = None,
        poison: bool = False,
        fuse: bool = True,
        orchestrate: bool = False,
        run_mode: RunMode = "BuildAndRun",
        flush_subnormals: bool = True,
    ) -> None:
        backend = choice.canonical(backend)
        if orchestrate and not backend.startswith("dace:"):
            raise ValueError(f"orchestrate needs the backend dace:cpu or dace:gpu, not {backend}")
        if precision not in (32, 64):
            raise ValueError(f"precision must be 32 or 64, not {precision!r}")
        if nz < 1 or (threads is not None and threads < 1):
            raise ValueError(f"nz and threads must be at least 1, not {nz} and {threads}")
        if run_mode not in choice.RUN_MODES:
            raise ValueError(f"run_mode must be one of {choice.RUN_MODES}, not {run_mode!r}")
        choice.require(backend, to_run=run_mode != "Build")
        self.decomposition = decomposition
        self.nx, self.ny, self.nz = decomposition.nx, decomposition.ny, nz
        self.backend = backend
        self.precision = precision
        self.real = np.dtype(f"float{precision}")
        self.cores = cores or cores_per_rank(None)
        self.threads = threads or min(_threads_from_environment() or self.cores, self.cores)
        self.poison = poison
        self.fuse = fuse
        self.orchestrate = orchestrate
        self.run_mode = run_mode
        self.device = choice.device_for(backend, run_mode)
        layout = choice.layout_for(backend)
        geometry = layout(len(decomposition.patches), self.nx, self.ny, nz, poison)
        context = Context(
            *(decomposition, geometry, self.device, backend, self.real),
            *(self.threads, self.cores, poison, fuse, run_mode),
            flush_subnormals=flush_subnormals,
        )
        self._work_in(context)

    def _work_in(self, context: Context) -> None:
        self.context, self.pool, self.threads = context, context.pool, context.threads
        self.decomposition, self.geometry = context.decomposition, context.geometry
        self.executor = choice.executor_for(context, self.orchestrate)
        self._single: Space | None = None
        # Arrays refer to their Space, so it keeps only buffers: a circle would delay their release.
        self._edge_masks: dict[object, Buffer] = {}
        self._timer = ""
        self._discarded: tuple[Buffer, ...] = ()  # since the last recorded operation
        self._loops: list[Repeat] = []  # those being recorded; the first is the whole program
        self._recorded_scratch: weakref.WeakSet[Array] = weakref.WeakSet()

    def _varied(self, **changes: Any) -> Space:
        """A Space on the same device, with scratch of its own."""
        other = copy.copy(self)
        other._work_in(dataclasses.replace(self.context, **changes))
        return other

    @property
    def single(self) -> Space:
        """The Space of one member of an ensemble, to which `Array.of_member` belongs."""
        if (alone := self.decomposition.single) is self.decomposition:
            return self
        if self._single is None:
            geometry = dataclasses.replace(self.geometry, patches=len(alone.patches))
            self._single = self._varied(decomposition=alone, geometry=geometry)
        return self._single

    # Arrays

    def array(self, domain: Domain, units: str = "", dtype: DTypeLike | None = None) -> Array:
        """A lasting array of zeros."""
        array = self._new(domain, units, dtype)
        self.memory_of(array.buffer)
        if self.poison:
            array.data[...] = 0
        return array

    def scratch(self, domain: Domain, dtype: DTypeLike | None = None) -> Array:
        """An array of undefined values, for an intermediate result.

        In a program it has memory only from its first use to its last, and often stays in cache.
        Scratch that is still referenced when the recording ends becomes a lasting array.
        """
        array = self._new(domain, "", dtype)
        if self._loops:
            array.buffer.born_in = tuple(map(id, self._loops))
            self._recorded_scratch.add(array)
        return array

    def discard(self, *arrays: Array) -> None:
        """Say that no value of these lasting arrays, halos included, is needed any longer.

        A program may then keep scratch in them, until a stencil next writes them.
        """
        if self._loops:
            self._discarded += tuple(array.buffer for array in arrays)

    def surface(self, values: ArrayLike, dtype: DTypeLike | None = None) -> Array:
        """A 2D array from values shaped (patches, nx + 7, ny + 7). Booleans give a Mask."""
        values = np.asarray(values)
        array = self.array(CELLS.surface, dtype=dtype or self._dtype_for(values))
        with np.errstate(over="ignore"):  # unused points may hold fill values
            array.data[...] = values
        return array

    def profile(self, values: ArrayLike) -> Array:
        """One value for each layer, or for each interface. Integers give an IntProfile."""
        values = np.asarray(values)
        if values.shape not in ((self.nz,), (self.nz + 1,)):
            raise ValueError(f"a profile has {self.nz} or {self.nz + 1} values, not {values.shape}")
        return self._one_dimensional(Kind.PROFILE, values, self._dtype_for(values))

    def table(self, values: ArrayLike) -> Array:
        """A look-up table, which a stencil reads as `table[0, 0, index - level]`."""
        return self._one_dimensional(Kind.TABLE, np.ravel(values), self.real)

    def parameter(self, value: float) -> Parameter:
        """A scalar that can be set between runs of the programs that read it."""
        return Parameter(value)

    @property
    def level(self) -> Array:
        """The index of each level, from 0 at the model top."""
        return Array(self, self.context.level, CELLS.interfaces, "")

    def tile_index(self, axis: Axis) -> np.ndarray:
        """Each point's index in its tile along `axis`, shaped like a 2D array's data."""
        i, j = np.mgrid[-HALO : self.nx + 1 + HALO, -HALO : self.ny + 1 + HALO]
        patches = self.decomposition.patches
        return np.stack([i + patch.i0 if is_x(axis) else j + patch.j0 for patch in patches])

    def edge_mask(self, axis: Axis, low: Iterable[int] = (0,), high: Iterable[int] = (0,)) -> Array:
        """True at the offsets `low` from a tile's low edge and `high` from its high edge.

        Offset 0 is the edge's face, or the cell on its high side.
        """
        decomposition = self.decomposition
        size = decomposition.nx_tile if is_x(axis) else decomposition.ny_tile
        indices = (*low, *(size + offset for offset in high)) if decomposition.has_edges else ()
        key = (axis, frozenset(indices))
        if key not in self._edge_masks:
            self._edge_masks[key] = self.surface(np.isin(self.tile_index(axis), indices)).buffer
        return Array(self, self._edge_masks[key], CELLS.surface, "")

    def memory_of(self, buffer: Buffer) -> np.ndarray:
        """The buffer's own bytes, which makes scratch last."""
        if buffer.memory is None:
            buffer.memory = self.device.allocate(self.geometry.size(buffer.kind, buffer.dtype))
            if self.poison:
                self.device.expose(buffer.memory)[:] = NAN_BYTE
        return buffer.memory

    def _new(self, domain: Domain, units: str, dtype: DTypeLike | None) -> Array:
        kind = Kind.SURFACE if domain.is_surface else Kind.VOLUME
        chosen = self.real if dtype is None else np.dtype(dtype)
        if chosen.name not in DTYPES:
            raise ValueError(f"an array holds one of {', '.join(DTYPES)}, not {chosen}")
        return Array(self, Buffer(kind, chosen, self.geometry.levels(kind)), domain, units)

    def _dtype_for(self, values: np.ndarray) -> np.dtype:
        return np.dtype({"b": bool, "i": np.int32, "u": np.int32}.get(values.dtype.kind, self.real))

    def _one_dimensional(self, kind: Kind, values: np.ndarray, dtype: np.dtype) -> Array:
        buffer = Buffer(kind, dtype, len(values), self.pool.copy_of(values.astype(dtype)))
        return Array(self, buffer, CELLS.interfaces if len(values) > self.nz else CELLS, "")

    # Operations

    def exchange(self, *fields: Array | Vector, width: int | Sequence[int] = HALO) -> None:
        """Fill `width` points of halo, or each field's own. A pair is a vector's x and y parts."""
        widths = width if isinstance(width, Sequence) else [width] * len(fields)
        if len(widths) != len(fields):
            raise ValueError(f"give one width, or one for each of {len(fields)} fields: {width}")
        self._exchange(fields, [partial(halo_exchange, width=each) for each in widths])

    def synchronize(self, x: Array, y: Array) -> None:
        """Copy a vector's south and west edges over the north and east ones that they meet."""
        self._exchange([(x, y)], [edge_synchronization])

    def gather(self, table: Gather, *arrays: Array, on: Domain = CELLS) -> None:
        """Apply a gather within patches, on the levels of `on`."""
        buffers = self._alike(arrays)
        box = on.box(self.nx, self.ny, self.nz)
        levels = range(box.k, box.k + box.nk) if buffers[0].kind is Kind.VOLUME else range(1)
        if len(table.weight) and levels:
            self.submit(GatherCall(table, buffers, levels))

    def copy(self, source: Array, target: Array, *, on: Domain) -> None:
        basic_stencils.copy(source, target, on)

    def fill(self, target: Array, value: float | Parameter, *, on: Domain) -> None:
        basic_stencils.fill(target, value, on)

    def host(self, callback: Callable[[], object], *arrays: Array) -> None:
        """Run Python at this point, for a decision that depends on the data in `arrays`."""
        for array in arrays:
            self.memory_of(array.buffer)
        self.submit(HostCall(callback, tuple(array.buffer for array in arrays)))

    def level_maxima(self, array: Array) -> np.ndarray:
        """Each level's largest value in this process. For a host call; `reduce` needs none."""
        return np.asarray(array.view[:].max(axis=(0, 1, 2)))

    def reduce(
        self,
        kind: ReductionKind,
        array: Array,
        *,
        on: Domain = CELLS,
        by_level: bool = False,
        local: bool = False,
    ) -> Array:
        """The "sum", "min" or "max" of a real array over `on`, in all patches of all processes.

        The result is a profile of the array's precision. It holds the one answer on every level,
        or with `by_level` each level's own, and zero on those outside `on`. A sum is exact until
        it is rounded, so no result depends on the layout. Any NaN gives NaN. With `local`, only
        the patches of this process count, and no message is sent. In an ensemble each member has
        its own result, which is the one that a stencil reads on its patches.
        """
        if kind not in reductions.KINDS:
            raise ValueError(f"a reduction is one of {', '.join(reductions.KINDS)}, not {kind!r}")
        (source,) = self._alike([array], "a reduction")
        box = on.box(self.nx, self.ny, self.nz)
        if source.kind is Kind.SURFACE:
            box, by_level = box._replace(k=0, nk=1), False
        if min(box[3:]) < 1 or max(*on.halo_x, *on.halo_y) > HALO:
            raise StencilError(f"a reduction's domain must have points, all within {HALO} of halo")
        members = len(self.decomposition.members)
        rows = self.geometry.patches if members > 1 else 1
        memory = self.pool.copy_of(np.zeros(rows * (self.nz + 1), source.dtype))
        result = Buffer(Kind.PROFILE, source.dtype, self.nz + 1, memory, rows=rows)
        comm = None if local else self.decomposition.single.comm
        self.submit(Reduction(kind, source, box, by_level, result, comm, members))
        return Array(self, result, CELLS.interfaces, "")

    # Recording

    def repeat(self, count: int | Parameter | Callable[[], int]) -> Iterator[None]:
        """Loop `count` times over a body that is the same each time, and is recorded only once."""
        return self._loop(
            Repeat(count if callable(count) or isinstance(count, Parameter) else int(count))
        )

    def every(self, interval: int, step: Parameter) -> Iterator[None]:
        """A loop whose body runs once if `step` is a multiple of `interval`, or else not at all."""
        if interval < 1:
            raise ValueError(f"an interval is at least one step, not {interval}")
        return self.repeat(
            1 if interval == 1 else Parameter.derive(lambda n: n % interval == 0, step)
        )

    def count_up(self, start: int, stop: int | Parameter | Array) -> Iterator[Parameter]:
        """Loop as `range(start, stop)` would, giving each pass's number for stencils to read.

        `stop` may be a real profile, such as a reduction gives; its largest value then counts.
        """
        if isinstance(stop, Array) and (stop.buffer.kind, stop.buffer.dtype.kind) != (
            Kind.PROFILE,
            "f",
        ):
            raise StencilError("a loop stops at a number, a parameter or a real profile")
        trip = Trip(start)
        for _ in self._loop(
            Repeat(stop.buffer if isinstance(stop, Array) else stop, [], start, trip)
        ):
            yield trip

    def _loop(self, loop: Repeat) -> Iterator[None]:
        if not self._loops:
            blocks = [self.memory_of(buffer) for buffer in loop.reads]
            with self.device.running(blocks, ()):
                numbers = range(loop.start, loop.start + loop.times(self.device))
            for number in numbers:
                if loop.trip is not None:
                    loop.trip.value = number
                yield
        elif not isinstance(loop.count, int) or loop.count > loop.start:
            self._loops[-1].body.append(loop)
            self._loops.append(loop)
            self._discarded = ()
            yield
            self._loops.pop()
            self._discarded = ()

    @contextmanager
    def timer(self, name: str) -> Iterator[None]:
        """Book the operations recorded inside to `name`, in a program's profile."""
        outer, self._timer = self._timer, name
        try:
            yield
        finally:
            self._timer = outer

    def record(self, function: Callable[[], Any]) -> Program:
        """Call `function`, noting its operations instead of running them."""
        if self._loops:
            raise StencilError("a recording is already under way on this Space")
        whole = Repeat(1)
        self._loops.append(whole)
        try:
            result = function()
            if len(self._loops) > 1:
                raise StencilError("a recorded `repeat` loop cannot be left early")
        finally:
            self._loops.clear()
            self._discarded = ()
        while self._recorded_scratch:
            self.memory_of(self._recorded_scratch.pop().buffer)
        return Program(self, whole.body, result)

    def record_members(self, function: Callable[[int], Any]) -> MemberPrograms:
        """Record `function` of each member's number, on `single`. The recordings may differ."""
        single, members = self.single, self.decomposition.members
        programs = {n: single.record(partial(function, n)) for n in members}
        return MemberPrograms(programs, single.context, partial(single._varied, threads=1))

    def submit(self, operation: Leaf) -> None:
        """Record an operation, or run it now."""
        if isinstance(operation, StencilCall) and min(operation.box[3:]) < 1:
            return
        if self._loops:
            operation.timer = self._timer
            operation.discards, self._discarded = self._discarded, ()
            self._loops[-1].body.append(operation)
            return
        for buffer in operation.buffers:
            self.memory_of(buffer)
        operations: list[Operation] = [operation]
        Program(self, operations)()

    def _exchange(
        self, fields: Iterable[Array | Vector], tables: Iterable[Callable[..., Exchange]]
    ) -> None:
        transfers = []
        for field, make in zip(fields, tables, strict=True):
            arrays = (field,) if isinstance(field, Array) else tuple(field)
            buffers = self._alike(arrays)
            levels = arrays[0].extent[3] if buffers[0].kind is Kind.VOLUME else 1
            table_for = partial(make, staggers=tuple(array.stagger for array in arrays))
            transfers.append(Transfer(table_for(self.decomposition), buffers, levels, table_for))
        if transfers:
            self.submit(ExchangeCall(tuple(transfers)))

    def _alike(self, arrays: Iterable[Array], user: str = "a gather") -> tuple[Buffer, ...]:
        sorts = {(array.space, array.buffer.kind, array.buffer.dtype) for array in arrays}
        if len(sorts) == 1:
            space, kind, dtype = sorts.pop()
            if space is self and kind in (Kind.VOLUME, Kind.SURFACE) and dtype.kind == "f":
                return tuple(array.buffer for array in arrays)
        raise StencilError(
            f"{user} takes real arrays of this Space, of one precision, all 2D or all 3D"
        )


def _threads_from_environment() -> int:
    first = os.environ.get("OMP_NUM_THREADS", "").split(",")[0].strip()
    return int(first) if first.isdecimal() else 0
