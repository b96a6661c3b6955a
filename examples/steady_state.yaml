# The steady jets of Jablonowski and Williamson (2006)
#
# This is the baroclinic wave without its bump. The surface pressure should stay at 1000 hPa, so
# what the map shows is the imprint of the grid, which the unstable jets then amplify.
#
#   outpace run steady_state.yaml
#   outpace plot output/steady_state.nc --to steady_state.png
#   outpace plot output/steady_state.nc ps --kind series --to drift.png

nx_tile: 24
days: 6
initialization: steady_state

dycore_config:
  adiabatic: true
  tau: 0  # no Rayleigh damping at the top, which would slow the jets
  n_sponge: -1  # nor a sponge

output:
  steady_state:
    every: 6 hours
    variables: [ps, ua]
