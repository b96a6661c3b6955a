# The dry baroclinic wave, with daily means on a lat-lon grid
#
#   outpace run dry_wave.yaml
#   outpace plot output/dry_wave/daily.zarr ua --kind zonal

nx_tile: 24
days: 10

dycore_config:
  adiabatic: true

output:
  surface:
    path: output/dry_wave/surface.nc
    every: 6 hours
    variables: [ps, pt, vorticity]
    levels: [-1]  # the lowest layer
  daily:
    path: output/dry_wave/daily.zarr
    every: 1 day
    statistic: mean
    variables: [ua, va, omga, pt]
    lat_lon_spacing: 3
    compression: 1

restart_config:
  save_restart: true  # go on with: outpace run RESTART/restart.yaml
