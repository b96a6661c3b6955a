"""FV3's names for the state and the precipitation, and Pace's for the tracers."""

#: With the tracers, the variables from which all others follow.
PROGNOSTIC = ("u", "v", "w", "pt", "delp", "delz", "phis")

#: Those of them that hydrostatic dynamics derives from the others.
NON_HYDROSTATIC = ("w", "delz")

#: The sign that each of these fields must have.
SIGNS = {"pt": 1.0, "delp": 1.0, "delz": -1.0}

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
