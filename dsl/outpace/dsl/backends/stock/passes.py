"""Prepare a stencil's OIR for GT4Py's code generators."""

from __future__ import annotations

import pickle
from pathlib import Path
from typing import Any

from outpace.dsl.build import cache
from outpace.dsl.build.variant import Variant
from outpace.dsl.compiler.annotations import Kind

_LEVEL = "outpace_level"
"""The profile 0, 1, 2, ... from the top of the domain, which bounds the variable offsets."""


def searched(variant: Variant) -> tuple[str, ...]:
    """The fields and temporaries that are used at a K offset which varies by point."""
    path = variant.cached(_folder(), ".pickle")
    with cache.ensure(path, lambda target: _prepare(variant, target)).open("rb") as file:
        names: tuple[str, ...] = pickle.load(file)
    return names


def prepared(variant: Variant) -> Any:
    """The OIR with merged loops, scalar temporaries and bounded offsets."""
    searched(variant)
    with variant.cached(_folder(), ".pickle").open("rb") as file:
        return [pickle.load(file) for _ in range(2)][-1]


def parameters(variant: Variant) -> tuple[dict[str, tuple[Kind, str]], dict[str, str]]:
    """The kind and type of each array, and the type of each scalar, in the order of a call."""
    footprint, types, names = variant.footprint, variant.parameters, searched(variant)
    arrays = {name: (types[name].kind, types[name].dtype) for name in footprint.fields}
    scalars = {name: types[name].dtype for name in footprint.scalars}
    if names:
        arrays[_LEVEL] = Kind.PROFILE, "int32"
    scalars |= {bound: "int32" for name in names for bound in _bounds(name)}
    return {in_code(n): arrays[n] for n in arrays}, {in_code(n): scalars[n] for n in scalars}


def in_code(name: str) -> str:
    """Generated code has a prefix on every name, so that none is a word of C++ or of SymPy."""
    return f"v_{name}"


def _bounds(name: str) -> tuple[str, str]:
    """The scalars that hold the first and the last level of `name`, from the domain's top."""
    return f"outpace_first_{name}", f"outpace_last_{name}"


def _folder() -> str:
    return f"prepared/{cache.source_digest('backends/stock/passes.py')}"


def _prepare(variant: Variant, path: Path) -> None:
    """Of GT4Py's passes, those that recompute temporaries or move conditions are left out."""
    from gt4py.cartesian.gtc.passes.oir_optimizations import (
        horizontal_execution_merging,
        temporaries,
        vertical_loop_merging,
    )

    stencil = variant.oir()
    names = _bound_offsets(stencil)
    _prefix_names(stencil)
    for step in (
        vertical_loop_merging.AdjacentLoopMerging,
        horizontal_execution_merging.HorizontalExecutionMerging,
        temporaries.WriteBeforeReadTemporariesToScalars,
    ):
        stencil = step().visit(stencil)
    stencil = temporaries.TemporariesToScalarsBase().visit(stencil, tmps_to_replace=_local(stencil))
    path.write_bytes(pickle.dumps(names) + pickle.dumps(stencil))


def _local(stencil: Any) -> set[str]:
    """The temporaries that one stage alone uses, and at no offset.

    GT4Py's own choice of them includes those that a sweep carries, and then fails.
    """
    from gt4py.cartesian.gtc import oir

    stages: dict[str, set[int]] = {temporary.name: set() for temporary in stencil.declarations}
    for stage in stencil.walk_values().if_isinstance(oir.HorizontalExecution):
        for access in stage.walk_values().if_isinstance(oir.FieldAccess):
            if set(access.offset.to_dict().values()) != {0}:
                stages.pop(access.name, None)
            elif access.name in stages:
                stages[access.name].add(id(stage))
    return {name for name, users in stages.items() if len(users) <= 1}


def _prefix_names(stencil: Any) -> None:
    from gt4py.cartesian.gtc import oir

    named = stencil.walk_values().if_isinstance(oir.Decl, oir.FieldAccess, oir.ScalarAccess)
    for node in {id(node): node for node in named}.values():
        node.name = type(node.name)(in_code(node.name))


def _bound_offsets(stencil: Any) -> tuple[str, ...]:
    """Keep variable offsets inside their array, in place, as numpy and simd:cpu do.

    An offset computed from NaN would otherwise end the process, where it should give NaN.
    """
    from gt4py.cartesian.gtc import common, oir

    integer = common.DataType.INT32
    accesses = [
        access
        for access in stencil.walk_values().if_isinstance(oir.FieldAccess)
        if isinstance(access.offset, oir.VariableKOffset)
    ]

    def limited(offset: Any, function: Any, bound: str) -> Any:
        level = oir.FieldAccess(name=_LEVEL, offset=common.CartesianOffset.zero(), dtype=integer)
        limit = oir.ScalarAccess(name=bound, dtype=integer)
        reach = oir.BinaryOp(op=common.ArithmeticOperator.SUB, left=limit, right=level)
        if offset.dtype != integer:
            reach = oir.Cast(dtype=offset.dtype, expr=reach)
        return oir.NativeFuncCall(func=function, args=[offset, reach])

    for access in accesses:
        first, last = _bounds(access.name)
        offset = limited(access.offset.k, common.NativeFunction.MAX, first)
        access.offset = oir.VariableKOffset(k=limited(offset, common.NativeFunction.MIN, last))
    names = tuple(sorted({str(access.name) for access in accesses}))
    if names:
        stencil.params += [
            oir.FieldDecl(name=_LEVEL, dtype=integer, dimensions=(False, False, True)),
            *(oir.ScalarDecl(name=b, dtype=integer) for name in names for b in _bounds(name)),
        ]
    return names
