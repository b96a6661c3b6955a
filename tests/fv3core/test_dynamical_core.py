"""Whole time steps: conservation, identical bits, and option sets that no savepoint has."""

import json

import numpy as np
import pytest

from outpace.dsl import Space
from outpace.fv3core.dynamical_core import DynamicalCore
from outpace.fv3core.grid import Grid, built_in_levels, cubed_sphere
from outpace.fv3core.initial import initialize
from outpace.fv3core.options import DynamicsOptions
from outpace.fv3core.state import State
from outpace.physics import Microphysics, MicrophysicsOptions
from outpace.util.mesh.decomposition import Decomposition
from outpace.util.planet.water import WATER_SPECIES
from tests.fingerprints.stored import assert_has_fingerprint, load
from tests.fv3core.restarted_core import RestartedCore
from tests.reference import BUNDLED, dynamics_options

NO_PHYSICS = {"do_inline_mp": False, "do_intermediate_phys": False}

FORTRAN = load("core_options")


def restarted(case, changes=None, **space):
    resolved = json.loads((BUNDLED / case / "resolved.json").read_text())
    namelist = resolved["fv_core_nml"] | resolved["fv_thermo_nml"] | resolved["integ_phys_nml"]
    namelist |= {"dnrts": -1, **(changes or {})}
    options = dynamics_options(namelist)

    def microphysics(grid):
        settings = MicrophysicsOptions(**resolved["gfdl_mp_nml"] | {"ntimes": 1})
        return Microphysics(grid.space, settings, grid.area)

    return RestartedCore(
        BUNDLED / case / "restart",
        options,
        resolved["tracers"],
        resolved["dt_atmos"],
        physics=microphysics if options.calls_inline_physics else None,
        **space,
    )


def mass(model, tracer=1.0):
    area = model.grid.area.view[:][..., None]
    return np.sum(area * model["delp"] * tracer, dtype=np.longdouble)


@pytest.mark.parametrize("name", FORTRAN)
def test_option_set_matches_the_fortran(name):
    expected = FORTRAN[name]
    model = restarted(expected["case"], expected["options"], poison=True)
    model.step()
    for field, value in expected["fingerprints"].items():
        # Two builds of the Fortran differ a hundred times more in these (noise.json).
        tolerance = 1e-12 if field in ("w", "liq_wat", "graupel", "cld_amt") else 1e-14
        assert_has_fingerprint(model[field], value, tolerance, field)


def test_air_and_tracers_are_conserved_and_a_uniform_tracer_stays_uniform():
    model = restarted("c12_moist", NO_PHYSICS | {"nwat": 0, "dnats": 0})
    model["cld_amt"] = np.full(model["cld_amt"].shape, 0.3)
    start = model["sphum"]

    def masses():
        return [mass(model), *(mass(model, model[name]) for name in WATER_SPECIES)]

    before = masses()
    for _ in range(10):
        model.step()
    assert np.abs(model["sphum"] - start).max() > 1e-3
    np.testing.assert_allclose(masses(), before, rtol=1e-13)
    np.testing.assert_allclose(model["cld_amt"], 0.3, rtol=1e-13)


def two_moist_steps(**space):
    model = restarted("c12_moist", **space)
    model.step()
    model.step()
    return {name: model[name] for name in model.fields}


@pytest.fixture(scope="module")
def plain_run():
    return two_moist_steps(threads=1)


@pytest.mark.parametrize(
    "change",
    [{"poison": True}, {"threads": 2}, {"layout": (3, 2)}, {"fuse": False}],
    ids=lambda change: next(iter(change)),
)
def test_no_bit_depends_on_how_the_step_is_run(plain_run, change):
    for name, values in two_moist_steps(**{"threads": 1} | change).items():
        assert np.isfinite(values).all(), name
        np.testing.assert_array_equal(values, plain_run[name], name)


def test_a_step_reads_only_the_prognostic_fields(plain_run):
    """So a run that is restarted from them continues with the same bits."""
    model = restarted("c12_moist", threads=1)
    model.step()
    diagnostic = ("ua", "va", "omga", "ps", "peln", "pkz")
    kept = {name: model[name] for name in model.fields if name not in diagnostic}
    for array in model.fields.values():
        array.data[...] = np.nan
    for name, values in kept.items():
        model[name] = values
    model.step()
    for name, values in plain_run.items():
        np.testing.assert_array_equal(model[name], values, name)


def test_diagnose_gives_what_a_step_leaves():
    model = restarted("c12_dry")
    model.step()
    left = {name: model[name] for name in ("ps", "peln", "pkz", "ua", "va")}
    for name in left:
        model.fields[name].data[...] = np.nan
    model.space.record(lambda: model.core.diagnose(model.state))()
    for name, values in left.items():
        np.testing.assert_allclose(model[name], values, rtol=1e-14, err_msg=name)


def small_grid(nz):
    space = Space(Decomposition(6), nz, poison=True)
    return Grid(space, cubed_sphere(space.decomposition), built_in_levels(nz, "resampled"))


def test_the_default_numerics_run_on_the_fewest_levels_with_no_tracer():
    grid, options = small_grid(5), DynamicsOptions(nwat=0, adiabatic=True)
    state = State.zeros(grid.space, ())
    initialize(state, grid, options, "steady_state")
    core = DynamicalCore(grid, options, (), 1800.0)
    step = grid.space.record(lambda: core(state))
    for _ in range(48):
        step()
    assert 15.0 < state.eastward_wind.view[:].max() < 40.0
    np.testing.assert_allclose(state.surface_pressure.view[:], 1.0e5, rtol=0.01)


@pytest.mark.parametrize(
    "nz, options, tracers, message",
    [
        (8, NO_PHYSICS, ("sphum", "liq_wat"), "nwat = 6 needs the tracers rainwat, ice_wat"),
        (8, {}, WATER_SPECIES, "needs inline_physics"),
        (4, {"nwat": 0}, (), "npz = 4, but the remap needs 5 levels"),
    ],
)
def test_what_cannot_run_is_refused(nz, options, tracers, message):
    grid = small_grid(nz)
    with pytest.raises(ValueError, match=message):
        DynamicalCore(grid, DynamicsOptions(**options), tracers, 600.0)
