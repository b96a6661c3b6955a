# Waves over a rippled ridge (Schär et al. 2002), on a plane
#
# A wind of 10 m/s raises a deep wave that leans upwind, above short waves that fade with height.
#
#   outpace run mountain_waves.yaml
#   outpace plot output/mountain_waves.nc w --kind section --to waves.png

nx_tile: 128
ny_tile: 4  # nothing varies along y
nz: 40
dt_atmos: 10
hours: 2
initialization: schaer_mountain

grid_config:
  config:
    grid_type: 4   # the plane
    dx_const: 500  # metres
    deglat: 0      # no Coriolis force

dycore_config:
  adiabatic: true
  n_split: 12
  is_ideal_case: true  # so that the sponge damps towards the initial wind
  rf_fast: false
  rf_cutoff: 25000
  tau: 0.005

output:
  mountain_waves:
    every: 30 min
    variables: [w, ua, pt, geopotential_height]
