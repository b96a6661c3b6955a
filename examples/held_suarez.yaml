# The climate of Held and Suarez (1994)
#
# Temperature relaxes towards a radiative equilibrium, and the ground drags on the wind. After some
# 100 days the jets, the trade winds and the storm tracks have settled. Each stored time is the mean
# of 50 days.
#
#   outpace run held_suarez.yaml
#   outpace plot output/held_suarez.nc ua --kind zonal --to held_suarez.png

nx_tile: 24
days: 200
initialization: {type: baroclinic, config: {flat_ground: true}}

physics:
  - {type: held_suarez, equator_to_pole: 60}

dycore_config:
  hydrostatic: true
  adiabatic: true
  tau: 0  # no Rayleigh damping at the top

output:
  held_suarez:
    every: 50 days
    statistic: mean
    variables: [ua, va, pt, ps]
    lat_lon_spacing: 3

restart_config:
  save_restart: true  # go on with: outpace run RESTART/restart.yaml
