"""How many bytes an operation moves, for setting its time against the machine's bandwidth."""

from outpace.dsl.compiler.annotations import Kind
from outpace.dsl.runtime.operations import ExchangeCall, Leaf, Reduction, StencilCall
from outpace.dsl.runtime.storage import Buffer, Geometry


def transfers(operation: Leaf, geometry: Geometry) -> dict[tuple[Buffer, str], int]:
    """Bytes of each 3D array that go "in" to the cache or "out" of it.

    An array that is written counts both ways, since the CPU fetches a line before it changes it.
    """
    moved = {}
    if isinstance(operation, StencilCall):
        points = geometry.patches * operation.box.ni * operation.box.nj * operation.box.nk
        for name, use in operation.variant.footprint.fields.items():
            buffer = operation.arguments[name]
            if buffer.kind is Kind.VOLUME:
                for way in ("in", "out") if use.written else ("in",):
                    moved[buffer, way] = points * buffer.dtype.itemsize
    elif isinstance(operation, Reduction) and operation.source.kind is Kind.VOLUME:
        points = geometry.patches * operation.box.ni * operation.box.nj * operation.box.nk
        moved[operation.source, "in"] = points * operation.source.dtype.itemsize
    elif isinstance(operation, ExchangeCall):
        for transfer in operation.transfers:
            table, buffer = transfer.table, transfer.buffers[0]
            points = len(table.local.weight) + sum(len(m.sign) for m in table.receives)
            for way in ("in", "out"):
                moved[buffer, way] = points * transfer.levels * buffer.dtype.itemsize
    return moved
