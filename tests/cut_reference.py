"""Cuts tests/data from the full reference set: python -m tests.cut_reference SOURCE TARGET.

Files already in TARGET are left alone, since git keeps every version of a file.
"""

import shutil
import sys
import zlib
from pathlib import Path

import netCDF4
import numpy as np

from tests.reference import FULL_SET_ONLY

TEXT = ("input.nml", "field_table", "noise.json", "resolved.json")
CASES = (
    *("c12_dry", "c12_held_suarez", "c12_hord5", "c12_hord10", "c12_hydrostatic", "c12_moist"),
    *("c12_mountain", "c12_pace", "c12_tc", "periodic_bubble"),
)
WHOLE = (
    "vertical_grids.nc",
    "c12_dry/initial.nc",
    "c12_dry/restart/*",
    "c12_moist/grid.nc",
    "c12_moist/initial.nc",
    "c12_moist/restart/*",
    "c12_moist/savepoints/GFDLMP_*.nc",
    "periodic_bubble/savepoints/GFDLMP_Trace.nc",
)
ONE_RANK_ABOVE = 200_000  # bytes of a two-rank savepoint, In and Out together
WORTH_SHARING = 30_000  # compressed bytes of a file that an earlier one has too
SOUTH_POLE = 5
STORM_ROWS = (10, 11, 12, 13)
CHUNK_POINTS = 30_000  # within deflate's window, so that what indices share is stored once


def shrink(source, target, select=None, variables=None, thin=None, same_as=None):
    """Copies a netCDF file with shuffle and deflate 9, changing no value that it keeps.

    `select` maps a dimension to the coordinate values to keep, and `variables` names those to
    keep. `thin(variable, values)` returns what to store of a field. `same_as` maps a variable to
    the attribute that it gets in place of its values.
    """
    with netCDF4.Dataset(source) as old, netCDF4.Dataset(target, "w") as new:
        old.set_auto_mask(False)
        new.setncatts(old.__dict__)
        picks = {
            name: [list(old[name][:]).index(value) for value in values]
            for name, values in (select or {}).items()
        }
        for name, dimension in old.dimensions.items():
            size = len(picks.get(name, dimension))
            new.createDimension(name, None if dimension.isunlimited() else size)
        for name, variable in old.variables.items():
            if variables and name not in (*variables, *old.dimensions):
                continue
            if name in (same_as or {}):
                empty = new.createVariable(name, variable.dtype, variable.dimensions)
                empty.setncatts(_attributes(variable) | {"same_as": same_as[name]})
                continue
            values = variable[...]
            for axis, dimension in enumerate(variable.dimensions):
                if dimension in picks:
                    values = values.take(picks[dimension], axis)
            if thin and variable.ndim > 3:
                values = thin(variable, values)
            _write(new, variable, values)


def _attributes(variable):
    return {name: value for name, value in variable.__dict__.items() if name != "_FillValue"}


