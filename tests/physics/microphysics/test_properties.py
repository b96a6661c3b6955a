"""What must hold in any physical column."""

import numpy as np
import pytest

from outpace.dsl import CELLS, Parameter
from outpace.physics import Microphysics, MicrophysicsOptions, step_microphysics
from outpace.physics.microphysics.columns import Packing
from outpace.util.planet import EARTH, Planet
from outpace.util.planet.water import WATER_SPECIES
from tests.physics.microphysics.soundings import LANDED, random_columns, water_path

WINDS = ("eastward_wind", "northward_wind", "vertical_wind")
CONSTANT_SPEEDS = {f"const_v{kind}": True for kind in "isgr"} | {"vg_fac": 2.0, "vr_fac": 4.0}


def dry_mass(columns):
    return columns["pressure_thickness"] * (1.0 - sum(columns[name] for name in WATER_SPECIES))


def assert_sound(before, after, tolerance):
    for name, values in after.items():
        assert np.isfinite(values).all(), name
    for name in (*WATER_SPECIES, *LANDED, "cld_amt"):
        assert after[name].min() >= 0.0, name
    assert after["cld_amt"].max() <= 1.0
    np.testing.assert_allclose(water_path(after), water_path(before), rtol=tolerance)
    np.testing.assert_allclose(dry_mass(after), dry_mass(before), rtol=tolerance)


@pytest.mark.parametrize(
    ("seed", "dt", "options"),
    [(0, 1.0, {}), (1, 900.0, {}), (2, 1800.0, {"mp_time": 1800.0}), (3, 300.0, CONSTANT_SPEEDS)],
)
def test_water_stays_positive_finite_and_conserved(seed, dt, options, backend):
    before = random_columns(seed, count=400)
    after = step_microphysics(before, dt, MicrophysicsOptions(**options), backend=backend)
    assert_sound(before, after, 1e-13)
    assert all(after[name].max() > 0.0 for name in LANDED)


def test_the_same_air_under_twice_the_gravity_changes_alike(backend):
    """The layers keep their mass and depth. Two processes that gravity drives are made up for."""
    before, heavy = random_columns(5), Planet(gravity=2.0 * EARTH.gravity)
    weights = ("pressure_thickness", "surface_geopotential")
    options = MicrophysicsOptions(do_sedi_heat=False)
    slowed = {"aling": options.aling / np.sqrt(2.0), "c_paut": options.c_paut / 2.0}
    found = step_microphysics(
        before | {name: 2.0 * before[name] for name in weights},
        300.0,
        options.model_copy(update=slowed),
        backend=backend,
        planet=heavy,
    )
    for name, values in step_microphysics(before, 300.0, options, backend=backend).items():
        expected = 2.0 * values if name in weights else values
        assert np.abs(found[name] - expected).max() <= 1e-9 * np.abs(expected).max(), name


def test_falling_water_heats_in_proportion_to_gravity(backend):
    columns = random_columns(5)

    def warmed(gravity):
        """With nothing left for gravity to speed up."""
        weights = ("pressure_thickness", "surface_geopotential")
        options = MicrophysicsOptions(aling=1.0 / np.sqrt(gravity), c_paut=0.5 / gravity)
        return step_microphysics(
            columns | {name: gravity * columns[name] for name in weights},
            1.0,
            options,
            backend=backend,
            planet=Planet(gravity=gravity * EARTH.gravity),
        )["temperature"].sum()

    one, two, four = map(warmed, (1.0, 2.0, 4.0))
    assert two - one > 1e-4
    assert four - two == pytest.approx(2.0 * (two - one), rel=0.01)


def test_real_options_may_be_parameters_that_change_after_recording():
    defaults = MicrophysicsOptions()
    reals = {name: value for name, value in defaults if type(value) is float and name != "mp_time"}
    changed = {name: 1.01 * value for name, value in reals.items()}
    parameters = {name: Parameter(value) for name, value in reals.items()}

    def recorded(values):
        columns = random_columns(6)
        packing = Packing(columns["temperature"].shape, backend="simd:cpu")
        arrays = {name: packing.pack(values) for name, values in columns.items()}
        scheme = Microphysics(
            packing.space, defaults.model_copy(update=values), arrays["cell_area"]
        )
        names = ("pressure_thickness", "height_thickness", "surface_geopotential")
        air = {name: arrays[name] for name in names}
        air |= {"tracers": arrays, "density_temperature": arrays["temperature"], "dt": 60.0}

        def step():
            scheme.precipitate(**air, **{name: arrays[name] for name in WINDS})
            scheme.adjust_saturation(**air)

        return packing.space.record(step), arrays

    (program, found), (plain, expected) = recorded(parameters), recorded(changed)
    program.compile()
    for name, parameter in parameters.items():
        parameter.value = changed[name]
    program()
    plain()
    for name, array in expected.items():
        np.testing.assert_array_equal(found[name].view[:], array.view[:], name)


