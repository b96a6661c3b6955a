"""Tangents and adjoints of small stencils, one of each kind."""

import os

import numpy as np
import pytest
from gt4py.cartesian.gtscript import (
    BACKWARD,
    FORWARD,
    PARALLEL,
    acos,
    acosh,
    asin,
    asinh,
    atan,
    atanh,
    cbrt,
    computation,
    cos,
    cosh,
    erf,
    erfc,
    exp,
    floor,
    gamma,
    interval,
    log,
    log10,
    sin,
    sinh,
    sqrt,
    tan,
    tanh,
)

from outpace.dsl import (
    CELLS,
    X_FACES,
    DerivativeError,
    Field,
    IntProfile,
    Mask,
    Real,
    Space,
    Surface,
    Table,
    stencil,
)
from outpace.util.mesh.decomposition import Decomposition
from tests.dsl.stencil_generator import stencil_source
from tests.dsl.test_generated_stencils import SHAPES, load, random_arguments
from tests.gradients.checks import Case


@stencil
def branches(a: Field, b: Field, c: Field, rate: Real) -> None:
    with computation(PARALLEL), interval(...):
        held = a * b / (rate + c)
        if held > 0.4:
            c = max(held, b) + sqrt(a) * c**2
            if b < 1.0:
                held = abs(a - b) ** rate
        elif a > 1.0:
            b = exp(-a) * log(b) + floor(a)
        a = min(a, held) if c > 1.0 else -held


@stencil
def functions(a: Field, b: Field, c: Field, rate: Real) -> None:
    with computation(PARALLEL), interval(...):
        x = 0.5 * a
        b = sin(x) + 2.0 * cos(x) + 3.0 * tan(x) + 4.0 * asin(x) + 5.0 * acos(x) + 6.0 * atan(x)
        b += sinh(x) + 2.0 * cosh(x) + 3.0 * tanh(x) + 4.0 * asinh(x) + 5.0 * atanh(x)
        c = acosh(c + 1.0) + cbrt(x) + erf(x) + 3.0 * erfc(x) + log10(x) + (3.0 * c) % (a * rate)


@stencil
def sideways(a: Field, b: Field, c: Field, rate: Real) -> None:
    with computation(PARALLEL), interval(0, -1):
        slope = (a[1, 0, 0] - a[-1, 0, 0]) * b[0, 1, 1]
        face = slope[-1, 0, 0] * slope + a if b > 1.0 else slope * rate
        c += face[0, -1, 0] * face[1, 0, 0] * b[0, 0, 1]


@stencil
def sweeps(a: Field, b: Field, c: Field, rate: Real) -> None:
    with computation(FORWARD):
        with interval(0, 1):
            gain = 1.0 / (2.0 + b)
        with interval(1, None):
            gain = 1.0 / (3.0 + b - rate * gain[0, 0, -1])
            a = (a - a[0, 0, -1]) * gain
    with computation(BACKWARD), interval(0, -1):
        a -= gain * a[0, 0, 1] * b[1, 0, 0]
        if c < 1.0:
            c[0, 0, 1] = c[0, 0, 1] * a + c
            c = c * c


@stencil
def iteration(a: Field, b: Field, c: Field, rate: Real) -> None:
    with computation(PARALLEL), interval(...):
        more = True
        while more:
            a = a * (1.0 + rate * b)
            c += a * c
            more = a < 3.0


@stencil
def handing_down(a: Field, b: Field, c: Field, rate: Real) -> None:
    """Each level changes the two below it, in a loop."""
    with computation(BACKWARD), interval(0, -2):
        below = 1
        more = a > 0.8
        while more:
            part = rate * a * b[0, 0, below] * c[0, 0, below]
            c[0, 0, below] = c[0, 0, below] + part * c
            a -= 0.1 * part
            below += 1
            more = below < 3


@stencil
def looking_up(
    q: Field, out: Field, total: Surface, ground: Surface, level: IntProfile, table: Table
) -> None:
    with computation(FORWARD), interval(...):
        wanted = int(2.0 * q)
        out = q[0, 0, wanted - level] * table[0, 0, wanted - level] * total
        total = 0.5 * total + out * ground * ground[0, -1]


@stencil
def masked(q: Field, out: Field, valid: Mask) -> None:
    with computation(PARALLEL), interval(...):
        risky = q * q[1, 0, 0] / sqrt(q)
        out = risky if valid else 1.0


@stencil
def at_zero(q: Field, out: Field, power: Real) -> None:
    with computation(PARALLEL), interval(...):
        out = sqrt(q) + q**power + exp(power * log(q)) + q


@stencil
def without_rule(q: Field) -> None:
    with computation(PARALLEL), interval(...):
        q = gamma(q)


