# The supercell of Weisman and Klemp (1982), on a doubly periodic plane
#
# A warm bubble in unstable, sheared air grows into a storm, which splits in two.
#
#   outpace run supercell.yaml
#   outpace plot output/supercell.nc accumulated_precipitation --to supercell.png
#   outpace plot output/supercell.nc w --level 14 --to updraughts.gif
#   outpace plot output/supercell.nc q_con --kind section --to cloud.png

nx_tile: 60
ny_tile: 60
nz: 40
dt_atmos: 15
hours: 2

grid_config:
  config:
    grid_type: 4    # the plane
    dx_const: 2000  # metres, along y too
    deglat: 0       # no Coriolis force

initialization:
  type: supercell
  config:
    umean: 30  # the shear, in m/s
    bubble_do: true
    dt_amp: 3
    dt_rad: 10000

dycore_config:
  nord: 2
  d4_bg: 0.12
  vtdm4: 0.03
  delt_max: 0.01
  tau: 0

output:
  supercell:
    every: 10 min
    variables: [w, ua, va, pt, q_con, precipitation_rate, accumulated_precipitation]
