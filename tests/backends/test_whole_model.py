"""The whole model on the stock backend that --backend names. See `make test-backends`."""

import importlib
import pkgutil
import shutil

import numpy as np
import pytest

from outpace.driver.model.sampling import Statistic
from outpace.driver.model.variables import catalog
from outpace.dsl.backends.stock.compilers import find_nvcc
from outpace.dsl.build.workers import build
from outpace.dsl.language.stencil import Stencil
from tests.backends.gpu_builds import check_registers, stencil_variants
from tests.driver.cases import COMMAND, assert_same_bits, copy_case, outpace
from tests.driver.test_against_fortran import run_and_compare
from tests.driver.test_idealised_options import FORTRAN, start
from tests.mpi.launch import started

pytestmark = pytest.mark.stock_backend

OTHER_SCHEMES = (
    "hord_mt=10 hord_vt=10 hord_tm=10 hord_dp=10 hord_tr=10 kord_tr=8 kord_mt=10 a_imp=0.75",
    "hord_mt=5 hord_vt=5 hord_tm=5 hord_dp=-5",
)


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


def all_output(model):
    """Every variable's mean: on the model's levels, and on one pressure."""
    return [Statistic(model, catalog(model.config), levels, "mean") for levels in ((), (5.0e4,))]


def test_output_is_that_of_our_own_backend(reference_root, backend):
    def output(name):
        model = start(reference_root, "c12_moist", f"backend={name}")
        model.compile()
        means = all_output(model)
        for mean in means:
            mean.add()
        return [{name: mean.values(name) for name in catalog(model.config)} for mean in means]

    for ours, theirs in zip(output("simd:cpu"), output(backend), strict=True):
        for name, values in ours.items():
            scale = np.nanmax(np.abs(values))
            np.testing.assert_allclose(theirs[name], values, atol=1e-12 * scale, err_msg=name)


def every_stencil():
    packages = [importlib.import_module(f"outpace.{n}") for n in ("fv3core", "physics", "driver")]
    return {
        value._definition
        for package in packages
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}.")
        for value in vars(importlib.import_module(module.name)).values()
        if isinstance(value, Stencil)
    }


@pytest.mark.skipif(find_nvcc() is None, reason="nvcc is not installed")
@pytest.mark.stock_backend("gt:gpu", "dace:gpu")
def test_every_stencil_compiles(reference_root, backend, tmp_path_factory, monkeypatch):
    runs = [(run["case"], run["options"]) for run in FORTRAN.values()]
    # The last run's grid sets DaCe's block, so the orchestrated test below shares these kernels.
    runs += [("c12_moist", options) for options in (*OTHER_SCHEMES, "")]
    variants = set()
    for case, options in runs:
        monkeypatch.chdir(tmp_path_factory.mktemp("run"))
        model = start(reference_root, case, options, f"backend={backend}", "run_mode=Build")
        output = [] if options else [mean.program for mean in all_output(model)]
        variants = variants.union(*map(stencil_variants, (model._step, *output)))
    assert every_stencil() - {variant.definition for variant in variants} == set()

    executor = model.space.executor
    if backend == "gt:gpu":
        # Its builds are slow, so one choice of externals stands for a stencil: a built one, if any.
        built_last = sorted(variants, key=lambda v: (executor.product(v).exists(), v.key))
        variants = {variant.definition: variant for variant in built_last}.values()
    build(executor, variants, model.space.cores)
    check_registers(model.space, variants)


@pytest.mark.skipif(find_nvcc() is None, reason="nvcc is not installed")
@pytest.mark.stock_backend("dace:gpu")
def test_the_orchestrated_step_compiles(case, backend):
    model = start(case.parent, case.name, f"backend={backend} orchestrate=true run_mode=Build")
    model.compile()
    assert model.space.orchestrate
    check_registers(model.space, stencil_variants(model._step))
