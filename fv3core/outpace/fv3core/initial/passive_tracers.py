"""Tracers that every idealised case on the sphere sets, if the model carries one of that name."""

from collections.abc import Collection, Mapping

import numpy as np
from numpy.typing import ArrayLike

from outpace.fv3core.grid import Grid
from outpace.fv3core.initial.sampling import Sampler
from outpace.util.planet.water import WATER_SPECIES

TOTAL_CHLORINE = 4.0e-6  # kg/kg
SUN_LON, SUN_LAT = 5.0 * np.pi / 3.0, np.pi / 9.0


def passive_tracers(
    names: Collection[str], grid: Grid, tracers: Mapping[str, ArrayLike], nwat: int
) -> dict[str, ArrayLike]:
    """Those of `names` that have a standard start, given the case's own `tracers`.

    `cl` and `cl2` come as a pair. `qtotal`, `qmoist` and `qdry` are the shares of a parcel's mass
    that are anything at all, gas, and dry air.
    """
    if not grid.space.decomposition.has_edges:
        return {}
    water = [np.asarray(tracers.get(name, 0.0)) for name in WATER_SPECIES[:nwat]]
    excluded = {"qtotal": [], "qmoist": water[1:], "qdry": water}
    found: dict[str, ArrayLike] = {
        name: 1.0 - sum(excluded[name]) for name in excluded if name in names
    }
    if "cl" in names and "cl2" in names:
        found |= _terminator(Sampler(grid))
    return found


def _terminator(sampler: Sampler) -> dict[str, ArrayLike]:
    """Chlorine in equilibrium with a fixed sun, which splits its molecules on the day side.

    Transport should keep cl + 2 cl2 uniform. Fortran FV3: `terminator_tracers`.
    """
    lon, lat = sampler.lon, sampler.lat
    sunlight = np.sin(lat) * np.sin(SUN_LAT) + np.cos(lat) * np.cos(SUN_LAT) * np.cos(lon - SUN_LON)
    rate = 0.25 * np.maximum(sunlight, 0.0)
    atoms = np.sqrt(rate * rate + 2.0 * rate * TOTAL_CHLORINE) - rate
    return {"cl": atoms, "cl2": 0.5 * (TOTAL_CHLORINE - atoms)}
