# The baroclinic wave with its total energy fixed, and the least diffusive advection
#
# The log gives the energy each day. To see what the numerics lose, run it again with consv_te=0.
#
#   outpace run energy_fixer.yaml
#   outpace plot output/energy_fixer.nc --to energy_fixer.png

nx_tile: 24
days: 10
report_every: 1 day

dycore_config:
  consv_te: 1
  do_intermediate_phys: false  # no rain, which would carry energy away
  hord_mt: 5
  hord_vt: 5
  hord_tm: 5
  hord_dp: -5
  hord_tr: -5
  nord: 2
  d4_bg: 0.12
  vtdm4: 0.03

output:
  energy_fixer:
    every: 6 hours
    variables: [ps, pt]
    levels: [-1]  # the lowest layer
