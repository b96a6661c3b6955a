"""The vertical grids that `npz` and `npz_type` select. Fortran FV3: `set_eta`."""

import dataclasses
import functools
import json
from importlib import resources
from typing import Any

import numpy as np

from outpace.fv3core.grid.stretched_levels import (
    GFS,
    HIGH,
    HIGH_FINE,
    HIGH_HIWPP,
    LARGE_EDDY,
    LOW,
    Stretching,
)
from outpace.fv3core.grid.vertical import VerticalGrid
from outpace.util.planet import EARTH, Planet

RESAMPLED = "resampled"

Choice = tuple[int, str]

_GENERATED: dict[Choice, Stretching] = {
    (30, ""): Stretching(HIGH, 226.0, transition=250.0e2),
    (31, ""): Stretching(HIGH, 100.0, 1.035),
    (31, "lowtop"): Stretching(LOW, 300.0, 1.035),
    (32, "lowtop"): Stretching(HIGH, 100.0, 1.035),
    (39, ""): Stretching(HIGH, 100.0, 1.035),
    (40, ""): Stretching(HIGH, 50.0e2, transition=300.0e2),
    (41, ""): Stretching(HIGH, 100.0, 1.035),
    (47, "lowtop"): Stretching(HIGH, 100.0, 1.035),
    (51, ""): Stretching(HIGH, 100.0, 1.035),
    (51, "lowtop"): Stretching(HIGH, 100.0),
    (51, "meso"): Stretching(HIGH, 20.0e2, 1.05),
    (51, "meso2"): Stretching(GFS, 100.0, 1.05),
    (52, "rce"): Stretching(HIGH, 30.0e2),
    (55, ""): Stretching(HIGH, 10.0, 1.035),
    (60, "BCwave"): Stretching(HIGH, 300.0, transition=300.0e2),
    (60, "meso"): Stretching(HIGH, 40.0e2, transition=250.0e2),
    (63, "hitop"): Stretching(HIGH, 1.0, 1.035),
    (71, ""): Stretching(HIGH, 1.0),
    (75, ""): Stretching(GFS, 10.0e2, 1.035),
    (79, ""): Stretching(HIGH, 1.0),
    (79, "gcrm"): Stretching(GFS, 300.0, 1.035),
    (90, ""): Stretching(HIGH_FINE, 40.0e2, 1.025),
    (91, ""): Stretching(GFS, 40.0, 1.029),
    (95, ""): Stretching(GFS, 20.0, 1.029),
    (127, ""): Stretching(GFS, 1.0, 1.028, transition=75.0e2),
    (127, "hitop"): Stretching(HIGH_FINE, 1.0),
    (151, ""): Stretching(LARGE_EDDY, 75.0e2, 1.01, transition=500.0e2),
}

_SUPERCELL_TYPES = ("superC", "superK")
_SUPERCELL = dict.fromkeys(
    (20, 24, 30, 40, 50, 60, 80), Stretching(HIGH, 56.0e2, transition=56.0e2)
) | {90: _GENERATED[90, ""]}

_SIGMA_LAYERS = (5, 10)
_SIGMA_TOP = 500.0e2

# FV3 has a table for each of these, which we do not.
_MISSING: set[Choice] = {(32, "old32"), (60, "gfs")} | {
    (nz, "") for nz in (52, 54, 56, 68, 88, 96, 100, 104, 125)
}

_TOPS = {"hitop": 1.0, "midtop": 10.0, "lowtop": 100.0}
_SPACINGS = {"gfs": GFS, "les": LARGE_EDDY}


def built_in_levels(
    npz: int, npz_type: str = "", *, planet: Planet = EARTH, hiwpp: bool = False
) -> VerticalGrid:
    """The vertical grid that FV3 makes for `npz` layers of the type `npz_type`.

    As in FV3, a type that has no variant for this number of layers gives the plain grid. One type
    is our own: "resampled" is the 32-layer grid, interpolated to any number of layers.
    The levels lie at the same shares of the reference pressure on every planet. With `hiwpp`
    they are those of the Fortran built with that switch.
    """
    return _earth_levels(npz, npz_type, hiwpp).scaled_to(planet)


def _earth_levels(npz: int, npz_type: str, hiwpp: bool) -> VerticalGrid:
    if npz < 1:
        raise ValueError(f"npz = {npz} must be at least 1")
    if npz == 1 and npz_type != RESAMPLED:  # shallow water
        return VerticalGrid([0.0, 0.0], [0.0, 1.0])
    tables = _tables()
    special = {*tables, *_GENERATED, *_MISSING}
    types = {kind for _, kind in special} | {*_TOPS, *_SPACINGS, *_SUPERCELL_TYPES, RESAMPLED}
    if npz_type not in types:
        raise ValueError(
            f"npz_type = {npz_type!r} is not built in; choose from "
            f"{', '.join(map(repr, sorted(types)))}, or read ak and bk from a file"
        )
    if npz_type == RESAMPLED:
        return _resampled(built_in_levels(32), npz)

    choice = (npz, npz_type) if (npz, npz_type) in special else (npz, "")
    if npz_type in _SUPERCELL_TYPES:
        recipe = _SUPERCELL.get(npz, Stretching(HIGH))
    elif npz in _SIGMA_LAYERS:
        bk = np.arange(npz + 1) / npz
        return VerticalGrid(_SIGMA_TOP * (1.0 - bk), bk)
    elif choice in tables:
        return VerticalGrid(**tables[choice])
    elif choice in _GENERATED:
        recipe = _GENERATED[choice]
    elif choice in _MISSING:
        raise _no_such_grid(npz, npz_type, "FV3's table for it is not included")
    else:
        spacing = _SPACINGS.get(npz_type, HIGH_FINE if npz > 79 else HIGH)
        recipe = Stretching(spacing, _TOPS.get(npz_type, 1.0))
    if npz < recipe.spacing.fewest_layers:
        reason = f"FV3's generator needs at least {recipe.spacing.fewest_layers} layers"
        raise _no_such_grid(npz, npz_type, reason)
    if hiwpp and recipe.spacing is HIGH:
        recipe = dataclasses.replace(recipe, spacing=HIGH_HIWPP)
    return recipe.levels(npz)


@functools.cache
def _tables() -> dict[Choice, dict[str, Any]]:
    text = resources.files(__package__).joinpath("level_tables.json").read_text()
    return {(len(t["ak"]) - 1, t.pop("npz_type")): t for t in json.loads(text)["tables"]}


def _no_such_grid(npz: int, npz_type: str, reason: str) -> ValueError:
    named = sorted({*_tables(), *_GENERATED, *((nz, "") for nz in _SIGMA_LAYERS)})
    listed = ", ".join(f"{nz} {kind}".strip() for nz, kind in named)
    return ValueError(
        f"there is no vertical grid for npz = {npz}, npz_type = {npz_type!r}: {reason}. "
        f"Choose one of {listed}; or set npz_type = {RESAMPLED!r}, which takes any npz; "
        "or read ak and bk from a file"
    )


def _resampled(levels: VerticalGrid, nz: int) -> VerticalGrid:
    from scipy.interpolate import PchipInterpolator  # Slow to import, and rarely needed.

    old, new = np.linspace(0.0, 1.0, levels.nz + 1), np.linspace(0.0, 1.0, nz + 1)
    pressure = PchipInterpolator(old, levels.interface_pressure())(new)
    bk = PchipInterpolator(old, levels.bk)(new)
    ak = pressure - bk * levels.reference_pressure
    ak[-1], bk[-1] = 0.0, 1.0
    return VerticalGrid(ak, bk)
