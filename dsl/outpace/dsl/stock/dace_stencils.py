"""A stencil as an SDFG, through GT4Py's schedule tree, for dace:cpu and dace:gpu."""

from __future__ import annotations

from collections import defaultdict
from typing import Any

from outpace.dsl.annotations import Kind
from outpace.dsl.stock import dace_code, passes
from outpace.dsl.stock.dace_code import Block
from outpace.dsl.stock.entry import C_TYPES, arguments, entry_point
from outpace.dsl.variant import Variant

_SYMBOLS = {
    "__I": "frame.ni",
    "__J": "frame.nj",
    "__K": "frame.nk",
    "__row": "frame.volume_j",
    "__plane": "frame.volume_k",
}


def source(variant: Variant, block: Block | None) -> str:
    """CUDA if there is a `block`. Arrays have unit stride along i, and any size."""
    arrays, scalars = passes.parameters(variant)
    stencil = passes.prepared(variant)
    stencil.name = "stencil"
    values = arguments(arrays, scalars) | _SYMBOLS
    with dace_code.settings(block):
        tree = _loop_tree(stencil, on_gpu=block is not None)
        for name, (kind, _) in arrays.items():
            _share_strides(tree, name, kind)
            if kind in (Kind.VOLUME, Kind.SURFACE):
                i, j, _ = tree.shift[name].values()
                values[name] += f" - {i} - {j} * frame.volume_j"
        used = "0"
        for temporary in stencil.declarations:
            ctype = C_TYPES[temporary.dtype.name.lower()]
            start = f"static_cast<char*>(arrays[{len(arrays)}]) + {used}"
            values[temporary.name] = f"reinterpret_cast<{ctype}*>({start})"
            used += f" + {_move_to_workspace(tree, temporary.name)}"
        code, call = dace_code.translate(_to_sdfg(tree, on_gpu=block is not None), values)
    return code + entry_point(call, used)


def _loop_tree(stencil: Any, on_gpu: bool) -> Any:
    import dace
    from gt4py.cartesian.gtc.dace.oir_to_treeir import OIRToTreeIR

    # Its constructor would run the front end again, to learn these three things.
    lowering = OIRToTreeIR.__new__(OIRToTreeIR)
    lowering._device_type = dace.DeviceType.GPU if on_gpu else dace.DeviceType.CPU
    lowering._api_signature = stencil.params
    lowering._k_bounds = defaultdict(lambda: (0, 0))
    tree = lowering.visit(stencil)
    tree.symbols = dict.fromkeys(_SYMBOLS, dace.int32)
    return tree


def _share_strides(tree: Any, name: str, kind: Kind) -> None:
    """Give an array the strides that all of its kind share."""
    import dace

    row, plane = dace.symbol("__row"), dace.symbol("__plane")
    strides = {
        Kind.VOLUME: (1, row, plane),
        Kind.SURFACE: (1, row),
        Kind.PROFILE: (1,),
        Kind.TABLE: (0, 0, 1),
    }[kind]
    old = tree.containers[name]
    tree.containers[name] = dace.data.Array(
        old.dtype, old.shape, strides=strides, storage=old.storage
    )


def _move_to_workspace(tree: Any, name: str) -> str:
    """Make a temporary an argument, so that nothing is allocated. Gives C++ for its bytes."""
    import dace

    old = tree.containers[name]
    ni, nj, _ = old.shape
    tree.containers[name] = dace.data.Array(
        old.dtype, old.shape, strides=(1, ni, ni * nj), storage=old.storage
    )
    size = "8 * " + " * ".join(f"({length})" for length in old.shape)
    for symbol, value in _SYMBOLS.items():
        size = size.replace(symbol, value)
    return size


def _to_sdfg(tree: Any, on_gpu: bool) -> Any:
    from gt4py.cartesian.gtc.dace.treeir_to_stree import TreeIRToScheduleTree

    root = TreeIRToScheduleTree().visit(tree)
    schedule = _schedule_for_gpu if on_gpu else _schedule_for_cpu
    _in_order(root, [scope for loop in root.children for scope in schedule(loop)])
    return root.as_sdfg(validate=False, simplify=False)


def _in_order(parent: Any, scopes: list[Any]) -> None:
    """A state for each. Left in one, DaCe joins them by a copy of a whole array onto itself."""
    from dace.sdfg.analysis.schedule_tree.treenodes import StateBoundaryNode

    parent.children = [node for scope in scopes for node in (StateBoundaryNode(), scope)][1:]
    for child in parent.children:
        child.parent = parent


def _schedule_for_cpu(vertical: Any) -> list[Any]:
    """Threads share the levels if they can, and otherwise the rows."""
    import dace
    from dace.sdfg.analysis.schedule_tree.treenodes import MapScope

    if isinstance(vertical, MapScope):
        for horizontal in vertical.children:
            horizontal.node.map.schedule = dace.ScheduleType.Sequential
    _in_order(vertical, vertical.children)
    return [vertical]


def _schedule_for_gpu(vertical: Any) -> list[Any]:
    """One kernel for each stage, so that none has to wait for all of its blocks."""
    import dace
    from dace.sdfg.analysis.schedule_tree.treenodes import ForScope, MapScope

    stages = list(vertical.children)
    if isinstance(vertical, MapScope):
        levels = vertical.node.map
        for stage in stages:
            points = stage.node.map
            points.params = [*levels.params, *points.params]
            points.range = dace.subsets.Range([*levels.range, *points.range])
        return stages
    if len(stages) > 1:  # they may depend on each other at every level, so the host sweeps
        _in_order(vertical, stages)
        return [vertical]
    sweep = ForScope(loop=vertical.loop, children=list(stages[0].children), parent=stages[0])
    for child in sweep.children:
        child.parent = sweep
    stages[0].children = [sweep]
    return stages
