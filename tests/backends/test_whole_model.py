"""The whole model on the stock backend that --backend names. See `make test-backends`."""

import importlib
import pkgutil
import re
import shutil

import numpy as np
import pytest

from outpace.driver import Model, config_from_dict, load_config
from outpace.driver.cli import bundled
from outpace.driver.loop.budgets import BudgetMeter
from outpace.driver.model.derived.rates import RATES
from outpace.driver.model.sampling import Covariance, Statistic
from outpace.driver.model.surfaces import Surfaces
from outpace.driver.model.variables import catalog
from outpace.dsl import Program, Space
from outpace.dsl.backends.stock.compilers import find_nvcc
from outpace.dsl.build.workers import build
from outpace.dsl.language.stencil import Stencil
from outpace.dsl.runtime.operations import StencilCall
from tests.backends.gpu_builds import check_registers, stencil_variants
from tests.driver.cases import COMMAND, assert_same_bits, copy_case, outpace
from tests.driver.test_against_fortran import run_and_compare
from tests.driver.test_idealised_options import FORTRAN, start
from tests.mpi.launch import started
from tests.physics.climate.made_up import write_surface
from tests.physics.radiation.made_up import write_tables
from tests.weather.made_up import HOUR, TIME, dataset

pytestmark = pytest.mark.stock_backend

OTHER_SCHEMES = (
    "hord_mt=10 hord_vt=10 hord_tm=10 hord_dp=10 hord_tr=10 kord_tr=8 kord_mt=10 a_imp=0.75",
    "hord_mt=5 hord_vt=5 hord_tm=5 hord_dp=-5",
    "na_init=1 fill_dp=true consv_am=true",
)


def simple_physics(**options):
    return " ".join(f"physics.gfdl_simple_physics.{key}={value}" for key, value in options.items())


EXAMPLES = (
    ("gfdl_aquaplanet", "nx_tile=8 " + simple_physics(mixed_layer=True, strat_rad=True)),
    (
        "gfdl_aquaplanet",
        "nx_tile=8 " + simple_physics(gray_rad=False, cooling_rate=1, do_mon_obkv=False),
    ),
    (
        "supercell",
        "nx_tile=8 ny_tile=8 physics=gfdl_simple_physics " + simple_physics(zero_winds=True),
    ),
    ("aquaplanet", "nx_tile=8 output.rates.variables=convection_temperature_tendency"),
    ("earth", "nx_tile=8"),
    ("earth", "nx_tile=8 physics.earth_surface.sea=slab"),
    ("shallow_water", "nx_tile=8 initialization.type=polar_vortex"),
    ("mountain_waves", "nx_tile=16 initialization.type=sheared_ridge"),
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


#: A step measures these rates only if they are asked for, and some variables need chlorine.
ASKING = (
    f"output.rates.variables={','.join(RATES)} diag_plevs.levs=1000 "
    "tracers=sphum,liq_wat,rainwat,ice_wat,snowwat,graupel,cl,cl2,cld_amt"
)


def names_of(model):
    """Those of all variables, but for the single pressure levels, which `*_plev` stands for."""
    known = catalog(model.config)
    return [n for n, v in known.items() if n == v.name and not re.fullmatch(r"[a-z]+\d+", n)]


def all_output(model):
    """Every variable's mean on the model's levels, and its mean square on one pressure."""
    ways = (((), 1), ((5.0e4,), 2))
    return [Statistic(model, names_of(model), levels, "mean", power) for levels, power in ways]


def test_output_is_that_of_our_own_backend(reference_root, backend):
    def output(name):
        model = start(reference_root, "c12_moist", ASKING, f"backend={name}")
        model.compile()
        means = all_output(model)
        for mean in means:
            mean.add()
        return [{name: mean.values(name) for name in names_of(model)} for mean in means]

    for ours, theirs in zip(output("simd:cpu"), output(backend), strict=True):
        for name, values in ours.items():
            # This one is a small difference between two pressures.
            like = ours["pressure"] if name == "pressure_perturbation" else values
            scale = np.nanmax(np.abs(like), initial=0.0)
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


def all_variants(reference_root, backend, tmp_path_factory, monkeypatch):
    """Those that a set of runs records, and the last run's model. Nothing is compiled."""
    variants, submit = set(), Space.submit

    def noting(space, operation):
        variants.update([operation.variant] if isinstance(operation, StencilCall) else ())
        submit(space, operation)

    building = (f"backend={backend}", "run_mode=Build")
    runs = [(run["case"], run["options"]) for run in FORTRAN.values()]
    # The last run's grid sets DaCe's block, so the orchestrated test below shares these kernels.
    runs += [("c12_moist", options) for options in (*OTHER_SCHEMES, ASKING)]
    data = tmp_path_factory.mktemp("data")
    write_surface(data), write_tables(data)
    with monkeypatch.context() as patch:
        patch.setenv("OUTPACE_DATA", str(data))
        patch.setattr(Space, "submit", noting)
        patch.setattr(Program, "compile", lambda *_: None)
        for name, options in EXAMPLES:
            Model(load_config(bundled.FOLDER / f"{name}.yaml", [*options.split(), *building]))
        for number in range(2):
            analysis = dataset(15.0, time=TIME + number * HOUR).drop_attrs()
            analysis.to_netcdf(data / f"analysis{number}.nc")
        start_from = {"type": "analysis", "config": {"path": str(data / "analysis0.nc")}}
        nudging = {"type": "nudging", "path": str(data / "analysis?.nc")}
        keys = {"nx_tile": 8, "initialization": start_from, "physics": [nudging]}
        Model(config_from_dict(keys, building))
        for case, options in runs:
            monkeypatch.chdir(tmp_path_factory.mktemp("run"))
            model = start(reference_root, case, options, *building)
        all_output(model), BudgetMeter(model)
        Covariance(model, ["pt"], None)
        Covariance(model, ["pt*pressure"], Surfaces("height", (5.0e3,)))
    return variants, model


@pytest.mark.skipif(find_nvcc() is None, reason="nvcc is not installed")
@pytest.mark.stock_backend("gt:gpu", "dace:gpu")
def test_every_stencil_compiles(reference_root, backend, tmp_path_factory, monkeypatch):
    variants, model = all_variants(reference_root, backend, tmp_path_factory, monkeypatch)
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
