"""The rates at which parts of the physics change the air.

The state does not tell them. A step measures those that the output asks for: see `model.probes`.
"""

from outpace.util.arrays.variable import SURFACE, Variable

#: The parts of a step that can be watched, by the endings of FV3's names for their rates.
MICROPHYSICS, MIXING, COMPONENTS = "gfdlmp", "sg", "phys"

_PARTS = {
    MICROPHYSICS: ("microphysics", "the microphysics"),
    MIXING: ("mixing", "the subgrid mixing"),
    COMPONENTS: ("physics", "the tendencies of all components"),
}

HEATING = {
    part: Variable(
        f"{name}_heating",
        "K s-1",
        f"heating by {words}",
        aliases=(f"T_dt_{part}", f"t_dt_{part}"),
        note="as in FV3, of the density temperature" if part == MICROPHYSICS else "",
    )
    for part, (name, words) in _PARTS.items()
}
MOISTENING = {
    part: Variable(
        f"{name}_moistening",
        "kg kg-1 s-1",
        f"change of vapour by {words}",
        aliases=(f"qv_dt_{part}",),
    )
    for part, (name, words) in _PARTS.items()
}
CONDENSATION = Variable(
    "column_condensation", "mm day-1", "condensation to cloud water", on=SURFACE, aliases=("cond",)
)
EVAPORATION = Variable(
    "column_evaporation",
    "mm day-1",
    "evaporation of cloud water and rain",
    on=SURFACE,
    aliases=("reevap", "evaporation"),
)

RATES = {v.name: v for v in (*HEATING.values(), *MOISTENING.values(), CONDENSATION, EVAPORATION)}
