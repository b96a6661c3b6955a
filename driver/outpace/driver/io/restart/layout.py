"""The files of a restart in FV3's format, and what each holds."""

from typing import NamedTuple

from outpace.driver.model.fv3_names import NON_HYDROSTATIC
from outpace.util.mesh.decomposition import Stagger

#: Raised when a restart changes so that an older version would misread it.
FORMAT_VERSION = 1

MANIFEST = "manifest.json"
CONFIGURATION = "restart.yaml"
LEVELS = "fv_core.res.nc"
SOLO_TIME = "atmos_model.res"
COUPLER_TIME = "coupler.res"

CORE = "fv_core.res"
TRACERS = "fv_tracer.res"
SURFACE_WIND = "fv_srf_wnd.res"
PRECIPITATION = "precipitation.res"  # ours; the Fortran does not look for it
STATISTICS = "statistics.res"  # ours too: time means and extremes whose interval is unfinished


class Stored(NamedTuple):
    """Where a field is kept: the stem of its files, and its variable in them."""

    stem: str
    variable: str
    stagger: Stagger = Stagger.CELL
    has_levels: bool = True


#: By FV3's names for the state.
PROGNOSTIC = {
    "u": Stored(CORE, "u", Stagger.Y_FACE),
    "v": Stored(CORE, "v", Stagger.X_FACE),
    "w": Stored(CORE, "W"),
    "delz": Stored(CORE, "DZ"),
    "pt": Stored(CORE, "T"),
    "delp": Stored(CORE, "delp"),
    "phis": Stored(CORE, "phis", has_levels=False),
}
INITIAL_WIND = {"u0": Stored(CORE, "u0", Stagger.Y_FACE), "v0": Stored(CORE, "v0", Stagger.X_FACE)}


def prognostic(*, hydrostatic: bool) -> dict[str, Stored]:
    """The part of `PROGNOSTIC` that these dynamics carry from step to step."""
    left_out = NON_HYDROSTATIC if hydrostatic else ()
    return {name: stored for name, stored in PROGNOSTIC.items() if name not in left_out}


def tile_file(stem: str, tile: int) -> str:
    """The name of a file, for a tile counted from 0."""
    return f"{stem}.tile{tile + 1}.nc"
