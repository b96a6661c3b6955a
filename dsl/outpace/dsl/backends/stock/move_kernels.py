"""The two SDFGs that move data on every stock backend: a gather, and a copy of a whole array."""

from __future__ import annotations

import copy
from collections.abc import Mapping

from outpace.dsl.backends.stock import dace_code
from outpace.dsl.backends.stock.entry import arguments, entry_point
from outpace.dsl.compiler.annotations import Kind

_BLOCK = (128, 1, 1)

_WEIGHTED_SUM = """
row = _starts[point]
total = _weights[row] * _source[_sources[row] + level * source_step]
while row + 1 < _starts[point + 1]:
    row = row + 1
    total = total + _weights[row] * _source[_sources[row] + level * source_step]
_target[_targets[point] + level * target_step] = total
"""


def gather_source(dtype: str, on_gpu: bool) -> str:
    """Each target becomes the sum of its rows, which run from its start to the next one's."""
    tables = dict.fromkeys(("targets", "starts", "sources"), "int64")
    return _source(
        {"target": dtype, "source": dtype, "weights": dtype, **tables},
        ("points", "levels", "target_step", "source_step"),
        {"level": "0:levels", "point": "0:points"},
        _WEIGHTED_SUM,
        on_gpu,
    )


def copy_source(on_gpu: bool) -> str:
    """Eight bytes at a time. With a step of 0 it fills the target."""
    return _source(
        {"target": "int64", "source": "int64"},
        ("words", "source_step"),
        {"word": "0:words"},
        "_target[word] = _source[word * source_step]",
        on_gpu,
    )


def _source(
    arrays: Mapping[str, str],
    scalars: tuple[str, ...],
    ranges: dict[str, str],
    code: str,
    on_gpu: bool,
) -> str:
    import dace

    block = _BLOCK if on_gpu else None
    storage = dace.StorageType.GPU_Global if on_gpu else dace.StorageType.Default
    schedule = dace.ScheduleType.GPU_Device if on_gpu else dace.ScheduleType.CPU_Multicore
    values = arguments(
        {name: (Kind.TABLE, dtype) for name, dtype in arrays.items()},
        dict.fromkeys(scalars, "int64"),
    )
    with dace_code.settings():
        sdfg = dace.SDFG("move")
        for name in (*scalars, "size"):
            sdfg.add_symbol(name, dace.int64)
        for name, dtype in arrays.items():
            sdfg.add_array(name, [dace.symbol("size", dace.int64)], getattr(dace, dtype), storage)
        # The tables decide which points are used, so every memlet is dynamic.
        inputs = {f"_{name}": dace.Memlet(f"{name}[0:size]", dynamic=True) for name in arrays}
        outputs = {"_target": inputs.pop("_target")}
        state = sdfg.add_state()
        state.add_mapped_tasklet(
            "move", ranges, inputs, code, outputs, schedule, external_edges=True, propagate=False
        )
        for edge in state.edges():  # unpropagated, two edges share a memlet, which is invalid
            edge.data = copy.deepcopy(edge.data)
        generated, call = dace_code.translate(sdfg, values | {"size": "0"}, block)
    return generated + entry_point(call)
