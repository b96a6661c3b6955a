"""The component that relaxes a run towards analyses."""

import math
from pathlib import Path

import numpy as np
import pytest
import yaml

from outpace.driver import InputError, Model
from outpace.util.planet import EARTH
from tests.driver.cases import SMALL, assert_same_bits, outpace
from tests.weather.made_up import HOUR, SPEED, TIME, dataset

STEP = 900


@pytest.fixture
def analyses():
    """The air warms by 4 K in half an hour, while its wind grows by half; then both return."""
    for number, warming in enumerate((0.0, 4.0, 0.0)):
        data = dataset(15.0, time=TIME + 2 * number * np.timedelta64(STEP, "s"))
        rise = 29.27 * warming * np.log(1000.0 / data.level)
        faster = data.u * (1.0 + warming / 8.0)
        data = data.assign(t=data.t + warming, gh=data.gh + rise, u=faster)
        data.drop_attrs().to_netcdf(f"{number}.nc")


def nudged(**options):
    start = {"initialization": {"type": "analysis", "config": {"path": "0.nc"}}}
    component = {"type": "nudging", "path": "?.nc"} | options
    return yaml.safe_load(SMALL) | start | {"physics": ["microphysics", component]}


def test_the_air_follows_the_analyses_and_is_free_after_them(analyses, caplog):
    model = Model(nudged(time_scale="30 min", fields="temperature", interval=STEP))
    free, expected = Model(nudged() | {"physics": None}), 0.0
    pressure = model.to_dataset("pressure").pressure.mean(("tile", "y", "x")).values
    middle = abs(pressure - 4e4).argmin()
    for target in (2.0, 4.0, 2.0, 0.0, None):
        assert "no nudging" not in caplog.text
        model.step(), free.step()
        gain = 0.0 if target is None else (target - expected) * (1.0 - math.exp(-0.5))
        # The heat enters at constant volume, and the air expands only in the next step.
        expected, unexpanded = expected + gain, expected + gain / (1.0 - EARTH.kappa)
        warming = (model.fields["pt"].view[:] - free.fields["pt"].view[:]).mean((0, 1, 2))
        assert warming[middle] == pytest.approx(unexpanded, abs=0.25)
    assert "no nudging at 2025-01-15 01:15:00" in caplog.text


def test_the_wind_is_nudged_below_the_top_of_the_analyses(analyses):
    model, name = Model(nudged(interval=2 * STEP)), "nudging_eastward_wind_tendency"
    model.step()
    found = model.to_dataset(name)
    rate = (1.0 - math.exp(-2 * STEP / 21600)) / (2 * STEP)
    mean = found[name].weighted(found.area).mean(("tile", "y", "x")).values
    assert not found[name].values[:, 0].any()
    assert mean[7] == pytest.approx(rate * 0.25 * SPEED * math.pi / 4, rel=0.05)


@pytest.mark.long
def test_a_nudged_run_restarts_to_the_bit(analyses):
    keys = nudged(fields=["eastward_wind", "northward_wind", "temperature", "sphum"])
    Path("run.yaml").write_text(yaml.safe_dump(keys | {"restart_config": {"save_restart": True}}))
    outpace("run", "run.yaml", "restart_config.path=whole", "minutes=60")
    outpace("run", "run.yaml", "restart_config.path=part", "minutes=45")
    outpace("run", "part/restart.yaml", "restart_config.path=rest", "minutes=15", "layout=2,1")
    assert_same_bits("whole", "rest")


def test_faulty_analyses_are_refused_before_the_run(analyses):
    dataset(15.0, time=TIME + 9 * HOUR).drop_vars("v").to_netcdf("last.nc")
    for path, message in (("0.nc", "two times"), (["0.nc", "last.nc"], "no northward wind")):
        with pytest.raises(InputError, match=message):
            Model(nudged(path=path))
    with pytest.raises(InputError, match=r"output\.mine\.path"):
        Model(nudged() | {"output": {"mine": {"path": "2.nc", "every": STEP}}})
