"""The microphysics without ice (`do_warm_rain_mp`)."""

import numpy as np
import pytest

from outpace.driver import config_from_dict
from outpace.physics import MicrophysicsOptions, step_microphysics
from tests.physics.microphysics.soundings import random_columns, water_path
from tests.physics.microphysics.test_switches import adjust_saturation

FROZEN = ("ice_wat", "snowwat", "graupel")


@pytest.mark.parametrize("routine", [step_microphysics, adjust_saturation])
def test_cold_cloud_rains_and_never_freezes(routine, backend):
    before = random_columns(7)
    before |= {name: 0.0 * before[name] for name in (*FROZEN, "rainwat")}
    is_cold = (before["temperature"] > 190.0) & (before["temperature"] < 225.0)
    before["liq_wat"] = np.where(is_cold, 4e-3, 0.0)
    warm, usual = (
        routine(
            before, 60.0, MicrophysicsOptions(do_warm_rain_mp=on, rthresh=2e-6), backend=backend
        )
        for on in (True, False)
    )
    assert usual["ice_wat"].any() and not any(warm[name].any() for name in FROZEN)
    assert is_cold.any() and (warm["rainwat"][is_cold] > 0.0).all()
    np.testing.assert_allclose(water_path(warm), water_path(before), rtol=1e-13)


def test_the_suite_turns_the_switch_on():
    config = config_from_dict({"nx_tile": 8, "physics": "warm_rain"})
    assert config.has_microphysics and config.physics_config.do_warm_rain_mp
