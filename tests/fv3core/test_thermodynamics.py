"""The forms of temperature, against the gas law."""

import numpy as np
import pytest

from outpace.dsl import Space
from outpace.fv3core.options import DynamicsOptions
from outpace.fv3core.state import State
from outpace.fv3core.thermodynamics import Moisture, Thermodynamics
from outpace.util.mesh.decomposition import Decomposition
from outpace.util.planet import EARTH
from outpace.util.planet.constants import R_VAPOR
from outpace.util.planet.water import WATER_SPECIES

TEMPERATURE, DENSITY, VAPOR, CONDENSATE = 280.0, 1.1, 0.01, 0.005


@pytest.mark.parametrize(
    "options, vapor, condensate",
    [
        ({}, VAPOR, CONDENSATE),
        ({"moist_kappa": False}, VAPOR, CONDENSATE),
        ({"moist_kappa": False, "use_cond": False}, VAPOR, 0.0),
        ({"nwat": 0}, VAPOR, 0.0),
        ({"nwat": 0, "adiabatic": True}, 0.0, 0.0),
    ],
)
def test_conversions_obey_the_gas_law_and_undo_each_other(options, vapor, condensate):
    """`vapor` and `condensate` are what the options let the air feel."""
    space, options = Space(Decomposition(4), 2, backend="numpy"), DynamicsOptions(**options)
    state = State.zeros(space, WATER_SPECIES)
    state.temperature.view[:] = TEMPERATURE
    state.height_thickness.view[:] = -100.0
    state.pressure_thickness.view[:] = 100.0 * DENSITY * EARTH.gravity
    for name, tracer in state.tracers.items():
        tracer.view[:] = VAPOR if name == "sphum" else CONDENSATE / 5
    thermodynamics, moisture = (
        Thermodynamics(space, EARTH, options, WATER_SPECIES),
        Moisture.scratch(space),
    )

    thermodynamics.actual_to_potential(state, thermodynamics.begin_step(state, moisture))
    gas_constant = ((1.0 - vapor) * EARTH.gas_constant + vapor * R_VAPOR) * (1.0 - condensate)
    kappa = moisture.kappa.view[:]
    assert np.allclose(kappa, EARTH.kappa, rtol=1e-14) == (vapor == 0.0 or not options.moist_kappa)
    pressure = DENSITY * gas_constant * TEMPERATURE
    np.testing.assert_allclose(state.exner.view[:], pressure**kappa, rtol=1e-14)

    thermodynamics.potential_to_density(state)
    thermodynamics.density_to_actual(state, moisture)
    np.testing.assert_allclose(state.temperature.view[:], TEMPERATURE, rtol=1e-14)
