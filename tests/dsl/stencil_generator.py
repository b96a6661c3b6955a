"""Writes random, valid GTScript from a seed.

Variables come in tiers, and a statement writes one tier. It may read lower tiers at horizontal
offsets, which keeps every stencil free of races. All arithmetic is exactly rounded, so backends
must agree to the bit; exp, log and powers go only to the output `smooth`, which nothing reads.
"""

import itertools
import random
from dataclasses import dataclass, replace

HEADER = """\
from gt4py.cartesian.gtscript import *
from outpace.dsl import *


@stencil
def generated(
    a: Field, b: Field, wide: Field64, count: IntField, searched: Field, plane: Surface,
    mask: Mask, profile: Profile, level: IntProfile, table: Table,
    out: Field, wide_out: Field64, count_out: IntField, plane_out: Surface, smooth: Field64,
    rate: Real, wide_rate: Real64, last: Int, switch: Bool,
):
"""
TABLE_SIZE = 9
MIN_LEVELS = 4

INPUTS = {"a": "real", "b": "real", "wide": "real", "count": "int"}
TEMPORARIES = (
    {"first": "real", "first_count": "int"},
    {"second": "real", "second_flag": "bool"},
    {"local": "real", "local_count": "int", "local_flag": "bool"},
)
OUTPUTS = {"out": "real", "wide_out": "real", "count_out": "int"}
TOP_TIER = len(TEMPORARIES) - 1

# Ways to split the levels, with the K offsets that stay inside the domain in each part.
INTERVALS = (
    {"...": (0,)},
    {"0, 1": (0, 1, 2), "1, None": (-1, 0)},
    {"0, -1": (0, 1), "-1, None": (-2, -1, 0)},
    {"0, 1": (0, 1), "1, -1": (-1, 0, 1), "-1, None": (-1, 0)},
    {"2, None": (-2, -1, 0)},
    {"1, -1": (-1, 0, 1)},
)


@dataclass(frozen=True)
class Place:
    """What a statement may do where it stands."""

    tier: int
    sweep: bool = False
    vertical_offsets: tuple[int, ...] = (0,)
    written_tiers: tuple[int, ...] = (0, 1, 2)
    declaring: bool = False
    initializing: bool = False


