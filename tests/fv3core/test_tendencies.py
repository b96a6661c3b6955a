"""Applying tendencies closes the budgets of dry air, water and heat."""

import numpy as np
import pytest

from outpace.dsl import CELLS, Space
from outpace.fv3core.options import DynamicsOptions
from outpace.fv3core.state import State
from outpace.fv3core.tendencies import MAX_TEMPERATURE, PhysicsUpdate, Tendencies
from outpace.util.mesh.decomposition import Decomposition
from outpace.util.planet import EARTH
from outpace.util.planet import constants as c
from outpace.util.planet.water import CLOUD_FRACTION, WATER_SPECIES
from tests.savepoints.stored_grid import stored_grid

DT = 900.0


class Column:
    """A seeded random state on one tile, and its values before any update."""

    def __init__(self, reference_root, backend):
        self.space = Space(Decomposition(12, owned=(0,)), 5, backend=backend, poison=True)
        self.grid = stored_grid(reference_root / "c12_moist" / "grid.nc", self.space)
        self.rng = np.random.default_rng(2)
        self.state = state = State.zeros(self.space, (*WATER_SPECIES, "ozone", CLOUD_FRACTION))
        self.randomize(state.pressure_thickness, 1e4, 3e4)
        self.randomize(state.height_thickness, -3e3, -1e3)
        self.randomize(state.temperature, 220.0, 300.0)
        state.log_pressure.view[:] = np.log(self.grid.vertical.ptop + 2e4 * np.arange(6))
        for tracer in state.tracers.values():
            self.randomize(tracer, 1e-3, 5e-3)
        self.before = self.values()

    def randomize(self, array, low, high):
        array.view[:] = self.rng.uniform(low, high, array.view[:].shape)
        return array

    def rate(self, low, high):
        return self.randomize(self.space.array(CELLS), low / DT, high / DT)

    def values(self):
        return {name: q.view[:].copy() for name, q in self.state.by_fortran_name().items()}

    def update(self, tendencies, **options):
        PhysicsUpdate(self.grid, DynamicsOptions(**options))(self.state, tendencies, DT)
        return self.values()


@pytest.fixture
def air(reference_root, backend):
    return Column(reference_root, backend)


def test_water_sources_change_only_the_mass_of_water(air):
    sources = {name: air.rate(-1e-3, 1e-3) for name in ("sphum", "rainwat")}
    before, after = air.before, air.update(Tendencies(tracers=sources))
    for q in before, after:
        q["dry"] = 1.0 - sum(q[name] for name in WATER_SPECIES)
    for name in (*WATER_SPECIES, "ozone", "dry"):
        added = DT * sources[name].view[:] if name in sources else 0.0
        expected = (before[name] + added) * before["delp"]
        np.testing.assert_allclose(after[name] * after["delp"], expected, rtol=1e-14, err_msg=name)
    np.testing.assert_array_equal(after[CLOUD_FRACTION], before[CLOUD_FRACTION])
    np.testing.assert_allclose(after["ps"], air.grid.vertical.ptop + after["delp"].sum(-1), 1e-15)


@pytest.mark.parametrize("nwat", [0, 6])
@pytest.mark.parametrize("at_constant_pressure", [False, True])
def test_heating_adds_its_energy(air, nwat, at_constant_pressure):
    heating = air.rate(1.0, 5.0)
    dry = {} if nwat else {"use_cond": False, "moist_kappa": False}
    after = air.update(
        Tendencies(temperature=heating), nwat=nwat, phys_hydrostatic=at_constant_pressure, **dry
    )
    of_air, of_vapor = (
        (EARTH.heat_capacity, c.CP_VAPOR)
        if at_constant_pressure
        else (EARTH.heat_capacity_at_constant_volume, c.CV_VAPOR)
    )
    of_water = (of_vapor, c.C_LIQUID, c.C_LIQUID, c.C_ICE, c.C_ICE, c.C_ICE)
    capacity = of_air + sum(after[WATER_SPECIES[n]] * (of_water[n] - of_air) for n in range(nwat))
    warming = after["pt"] - air.before["pt"]
    np.testing.assert_allclose(
        capacity * warming, EARTH.heat_capacity * DT * heating.view[:], rtol=1e-13
    )
    expansion = after["pt"] / air.before["pt"] if at_constant_pressure else 1.0
    np.testing.assert_allclose(after["delz"], air.before["delz"] * expansion, rtol=1e-15)


def test_heat_above_the_cap_lifts_the_air(air):
    air.state.temperature.view[:] = MAX_TEMPERATURE + 2.0
    for tracer in air.state.tracers.values():
        tracer.view[:] = 0.0
    after = air.update(Tendencies(), phys_hydrostatic=False)
    weight = np.exp(air.before["peln"][..., 1:]) - air.grid.vertical.ptop
    work = EARTH.gravity * weight * (air.before["delz"] - after["delz"])
    assert (after["pt"] == MAX_TEMPERATURE).all()
    np.testing.assert_allclose(
        work, 2.0 * EARTH.heat_capacity_at_constant_volume * after["delp"], rtol=1e-12
    )


def test_a_tendency_of_an_unknown_tracer_is_refused(air):
    with pytest.raises(ValueError, match="smoke"):
        air.update(Tendencies(tracers={"sphum": air.rate(0.0, 1.0), "smoke": air.rate(0.0, 1.0)}))
    np.testing.assert_equal(air.values(), air.before)
