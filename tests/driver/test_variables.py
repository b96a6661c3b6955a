"""One record for each variable, and the planet that files and derived variables know."""

import json
import runpy
from pathlib import Path

import netCDF4
import numpy as np
import pytest
import xarray as xr
import yaml

from outpace.driver import InputError, Model, RunError, config_from_dict, load_config, simulate
from outpace.driver.loop.health import Health
from outpace.dsl import Array
from outpace.physics import PythonComponent
from outpace.util import Planet
from outpace.util.arrays.variable import INTERFACES, SURFACE, Variable
from tests.driver.cases import SMALL

ROOT = Path(__file__).parents[2]


def test_the_manuals_table_is_up_to_date():
    generator = runpy.run_path(str(ROOT / "docs" / "write_variables.py"))
    page = generator["PAGE"].read_text(encoding="utf-8")
    assert page == generator["page"](), "run python docs/write_variables.py"


@pytest.mark.parametrize(
    ("details", "message"),
    [
        ({"name": "soil/water"}, "only letters, digits and _"),
        ({"on": "surface"}, "not SURFACE, LAYERS or INTERFACES"),
        ({"aliases": "mrso"}, "a tuple of names"),
    ],
)
def test_a_record_that_no_file_could_hold_is_refused(details, message):
    with pytest.raises(ValueError, match=message):
        Variable(**{"name": "soil_water", "units": "kg m-2"} | details)


def test_the_checks_read_no_field_but_the_one_at_fault(small, monkeypatch):
    model = Model(load_config(small))
    model.compile()
    health, read, data = Health(model), [], Array.data.fget
    names = {id(array): name for name, array in model.fields.items()}
    model.fields["accumulated_snow"].view[3, 2, 1] = -np.inf
    monkeypatch.setattr(Array, "data", property(lambda a: read.append(id(a)) or data(a)))
    assert health.looks_finite()
    health.check_bounds()
    with pytest.raises(RunError, match=r"accumulated_snow is not finite.* tile 4, i = 3, j = 2"):
        health.check_finite()
    assert {names[key] for key in read if key in names} == {"accumulated_snow"}


class Ledger(PythonComponent):
    """Keeps something of each shape, and a tracer that is no mass fraction."""

    variables = (
        Variable(
            "stock",
            "J m-2",
            on=SURFACE,
            aliases=("hoard",),
            in_restart=True,
            sign=1,
            bounds=(0.0, 500.0),
        ),
        Variable("sum_of_logs", "1", on=INTERFACES, in_restart=True),
        Variable("sum_of_temperatures", "K", "summed temperature", in_restart=True),
        Variable("undefined", "1", on=SURFACE),
    )
    tracers = (Variable("motes", "kg-1", "number of motes"),)
    changes = ("motes",)

    def prepare(self, grid):
        self.stock = 1.0

    def __call__(self, air, tendencies, clock):
        self.stock += air.temperature[..., -1] / 3.0
        self.sum_of_logs += air.log_pressure
        self.sum_of_temperatures += air.temperature
        self.undefined = np.nan
        tendencies.add(motes=self.sum_of_temperatures)


LEDGER = yaml.safe_load(SMALL) | {"physics": ["microphysics", f"{__name__}:Ledger"]}
SAVED = {"restart_config": {"save_restart": True}}
FROM_RESTART = {"initialization": {"type": "restart", "config": {"path": "RESTART"}}}


def test_a_components_variables_are_written_and_restarted_to_the_bit(caplog):
    whole = Model(LEDGER)
    whole.step(2)
    expected = whole.to_dataset()
    assert (expected.motes > 0).all() and "undefined" not in expected
    assert (
        whole.to_dataset("column_integrated_motes").column_integrated_motes.units == "kg-1 kg m-2"
    )

    names = ["hoard", "sum_of_logs", "sum_of_temperatures", "motes", "undefined"]
    output = {"output": {"own": {"variables": names, "precision": 64}}}
    simulate(LEDGER | SAVED | output | {"minutes": 15})
    with xr.open_dataset("RESTART/components.res.tile1.nc") as stored:
        assert {n: stored[n].units for n in stored} == {
            "stock": "J m-2",
            "sum_of_logs": "1",
            "sum_of_temperatures": "K",
        }
    resumed = Model(load_config("RESTART/restart.yaml", ["layout=2,1"]))
    simulate(resumed)
    xr.testing.assert_identical(resumed.to_dataset(), expected)
    with xr.open_dataset("output/own.nc") as written:
        assert written.sizes["time"] == 3 and written.motes.units == "kg-1"
        for name, values in whole.to_dataset(*names).items():
            np.testing.assert_array_equal(written[name][-1], values, name)

    config_from_dict(yaml.safe_load(SMALL) | FROM_RESTART)
    assert "stock, sum_of_logs, sum_of_temperatures of RESTART belong to no" in caplog.text
    with netCDF4.Dataset("RESTART/components.res.tile2.nc", "a") as file:
        file["stock"][0, 2, 4] = -1.0
    with pytest.raises(InputError, match=r"stock is zero or of the wrong sign.* i = 5, j = 3"):
        Model("RESTART/restart.yaml")


def test_a_components_record_decides_what_may_be_set_and_what_is_healthy():
    model = Model(LEDGER)
    model.set_state({"hoard": 600.0})
    with pytest.raises(RunError, match="stock is outside 0 to 500"):
        Health(model).check_bounds()
    with pytest.raises(InputError, match="stock is zero or of the wrong sign"):
        model.set_state({"stock": -1.0})
    with pytest.raises(InputError, match="undefined is derived"):
        model.set_state({"undefined": 1.0})


def test_files_know_their_planet(caplog):
    earth, planet = yaml.safe_load(SMALL) | {"minutes": 0}, {"radius": 3.0e6, "gravity": 8.0}
    output = {"output": {"map": {"variables": ["ps"], "lat_lon_spacing": 30}}}
    simulate(earth | SAVED | output | {"planet": planet})
    with xr.open_dataset("output/map.nc") as written:
        assert Planet(**json.loads(written.planet)) == Planet(**planet)
        assert written.area.sum() == pytest.approx(4 * np.pi * 3.0e6**2)
    assert load_config("RESTART/restart.yaml").planet == Planet(**planet)

    with pytest.raises(InputError, match=r"add planet: \{radius: 3000000.0, gravity: 8.0\}"):
        config_from_dict(earth | FROM_RESTART)
    with pytest.raises(InputError, match="output from another planet"):
        simulate(earth | FROM_RESTART | output | {"planet": {"radius": 3.0e6}})
    assert "RESTART is of a planet with gravity: 8.0" in caplog.text
