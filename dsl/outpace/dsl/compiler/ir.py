"""A lowered stencil as plain data: the portable part of GT4Py's OIR, which we check and print."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from outpace.dsl.compiler.annotations import Kind


@dataclass(frozen=True)
class Literal:
    value: bool | int | float
    dtype: str


@dataclass(frozen=True)
class Scalar:
    name: str
    dtype: str


@dataclass(frozen=True)
class Access:
    """A field or temporary at an offset. `shift` is a vertical offset that varies by point."""

    name: str
    dtype: str
    di: int = 0
    dj: int = 0
    dk: int = 0
    shift: Expression | None = None

    @property
    def is_sideways(self) -> bool:
        return bool(self.di or self.dj)

    @property
    def is_vertical(self) -> bool:
        return bool(self.dk) or self.shift is not None


@dataclass(frozen=True)
class Apply:
    """An operator or function by its GTScript name, or "negate", "cast" or "select"."""

    function: str
    arguments: tuple[Expression, ...]
    dtype: str


Expression: TypeAlias = Literal | Scalar | Access | Apply


@dataclass(frozen=True, eq=False)
class Assign:
    target: Access
    value: Expression


@dataclass(frozen=True, eq=False)
class If:
    condition: Expression
    body: Block
    orelse: Block = ()


@dataclass(frozen=True, eq=False)
class While:
    condition: Expression
    body: Block


Statement: TypeAlias = Assign | If | While
Block: TypeAlias = tuple[Statement, ...]


class Bound(NamedTuple):
    """A level, counted from the top of the domain or from below its bottom."""

    from_end: bool
    offset: int

    def level(self, count: int) -> int:
        return min(max(self.offset + count * self.from_end, 0), count)


@dataclass(frozen=True)
class Section:
    """One interval of one computation. `order` is "parallel", "forward" or "backward"."""

    order: str
    start: Bound
    end: Bound
    body: Block


@dataclass(frozen=True)
class Kernel:
    name: str
    fields: dict[str, tuple[Kind, str]]
    scalars: dict[str, str]
    temporaries: dict[str, str]
    sections: tuple[Section, ...]


def terms(expression: Expression) -> Iterator[Expression]:
    """An expression and all that it is made of."""
    yield expression
    if isinstance(expression, Apply):
        for argument in expression.arguments:
            yield from terms(argument)
    elif isinstance(expression, Access) and expression.shift is not None:
        yield from terms(expression.shift)


def blocks(statement: Statement) -> tuple[Block, ...]:
    if isinstance(statement, Assign):
        return ()
    return (statement.body, statement.orelse) if isinstance(statement, If) else (statement.body,)


def statements(block: Iterable[Statement]) -> Iterator[Statement]:
    """Every statement in order, nested ones included."""
    for statement in block:
        yield statement
        for inner in blocks(statement):
            yield from statements(inner)


def own_terms(statement: Statement) -> Iterator[Expression]:
    """What a statement evaluates itself, without the statements nested in it."""
    if isinstance(statement, Assign):
        yield from terms(statement.value)
        if statement.target.shift is not None:
            yield from terms(statement.target.shift)
    else:
        yield from terms(statement.condition)


def own_reads(statement: Statement) -> list[Access]:
    return [term for term in own_terms(statement) if isinstance(term, Access)]


def reads(block: Iterable[Statement]) -> list[Access]:
    return [access for statement in statements(block) for access in own_reads(statement)]


def writes(block: Iterable[Statement]) -> list[Access]:
    return [s.target for s in statements(block) if isinstance(s, Assign)]
