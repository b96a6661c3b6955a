# An aquaplanet with GFDL's simple physics
#
# Dry air starts at rest over a sea that is warmest at the equator. Evaporation and grey radiation
# set it moving, and within a month there are trade winds, jets and a belt of tropical rain.
#
#   outpace run aquaplanet.yaml
#   outpace plot output/aquaplanet.nc ua --kind zonal --to aquaplanet.png

nx_tile: 16
days: 40
initialization: {type: aquaplanet, config: {add_noise: 0.1}}

physics:
  - microphysics
  - subgrid_mixing
  - type: gfdl_simple_physics
    uniform_sst: false
    shift_n: 0
    gray_rad: true
    do_abl: true
    mo_u_mean: 5  # gusts, without which calm air takes up no vapour

physics_config:
  mp_time: 600

output:
  aquaplanet:
    every: 10 days
    statistic: mean
    variables: [ua, pt, precipitation_rate, latent_heat_flux]
    lat_lon_spacing: 5
