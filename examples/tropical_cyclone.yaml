# The tropical cyclone of Reed and Jablonowski (2011), on a stretched grid
#
# A weak vortex over a warm sea deepens and drifts to the north-west. The grid is ten times finer
# there, and coarser on the far side. The maps show the fine tile.
#
#   outpace run tropical_cyclone.yaml
#   outpace plot output/tropical_cyclone --to tropical_cyclone.png
#   outpace plot output/tropical_cyclone ps --kind series --to deepening.png
#   outpace plot output/tropical_cyclone va --kind section --to core.png

nx_tile: 24
dt_atmos: 300
days: 6
precision: 32
initialization: tropicalcyclone

grid_config:
  config:
    stretch_factor: 10  # about 40 km between points
    lon_target: 177
    lat_target: 14

dycore_config:
  do_reed_sim_phys: true  # the sea's heat and vapour, without which the vortex decays
  n_split: 5
  fv_sg_adj: 1800  # subgrid mixing
  n_sponge: 32     # in all layers

physics_config:
  mp_time: 300

output:
  surface:
    path: output/tropical_cyclone/surface.nc
    every: 3 hours
    variables: [ps, precipitation_rate, accumulated_precipitation]
  upper_air:
    path: output/tropical_cyclone/upper_air.nc
    every: 1 day
    variables: [ua, va, pt, vorticity, relative_humidity]
