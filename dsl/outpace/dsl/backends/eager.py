"""Run operations one at a time, patch by patch, on GT4Py's numpy backend."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from outpace.dsl.build.variant import Variant
from outpace.dsl.compiler.annotations import Kind
from outpace.dsl.runtime.context import Context
from outpace.dsl.runtime.mail import Mail, crosses_processes
from outpace.dsl.runtime.operations import (
    ExchangeCall,
    GatherCall,
    HostCall,
    Leaf,
    Operation,
    Reduction,
    Repeat,
    StencilCall,
)
from outpace.dsl.runtime.placement import REACH, Placement
from outpace.dsl.runtime.reductions import reduce_on_host
from outpace.dsl.runtime.storage import NAN_BYTE
from outpace.dsl.runtime.traffic import transfers
from outpace.util.mesh.gather import Gather, Points


class EagerExecutor:
    def __init__(self, context: Context) -> None:
        self._context = context

    def product(self, variant: Variant) -> Path:
        return variant.cached("numpy", ".py")

    def make(self, variant: Variant, path: Path) -> None:
        """GT4Py's optimisations are left out: they slow NumPy, and fail on variable K offsets."""
        from gt4py.cartesian.gtc import numpy as backend

        npir = backend.ScalarsToTemporaries().visit(backend.OirToNpir().visit(variant.oir()))
        path.write_text(backend.NpirCodegen.apply(npir, ignore_np_errstate=True), encoding="utf-8")

    def prepare(self, operations: Sequence[Operation]) -> _Replay:
        return _Replay(self._context, self.product, operations)


@cache
def _load(path: Path) -> Callable[..., None]:
    module: dict[str, Any] = {}
    exec(compile(path.read_text(encoding="utf-8"), str(path), "exec"), module)
    function: Callable[..., None] = module["run"]
    return function


class _Replay:
    def __init__(
        self, context: Context, product: Callable[[Variant], Path], operations: Sequence[Operation]
    ) -> None:
        self._context, self._product = context, product
        self._operations = operations
        self._placement = Placement(context, operations)

    def __call__(self) -> None:
        for operation in self._unrolled(self._operations):
            self._apply(operation)

    def profile(self) -> dict[Leaf, tuple[float, int]]:
        costs: dict[Leaf, tuple[float, int]] = {}
        for operation in self._unrolled(self._operations):
            start = time.perf_counter()
            self._apply(operation)
            seconds, traffic = costs.get(operation, (0.0, 0))
            traffic += sum(transfers(operation, self._context.geometry).values())
            costs[operation] = seconds + time.perf_counter() - start, traffic
        return costs

    def _unrolled(self, operations: Sequence[Operation]) -> Iterator[Leaf]:
        for operation in operations:
            for memory in self._placement.to_poison(operation):
                memory[:] = NAN_BYTE
            if isinstance(operation, Repeat):
                for _ in operation.passes(self._context.device):
                    yield from self._unrolled(operation.body)
            else:
                yield operation

    def _apply(self, operation: Leaf) -> None:
        match operation:
            case StencilCall():
                self._stencil(operation)
            case GatherCall():
                _gather(
                    operation.table, self._placement.columns(operation.buffers, operation.levels)
                )
            case ExchangeCall():
                self._exchange(operation)
            case Reduction():
                source = self._placement.view(operation.source)
                reduce_on_host(operation, source)
            case HostCall():
                operation.callback()

    def _stencil(self, call: StencilCall) -> None:
        footprint, box = call.variant.footprint, call.box
        corner = (box.i + REACH, box.j + REACH, box.k)
        origins = {Kind.SURFACE: corner[:2], Kind.PROFILE: corner[2:]}
        buffers = dict(zip(footprint.fields, call.buffers, strict=True))
        views = {name: self._placement.view(buffer) for name, buffer in buffers.items()}
        run = partial(
            _load(self._product(call.variant)),
            _domain_=box[3:],
            _origin_={name: origins.get(buffer.kind, corner) for name, buffer in buffers.items()},
            **{
                name: cell.astype(call.variant.parameters[name].dtype)[0]
                for name, cell in zip(footprint.scalars, call.cells, strict=True)
            },
        )
        for patch in range(self._context.geometry.patches):
            run(**{name: view[patch] for name, view in views.items()})

    def _exchange(self, call: ExchangeCall) -> None:
        fields = {t: self._placement.columns(t.buffers, range(t.levels)) for t in call.transfers}
        mail = None
        if crosses_processes(call):
            mail = Mail(call, self._context.decomposition.comm, self._context.pool)
            for transfer, message, values in mail.outgoing:
                values[...] = _read(fields[transfer], message.points).T
            mail.start()
        for transfer in call.transfers:
            _gather(transfer.table.local, fields[transfer])
        if mail:
            mail.wait()
            for transfer, message, values in mail.incoming:
                _write(fields[transfer], message.points, (values * message.sign).T)


def _index(points: Points, chosen: np.ndarray) -> tuple[np.ndarray, ...]:
    return points.patch[chosen], points.i[chosen] + REACH, points.j[chosen] + REACH


def _read(fields: Sequence[np.ndarray], points: Points) -> np.ndarray:
    values = np.empty((len(points.i), fields[0].shape[-1]), fields[0].dtype)
    for number, field in enumerate(fields):
        chosen = points.field == number
        values[chosen] = field[_index(points, chosen)]
    return values


def _write(fields: Sequence[np.ndarray], points: Points, values: np.ndarray) -> None:
    for number, field in enumerate(fields):
        chosen = points.field == number
        field[_index(points, chosen)] = values[chosen]


def _gather(table: Gather, fields: Sequence[np.ndarray]) -> None:
    terms = _read(fields, table.source) * table.weight.astype(fields[0].dtype)[:, None]
    _write(fields, table.target, np.full_like(terms, -0.0))
    for number, field in enumerate(fields):
        chosen = table.target.field == number
        np.add.at(field, _index(table.target, chosen), terms[chosen])