def _write(dataset, variable, values):
    storage = {"fill_value": getattr(variable, "_FillValue", None)}
    if np.size(values) > 500:
        chunks = list(values.shape)
        if variable.dimensions[0] == "savepoint" and len(values) == 2:
            chunks[2] = min(chunks[2], CHUNK_POINTS * chunks[2] // values[0].size)
        storage |= {"zlib": True, "shuffle": True, "complevel": 9, "chunksizes": chunks}
    new = dataset.createVariable(variable.name, variable.dtype, variable.dimensions, **storage)
    new.setncatts(_attributes(variable))
    new[...] = values


def store_each_field_once(folder):
    """One routine's output is the next one's input: name the first copy in place of the others."""
    first_copies = {}
    for path in sorted([*folder.glob("*-In.nc"), *folder.glob("*-Out.nc")]):
        repeats, saved = {}, 0
        with netCDF4.Dataset(path) as dataset:
            dataset.set_auto_mask(False)
            for name, variable in dataset.variables.items():
                if "stagger" in variable.ncattrs() and "same_as" not in variable.ncattrs():
                    content = variable.shape, variable[...].tobytes()
                    first = first_copies.setdefault(content, f"{path.name} {name}")
                    if first != f"{path.name} {name}":
                        repeats[name] = first
                        saved += len(zlib.compress(content[1], 1))
        if saved > WORTH_SHARING:
            whole = path.rename(path.with_suffix(".whole"))
            shrink(whole, path, same_as=repeats)
            whole.unlink()


def only_storm_rows(variable, values):
    """NaN outside the rows through the storm."""
    j = variable.start[1] + np.arange(values.shape[3])
    values[:, :, :, ~np.isin(j, STORM_ROWS)] = np.nan
    return values


def repeated_storm_rows(variable, values):
    """The rows through the storm, repeated over the others: every column stays a valid input."""
    j = np.arange(variable.valid_start[1], variable.valid_end[1] + 1)
    origin = STORM_ROWS[0] + (j - STORM_ROWS[0]) % len(STORM_ROWS)
    values[:, :, :, j - variable.start[1]] = values[:, :, :, origin - variable.start[1]]
    return values


def storm_and_its_next_step(variable, values):
    """All of `developed`, which is the input, and of the other states NaN but for a few fields."""
    if variable.name not in ("u", "w", "pt", "ps", "rainwat", "prer"):
        values[[0, 2]] = np.nan
    return values


def plan(source):
    """Each file to cut, with the arguments of `shrink`; none for a plain copy."""
    files = {source / case / name: {} for case in CASES for name in TEXT}
    files |= {path: {} for pattern in WHOLE for path in source.glob(pattern)}
    for inputs in (source / "c12_moist/savepoints").glob("*-In.nc"):
        name = inputs.name.removesuffix("-In.nc")
        if ("c12_moist", name) in FULL_SET_ONLY:
            continue
        pair = inputs, inputs.with_name(f"{name}-Out.nc")
        with netCDF4.Dataset(inputs) as dataset:
            communicates = len(dataset["rank"]) == 6
        whole = communicates or sum(path.stat().st_size for path in pair) <= ONE_RANK_ABOVE
        files |= dict.fromkeys(pair, {} if whole else {"select": {"rank": [SOUTH_POLE]}})
    air = ("u", "v", "w", "delz", "pt", "delp", "ps", "sphum")
    water = ("liq_wat", "rainwat", "ice_wat", "snowwat", "graupel", "cld_amt")
    rain = ("prew", "prer", "prei", "pres", "preg")
    one_step, first_step = {"state": ["developed+1"]}, {"state": ["analytic+1"]}
    cut = {
        "periodic_bubble/savepoints/GFDLMP-In.nc": {"thin": repeated_storm_rows},
        "periodic_bubble/savepoints/GFDLMP-Out.nc": {"thin": only_storm_rows},
        "c12_dry/steps.nc": {
            "select": {"state": ["developed+1", "developed+10"]},
            "variables": (*air, "cl", "cl2", "omga"),
        },
        "c12_hord10/steps.nc": {"select": one_step, "variables": ("u", "w", "pt", "ps", "cl")},
        "c12_moist/steps.nc": {"select": one_step, "variables": (*air, *water, *rain)},
        "c12_hydrostatic/steps.nc": {"select": one_step, "variables": ("u", "pt", "ps")},
        "c12_held_suarez/steps.nc": {"select": one_step, "variables": ("u", "pt", "ps")},
        "c12_hord5/steps.nc": {"select": one_step, "variables": ("u", "pt", "ps")},
        "c12_tc/steps.nc": {"select": first_step, "variables": ("u", "w", "pt", "ps", "sphum")},
        "c12_mountain/steps.nc": {"select": first_step, "variables": ("u", "pt", "ps")},
        "periodic_bubble/steps.nc": {
            "select": {"state": ["analytic+1", "developed", "developed+1"]},
            "variables": (*air, *water, "prer"),
            "thin": storm_and_its_next_step,
        },
        "c12_pace/steps.nc": {"variables": ("pt", "ps")},
    }
    return files | {source / name: arguments for name, arguments in cut.items()}


def main(source, target):
    for path, arguments in plan(source).items():
        destination = target / path.relative_to(source)
        if destination.exists():
            continue
        destination.parent.mkdir(parents=True, exist_ok=True)
        if arguments:
            shrink(path, destination, **arguments)
        else:
            shutil.copyfile(path, destination)
    store_each_field_once(target / "c12_moist" / "savepoints")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
