# The moist baroclinic wave of Jablonowski and Williamson (2006)
#
# A small bump in a mid-latitude jet grows into a train of cyclones, whose fronts begin to rain
# after about a week. The time steps follow from nx_tile, so it alone sets the resolution.
#
#   outpace run baroclinic_wave.yaml
#   outpace plot output/baroclinic_wave --to baroclinic_wave.png

nx_tile: 36  # about 280 km between points
nz: 32
days: 10

physics_config:
  mp_time: 450  # the substep of the microphysics, in seconds

output:
  surface:
    path: output/baroclinic_wave/surface.nc
    every: 6 hours
    variables: [ps, precipitation_rate, accumulated_precipitation, column_integrated_sphum]
  upper_air:
    path: output/baroclinic_wave/upper_air.nc
    every: 1 day
    variables: [ua, va, pt, geopotential_height, vorticity, relative_humidity]
    pressure_levels: [50, 100, 150, 200, 250, 300, 400, 500, 600, 700, 850, 925]
