"""A moist step on the stock backend that --backend names. See `make test-backends`."""

import shutil

import pytest

from outpace.driver import Model, load_config
from outpace.dsl.stock.compilers import find_nvcc
from tests.backends.gpu_builds import check_registers
from tests.driver.cases import COMMAND, assert_same_bits, copy_case, outpace
from tests.driver.test_against_fortran import run_and_compare
from tests.mpi.launch import started

pytestmark = pytest.mark.stock_backend


@pytest.fixture
def case(reference_root):
    copy_case(reference_root / "c12_moist", reference_root / "c12_moist" / "restart")
    return reference_root / "c12_moist"


def step_on_one_process_and_two(case, *options):
    options = ("warm_start=true", "poison=true", *options)
    run_and_compare(case, "developed+1", 1, *options)
    shutil.move("RESTART", "alone")
    with started("-n", 2, *COMMAND, "input.nml", "seconds=1800", "layout=2,1", *options) as job:
        printed, _ = job.communicate()
    assert job.returncode == 0, printed
    assert_same_bits("RESTART", "alone")
    return printed


def test_the_step(case, backend):
    assert f"; {backend}, " in step_on_one_process_and_two(case, f"backend={backend}")


@pytest.mark.stock_backend("dace:cpu", "dace:gpu")
def test_the_step_orchestrated(case, backend):
    printed = step_on_one_process_and_two(case, f"backend={backend}", "orchestrate=true")
    assert f"{backend} orchestrated" in printed


@pytest.mark.full_reference
@pytest.mark.stock_backend("dace:cpu")
def test_paces_orchestrated_example(compat_root, backend, monkeypatch):
    monkeypatch.setenv("FV3_DACEMODE", "BuildAndRun")
    printed = outpace("run", compat_root / "pace_configs" / "baroclinic_c12_orch_cpu.yaml")
    assert f"{backend} orchestrated" in printed and "step 1/1" in printed


@pytest.mark.skipif(find_nvcc() is None, reason="nvcc is not installed")
@pytest.mark.stock_backend("gt:gpu", "dace:gpu")
def test_every_stencil_compiles(case, backend):
    model = Model(load_config("input.nml", [f"backend={backend}", "run_mode=Build"]))
    model.compile()
    check_registers(model.space, model._step)
