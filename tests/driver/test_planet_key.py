"""The key `planet`, through the whole model."""

import numpy as np
import pytest
import yaml

from outpace.driver import Model, config_from_dict, load_config
from outpace.util.planet import EARTH
from tests.driver.cases import SMALL, assert_same_bits, outpace

MARS = "planet={radius: 3.39e6, gravity: 3.72, gas_constant: 189, heat_capacity: 735}"
DRY = ("adiabatic=true", "hydrostatic=true", "tau=0")


def test_half_the_radius_and_twice_the_rotation_give_the_same_flow_in_half_the_time():
    def winds(*overrides):
        values = yaml.safe_load(SMALL) | {"physics": "held_suarez"}
        model = Model(config_from_dict(values, [*DRY, *overrides]))
        model.step(12)
        return np.stack([model.fields[name].view[:] for name in ("ua", "va")])

    small = (f"planet.radius={EARTH.radius / 2}", "dt_atmos=450")
    earth, similar = winds(), winds(*small, f"planet.rotation_rate={2 * EARTH.rotation_rate}")
    assert np.abs(similar - earth).max() < 1.0e-6
    assert np.abs(winds(*small) - earth).max() > 0.1


def test_the_default_steps_follow_the_radius():
    earth, small = (
        config_from_dict({"nx_tile": 48, "planet": {"radius": radius}}).with_acoustic_steps()
        for radius in (EARTH.radius, EARTH.radius / 10)
    )
    assert (earth.dt_atmos, small.dt_atmos) == (900, 90)
    assert earth.dycore_config.n_split == small.dycore_config.n_split


def test_a_restart_keeps_its_planet(small):
    run = (small, *DRY, MARS, "planet.reference_pressure=610", "physics=held_suarez")
    outpace("run", *run, "restart_config={save_restart: true, intermediate_restart: 0}")
    config = load_config("RESTART_0/restart.yaml")
    assert (config.planet.gravity, config.dycore_config.p_ref) == (3.72, 610)
    outpace("run", "RESTART_0/restart.yaml", "restart_config.path=again")
    assert_same_bits("again", "RESTART")


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ([MARS], "the GFDL microphysics holds only for the Earth's air, but the planet's gas_c"),
        ([MARS, "physics=boundary_layer"], "Jablonowski holds only for the Earth's air"),
        ([MARS, "physics={type: held_suarez, upper_atmosphere: true}"], "upper atmosphere of"),
        (["planet.radios=3"], "planet.radios: unknown key; did you mean radius?"),
        (["gravity=3"], "it belongs in planet"),
        (["planet.radius=-1"], "radius must be positive"),
        (["planet.radius=true"], "should be a number"),
        (["planet=mars"], "expected a block of keys"),
    ],
)
def test_a_bad_planet_is_refused(small, overrides, message):
    assert message in outpace("check", small, *overrides, status=2)
