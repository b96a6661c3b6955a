"""The shallow-water model, from its configuration to its restarts."""

from pathlib import Path

import numpy as np
import pytest
import xarray as xr

from outpace.driver import InputError, Model, config_from_dict, load_config
from outpace.fv3core import Layer, Sampler
from outpace.fv3core.shallow_water.wave_forcing import wave_amplitude
from outpace.util.planet import EARTH
from tests.driver.cases import COMMAND, assert_same_bits, outpace
from tests.mpi.launch import mpiexec

SMALL = {"nx_tile": 8, "dt_atmos": 1800, "threads": 1}

NAMELIST = """\
&fv_core_nml npx = 9, npy = 9, ntiles = 6, npz = 1, is_ideal_case = .true., inline_q = .true. /
&test_case_nml test_case = 9, alpha = 0.5 /
&main_nml dt_atmos = 1800, hours = 1 /
"""


def model_of(case, *overrides):
    return Model(config_from_dict(SMALL | {"initialization": case}, overrides))


def write(case):
    text = f"nx_tile: 8\nhours: 2\ndt_atmos: 1800\nthreads: 1\ninitialization: {case}\n"
    Path("run.yaml").write_text(text + "restart_config: {save_restart: true}\n")


def test_a_lake_at_rest_over_a_hill_nearly_stays_so():
    """Both parts of the pressure force are large, and cancel."""

    def lake(grid):
        hill = Sampler(grid).cell_mean(lambda lon, lat: 2e4 * np.cos(lat) ** 4 * np.cos(lon) ** 2)
        return Layer(thickness=5e4 - hill, surface_geopotential=hill)

    config = SMALL | {"dycore_config": {"sw_dynamics": True, "do_vort_damp": False}}
    model = Model(config, initial_state=lake)
    model.step(4)
    state = model.to_dataset("u", "v", "ps", "phis")
    assert max(abs(state.u).max(), abs(state.v).max()) < 1e-10
    np.testing.assert_allclose(state.ps * EARTH.gravity + state.phis, 5e4, rtol=1e-13)


def test_water_and_tracers_are_conserved_and_a_uniform_one_stays_so():
    model = model_of("barotropic_jet", "tracers=[dye, {name: ink, surface_value: 2}]")

    def totals():
        state = model.to_dataset("delp", "dye")
        return [
            float((q * state.delp * state.area).sum()) for q in (1.0, abs(dye.mean()) + state.dye)
        ]

    dye = model.to_dataset("dye").dye
    before = totals()
    model.step(6)
    np.testing.assert_allclose(totals(), before, rtol=1e-14)
    after = model.to_dataset("dye", "ink")
    assert abs(after.dye.values - dye.values).max() > 1e-3 * abs(dye).max()
    np.testing.assert_allclose(after.ink, 2.0, rtol=1e-14)


def test_the_forcing_rises_holds_and_swings():
    days = (0, 2, 4, 10, 16, 18, 20, 22, 24, 28)
    expected = (0, 0.5, 1, 1, 1, 0.5, 0, 0.5, 1, 0)
    np.testing.assert_allclose([wave_amplitude(day) for day in days], expected, atol=1e-15)
    model = model_of("polar_vortex", "initialization.config.start_time=2000-01-06")
    model.step()
    bottom = model.to_dataset("phis").phis / EARTH.gravity
    assert 650.0 < bottom.max() <= 720.0 and not bottom.where(bottom.lat < 0, 0).any()


def test_a_quarter_turn_takes_the_bell_a_quarter_around():
    model = model_of("cosine_bell", "nx_tile=12", "dt_atmos=21600", "axis_tilt=0.7")
    model.step(12)
    bell = model.to_dataset("delp").delp.isel(level=0)
    lon, lat, weight = np.radians(bell.lon), np.radians(bell.lat), bell * bell.area
    position = (np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat))
    centre = np.array([(weight * part).sum() for part in position])
    expected = (-np.cos(0.7), 0.0, -np.sin(0.7))
    np.testing.assert_allclose(centre / np.linalg.norm(centre), expected, atol=0.02)


