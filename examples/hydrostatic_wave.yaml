# The dry baroclinic wave, with hydrostatic dynamics
#
# At this resolution it is nearly the wave of dry_wave.yaml.
#
#   outpace run hydrostatic_wave.yaml
#   outpace plot output/hydrostatic_wave.nc --to hydrostatic_wave.png

nx_tile: 24
days: 10

dycore_config:
  hydrostatic: true
  adiabatic: true

output:
  hydrostatic_wave:
    every: 6 hours
    variables: [ps, pt, vorticity]
    levels: [-1]  # the lowest layer
