"""The vertical remap and the filling of negative tracers."""

from outpace.fv3core.remap.column import ColumnRemap, Kind
from outpace.fv3core.remap.filling import fill_tracer
from outpace.fv3core.remap.negative_water import remove_negative_water
from outpace.util.planet import EARTH
from outpace.util.planet.water import WATER_SPECIES
from tests.savepoints.harness import savepoint

KINDS = {-2: Kind.ANY, -1: Kind.WIND, 0: Kind.POSITIVE, 1: Kind.ANY}


# The later indices of these three hold kord 11, which is refused.
@savepoint("Map1_PPM_2d", indices=range(12))
def remap_in_pressure(given):
    bottom_value = given["qs"] if given["iv"] == -2 else None
    remap = ColumnRemap(given["pe1"], given["pe2"])
    remap(given["q"], given["kord"], KINDS[given["iv"]], bottom_value=bottom_value)
    return {"q": given["q"]}


@savepoint("MapScalar_2d", indices=range(3))
def remap_in_log_pressure(given):
    ColumnRemap(given["pe1"], given["pe2"])(given["q"], given["kord"], floor=given["q_min"])
    return {"q": given["q"]}


@savepoint("MapN_Tracer_2d", indices=range(3))
def remap_tracers(given):
    remap = ColumnRemap(given["pe1"], given["pe2"])
    for name in WATER_SPECIES:
        remap(given[name], given["kord"], Kind.POSITIVE)
        fill_tracer(given[name], given["dp2"])
    return {name: given[name] for name in WATER_SPECIES}


@savepoint("Fillz")
def fill_negative_tracer(given):
    fill_tracer(given["q"], given["dp"])
    return {"q": given["q"]}


@savepoint("Neg_Adj3", indices=range(2))
def negative_water(given):
    tracers = {name: given[name] for name in (*WATER_SPECIES, "cld_amt")}
    remove_negative_water(tracers, given["pt"], given["delp"], EARTH)
    return {"pt": given["pt"], **tracers}