@pytest.mark.parametrize("case", ["polar_vortex", "cosine_bell", "modons"])
def test_a_restart_on_another_layout_continues_to_the_bit(case):
    write(case)
    printed = outpace("run", "run.yaml", "axis_tilt=0.3", "restart_config.path=WHOLE")
    assert "mean depth" in printed
    outpace("run", "run.yaml", "axis_tilt=0.3", "hours=1", "restart_config.path=HALF")
    changes = "layout=2,2", "poison=true", "restart_config.path=REST"
    outpace("run", "HALF/restart.yaml", *changes)
    assert_same_bits("REST", "WHOLE")


@pytest.mark.long
@pytest.mark.mpi
@pytest.mark.parametrize("case", ["polar_vortex", "cosine_bell"])
def test_the_same_bits_under_mpi(case):
    write(case)
    outpace("run", "run.yaml", "restart_config.path=ALONE")
    status, output = mpiexec("-n", 2, *COMMAND, "run.yaml", "layout=1,2")
    assert status == 0, output
    assert_same_bits("RESTART", "ALONE")


def test_output_has_the_units_of_shallow_water():
    write("rossby_haurwitz")
    outpace(
        "run", "run.yaml", "output={all: {}, own: {variables: [depth]}}", "safety_check_frequency=1"
    )
    state, own = (xr.load_dataset(f"output/{name}.nc") for name in ("all", "own"))
    assert (state.delp.units, own.depth.units) == ("m2 s-2", "m")
    np.testing.assert_allclose(own.depth * EARTH.gravity, state.delp.isel(level=0), rtol=1e-6)


def test_a_namelist_gets_the_defaults_of_the_fortran_for_shallow_water():
    Path("input.nml").write_text(NAMELIST)
    Path("field_table").write_text('"TRACER", "atmos_mod", "sphum" /\n')
    config = load_config("input.nml")
    options = config.dycore_config
    assert (options.sw_dynamics, options.sw_wave_forcing) == (True, 720.0)
    assert (options.d_ext, options.nwat, options.adiabatic, options.nord) == (0.0, 0, True, 1)
    assert config.grid_config.config.axis_tilt == 0.5
    with pytest.raises(InputError, match="inline_q: must be true"):
        load_config("input.nml", ["inline_q=false"])


@pytest.mark.parametrize(
    ("case", "change", "message"),
    [
        ("modons", "nz=32", "shallow water has one layer"),
        ("modons", "hydrostatic=false", "needs hydrostatic true"),
        ("modons", "sw_dynamics=false", "modons needs sw_dynamics"),
        ("modons", "physics=held_suarez", "has no physics"),
        ("modons", "make_nh=true", "not implemented for shallow"),
        ("modons", "consv_am=true", "not implemented for shallow"),
        ("modons", "output={a: {pressure_levels: 500}}", "no such levels"),
        ("modons", "output={a: {variables: sea_level_pressure}}", "sea_level_pressure"),
        ("cosine_bell", "sw_wave_forcing=10", "cannot act"),
        ("baroclinic", "sw_dynamics=true", "is a case of air"),
        ("baroclinic", "nz=1", "at least 5 layers"),
        ("baroclinic", "axis_tilt=1", "shallow water alone"),
        ("baroclinic", "sw_solid_body=true", "needs sw_dynamics"),
    ],
)
def test_what_does_not_fit_is_refused(case, change, message):
    with pytest.raises(InputError, match=message):
        config_from_dict(SMALL | {"initialization": case}, [change])


def test_a_dry_place_and_tendencies_are_refused():
    with pytest.raises(InputError, match="must be positive"):
        config = SMALL | {"dycore_config": {"sw_dynamics": True}}
        Model(config, initial_state=lambda grid: Layer(thickness=0.0))
    model = model_of("modons")
    model.add_callback(lambda model: {"ua": 1e-5})
    with pytest.raises(InputError, match="no tendencies"):
        model.step()
