"""The coordinates of the variables that lie on FV3's pressure levels, or between them."""

from collections.abc import Iterable

import numpy as np

from outpace.driver.config.schema import Config
from outpace.driver.model.coordinates import Entry, pressure_coordinate
from outpace.driver.model.derived.pressure_levels import LEVELS_DIM, MEANS_DIM
from outpace.util.arrays.variable import Variable


def pressure_axes(config: Config, variables: Iterable[Variable]) -> dict[str, Entry]:
    """Those that these variables have. A layer's is the middle of its two pressures."""
    edges = np.array(config.diag_plevs.levs_ave)
    axes = {LEVELS_DIM: config.diag_plevs.levs, MEANS_DIM: 0.5 * (edges[1:] + edges[:-1])}
    used = {variable.on[-1] for variable in variables}
    return {
        dim: pressure_coordinate(list(values))._replace(dims=(dim,))
        for dim, values in axes.items()
        if dim in used
    }
