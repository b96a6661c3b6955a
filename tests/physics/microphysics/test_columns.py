"""The stand-alone interface, its options and its manual."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
import xarray as xr
from pydantic import ValidationError

from outpace.physics import MicrophysicsOptions, step_microphysics
from tests.physics.microphysics.soundings import random_columns
from tests.reference import existing

MANUAL = Path(__file__).parents[3] / "docs" / "microphysics.md"


def test_a_column_is_the_same_alone_and_among_others(backend):
    columns = random_columns(0, count=35)
    together = step_microphysics(columns, 150.0, backend=backend)
    alone = step_microphysics({k: v[17] for k, v in columns.items()}, 150.0, backend=backend)
    folded = {name: v.reshape(5, 7, *v.shape[1:]) for name, v in columns.items()}
    folded = step_microphysics(folded, 150.0, backend=backend)
    for name, values in together.items():
        np.testing.assert_array_equal(alone[name], values[17], name, strict=True)
        np.testing.assert_array_equal(folded[name].reshape(values.shape), values, name)


def test_the_input_is_kept_and_the_output_can_be_stepped_again():
    columns = random_columns(1)
    once = step_microphysics(columns, 150.0)
    twice = step_microphysics(once, 150.0)
    for name, values in random_columns(1).items():
        np.testing.assert_array_equal(columns[name], values, name)
    assert twice.keys() == once.keys()
    assert (twice["precipitation_rain"] != once["precipitation_rain"]).any()


def test_a_dataset_keeps_its_order_labels_and_other_variables():
    columns = random_columns(2) | {"cell_area": np.array(4.0e6)}
    dataset = xr.Dataset(
        {name: (("site", "level")[: v.ndim], v) for name, v in columns.items()},
        coords={"site": np.arange(36) + 100},
    ).transpose("level", "site")
    dataset["note"] = "kept"
    dataset.sphum.attrs["long_name"] = "specific humidity"
    original = dataset.copy(deep=True)
    stepped = step_microphysics(dataset, 150.0, level_dim="level")
    xr.testing.assert_identical(dataset, original)
    for name, values in step_microphysics(columns, 150.0).items():
        np.testing.assert_array_equal(stepped[name].values.T, values, name)
    assert stepped.precipitation_rain.sel(site=135).attrs == {"units": "kg/m^2"}
    assert stepped.sphum.attrs == {"long_name": "specific humidity", "units": "kg/kg"}
    assert stepped.note == "kept"
    with pytest.raises(ValueError, match=r"no dimension 'z'.*level_dim"):
        step_microphysics(dataset, 150.0)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda c: c.pop("sphum"), "lack sphum"),
        (lambda c: c.update(rain=c["rainwat"]), "unknown variables rain;"),
        (lambda c: c.update(sphum="wet"), "sphum is not an array of numbers"),
        (lambda c: c.update(graupel=c["graupel"][:, 1:]), r"graupel has shape \(36, 23\)"),
        (lambda c: c.update(temperature=c["temperature"][:, :3]), "4 or more levels"),
        (lambda c: c["ice_wat"].put(25, np.nan), r"ice_wat must be finite.*\(1, 1\)"),
        (lambda c: c.update(sphum=np.ma.masked_greater(c["sphum"], 0.01)), "sphum must be finite"),
        (lambda c: c.update(temperature=c["temperature"] - 273.15), "between 130 and 400 K"),
        (lambda c: c.update(height_thickness=-c["height_thickness"]), "must be negative"),
        (lambda c: c.update(pressure_thickness=0.0), "pressure_thickness must be positive"),
        (lambda c: c.update(sphum=1000.0 * c["sphum"]), "in kg/kg"),
    ],
)
def test_bad_columns_are_refused_by_name(change, message):
    columns = random_columns(3)
    change(columns)
    with pytest.raises(ValueError, match=message):
        step_microphysics(columns, 150.0)


@pytest.mark.parametrize("dt", [0.0, -1.0, np.nan])
def test_a_bad_step_is_refused(dt):
    with pytest.raises(ValueError, match="dt must be a positive"):
        step_microphysics(random_columns(3), dt)


def test_the_options_are_the_fortran_namelist_with_its_defaults(reference_root):
    resolved = json.loads(existing(reference_root / "c12_moist" / "resolved.json").read_text())
    set_by_the_case = {"dw_land": 0.15, "tau_v2l": 90.0, "ntimes": 6}
    assert MicrophysicsOptions(**set_by_the_case).model_dump() == resolved["gfdl_mp_nml"]


@pytest.mark.parametrize(
    ("name", "value"),
    [("do_hail", True), ("sedflag", 3), ("icloud_f", 4), ("tau_i2s", 0.0), ("tau_g2v", 1.0)],
)
def test_bad_options_are_refused_by_name(name, value):
    with pytest.raises(ValidationError, match=name):
        MicrophysicsOptions(**{name: value})


def test_the_manuals_example_runs():
    text = MANUAL.read_text()
    names = {}
    exec(re.search(r"```python\n(.*?)```", text, re.DOTALL)[1], names)
    assert names["after"]["precipitation_rain"] > 0.1
