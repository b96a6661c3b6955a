"""Switches, retuned parameters and rare processes, against the Fortran on random columns."""

import numpy as np
import pytest

from outpace.physics import Microphysics, MicrophysicsOptions, step_microphysics
from outpace.physics.microphysics.columns import Packing, density_factor
from tests.fingerprints.stored import load, weighted_magnitude
from tests.physics.microphysics.soundings import random_columns

RUNS = load("microphysics_columns")


def adjust_saturation(columns, dt, options, backend):
    packing = Packing(columns["temperature"].shape, backend=backend)
    temperature = columns["temperature"] * density_factor(columns)
    columns = columns | {"temperature": temperature, "cld_amt": 0.0 * temperature}
    arrays = {name: packing.pack(values) for name, values in columns.items()}
    passed = ("pressure_thickness", "height_thickness", "surface_geopotential")
    Microphysics(packing.space, options, arrays["cell_area"]).adjust_saturation(
        tracers=arrays,
        density_temperature=arrays["temperature"],
        **{name: arrays[name] for name in passed},
        dt=dt,
    )
    after = {name: packing.unpack(array) for name, array in arrays.items()}
    return after | {"temperature": after["temperature"] / density_factor(after)}


@pytest.mark.parametrize("name", RUNS)
def test_random_columns_match_the_fortran(name, backend):
    run = RUNS[name]
    before = random_columns(run["seed"], negative=run["negative"])
    routine = adjust_saturation if run["fast"] else step_microphysics
    after = routine(before, run["dt"], MicrophysicsOptions(**run["options"]), backend=backend)
    for output, expected in run["fingerprints"].items():
        ours = weighted_magnitude(after[output])
        np.testing.assert_allclose(ours, expected, rtol=1e-12, err_msg=output)
