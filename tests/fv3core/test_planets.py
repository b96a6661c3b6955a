"""Other planets. Two flows that the equations make similar must be computed alike."""

from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np
import pytest

from outpace.dsl import CELLS, Space
from outpace.dsl.runtime.operations import leaves
from outpace.fv3core import (
    DynamicalCore,
    DynamicsOptions,
    Grid,
    State,
    built_in_levels,
    cubed_sphere,
    initialize,
    periodic_plane,
)
from outpace.fv3core.grid import VerticalGrid
from outpace.fv3core.initial import CASES
from outpace.fv3core.tendencies import PhysicsUpdate, Tendencies
from outpace.util import Decomposition, Planet
from outpace.util.mesh.topology import PERIODIC_PLANE
from outpace.util.planet import EARTH
from outpace.util.planet.water import WATER_SPECIES

NZ, DT = 12, 1800.0
#: Unlike the Earth in every constant, and in every ratio of two.
ALIEN = Planet(
    radius=5.0e6,
    rotation_rate=6.0e-5,
    gravity=7.0,
    gas_constant=250.0,
    heat_capacity=1100.0,
    reference_pressure=7.0e4,
)
DRY = {"nwat": 0, "adiabatic": True, "consv_te": 1.0}
DYNAMICS = {
    "hydrostatic": DRY | {"hydrostatic": True, "rf_fast": False},
    "non-hydrostatic": DRY | {"rf_fast": False},
    "moist": {"do_intermediate_phys": False, "consv_te": 1.0},
}


class Scaling(NamedTuple):
    """Factors that leave the horizontal wind as it is. Times go as lengths."""

    length: float = 1.0
    height: float = 1.0
    temperature: float = 1.0
    pressure: float = 1.0

    def of(self, planet):
        return Planet(
            radius=planet.radius * self.length,
            rotation_rate=planet.rotation_rate / self.length,
            gravity=planet.gravity / self.height,
            gas_constant=planet.gas_constant / self.temperature,
            heat_capacity=planet.heat_capacity / self.temperature,
            reference_pressure=planet.reference_pressure * self.pressure,
        )


@cache
def grid_on(planet, plane=False, backend="numpy"):
    if plane:
        decomposition = Decomposition(8, topology=PERIODIC_PLANE)
        metrics = periodic_plane(decomposition, 2.0e3, 2.0e3, 30.0, planet=planet)
    else:
        decomposition = Decomposition(8)
        metrics = cubed_sphere(decomposition, planet=planet)
    levels = built_in_levels(NZ, "resampled", planet=planet)
    return Grid(Space(decomposition, NZ, backend=backend), metrics, levels)


@cache
def flow(planet, dynamics, scaling, case="baroclinic"):
    """The state after four steps, each followed by a heating, and the step's program."""
    grid = grid_on(scaling.of(planet), backend="simd:cpu")
    heating_rate = scaling.temperature / scaling.length
    options = DynamicsOptions(
        **DYNAMICS[dynamics],
        n_split=4,
        tau=10.0 * scaling.length,
        delt_max=0.002 * heating_rate,
        rf_cutoff=0.03 * grid.planet.reference_pressure,
    )
    state = State.zeros(grid.space, WATER_SPECIES[: options.nwat])
    air = CASES[case]().atmosphere(grid_on(planet), options)
    air = replace(
        air,
        temperature=air.temperature * scaling.temperature,
        surface_pressure=air.surface_pressure * scaling.pressure,
    )
    initialize(state, grid, options, lambda _: air)
    heating = grid.space.array(CELLS)
    heating.view[:] = 1.0e-5 * heating_rate
    dt = DT * scaling.length
    core, update = DynamicalCore(grid, options, state.tracers, dt), PhysicsUpdate(grid, options)

    def step():
        core(state)
        update(state, Tendencies(temperature=heating), dt)

    program = grid.space.record(step)
    for _ in range(4):
        program()
    return state, program


def assert_similar(state, scaled, scaling, tolerance):
    """The tolerance is in the units of each field."""
    factors = {
        "x_wind": 1.0,
        "y_wind": 1.0,
        "vertical_wind": scaling.height / scaling.length,
        "temperature": scaling.temperature,
        "height_thickness": scaling.height,
        "pressure_thickness": scaling.pressure,
        "surface_geopotential": 1.0,
    }
    for name, factor in factors.items():
        expected, found = getattr(state, name).view[:], getattr(scaled, name).view[:] / factor
        assert np.abs(found - expected).max() < tolerance, name
    for name, tracer in state.tracers.items():
        assert np.abs(scaled.tracers[name].view[:] - tracer.view[:]).max() < 1e-3 * tolerance, name


@pytest.mark.parametrize(
    ("planet", "dynamics", "scaling"),
    [
        pytest.param(EARTH, "hydrostatic", Scaling(length=0.5), id="half-the-radius"),
        (ALIEN, "hydrostatic", Scaling(height=0.5)),
        (ALIEN, "hydrostatic", Scaling(temperature=2.0)),
        (ALIEN, "hydrostatic", Scaling(pressure=0.01)),
        (ALIEN, "non-hydrostatic", Scaling(length=0.5, height=0.5)),
        (ALIEN, "non-hydrostatic", Scaling(temperature=2.0)),
        (ALIEN, "non-hydrostatic", Scaling(pressure=90.0)),
        (ALIEN, "moist", Scaling(length=0.5, height=0.5)),
    ],
    ids=lambda value: "" if isinstance(value, Planet) else str(value),
)
def test_similar_flows_are_computed_alike(planet, dynamics, scaling):
    state, _ = flow(planet, dynamics, Scaling())
    assert np.abs(state.vertical_wind.view[:]).max() > 1.0e-4
    assert_similar(state, flow(planet, dynamics, scaling)[0], scaling, 1.0e-6)


