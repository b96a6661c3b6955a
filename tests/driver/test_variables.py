"""One record for each variable, and the planet that files and derived variables know."""

import runpy
from pathlib import Path

import numpy as np
import pytest

from outpace.driver import Model, RunError, load_config
from outpace.driver.loop.health import Health
from outpace.dsl import Array
from outpace.util.arrays.variable import Variable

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