@stencil
def shuffling(q: Field, level: IntProfile) -> None:
    with computation(FORWARD), interval(...):
        q = q * q[0, 0, 1 - level]


def small_space(**options):
    return Space(Decomposition(5, owned=(0, 1)), 5, poison=True, **options)


def fields(space, *domains):
    rng = np.random.default_rng(1)
    arrays = [space.array(domain) for domain in domains]
    for array in arrays:
        array.data[...] = rng.uniform(0.5, 1.5, array.data.shape)
    return arrays


def case_of(definition, **options):
    space = small_space(**options)
    arrays, rate = fields(space, CELLS, CELLS, CELLS), space.parameter(0.7)
    return Case(space.record(lambda: definition(*arrays, rate, on=X_FACES)), arrays, [rate])


KINDS = (branches, functions, sideways, sweeps, iteration, handing_down)


@pytest.mark.parametrize("definition", KINDS, ids=lambda definition: definition.__name__)
def test_derivatives_of_each_kind_of_stencil(definition):
    case_of(definition).check()


@pytest.mark.parametrize(
    "definition",
    [sweeps, *(pytest.param(d, marks=pytest.mark.long) for d in KINDS if d is not sweeps)],
    ids=lambda definition: definition.__name__,
)
def test_cuda_gives_the_bits_of_simd(definition):
    ours, theirs = case_of(definition), case_of(definition, backend="cuda:emulated")
    for found, expected in zip(
        theirs.tangent() + theirs.adjoint(), ours.tangent() + ours.adjoint(), strict=True
    ):
        np.testing.assert_array_equal(found, expected)


@pytest.mark.long
def test_float32():
    case_of(branches, precision=32).check(differences=False, limit=1.0e-5)


def test_variable_levels_tables_and_surfaces():
    space = small_space()
    arrays = fields(space, CELLS, CELLS, CELLS.surface, CELLS.surface)
    table = space.table([0.3, 0.5, 0.2, 0.9])
    Case(space.record(lambda: looking_up(*arrays, space.level, table, on=CELLS)), arrays).check()


def test_one_array_as_input_and_output():
    space = small_space()
    q, out = fields(space, CELLS, CELLS)
    Case(space.record(lambda: at_zero(q, q, 1.5, on=CELLS)), [q, out]).check()


def test_what_a_mask_hides_gives_no_weight():
    space = small_space()
    q, out = fields(space, CELLS, CELLS)
    q.data[:, 5] = np.nan
    valid = space.surface(np.isfinite(q.data[..., 0] + np.roll(q.data[..., 0], -1, axis=1)))
    Case(space.record(lambda: masked(q, out, valid, on=CELLS)), [q, out]).check(differences=False)


def test_an_infinite_slope_at_zero_counts_as_none():
    space = small_space()
    q, out, power = space.array(CELLS), space.array(CELLS), space.parameter(0.5)
    case = Case(space.record(lambda: at_zero(q, out, power, on=CELLS)), [q, out], [power])
    case.check(differences=False)
    inner = np.s_[:, 3:8, 3:8, :5]
    np.testing.assert_array_equal(case.tangent()[1][inner], case.changes[0][inner])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda q: without_rule(q, on=CELLS), "stencil without_rule: the function gamma has no"),
        (lambda q: shuffling(q, q.space.level, on=CELLS), "stencil shuffling: q is used at a var"),
    ],
)
def test_what_has_no_adjoint_is_refused_by_name(call, message):
    space = small_space()
    (q,) = fields(space, CELLS)
    with pytest.raises(DerivativeError, match=message):
        Case(space.record(lambda: call(q)), [q]).adjoint()


@pytest.mark.long
@pytest.mark.parametrize("seed", range(int(os.environ.get("OUTPACE_TEST_SEEDS", "8"))))
def test_random_stencils(seed, tmp_path, monkeypatch):
    source = stencil_source(seed, sideways_in_sweeps=False).replace("float32(", "float64(")
    generated = load(source, tmp_path / f"generated_{seed}.py", monkeypatch)
    size, nz, domain = SHAPES[seed % len(SHAPES)]
    space = Space(Decomposition(size, owned=(0, 1)), nz, poison=True)
    arguments = random_arguments(space, seed) | {"rate": space.parameter(0.4)}
    names = ("a", "b", "searched", "out", "wide", "wide_out", "smooth", "plane", "plane_out")
    first_count = space.array(CELLS, dtype="int32")

    def work():
        space.copy(first_count, arguments["count_out"], on=domain)
        generated(**arguments, on=domain)

    program = space.record(work)
    Case(program, [arguments[name] for name in names], [arguments["rate"]]).check(differences=False)
