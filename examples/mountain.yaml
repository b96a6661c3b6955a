# Air at rest over a ridged mountain (DCMIP 2012, test 2-0)
#
# The air should stay at rest, so all wind is the error of the pressure gradient on sloping layers.
# For your own terrain, add terrain_file=FILE: heights on a lat-lon grid, in netCDF.
#
#   outpace run mountain.yaml
#   outpace plot output/mountain.nc ps --to mountain.png
#   outpace plot output/mountain.nc ua --kind section --to error.png

nx_tile: 36
nz: 30  # equally deep layers, up to 12 km
days: 6
initialization: mountain

dycore_config:
  adiabatic: true
  tau: 0  # no Rayleigh damping at the top

output:
  mountain:
    every: 1 day
    variables: [ps, phis, ua, va, w]
