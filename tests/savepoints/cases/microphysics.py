"""The GFDL microphysics and its fast saturation adjustment."""

from gt4py.cartesian.gtscript import FORWARD, computation, interval

from outpace.dsl import CELLS, Real, Surface, stencil
from outpace.physics import Microphysics, MicrophysicsOptions
from outpace.util.planet.water import WATER_SPECIES
from tests.savepoints.harness import Tolerance, savepoint

TRACERS = (*WATER_SPECIES, "cld_amt")
SURFACE_RATES = {"prer": "rain", "prei": "ice", "pres": "snow", "preg": "graupel"}
PROCESSES = "cw ew e1 er di d1 ds dg si s1 ss sg fw fr mi ms mg m1 m2 m3 ar as ag rs rg xr xs xg"

BY_THE_CORE = dict.fromkeys(("q_con", "cappa", "pkz"), "the core derives it; see Remapping")
UNUSED = dict.fromkeys(
    ["prew"] + [f"preflux{kind}" for kind in "wrisg"] + [f"mpp{p}" for p in PROCESSES.split()],
    "a diagnostic that we do not compute",
)

# Melting leaves a cell of these columns at 273.15 K to the last bit.
ON_THE_MELTING_POINT = tuple((0, i, j) for i in (15, 16) for j in (11, 12, 14, 15))
STORM_TOLERANCES = {
    **dict.fromkeys(
        ("ice_wat", "snowwat", "graupel"),
        Tolerance(1e-11, "tighter than the noise, which is that of the excluded columns"),
    ),
    **dict.fromkeys(
        ("prei", "pres", "preg"),
        Tolerance(1e-13, "nothing frozen lands, so judged on the scale of the rain", scale=400.0),
    ),
}


@stencil
def square(side: Surface, area: Surface) -> None:
    with computation(FORWARD), interval(0, 1):
        area = side * side


@stencil
def add_rate(amount: Surface, rate: Surface, steps_per_day: Real) -> None:
    with computation(FORWARD), interval(0, 1):
        rate += amount * steps_per_day


def scheme_and_arguments(given):
    # The stored `ntimes` is the count that the case's own step took.
    namelist = given.resolved["gfdl_mp_nml"] | {"ntimes": 1}
    if "mp_time" in given:
        namelist["mp_time"] = given["mp_time"]
    area = given.blank(CELLS.surface)
    square(given["gsize"], area, on=CELLS)
    return Microphysics(given.space, MicrophysicsOptions(**namelist), area), {
        "tracers": {name: given[name] for name in TRACERS},
        "density_temperature": given["pt"],
        "pressure_thickness": given["delp"],
        "height_thickness": given["delz"],
        "surface_geopotential": given["hs"],
        "dt": given["dtm"],
        "first_level": given["ks"] - 1,
        "last_step": bool(given["last_step"]),
    }


@savepoint("GFDLMP", skipped=BY_THE_CORE | UNUSED)
@savepoint(
    "GFDLMP",
    reference="periodic_bubble",
    indices=(0, 1),
    skipped=BY_THE_CORE | UNUSED,
    tolerances=STORM_TOLERANCES,
    excluded_columns=ON_THE_MELTING_POINT,
)
def precipitate(given):
    scheme, arguments = scheme_and_arguments(given)
    scheme.begin_step()
    scheme.precipitate(
        **arguments, eastward_wind=given["ua"], northward_wind=given["va"], vertical_wind=given["w"]
    )
    for name, species in SURFACE_RATES.items():
        add_rate(scheme.precipitation[species], given[name], 86400.0 / given["dtm"], on=CELLS)
    names = (*TRACERS, *SURFACE_RATES, "pt", "delp", "delz", "ua", "va", "w")
    return {name: given[name] for name in names}


@savepoint("FastSatAdj", skipped=BY_THE_CORE)
def adjust_saturation(given):
    scheme, arguments = scheme_and_arguments(given)
    scheme.adjust_saturation(**arguments, phase_changes=bool(given["do_sat_adj"]))
    return {name: given[name] for name in (*TRACERS, "pt", "delp")}
