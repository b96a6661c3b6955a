"""The D-grid step."""

from outpace.dsl import CELLS, Pair
from outpace.fv3core.acoustics.d_grid import DGridStep
from tests.reference import dynamics_options
from tests.savepoints.harness import savepoint

WORK_SPACE = "work space of the Fortran; the winds depend on what it held"


@savepoint("D_SW", skipped={"delpc": WORK_SPACE, "divg_d": WORK_SPACE})
def d_grid_step(given):
    values = given.resolved["fv_core_nml"]
    options = dynamics_options(values)
    heat_source = given.space.array(CELLS)
    flow = DGridStep(given.grid, options)(
        thickness=given["delp"],
        potential_temperature=given["pt"],
        vertical_wind=given["w"],
        condensate=given["q_con"],
        wind=Pair(given["u"], given["v"]),
        c_grid_wind=Pair(given["uc"], given["vc"]),
        cell_wind=Pair(given["ua"], given["va"]),
        divergence=given["divg_d"],
        mass_flux_sum=Pair(given["mfx"], given["mfy"]),
        courant_sum=Pair(given["cx"], given["cy"]),
        heat_source=heat_source,
        dt=given["dt"],
    )
    in_place = ("delp", "pt", "w", "q_con", "u", "v", "mfx", "mfy", "cx", "cy")
    return {
        **{name: given[name] for name in in_place},
        "crx": flow.courant.x,
        "cry": flow.courant.y,
        "xfx": flow.swept_area.x,
        "yfx": flow.swept_area.y,
        "heat_source": heat_source,
    }
