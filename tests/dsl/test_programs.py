"""What a program knows: its inputs and outputs, parameters, reductions and counted loops."""

import gc
import math
import weakref

import numpy as np
import pytest
from gt4py.cartesian.gtscript import PARALLEL, computation, interval

from outpace.dsl import CELLS, Field, Parameter, Real, Space, StencilError, stencil
from outpace.dsl.backends.simd import executor
from outpace.util import Decomposition


@stencil
def add(q: Field, amount: Real):
    with computation(PARALLEL), interval(...):
        q += amount


def space_of(backend, layout=(1, 1), **options):
    return Space(Decomposition(8, layout), 4, backend=backend, poison=True, **options)


def test_a_parameter_changes_without_a_new_recording(backend):
    space = space_of(backend)
    q, rate = space.array(CELLS), space.parameter(1.0)
    program = space.record(lambda: add(q, np.float64(3.0) / (2 * rate), on=CELLS))
    program()
    rate.value = 0.25
    program()
    assert (q.view[:] == 1.5 + 6.0).all()


def test_a_parameter_refuses_what_a_recording_would_freeze():
    rate = Parameter(2.0)
    for decision in bool, float, lambda p: p > 0:
        with pytest.raises(TypeError, match="decide inside a stencil"):
            decision(rate)
    with pytest.raises(ValueError, match="follows its inputs"):
        (rate + 1).value = 0.0


def test_a_part_runs_every_nth_step(backend):
    space = space_of(backend)
    q, step = space.array(CELLS), space.parameter(0)
    program = space.record(lambda: [add(q, step, on=CELLS) for _ in space.every(3, step)])
    for step.value in range(8):
        program()
    assert (q.view[:] == 0 + 3 + 6).all()


@pytest.mark.parametrize("precision", [32, 64])
@pytest.mark.parametrize("layout", [(1, 1), (2, 2)])
def test_sums_are_exact_and_extremes_are_found(backend, layout, precision):
    space = space_of(backend, layout, precision=precision, threads=2)
    q, rng = space.array(CELLS), np.random.default_rng(1)
    q.data[...] = np.nan
    shape, decades = q.view[:].shape, 30 if precision == 32 else 290
    q.view[:] = rng.normal(size=shape) * 10.0 ** rng.integers(-decades, decades, shape)
    q.view[:][..., 1] = rng.normal(size=shape[:3]) - 0.1
    levels = np.moveaxis(np.array(q.view[:]), 3, 0).reshape(4, -1)
    for kind, exact in ("sum", math.fsum), ("min", min), ("max", max):
        by_level = space.reduce(kind, q, on=CELLS.levels(1), by_level=True)
        expected = [0.0, *map(exact, levels[1:]), 0.0]
        np.testing.assert_array_equal(by_level.data, np.array(expected, space.real))
        assert (space.reduce(kind, q).data == space.real.type(exact(levels.ravel()))).all()


@pytest.mark.filterwarnings("ignore:invalid value")
def test_a_reduction_hides_no_nan_or_infinity(backend):
    space = space_of(backend)
    q = space.array(CELLS)
    q.view[:][3, 7, 0, :3] = np.nan, np.inf, np.inf
    q.view[:][0, 0, 7, 2:] = -np.inf
    for kind, expected in {
        "sum": [np.nan, np.inf, np.nan, -np.inf],
        "min": [np.nan, 0.0, -np.inf, -np.inf],
        "max": [np.nan, np.inf, np.inf, 0.0],
    }.items():
        np.testing.assert_array_equal(space.reduce(kind, q, by_level=True).data[:4], expected)


def count_to_the_largest(space, q):
    for number in space.count_up(1, space.reduce("max", q, by_level=True)):
        add(q, number, on=CELLS)


def test_a_loop_counts_to_a_reduction(backend):
    space = space_of(backend)
    q = space.array(CELLS)
    q.view[:][2, 3, 4, 1] = 3.0
    program = space.record(lambda: count_to_the_largest(space, q))
    program()
    assert q.view[:].min() == 1 + 2
    count_to_the_largest(space, q)
    assert q.view[:].min() == 3 + (1 + 2 + 3 + 4 + 5)
    q.view[:] = np.inf
    program()  # ends
    with pytest.raises(StencilError, match="trip number"):
        next(space.count_up(0, 2)) * 2


def test_such_a_loop_needs_no_python(monkeypatch):
    calls, run = [], executor._Runner.__call__
    monkeypatch.setattr(executor._Runner, "__call__", lambda *a: calls.append(run(*a)))
    space = space_of("simd:cpu")
    q = space.array(CELLS)
    q.view[:] = 3.0
    space.record(lambda: count_to_the_largest(space, q))()
    assert len(calls) == 1 and (q.view[:] == 6.0).all()


def test_a_program_names_its_inputs_outputs_and_parameters(backend):
    space = space_of(backend)
    source, target = space.array(CELLS), space.array(CELLS)
    rate = space.parameter(1.0)

    def work():
        between = space.scratch(CELLS)
        space.copy(source, between, on=CELLS)
        with space.timer("adding"):
            add(between, rate, on=CELLS)
        space.copy(between, target, on=CELLS)
        return space.reduce("sum", between)

    program = space.record(work)
    assert program.inputs == (source.buffer,)
    assert program.outputs == (target.buffer, program.result.buffer)
    assert program.parameters == (rate,)
    assert [cost.timer for cost in program.profile()] == ["", "adding", "", ""]


def test_a_dropped_space_frees_its_memory_without_the_collector(backend):
    space = space_of(backend)
    q = space.array(CELLS)
    program = space.record(lambda: (space.exchange(q), count_to_the_largest(q.space, q)))
    program()
    memory = weakref.ref(q.buffer.memory)
    gc.disable()
    try:
        space = q = program = None
        assert memory() is None
    finally:
        gc.enable()


@pytest.mark.parametrize(("flush", "expected"), [(True, 0.0), (False, 1.0e-310)])
def test_subnormal_numbers_are_flushed_unless_asked(flush, expected):
    space = space_of("simd:cpu", flush_subnormals=flush)
    q = space.array(CELLS)
    add(q, 1.0e-310, on=CELLS)
    assert (q.view[:] == expected).all()