@pytest.mark.parametrize("dynamics", DYNAMICS)
def test_no_stencil_is_given_a_constant_of_the_earth(dynamics):
    """Similar flows have the same kappa, and moist ones the same air, so cannot show this."""

    def constants(planet):
        air = planet.gas_constant, planet.heat_capacity, planet.heat_capacity_at_constant_volume
        return {*air, planet.gravity, planet.kappa, planet.virtual_factor}

    calls = leaves(flow(ALIEN, dynamics, Scaling())[1]._operations)
    given = {value for call in calls for value in getattr(call, "scalars", {}).values()}
    assert {ALIEN.gravity, ALIEN.gas_constant, ALIEN.kappa} <= given
    assert not given & constants(EARTH)


@pytest.mark.parametrize("dynamics", ["hydrostatic", "moist"])
def test_the_jets_are_in_balance_on_another_planet(dynamics):
    """What imbalance this coarse grid gives them is about that which they have on the Earth."""
    alien, earth = (
        np.abs(flow(planet, dynamics, Scaling(), "steady_state")[0].northward_wind.view[:]).max()
        for planet in (ALIEN, EARTH)
    )
    assert alien < 1.5 * earth


def start(planet, case):
    grid = grid_on(planet, case.on_plane)
    state = State.zeros(grid.space, ["sphum"])
    initialize(state, grid, DynamicsOptions(), case)
    return state


@pytest.mark.parametrize(
    "case",
    [
        CASES["baroclinic"](),
        CASES["baroclinic"](flat_ground=True),
        CASES["tropicalcyclone"](),
        CASES["mountain"](),
        CASES["supercell"](umean=30.0, bubble_do=True),
    ],
    ids=repr,
)
def test_a_case_grows_with_its_planet(case):
    """The supercell's humidity is a share of saturation, and so depends on the pressure."""
    planet = EARTH if case.on_plane else ALIEN
    scaling = Scaling(length=0.25, height=3.0, pressure=1.0 if case.on_plane else 0.01)
    assert_similar(start(planet, case), start(scaling.of(planet), case), scaling, 1.0e-8)


def test_the_mountain_is_in_balance_in_other_air():
    """The model top is level."""
    case, sphere = CASES["mountain"](), grid_on(ALIEN)
    grid = Grid(sphere.space, sphere.metrics, case.levels(NZ).scaled_to(ALIEN))
    state = State.zeros(grid.space, ())
    initialize(state, grid, DynamicsOptions(), case)
    ground = state.surface_geopotential.view[:] / ALIEN.gravity
    assert np.ptp(ground) > 1000.0
    assert np.ptp(ground - state.height_thickness.view[:].sum(axis=-1)) < 10.0


def test_the_cyclone_turns_with_its_planet():
    case, westward = CASES["tropicalcyclone"](), Planet(rotation_rate=-EARTH.rotation_rate)
    wind = start(EARTH, case).x_wind.view[:]
    assert np.abs(wind).max() > 0.1
    np.testing.assert_allclose(start(westward, case).x_wind.view[:], -wind, atol=1e-12)


def test_the_supercell_refuses_other_air():
    with pytest.raises(ValueError, match="supercell case holds only for the Earth's air"):
        start(ALIEN, CASES["supercell"]())


def test_a_plane_turns_with_its_planet():
    np.testing.assert_allclose(grid_on(ALIEN, plane=True).metrics.coriolis, ALIEN.rotation_rate)


def test_levels_belong_to_a_planet():
    venus, grid = Planet(reference_pressure=92.0e5), grid_on(ALIEN)
    levels, earth = built_in_levels(32, planet=venus), built_in_levels(32)
    np.testing.assert_allclose(levels.layer_pressure(), 92.0 * earth.layer_pressure())
    assert VerticalGrid(levels.ak, levels.bk, planet=venus).ptop == 92.0 * earth.ptop
    with pytest.raises(ValueError, match="at a surface pressure of 1000 hPa"):
        VerticalGrid(levels.ak, levels.bk)
    with pytest.raises(ValueError, match="100000 Pa, but the planet's is 70000 Pa"):
        Grid(grid.space, grid.metrics, built_in_levels(NZ, "resampled"))


def test_the_core_chooses_its_options_for_the_planet():
    def chosen(planet, dt=DT, **options):
        return DynamicalCore(grid_on(planet), DynamicsOptions(**DRY, **options), (), dt).options

    steps = chosen(EARTH, 4.0 * DT).n_split
    assert steps > chosen(EARTH).n_split
    assert chosen(Scaling(length=0.25).of(EARTH)).n_split == steps
    assert chosen(Scaling(temperature=1.0 / 16.0).of(EARTH)).n_split == steps
    assert chosen(ALIEN).p_ref == ALIEN.reference_pressure
    assert chosen(ALIEN, p_ref=1.0e5).p_ref == 1.0e5


@pytest.mark.parametrize(
    ("constants", "message"),
    [
        ({"radius": 0}, "radius must be positive, not 0"),
        ({"gravity": "9.8"}, "gravity must be a finite number, not '9.8'"),
        ({"rotation_rate": np.nan}, "rotation_rate must be a finite number"),
        ({"gas_constant": 4124.0}, "heat_capacity .* must exceed the gas_constant"),
    ],
)
def test_an_impossible_planet_is_refused(constants, message):
    with pytest.raises(ValueError, match=message):
        Planet(**constants)
