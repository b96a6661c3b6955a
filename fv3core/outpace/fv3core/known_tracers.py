"""The tracers that FV3 knows by name."""

from outpace.util.arrays.variable import Variable
from outpace.util.planet.water import CLOUD_FRACTION

_MASS_FRACTION = "kg kg-1"


def _constituent(name: str, long_name: str, substance: str, alias: str) -> Variable:
    standard_name = f"mass_fraction_of_{substance}_in_air"
    return Variable(name, _MASS_FRACTION, long_name, standard_name, aliases=(alias,))


#: In FV3's order. Each one's alias is Pace's name for it.
KNOWN_TRACERS = {
    tracer.name: tracer
    for tracer in (
        Variable(
            "sphum",
            _MASS_FRACTION,
            "water vapour",
            "specific_humidity",
            aliases=("qvapor",),
            synonyms=("q",),
        ),
        _constituent("liq_wat", "cloud water", "cloud_liquid_water", "qliquid"),
        _constituent("rainwat", "rain", "rain", "qrain"),
        _constituent("ice_wat", "cloud ice", "cloud_ice", "qice"),
        _constituent("snowwat", "snow", "snow", "qsnow"),
        _constituent("graupel", "graupel", "graupel", "qgraupel"),
        _constituent("o3mr", "ozone", "ozone", "qo3mr"),
        Variable("sgs_tke", "m2 s-2", "turbulent kinetic energy", aliases=("qsgs_tke",)),
        Variable(
            CLOUD_FRACTION,
            "1",
            "cloud fraction",
            "cloud_area_fraction_in_atmosphere_layer",
            aliases=("qcld",),
        ),
    )
}

#: FV3's name for each of Pace's tracers.
PACE_TRACERS = {tracer.aliases[0]: name for name, tracer in KNOWN_TRACERS.items()}


def tracer_variable(name: str) -> Variable:
    """The record of a tracer that nothing else describes. An unknown one is a mass fraction."""
    return KNOWN_TRACERS.get(name) or Variable(name, _MASS_FRACTION)
