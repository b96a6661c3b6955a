"""Run GT4Py's front end on a stencil, and keep what it gives."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from types import FunctionType
from typing import Any

from outpace.dsl.compiler import ir
from outpace.dsl.compiler.annotations import Kind, ParameterType
from outpace.dsl.errors import StencilError

_CASTS = ("int32", "int64", "float32", "float64")
_CONDITION = re.compile(r"mask_\d{6,}")


def to_oir(
    definition: FunctionType,
    parameters: Mapping[str, ParameterType],
    externals: Mapping[str, Any],
    precision: int,
) -> Any:
    """Parse, type and check a definition. None of GT4Py's optimisations is applied."""
    from gt4py.cartesian.definitions import BuildOptions
    from gt4py.cartesian.gtc.gtir_to_oir import GTIRToOIR
    from gt4py.cartesian.gtc.passes.gtir_pipeline import GtirPipeline
    from gt4py.cartesian.stencil_builder import StencilBuilder

    # GT4Py keeps its notes on the function itself, so each variant gets a copy.
    typed = FunctionType(
        definition.__code__, definition.__globals__, closure=definition.__closure__
    )
    typed.__annotations__ = {name: kind.for_gt4py() for name, kind in parameters.items()}
    options = BuildOptions(
        name=definition.__name__,
        module=definition.__module__,
        literal_float_precision=precision,
        literal_int_precision=32,
    )
    try:
        builder = StencilBuilder(typed, options=options).with_externals(dict(externals))
        pipeline: GtirPipeline = builder.gtir_pipeline
        return GTIRToOIR().visit(pipeline.apply(pipeline.steps()))
    except Exception as error:
        place: Any = getattr(error, "loc", None)
        where = f" (line {place.line} of {place.scope})" if hasattr(place, "scope") else ""
        raise StencilError(
            f"stencil {definition.__name__}: {error}{where} [{type(error).__name__}]"
        ) from error


def to_kernel(oir: Any, parameters: Mapping[str, ParameterType]) -> ir.Kernel:
    """Copy an OIR, refusing the constructs that only some of GT4Py's backends can run."""
    try:
        for temporary in oir.declarations:
            if not all(temporary.dimensions) or temporary.data_dims:
                raise _NotPortable(f"the temporary {temporary.name}, which is not plain 3D,")
        sections = tuple(
            ir.Section(
                loop.loop_order.value,
                _bound(section.interval.start),
                _bound(section.interval.end),
                _block(s for step in section.horizontal_executions for s in step.body),
            )
            for loop in oir.vertical_loops
            for section in loop.sections
        )
    except _NotPortable as error:
        raise StencilError(f"stencil {oir.name}: {error} does not run on every backend") from None
    used = {str(p.name): parameters[p.name] for p in oir.params}
    assigned = {access.name for section in sections for access in ir.writes(section.body)}
    return ir.Kernel(
        str(oir.name),
        {name: (p.kind, p.dtype) for name, p in used.items() if p.kind is not Kind.SCALAR},
        {name: p.dtype for name, p in used.items() if p.kind is Kind.SCALAR},
        {str(t.name): _dtype(t) for t in oir.declarations if t.name in assigned},
        sections,
    )


class _NotPortable(Exception):
    pass


def _dtype(node: Any) -> str:
    return str(node.dtype.name.lower())


def _bound(bound: Any) -> ir.Bound:
    if type(bound).__name__ != "AxisBound":
        raise _NotPortable("an interval with a run-time bound (use `on=domain.levels(...)`)")
    return ir.Bound(bound.level.value == "end", int(bound.offset))


def _block(nodes: Iterable[Any]) -> ir.Block:
    """The OIR spells `if` as a stored condition and two masked blocks; this joins them again."""
    block: list[ir.Statement] = []
    open_mask: ir.Expression | None = None
    for node in nodes:
        mask = None
        match type(node).__name__:
            case "AssignStmt":
                target = _expression(node.left)
                if not isinstance(target, ir.Access):
                    raise _NotPortable(f"assigning to the scalar {node.left.name}")
                block.append(ir.Assign(target, _expression(node.right)))
            case "While":
                block.append(ir.While(_expression(node.cond), _block(node.body)))
            case "MaskStmt":
                mask, body = _expression(node.mask), _block(node.body)
                last = block[-1] if block else None
                if open_mask and mask == ir.Apply("not", (open_mask,), "bool"):
                    assert isinstance(last, ir.If)
                    block[-1], mask = ir.If(last.condition, last.body, body), None
                elif (
                    isinstance(last, ir.Assign)
                    and last.target == mask
                    and _CONDITION.fullmatch(last.target.name)
                ):
                    block[-1] = ir.If(last.value, body)
                else:
                    block.append(ir.If(mask, body))
            case _:
                raise _NotPortable("a horizontal region (select with a Mask)")
        open_mask = mask
    return tuple(block)


def _expression(node: Any) -> ir.Expression:
    dtype = _dtype(node)

    def apply(function: str, *arguments: Any) -> ir.Apply:
        return ir.Apply(function, tuple(map(_expression, arguments)), dtype)

    match type(node).__name__:
        case "Literal":
            text = str(getattr(node.value, "value", node.value))
            if dtype == "bool":
                return ir.Literal(text.lower() == "true", dtype)
            return ir.Literal(float(text) if dtype.startswith("float") else int(text), dtype)
        case "ScalarAccess":
            return ir.Scalar(str(node.name), dtype)
        case "FieldAccess":
            offset, name = node.offset, str(node.name)
            if type(offset).__name__ == "CartesianOffset":
                return ir.Access(name, dtype, offset.i, offset.j, offset.k)
            if type(offset).__name__ == "VariableKOffset":
                return ir.Access(name, dtype, shift=_expression(offset.k))
            raise _NotPortable(f"`{name}.at(K=...)` (read `{name}[0, 0, wanted - level]`)")
        case "UnaryOp":
            if node.op.value == "+":
                return _expression(node.expr)
            return apply("negate" if node.op.value == "-" else "not", node.expr)
        case "BinaryOp":
            return apply(node.op.value, node.left, node.right)
        case "TernaryOp":
            return apply("select", node.cond, node.true_expr, node.false_expr)
        case "Cast":
            return apply("cast", node.expr)
        case "NativeFuncCall":
            return apply("cast" if node.func.value in _CASTS else node.func.value, *node.args)
    raise _NotPortable("the K index (pass `space.level`)")
