"""The stock backends on a small program. `make test-backends` runs the whole model on them."""

import numpy as np
import pytest
from gt4py.cartesian.gtscript import PARALLEL, computation, interval

from outpace.dsl import CELLS, BuildError, Field, Space, StencilError, stencil
from outpace.dsl.backends.stock import launches
from outpace.dsl.backends.stock.compilers import find_nvcc
from outpace.util.mesh.decomposition import Decomposition
from tests.backends import sample
from tests.backends.gpu_builds import check_registers, stencil_variants


def space(name, size=6, layout=(1, 1), **options):
    return Space(Decomposition(size, layout), 5, backend=name, poison=True, threads=2, **options)


@pytest.mark.parametrize("name", ["gt:cpu_ifirst", "gt:cpu_kfirst", "dace:cpu"])
def test_the_bits_of_numpy(name):
    for size, layout in (6, (1, 1)), (24, (2, 3)):
        expected = sample.run(space("numpy", size, layout))
        sample.assert_same(sample.run(space(name, size, layout)), expected)


@pytest.mark.parametrize(("name", "axis"), [("gt:cpu", 1), ("gt:cpu_kfirst", 3), ("dace:cpu", 1)])
def test_each_has_its_own_layout(name, axis):
    data = sample.record(space(name), 1)[1][0].data
    assert data.strides[axis] == data.itemsize


def test_orchestration_leaves_only_decisions_to_python(monkeypatch):
    calls, call = [], launches.Kernel.__call__
    monkeypatch.setattr(
        launches.Kernel, "__call__", lambda *given: calls.append(given[0].name) or call(*given)
    )
    results = sample.run(space("dace:cpu", orchestrate=True))
    sample.assert_same(results, sample.run(space("numpy")))
    # In each replay, all the substeps are one call; then come one and two data-dependent trips.
    assert calls == ["program"] * (2 + 3)


def test_an_orchestrated_program_serves_other_sizes_and_trip_counts():
    sample.record(space("dace:cpu", orchestrate=True), 3)[0].compile()
    other = space("dace:cpu", 9, orchestrate=True, run_mode="Run")
    sample.assert_same(sample.run(other, 2), sample.run(space("numpy", 9), 2))


def test_a_profile_books_every_operation():
    program = sample.record(space("dace:cpu", orchestrate=True), 1)[0]
    names = [cost.name for cost in program.profile() if cost.seconds > 0]
    assert names == ["exchange", "gather", "mixture", "mixture", "mixture", "gather"]


@pytest.mark.skipif(find_nvcc() is None, reason="nvcc is not installed")
def test_gpu_code_compiles():
    for name in "gt:gpu", "dace:gpu":
        on_gpu = Space(Decomposition(6), 5, backend=name, run_mode="Build")
        program = sample.record(on_gpu, 1)[0]
        program.compile()
        check_registers(on_gpu, stencil_variants(program))
        with pytest.raises(RuntimeError, match="runs none"):
            program()


@stencil
def across_layers(q: Field, difference: Field):
    with computation(PARALLEL), interval(...):
        difference = q[-1, 0, 1] - q[0, 0, -1]


@pytest.mark.skipif(find_nvcc() is None, reason="nvcc is not installed")
def test_dace_builds_a_gpu_stencil_that_reads_beyond_its_levels():
    on_gpu = Space(Decomposition(6), 5, backend="dace:gpu", run_mode="Build")
    arrays = on_gpu.array(CELLS.interfaces), on_gpu.array(CELLS)
    program = on_gpu.record(lambda: across_layers(*arrays, on=CELLS.levels(1)))
    program.compile()
    check_registers(on_gpu, stencil_variants(program))


def test_run_mode_run_builds_nothing(tmp_path, monkeypatch):
    monkeypatch.setenv("OUTPACE_CACHE", str(tmp_path / "cache"))
    with pytest.raises(BuildError, match=r"lacks mixture.*outpace compile"):
        sample.run(space("dace:cpu", run_mode="Run"))
    assert not (tmp_path / "cache").exists()


@pytest.mark.parametrize("name", ["gt:cpu_ifirst", "dace:cpu"])
def test_an_offset_from_nan_stays_inside_the_table(name):
    program, (a, b, *_), _ = sample.record(space(name), 1)
    a.data[...] = b.data[...] = np.nan
    program()
    assert np.isnan(a.view[:][..., 1:]).all()


@stencil
def below_the_second_level(q: Field):
    with computation(PARALLEL), interval(2, None):
        q = 1.0


def test_a_domain_too_shallow_for_its_intervals_is_refused():
    with pytest.raises(StencilError, match="do not fit into 1 levels"):
        below_the_second_level(space("dace:cpu").array(CELLS), on=CELLS.levels(0, 1))
