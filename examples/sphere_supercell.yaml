# A supercell with warm rain, on a sphere that is stretched by 60
#
# The finest cells, over Oklahoma, are 5 km wide. The wind turns with height, which favours the
# storm that moves to the right.
#
#   outpace run sphere_supercell.yaml
#   outpace plot output/sphere_supercell.nc accumulated_precipitation --to rain.png

nx_tile: 32
nz: 30
dt_atmos: 40
hours: 2
initialization: supercell_on_sphere
physics: warm_rain

grid_config:
  config:
    npz_type: superC  # levels up to 56 hPa
    stretch_factor: 60
    lon_target: 262
    lat_target: 35

dycore_config:
  n_split: 6
  nord: 2
  d4_bg: 0.12
  vtdm4: 0.02
  tau: 0

output:
  sphere_supercell:
    every: 20 min
    variables: [w, q_con, accumulated_precipitation]
