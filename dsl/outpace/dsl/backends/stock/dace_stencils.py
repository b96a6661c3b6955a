"""A stencil as an SDFG, through GT4Py's schedule tree, for dace:cpu and dace:gpu."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from functools import partial
from typing import Any

from outpace.dsl.backends.stock import dace_code, passes
from outpace.dsl.backends.stock.dace_code import Block
from outpace.dsl.backends.stock.dace_schedule import to_sdfg
from outpace.dsl.backends.stock.entry import C_TYPES, arguments, entry_point
from outpace.dsl.build.variant import Variant
from outpace.dsl.compiler.annotations import Kind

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
    with dace_code.settings():
        tree, add_loops = _declare(stencil, on_gpu=block is not None)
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
        for name in passes.searched(variant):
            _drop_padding(tree, passes.in_code(name))
        add_loops()
        code, call = dace_code.translate(to_sdfg(tree, on_gpu=block is not None), values, block)
    # GTScript's floor gives a real number. DaCe's integer would overflow, and change a division.
    code = code.replace("dace::math::ifloor(", "std::floor(")
    return code + entry_point(call, used)


def _declare(stencil: Any, on_gpu: bool) -> tuple[Any, Callable[[], None]]:
    """GT4Py's loop tree with the arrays alone, and a function that then adds the loops."""
    import dace
    from gt4py.cartesian.gtc.dace.oir_to_treeir import OIRToTreeIR

    loops = []

    class Lowering(OIRToTreeIR):
        def __init__(self) -> None:
            # GT4Py's constructor would run the front end again, to learn these three things.
            self._device_type = dace.DeviceType.GPU if on_gpu else dace.DeviceType.CPU
            self._api_signature = stencil.params
            self._k_bounds: Any = defaultdict(lambda: (0, 0))

        def visit_VerticalLoop(self, node: Any, ctx: Any) -> None:
            loops.append(partial(super().visit_VerticalLoop, node, ctx))

    def add_loops() -> None:
        for loop in loops:
            loop()

    tree = Lowering().visit(stencil)
    tree.symbols = dict.fromkeys(_SYMBOLS, dace.int32)
    return tree, add_loops


def _drop_padding(tree: Any, name: str) -> None:
    """GT4Py finds the axes of an array with a variable K offset by these exact sizes."""
    import dace

    sizes = zip(("__I", "__J", "__K"), tree.dimensions[name], strict=True)
    tree.containers[name].shape = [dace.symbol(size) for size, has_axis in sizes if has_axis]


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
