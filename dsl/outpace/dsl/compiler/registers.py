"""Decide which values of a stage stay in registers, and where they are loaded and stored."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from outpace.dsl.compiler import ir
from outpace.dsl.compiler.stages import Stage

Scope: TypeAlias = tuple[tuple[ir.Statement, int], ...]
"""A block of a stage, as the statements that enclose it and the branch taken in each."""


class Touch(NamedTuple):
    access: ir.Access
    scope: Scope
    is_write: bool


@dataclass
class Register:
    """A variable that stands for one point of a field or temporary throughout the block `home`."""

    access: ir.Access
    home: Scope
    loaded: bool
    stored: bool


def plan(
    kernel: ir.Kernel, stages: Sequence[Stage]
) -> tuple[list[str], dict[Stage, list[Register]]]:
    """The temporaries that need memory, and the registers of each stage."""
    touches = {stage: list(_touches(stage.body, ())) for stage in stages}
    shifted = {
        touch.access.name
        for found in touches.values()
        for touch in found
        if touch.access.is_sideways or touch.access.is_vertical
    }
    # Walking backwards: the names that a later stage takes from an earlier one.
    wanted_later: dict[Stage, set[str]] = {}
    wanted = shifted | set(kernel.fields)
    for stage in reversed(stages):
        wanted_later[stage] = wanted
        wanted = wanted | {access.name for access in flow(stage.body)[0]}

    in_memory = set(kernel.fields) | shifted
    registers = {}
    for stage in stages:
        registers[stage] = list(_registers(stage, touches[stage], in_memory, wanted_later[stage]))
        in_memory |= {register.access.name for register in registers[stage] if register.stored}
    return [name for name in kernel.temporaries if name in in_memory], registers


def _registers(
    stage: Stage, touches: Sequence[Touch], in_memory: set[str], wanted_later: set[str]
) -> Iterator[Register]:
    searched = {touch.access.name for touch in touches if touch.access.shift is not None}
    by_point: dict[ir.Access, list[Touch]] = defaultdict(list)
    for touch in touches:
        if touch.access.name not in searched:  # these could be any level, so they stay in memory
            by_point[touch.access].append(touch)
    flows: dict[Scope, tuple[set[ir.Access], set[ir.Access]]] = {}
    for access, found in by_point.items():
        is_written = any(touch.is_write for touch in found)
        if not is_written and access.name in in_memory:
            continue
        stored = is_written and access.name in wanted_later
        home = _common([touch.scope for touch in found if touch.is_write or not stored])
        if home not in flows:
            flows[home] = flow(ir.blocks(home[-1][0])[home[-1][1]] if home else stage.body)
        exposed, assigned = (access in part for part in flows[home])
        loops = [depth for depth, (owner, _) in enumerate(home) if isinstance(owner, ir.While)]
        if exposed and loops and not stored:  # it may come from the loop's previous pass
            home = home[: loops[0]]
        loaded = (stored and (exposed or not assigned)) or (exposed and access.name in in_memory)
        yield Register(access, home, loaded, stored)


def _touches(block: ir.Block, scope: Scope) -> Iterator[Touch]:
    for statement in block:
        for access in ir.own_reads(statement):
            yield Touch(access, scope, False)
        if isinstance(statement, ir.Assign):
            yield Touch(statement.target, scope, True)
        for branch, inner in enumerate(ir.blocks(statement)):
            yield from _touches(inner, (*scope, (statement, branch)))


def flow(block: ir.Block) -> tuple[set[ir.Access], set[ir.Access]]:
    """What a block may read before it writes it, and what it is sure to write."""
    exposed: set[ir.Access] = set()
    assigned: set[ir.Access] = set()
    for statement in block:
        inner = [flow(part) for part in ir.blocks(statement)]
        exposed |= set(ir.own_reads(statement)).union(*(part[0] for part in inner)) - assigned
        if isinstance(statement, ir.Assign):
            assigned.add(statement.target)
        elif isinstance(statement, ir.If):
            assigned |= inner[0][1] & inner[1][1]
    return exposed, assigned


def _common(scopes: Sequence[Scope]) -> Scope:
    depth = 0
    for steps in zip(*scopes, strict=False):
        if len(set(steps)) > 1:
            break
        depth += 1
    return scopes[0][:depth]
