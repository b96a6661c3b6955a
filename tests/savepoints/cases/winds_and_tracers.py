"""Lat-lon winds, wind tendencies and tracer transport."""

from outpace.dsl import Pair
from outpace.fv3core.options import DynamicsOptions
from outpace.fv3core.transport.tracers import TracerTransport
from outpace.fv3core.winds import LatLonWinds, WindTendencies
from outpace.util.planet.water import WATER_SPECIES
from tests.savepoints.harness import savepoint


@savepoint("CubedToLatLon")
def lat_lon_winds(given):
    eastward, northward = given.blank(), given.blank()
    LatLonWinds(given.grid, given["c2l_ord"])(given["u"], given["v"], eastward, northward)
    return {"ua": eastward, "va": northward}


@savepoint("UpdateDWindsPhys", indices=range(2))
def wind_tendencies(given):
    u, v = given["u"], given["v"]
    WindTendencies(given.grid).add(u, v, given["u_dt"], given["v_dt"], given["dt"])
    return {"u": u, "v": v}


@savepoint("Tracer2D1L")
@savepoint("Tracer2D1L_Subcycled")
def tracer_transport(given):
    tracers = {name: given[name] for name in WATER_SPECIES[: given["nq"]]}
    options = DynamicsOptions(hord_tr=given["hord"], trdm2=given["trdm"], z_tracer=True)
    TracerTransport(given.grid, options)(
        list(tracers.values()),
        given["dp1"],
        Pair(given["mfx"], given["mfy"]),
        Pair(given["cx"], given["cy"]),
    )
    return tracers
