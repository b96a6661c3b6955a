"""`grid_config.type: external`: what its files add to a configuration, and its checks."""

import os

from outpace.driver.config.grid import EXTERNAL, GRID, GridDetails
from outpace.driver.config.scalars import scalar
from outpace.driver.config.unchecked import Draft
from outpace.fv3core.grid.supergrid import Supergrid

_PATH = (*GRID, "grid_file_path")

#: The files settle all of this.
_OF_A_GENERATED_GRID = (
    *("grid_type", "shift_fac", "lon_target", "lat_target", "do_schmidt", "do_cube_transform"),
)


def fill_from_tiles(draft: Draft) -> None:
    """Take the size and the stretch from the files, and refuse keys that contradict them."""
    kind, grid = draft.block("grid_config").get("type", ""), draft.block(*GRID)
    prefix = grid.get(_PATH[-1])
    if str(kind).strip().lower() != EXTERNAL:
        if prefix is not None:
            draft.refuse(_PATH, f"needs grid_config.type {EXTERNAL}")
        return
    if not isinstance(prefix, str | os.PathLike):
        draft.refuse(_PATH, "should give the tiles' files up to their number, as in C48_grid.tile")
        return
    for name in _OF_A_GENERATED_GRID:
        if name in grid and scalar(grid[name]) != GridDetails.model_fields[name].default:
            draft.refuse((*GRID, name), "does not apply to an external grid; leave it out")
    try:
        tiles = Supergrid(os.path.expanduser(prefix))
        tiles.check()
    except ValueError as error:
        draft.refuse(_PATH, str(error))
        return
    found = {("nx_tile",): tiles.size, (*GRID, "stretch_factor"): tiles.stretch_factor()}
    for key, value in found.items():
        given = scalar(draft.block(*key[:-1]).setdefault(key[-1], value))
        if isinstance(given, int | float) and round(given, 5) != value:
            draft.refuse(key, f"is {given:g}, but that of {prefix}1.nc to 6.nc is {value:g}")
