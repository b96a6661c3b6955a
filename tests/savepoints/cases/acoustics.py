"""The acoustic step, apart from the D-grid step, and the loop over it."""

from outpace.dsl import CELLS, CORNERS, Pair
from outpace.fv3core.acoustics import AcousticLoop, Air, Smoother
from outpace.fv3core.acoustics.c_grid import CGridStep
from outpace.fv3core.acoustics.c_grid.divergence import CornerDivergence
from outpace.fv3core.acoustics.c_grid.winds import WindInterpolation
from outpace.fv3core.acoustics.corner_interpolation import CellToCorner
from outpace.fv3core.acoustics.heating import DissipativeHeating
from outpace.fv3core.acoustics.heights import AdvectedHeights, CGridHeights, DGridHeights
from outpace.fv3core.acoustics.omega import PressureVelocity
from outpace.fv3core.acoustics.pressure import hydrostatic_exner
from outpace.fv3core.acoustics.pressure_gradient import (
    CGridPressureGradient,
    DGridPressureGradient,
)
from outpace.fv3core.acoustics.rayleigh import RayleighDamping
from outpace.fv3core.acoustics.vertical_solver import Column, VerticalSolver
from outpace.util.planet import EARTH
from tests.reference import dynamics_options
from tests.savepoints.harness import savepoint

PRESSURES_OF_THE_REMAP = dict.fromkeys(
    ("pe", "pk", "peln"), "the remap derives its pressures from delp"
)
HEATING_DIAGNOSTICS = {
    "pkz": "an intermediate of the heating, judged through pt",
    "heat_source": "the change of temperature is not stored; it is judged through pt",
}


def options_of(given):
    return dynamics_options(given.resolved["fv_core_nml"])


def pair(given, x, y):
    return Pair(given[x], given[y])


def scaled(array, factor):
    """Between the Fortran's geopotential and our height, or the reverse."""
    array.data[...] *= factor
    return array


def solver_of(given):
    return VerticalSolver(given.grid, implicitness=given["a_imp"], least_fraction=given["p_fac"])


def column_of(given):
    return Column(given["delp"], given["pt"], given["q_con"], given["cappa"])


@savepoint("A2B_Ord4")
def cell_to_corner(given):
    return {"qout": CellToCorner(given.grid)(given["qin"])}


@savepoint("D2A2C_Vect")
def wind_interpolation(given):
    winds = WindInterpolation(given.grid)(pair(given, "u", "v"))
    arrays = (*winds.cell, *winds.covariant, *winds.contravariant)
    return dict(zip(("ua", "va", "uc", "vc", "ut", "vt"), arrays, strict=True))


@savepoint("DivergenceCorner")
def corner_divergence(given):
    return {"divg_d": CornerDivergence(given.grid)(pair(given, "u", "v"), pair(given, "ua", "va"))}


@savepoint("C_SW")
def c_grid_step(given):
    half = CGridStep(given.grid, with_divergence=True)(
        pair(given, "u", "v"), given["delp"], given["pt"], given["w"], given["dt2"]
    )
    arrays = (*half[:3], *half.wind, *half.swept_area, *half.cell_wind, half.divergence)
    names = ("delpc", "ptc", "wc", "uc", "vc", "ut", "vt", "ua", "va", "divg_d")
    return dict(zip(names, arrays, strict=True))


@savepoint("UpdateDzC")
def c_grid_heights(given):
    height, surface_wind = CGridHeights(given.grid)(
        given["gz"], scaled(given["zs"], EARTH.gravity), pair(given, "ut", "vt"), given["dt"]
    )
    return {"gz": height, "ws": surface_wind}


@savepoint("Riem_Solver_C", record=False)
def c_grid_solver(given):
    heights = AdvectedHeights(given["gz"], given["ws"])
    pressure = solver_of(given).half_step(
        column_of(given), given["w3"], heights, given["hs"], given["dt"]
    )
    return {"pef": pressure, "gz": EARTH.gravity * heights.height.data}


