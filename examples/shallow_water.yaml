# An unstable jet in shallow water (Galewsky et al. 2004)
#
# A bump sends out gravity waves, and within a week the jet rolls up into vortices.
# For another case, add initialization=modons, rossby_haurwitz, polar_vortex or isolated_mountain.
#
#   outpace run shallow_water.yaml
#   outpace plot output/shallow_water.nc vorticity --to jet.gif
#   outpace plot output/shallow_water.nc depth --to depth.png

nx_tile: 96
dt_atmos: 1200
days: 7
initialization: barotropic_jet

dycore_config:
  n_split: 8
  hord_mt: 8  # monotone transport, so that no more damping than that of divergence is needed
  hord_vt: 8
  hord_dp: 8
  nord: 2
  d4_bg: 0.12
  dddmp: 0
  do_vort_damp: false

output:
  shallow_water:
    every: 6 hours
    variables: [depth, ua, va, vorticity]
