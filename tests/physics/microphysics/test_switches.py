"""Switches, retuned parameters and rare processes, against the Fortran on random columns.

`fortran_sums.json` lists runs of FV3's `gfdl_mp_driver` or `fast_sat_adj` (commit 73e2869, gfortran
12, float64, -O1 -ffp-contract=off) on `random_columns(seed, negative=...)`. For each output it has
the `fingerprint` of the Fortran's result.
"""

import json
from pathlib import Path

import numpy as np
import pytest

from outpace.physics import Microphysics, MicrophysicsOptions, step_microphysics
from outpace.physics.microphysics.columns import Packing, density_factor
from tests.physics.microphysics.soundings import fingerprint, random_columns

RUNS = json.loads((Path(__file__).parent / "fortran_sums.json").read_text())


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
    for output, expected in run["sums"].items():
        np.testing.assert_allclose(fingerprint(after[output]), expected, rtol=1e-12, err_msg=output)