class _Writer:
    def __init__(self, seed, sideways_in_sweeps):
        self.sideways_in_sweeps = sideways_in_sweeps
        self.random = random.Random(seed)
        self.numbers = itertools.count()

    def pick(self, *choices):
        """One of the choices; a callable one is evaluated only if it is picked."""
        choice = self.random.choice(choices)
        return choice() if callable(choice) else choice

    def access(self, kind, place):
        tiers = {name: -1 for name in INPUTS if INPUTS[name] == kind}
        for tier, names in enumerate(TEMPORARIES[: place.tier + (not place.initializing)]):
            if tier == TOP_TIER:
                names = names | OUTPUTS
            tiers |= {name: tier for name in names if names[name] == kind}
        if not tiers:
            return "mask"
        name = self.pick(*tiers)
        di, dj = (self.pick(-1, 0, 0, 1) if tiers[name] < place.tier else 0 for _ in "ij")
        dk = self.pick(0, *place.vertical_offsets)
        if tiers[name] in place.written_tiers:
            dk *= place.sweep
            if not place.declaring:  # GT4Py allows this only where the temporary first appears
                di = dj = 0
        return f"{name}[{di}, {dj}, {dk}]"

    def small(self):
        """A real of magnitude at most 1, so that products stay finite."""
        return self.pick("a", "b[1, 0, 0]", "wide", "plane[0, -1]", "profile", "rate", "0.3")

    def real(self, place, depth=2):
        def part():
            return self.real(place, depth - 1)

        def clamped(highest):
            return f"min(max({self.int(place, 1)} + level, 0), {highest}) - level"

        if depth == 0:
            return self.pick(
                *[lambda: self.access("real", place)] * 5,
                self.small,
                "wide_rate",
                "plane_out" if place.tier == TOP_TIER and place.sweep else "plane",
            )
        return self.pick(
            lambda: f"({part()} + {part()})",
            lambda: f"({part()} - {part()})",
            lambda: f"({part()} * {self.small()})",
            lambda: f"({self.int(place, 0)} * {self.small()})",
            lambda: f"({part()} / (1.5 + abs({part()})))",
            lambda: f"{self.pick('min', 'max')}({part()}, {part()})",
            lambda: f"({part()} if {self.bool(place, 0)} else -{part()})",
            lambda: self.pick("sqrt(abs({}))", "float32({})", "float64({})").format(part()),
            lambda: f"({self.pick('floor', 'ceil', 'trunc')}(3.0 * {part()}) * 0.3)",
            lambda: self.pick(
                lambda: f"searched[0, 0, {clamped('last')}]",
                lambda: f"table[0, 0, {clamped(TABLE_SIZE - 1)}]",
            ),
        )

    def int(self, place, depth=2):
        def part():
            return self.int(place, depth - 1)

        if depth == 0:
            return self.pick(*[lambda: self.access("int", place)] * 4, "level", "last", "2")
        return self.pick(
            lambda: f"({part()} {self.pick('+', '-')} {part()})",
            lambda: f"(min(abs({part()}), 5) * count)",
            lambda: f"{self.pick('min', 'max')}({part()}, {part()})",
            lambda: f"({part()} if {self.bool(place, 0)} else -{part()})",
            lambda: f"int32(4.0 * {self.small()})",
        )

    def bool(self, place, depth=1):
        if depth == 0:
            return self.pick(
                *[lambda: f"({self.access('real', place)} {self.order()} {self.small()})"] * 3,
                lambda: f"({self.access('int', place)} {self.pick('==', '!=', self.order)} 1)",
                lambda: self.access("bool", place),
                lambda: self.pick("mask[-1, 0]", "switch", "(a > 0.9)", "(profile > 0.0)"),
            )
        one, other = (self.bool(place, depth - 1) for _ in range(2))
        return self.pick(one, f"({one} and {other})", f"({one} or {other})", f"(not {one})")

    def order(self):
        return self.pick("<", "<=", ">", ">=")

    def assignment(self, place):
        targets = dict(TEMPORARIES[place.tier])
        if place.tier == TOP_TIER:
            if self.random.random() < 0.15:
                return f"smooth = {self.transcendental(place)}"
            targets |= OUTPUTS
            if place.sweep:
                targets["plane_out"] = "real"
                targets[f"out[0, 0, {self.pick(*place.vertical_offsets)}]"] = "real"
        name = self.pick(*targets)
        value = getattr(self, targets[name])(place)
        if targets[name] == "real" and name.isidentifier() and self.pick(True, False):
            return f"{name} = 0.5 * {name} + {value}"
        return f"{name} = {value}"

    def transcendental(self, place):
        positive = f"(0.1 + min(abs({self.real(place, 1)}), 5.0))"
        return self.pick(
            f"exp(-{positive})",
            f"log({positive})",
            f"{positive} ** {self.small()}",
            f"{positive} ** {self.pick(2, 3, 0.5)}",
        )

    def statement(self, place, depth):
        """Lines of one statement, nested at most `depth` deep."""

        def body():
            count = self.pick(1, 1, 2, 3)
            return [
                f"    {line}" for _ in range(count) for line in self.statement(place, depth - 1)
            ]

        kind = self.pick("=", "=", "=", "if", "if", "while") if depth else "="
        if kind == "=":
            return [self.assignment(place)]
        if kind == "if":
            lines = [f"if {self.bool(place)}:", *body()]
            if self.pick(True, False, False):
                lines += [f"elif {self.bool(place)}:", *body()]
            return [*lines, "else:", *body()] if self.pick(True, False) else lines
        number = next(self.numbers)
        trips, going = f"trips{number}", f"going{number}"
        return [
            f"{trips} = 0",
            f"{going} = {self.bool(place)}",
            f"while {going}:",
            *body(),
            f"    {trips} += 1",
            f"    {going} = {trips} < min(count + 2, 3) and {self.bool(place, 0)}",
        ]

    def computation(self):
        order = self.pick("PARALLEL", "FORWARD", "BACKWARD")
        intervals = list(self.pick(*INTERVALS).items())
        lines = [f"with computation({order}):"]
        for interval, offsets in reversed(intervals) if order == "BACKWARD" else intervals:
            tiers = self.pick((2,), (2,), (2, 2), (0, 2), (1, 2), (1,))
            is_plain = order != "PARALLEL" and not self.sideways_in_sweeps
            tiers = (TOP_TIER,) if is_plain else tiers
            place = Place(0, order != "PARALLEL", offsets, tiers)
            lines.append(f"    with interval({interval}):")
            if 1 not in tiers and not is_plain:
                shifted = f"shifted{next(self.numbers)}"
                lines.append(f"        {shifted} = {self.real(replace(place, tier=1), 1)}")
                lines.append(
                    f"        local += {shifted}[{self.pick(-1, 1)}, {self.pick(-1, 0, 1)}, 0]"
                )
            for tier in tiers:
                lines += [f"        {s}" for s in self.statement(replace(place, tier=tier), 2)]
        return lines

    def stencil(self):
        lines = ["with computation(PARALLEL), interval(...):"]
        for tier, names in enumerate(TEMPORARIES):
            place = Place(tier, declaring=True, initializing=True)
            lines += [f"    {name} = {getattr(self, kind)(place)}" for name, kind in names.items()]
            if tier < TOP_TIER:
                lines += [f"    {s}" for s in self.statement(Place(tier, declaring=True), 1)]
        for _ in range(2):
            lines += self.computation()
        lines += [
            "with computation(PARALLEL), interval(...):",
            "    wide_out += first[1, 0, 0] - second[0, -1, 0] + local",
            "    count_out += first_count + local_count + (1 if local_flag != second_flag else 0)",
        ]
        return HEADER + "".join(f"    {line}\n" for line in lines)


def stencil_source(seed, *, sideways_in_sweeps=True):
    """A module that defines the stencil `generated`.

    It may have no adjoint if what a sweep writes is read sideways.
    """
    return _Writer(seed, sideways_in_sweeps).stencil()
