"""FV3's names for the tracers that the dynamics and the physics both know."""

#: Vapour, cloud water, rain, cloud ice, snow and graupel: what `nwat` 6 requires.
WATER_SPECIES = ("sphum", "liq_wat", "rainwat", "ice_wat", "snowwat", "graupel")
CLOUD_FRACTION = "cld_amt"
