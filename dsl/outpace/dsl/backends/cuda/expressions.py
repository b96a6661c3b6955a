"""Print statements as C++ for one point, with the operations that `simd:cpu` does in each lane."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator

from outpace.dsl.compiler import ir
from outpace.dsl.compiler.cost import whole_power

_INFIX = {"and": "&", "or": "|", **{name: name for name in ("<", "<=", ">", ">=", "==", "!=")}}

#: A sum with a number at least this large is zero or normal, in either precision.
_NEVER_CANCELLED = 1.0e-20


def indent(lines: Iterable[str]) -> Iterator[str]:
    return (f"  {line}" for line in lines)


def guarded(condition: str, lines: Iterable[str]) -> Iterator[str]:
    yield from (f"if ({condition}) {{", *indent(lines), "}") if condition else lines


def plus(number: int, unit: str = "") -> str:
    """A term to append to a sum."""
    amount = f"{abs(number)} * {unit}".removeprefix("1 * ") if unit else abs(number)
    return f" {'-' if number < 0 else '+'} {amount}" if number else ""


class Statements:
    """A subclass says where values live."""

    def read(self, access: ir.Access) -> str:
        raise NotImplementedError

    def write(self, target: ir.Access, value: str) -> str:
        raise NotImplementedError

    def scalar(self, scalar: ir.Scalar) -> str:
        raise NotImplementedError

    def block(self, block: ir.Block) -> Iterator[str]:
        for statement in block:
            if isinstance(statement, ir.Assign):
                yield self.write(statement.target, self.value(statement.value))
                continue
            keyword = "if" if isinstance(statement, ir.If) else "while"
            yield f"{keyword} ({self.value(statement.condition)}) {{"
            yield from indent(self.block(statement.body))
            if isinstance(statement, ir.If) and statement.orelse:
                yield "} else {"
                yield from indent(self.block(statement.orelse))
            yield "}"

    def value(self, term: ir.Expression, dtype: str | None = None) -> str:
        if dtype not in (None, term.dtype):
            cast = f"{dtype}({self.value(term)})"
            return f"flushed({cast})" if (term.dtype, dtype) == ("float64", "float32") else cast
        if isinstance(term, ir.Literal):
            return _literal(term)
        if isinstance(term, ir.Scalar):
            return self.scalar(term)
        return self.read(term) if isinstance(term, ir.Access) else self._application(term)

    def _application(self, term: ir.Apply) -> str:
        function, first = term.function, term.arguments[0]
        if function == "cast":
            return self.value(first, term.dtype)
        if (exponent := whole_power(term)) is not None:
            return f"flushed(gtscript::whole_power<{exponent}>({self.value(first, term.dtype)}))"
        common = term.dtype if function == "pow" else None
        values = [self.value(argument, common) for argument in term.arguments]
        if function in _INFIX:
            return f"bool({values[0]} {_INFIX[function]} {values[1]})"
        if function in ("negate", "not"):
            return f"({'-' if function == 'negate' else '!'}{values[0]})"
        if function == "/" and not term.dtype.startswith("float"):
            function = "quotient"
        if function in ("+", "-", "*", "/"):
            return f"{'flushed' * _may_underflow(term)}({values[0]} {function} {values[1]})"
        call = f"gtscript::{function}({', '.join(values)})"
        return f"flushed({call})" if function in ("exp", "pow") else call


def _may_underflow(term: ir.Apply) -> bool:
    left, right = (abs(x.value) if isinstance(x, ir.Literal) else None for x in term.arguments)
    if term.function == "/":
        return right is None or right > 1
    least = 1 if term.function == "*" else _NEVER_CANCELLED
    return all(size is None or size < least for size in (left, right))


def _literal(literal: ir.Literal) -> str:
    value, dtype = literal.value, literal.dtype
    if math.isnan(value):
        return f"gtscript::not_a_number<{dtype}>()"
    if math.isinf(value):
        return f"({'-' * (value < 0)}gtscript::infinity<{dtype}>())"
    return f"{dtype}({repr(value).lower()})"
