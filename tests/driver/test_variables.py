"""One record for each variable, and the planet that files and derived variables know."""

import runpy
from pathlib import Path

import pytest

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
