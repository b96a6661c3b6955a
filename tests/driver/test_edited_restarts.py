"""Restarts that have been through xarray or NCO read as they are meant, or are refused."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import xarray as xr

from outpace.driver import InputError, Model, load_config


def start(case, *overrides):
    model = Model(load_config(case[0], [*case[1:], *overrides]))
    return {name: array.view[:] for name, array in model.fields.items()}


def edit(change):
    for path in Path("INPUT").glob("fv_[ct]*.res.tile?.nc"):
        change(xr.load_dataset(path)).to_netcdf("edited.nc", unlimited_dims=())
        shutil.move("edited.nc", path)


EDITS = {
    "no time": lambda file: file.isel(Time=0),
    "transposed": lambda file: file.transpose("xaxis_1", "zaxis_1", ...),
    "reversed": lambda file: file.sortby(["zaxis_1", "yaxis_1"], ascending=False),
    "renamed": lambda file: file.rename_dims({dim: f"dim_{dim}" for dim in file.dims}),
}


@pytest.mark.parametrize("change", EDITS.values(), ids=EDITS)
def test_the_axes_go_by_their_names(moist_case, change):
    expected = start(moist_case, "layout=2,1")
    assert expected["sphum"].max() > 0.01
    edit(change)
    np.testing.assert_equal(start(moist_case, "layout=2,1"), expected)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda file: file.isel(Time=[0, 0]), "T has 2 times|u0? has 2 times"),
        (lambda file: file.isel(zaxis_1=0), r"sphum has the dimensions \(Time, yaxis_1, xaxis_1\)"),
    ],
)
def test_other_axes_are_refused(moist_case, change, message):
    edit(change)
    with pytest.raises(InputError, match=message):
        start(moist_case)
