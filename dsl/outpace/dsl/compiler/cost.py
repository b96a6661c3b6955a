"""Roughly what statements cost, counted in additions."""

from __future__ import annotations

from outpace.dsl.compiler import ir

_LARGEST_WHOLE_POWER = 8
_COSTS = {"/": 6, "sqrt": 8, "exp": 20, "log": 25, "log10": 25, "pow": 50}
_GATHER_COST = 25


def cost(block: ir.Block, skipping: bool = False) -> int:
    """With `skipping`, only what is done if no branch is taken."""
    total = 0
    for statement in block:
        total += isinstance(statement, ir.Assign)
        if not skipping:
            total += sum(map(cost, ir.blocks(statement)))
        for term in ir.own_terms(statement):
            if isinstance(term, ir.Apply):
                total += 1 if whole_power(term) is not None else _COSTS.get(term.function, 1)
            elif isinstance(term, ir.Access) and term.shift is not None:
                total += _GATHER_COST
    return total


def whole_power(term: ir.Apply) -> int | None:
    """The exponent of a power that every backend of ours computes by multiplying."""
    if term.function == "pow" and isinstance(exponent := term.arguments[1], ir.Literal):
        if 0 <= exponent.value <= _LARGEST_WHOLE_POWER and exponent.value % 1 == 0:
            return int(exponent.value)
    return None
