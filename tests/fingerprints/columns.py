"""One call of the Fortran's microphysics on random columns.

The program finds `&gfdl_mp_nml` in `input.nml`, and a routine's arguments under their Fortran names
in `columns.nc`. It calls the routine that the file's attribute `routine` names, and writes the
arguments back. Of the switches, `hydrostatic` and `consv_te` are false and the others true; the
other arrays start at zero.
"""

import f90nml
import numpy as np
import xarray as xr

from outpace.physics.microphysics.columns import density_factor
from tests.fingerprints.stored import weighted_magnitude
from tests.physics.microphysics.soundings import LANDED, random_columns

ARGUMENTS = {
    **{"sphum": "qv", "liq_wat": "ql", "rainwat": "qr", "ice_wat": "qi", "snowwat": "qs"},
    **{"graupel": "qg", "cld_amt": "qa", "temperature": "pt", "surface_geopotential": "hs"},
    **{"eastward_wind": "ua", "northward_wind": "va", "vertical_wind": "wa"},
    **{"pressure_thickness": "delp", "height_thickness": "delz", "cell_size": "gsize"},
    **{name: name.removeprefix("precipitation_") for name in LANDED},
}


def compute(run, launch):
    """The fingerprints of `run`. `launch(ranks)` runs the program in the working directory."""
    before = random_columns(run["seed"], negative=run["negative"])
    before["temperature"] *= density_factor(before)
    before["cld_amt"] = np.zeros_like(before["sphum"])
    before["cell_size"] = np.sqrt(before["cell_area"])
    before |= dict.fromkeys(LANDED, np.zeros_like(before["cell_size"]))
    xr.Dataset(
        {
            argument: (("k", "i")[-before[name].ndim :], before[name].T)
            for name, argument in ARGUMENTS.items()
        },
        attrs={"routine": "fast_sat_adj" if run["fast"] else "gfdl_mp_driver", "dtm": run["dt"]},
    ).to_netcdf("columns.nc")
    f90nml.write({"gfdl_mp_nml": run["options"]}, "input.nml")
    launch(1)
    stored = xr.load_dataset("columns.nc")
    after = {name: stored[argument].values.T for name, argument in ARGUMENTS.items()}
    after["temperature"] = after["temperature"] / density_factor(after)
    after |= {name: after[name] * run["dt"] / 86400.0 for name in LANDED}  # from mm/day
    return {name: weighted_magnitude(after[name]) for name in run["fingerprints"]}