def test_other_air_is_refused():
    with pytest.raises(ValueError, match=r"GFDL microphysics holds only .* gas_constant is 189"):
        step_microphysics(random_columns(0), 300.0, planet=Planet(gas_constant=189.0))


def test_float32_is_sound_and_close_to_float64():
    before = random_columns(4, count=400)
    before["temperature"][::7, :2] = 135.0  # where the freezing rate would overflow
    single = step_microphysics(before, 300.0, precision=32)
    assert_sound(before, single, 2e-6)
    error = np.abs(single["temperature"] - step_microphysics(before, 300.0)["temperature"])
    assert np.quantile(error, 0.999) < 1e-3


@pytest.mark.parametrize("tracer", WATER_SPECIES)
def test_negative_water_is_filled_conservatively(tracer, backend):
    before = random_columns(5)
    before |= {name: before[name] + 1.0e-4 for name in WATER_SPECIES}
    before[tracer][:, [0, 7, 8, -1]] = -1.0e-6
    assert_sound(before, step_microphysics(before, 1.0, backend=backend), 1e-13)


@pytest.mark.parametrize("tracer", ["ice_wat", "snowwat", "graupel"])
def test_frozen_water_melts_as_it_falls(tracer, backend):
    """Sedimentation is a substep's first process, so any rain that lands melted within it."""
    before = random_columns(6, count=100)
    before |= {name: 0.0 * before[name] for name in WATER_SPECIES[1:] if name != tracer}
    melting = step_microphysics(before, 150.0, backend=backend)
    solid = step_microphysics(
        before, 150.0, MicrophysicsOptions(do_sedi_melt=False), backend=backend
    )
    assert not solid["precipitation_rain"].any()
    assert (melting["precipitation_rain"] > 0.0).sum() >= 20
    assert_sound(before, melting, 1e-13)


def test_very_cold_air_loses_all_its_vapor(backend):
    before = random_columns(7, count=100)
    before |= {name: 0.0 * before[name] for name in WATER_SPECIES[1:]}
    after = step_microphysics(before, 150.0, backend=backend)
    cold = before["temperature"] < 177.9
    assert cold.sum() >= 20
    assert after["sphum"][cold].max() < 2e-15
    np.testing.assert_allclose(after["ice_wat"][cold], before["sphum"][cold], rtol=1e-8)
    assert (after["temperature"] > before["temperature"])[cold].all()


def test_clear_subsaturated_air_is_left_alone(backend):
    before = random_columns(8)
    before |= {name: 0.0 * before[name] for name in WATER_SPECIES[1:]}
    before["temperature"] = np.maximum(before["temperature"], 220.0)
    before["sphum"] *= 0.3
    after = step_microphysics(before, 450.0, backend=backend)
    for name in ("pressure_thickness", *WATER_SPECIES[1:], *WINDS):
        np.testing.assert_array_equal(after[name], before[name], name)
    for name in ("temperature", "sphum"):
        np.testing.assert_allclose(after[name], before[name], rtol=1e-15)


def run_from(first_level, columns, backend, last_step=True):
    """The scheme as the core calls it, with the temperature standing in for the density one."""
    packing = Packing(columns["temperature"].shape, backend=backend, poison=True)
    arrays = {name: packing.pack(values) for name, values in columns.items()}
    arrays["cld_amt"] = packing.space.array(CELLS)
    scheme = Microphysics(packing.space, MicrophysicsOptions(), arrays["cell_area"])
    passed = ("pressure_thickness", "height_thickness", "surface_geopotential", *WINDS)
    packing.space.record(
        lambda: scheme.precipitate(
            tracers=arrays,
            density_temperature=arrays["temperature"],
            **{name: arrays[name] for name in passed},
            dt=300.0,
            first_level=first_level,
            last_step=last_step,
        )
    )()
    return {name: packing.unpack(array) for name, array in arrays.items() if array.data.ndim == 4}


def test_levels_above_the_first_are_neither_read_nor_written(backend):
    columns = random_columns(9)
    lower = {name: v[:, 5:] if v.ndim == 2 else v for name, v in columns.items()}
    whole, part = run_from(5, columns, backend), run_from(0, lower, backend)
    for name, values in whole.items():
        np.testing.assert_array_equal(values[:, 5:], part[name], name)
        np.testing.assert_array_equal(values[:, :5], columns.get(name, 0.0 * values)[:, :5], name)


def test_cloud_fraction_is_diagnosed_on_the_last_step_only(backend):
    columns = random_columns(10)
    assert run_from(0, columns, backend)["cld_amt"].any()
    assert not run_from(0, columns, backend, last_step=False)["cld_amt"].any()