@savepoint("PGradC")
def c_grid_pressure_gradient(given):
    height = scaled(given["gz"], 1.0 / EARTH.gravity)
    CGridPressureGradient(given.grid)(
        pair(given, "uc", "vc"), given["delpc"], given["pkc"], height, given["dt2"]
    )
    return {"uc": given["uc"], "vc": given["vc"]}


@savepoint("UpdateDzD")
def d_grid_heights(given):
    height, surface_wind = DGridHeights(given.grid, options_of(given))(
        given["zh"],
        scaled(given["zs"], EARTH.gravity),
        pair(given, "crx", "cry"),
        pair(given, "xfx", "yfx"),
        1.0 / given["rdt"],
    )
    return {"zh": height, "ws": surface_wind}


@savepoint("Riem_Solver3", skipped={**PRESSURES_OF_THE_REMAP, "pk3": "judged by PK3_Halo"})
def d_grid_solver(given):
    depths = given.blank()
    excess = solver_of(given).full_step(
        column_of(given),
        given["w"],
        AdvectedHeights(given["zh"], given["ws"]),
        scaled(given["zs"], EARTH.gravity),
        depths,
        given["dt"],
    )
    return {"w": given["w"], "delz": depths, "zh": given["zh"], "ppe": excess}


@savepoint("PE_Halo")
def interface_pressure(given):
    return {"pe": PressureVelocity(given.grid).pressure(given["delp"])}


@savepoint("PK3_Halo")
def interface_exner(given):
    exner = given.blank(CELLS.interfaces)
    hydrostatic_exner(given["delp"], exner, given["ptop"], EARTH.kappa, on=CELLS.grow(2).interfaces)
    return {"pk3": exner}


@savepoint(
    "NH_P_Grad", skipped={"gz": "we interpolate height, not geopotential; judged through u and v"}
)
def d_grid_pressure_gradient(given):
    # The Fortran leaves the top of the halo unset, since it knows the value.
    given["pk3"].data[..., 0] = given["ptop"] ** given["akap"]
    height = scaled(given["gz"], 1.0 / EARTH.gravity)
    DGridPressureGradient(given.grid)(
        pair(given, "u", "v"), given["delp"], given["pk3"], given["pp"], height, given["dt"]
    )
    to_corners = CellToCorner(given.grid)
    corners = {name: to_corners(given[name], CORNERS.interfaces) for name in ("pp", "pk3")}
    return {"u": given["u"], "v": given["v"], **corners}


@savepoint("Ray_Fast")
def rayleigh_damping(given):
    damping = RayleighDamping(given.grid, options_of(given))
    damping.damp_wind(pair(given, "u", "v"), given["dt"])
    damping.damp_vertical_wind(given["w"], given["dt"])
    return {name: given[name] for name in "uvw"}


@savepoint("Del2Cubed", indices=range(2))
def smoothing(given):
    Smoother(given.grid, given["cd"] / given.grid.min_area, given["nmax"])(given["q"])
    return {"q": given["q"]}


@savepoint("DissipativeHeating", skipped=HEATING_DIAGNOSTICS)
def dissipative_heating(given):
    column = Column(given["delp"], given["pt"], None, given["cappa"])
    heating = DissipativeHeating(given.grid, options_of(given))
    heating.warm(given["heat_source"], column, given["delz"], given["bdt"])
    return {"pt": given["pt"]}


@savepoint("DynCore", skipped=PRESSURES_OF_THE_REMAP | HEATING_DIAGNOSTICS)
def acoustic_loop(given):
    cells = ("w", "delp", "delz", "pt", "q_con")
    air = Air(pair(given, "u", "v"), *(given[name] for name in cells), given["cappa"])
    omega = given.blank()
    loop = AcousticLoop(given.grid, options_of(given))
    result = loop(air, given["phis"], given["bdt"], omega=omega)
    return {
        **{name: given[name] for name in ("u", "v", *cells)},
        **dict(zip(("mfx", "mfy"), result.mass_flux, strict=True)),
        **dict(zip(("cx", "cy"), result.courant, strict=True)),
        "ws": result.surface_vertical_wind,
        "omga": omega,
    }
