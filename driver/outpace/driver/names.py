"""The names of the kinds of precipitation, and Pace's names of the tracers."""

PRECIPITATION_KINDS = ("rain", "ice", "snow", "graupel")

#: FV3's name for each of Pace's tracers, in FV3's order.
PACE_TRACERS = {
    "qvapor": "sphum",
    "qliquid": "liq_wat",
    "qrain": "rainwat",
    "qice": "ice_wat",
    "qsnow": "snowwat",
    "qgraupel": "graupel",
    "qo3mr": "o3mr",
    "qsgs_tke": "sgs_tke",
    "qcld": "cld_amt",
}
