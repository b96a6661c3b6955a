# The moist baroclinic wave of Jablonowski and Williamson (2006). A small bump in a mid-latitude
# jet grows into a train of cyclones, whose fronts begin to rain after about a week.
#
#   outpace run examples/baroclinic_wave.yaml
#   outpace plot output/baroclinic_wave --to baroclinic_wave.png

nx_tile: 48  # about 200 km between points
nz: 32
dt_atmos: 1800
days: 10

initialization:
  type: baroclinic

dycore_config:
  n_split: 8

physics_config:
  mp_time: 450  # four substeps of the microphysics

output_frequency: 24  # every 12 hours
diagnostics_config:
  path: output/baroclinic_wave
  output_format: netcdf
  names: [ps, precipitation_rate, accumulated_precipitation]
  derived_names: [column_integrated_qvapor]
  z_select:
    - level: 31  # the lowest layer
      names: [pt, ua, va]
