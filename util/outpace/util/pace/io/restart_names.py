"""Descriptive names, dimensions and units for the variables of FV3GFS restart files."""

from outpace.util.arrays.dimensions import (
    X_DIM,
    X_INTERFACE_DIM,
    Y_DIM,
    Y_INTERFACE_DIM,
    Z_DIM,
    Z_INTERFACE_DIM,
    Z_SOIL_DIM,
)

# By dimensions: the name in the file, the descriptive name, and the units.
_VARIABLES = {
    (Z_DIM, Y_DIM, X_DIM): [
        ("T", "air_temperature", "degK"),
        ("W", "vertical_wind", "m/s"),
        ("delp", "pressure_thickness_of_atmospheric_layer", "Pa"),
        ("DZ", "vertical_thickness_of_atmospheric_layer", "m"),
        ("ua", "eastward_wind", "m/s"),
        ("va", "northward_wind", "m/s"),
        ("omga", "vertical_pressure_velocity", "Pa/s"),
        ("q_con", "total_condensate_mixing_ratio", "kg/kg"),
        ("pkz", "layer_mean_pressure_raised_to_power_of_kappa", "unknown"),
        ("diss_est", "dissipation_estimate_from_heat_source", "unknown"),
        ("gt0", "air_temperature_after_physics", "K"),
        ("gu0", "eastward_wind_after_physics", "m/s"),
        ("gv0", "northward_wind_after_physics", "m/s"),
    ],
    (Z_DIM, Y_INTERFACE_DIM, X_DIM): [
        ("u", "x_wind", "m/s"),
        ("vc", "y_wind_on_c_grid", "m/s"),
        ("mfy", "accumulated_y_mass_flux", "unknown"),
        ("cy", "accumulated_y_courant_number", ""),
    ],
    (Z_DIM, Y_DIM, X_INTERFACE_DIM): [
        ("v", "y_wind", "m/s"),
        ("uc", "x_wind_on_c_grid", "m/s"),
        ("mfx", "accumulated_x_mass_flux", "unknown"),
        ("cx", "accumulated_x_courant_number", ""),
    ],
    (Z_INTERFACE_DIM, Y_DIM, X_DIM): [
        ("pk", "interface_pressure_raised_to_power_of_kappa", "unknown"),
    ],
    (Y_DIM, Z_INTERFACE_DIM, X_DIM): [
        ("pe", "interface_pressure", "Pa"),
        ("peln", "logarithm_of_interface_pressure", "ln(Pa)"),
    ],
    (Z_INTERFACE_DIM,): [
        ("ak", "atmosphere_hybrid_a_coordinate", "Pa"),
        ("bk", "atmosphere_hybrid_b_coordinate", ""),
    ],
    (Z_SOIL_DIM, Y_DIM, X_DIM): [
        ("stc", "soil_temperature", "degK"),
        ("smc", "total_soil_moisture", "unknown"),
        ("slc", "liquid_soil_moisture", "unknown"),
    ],
    (Y_DIM, X_DIM): [
        ("phis", "surface_geopotential", "m^2 s^-2"),
        ("ps", "surface_pressure", "Pa"),
        ("u_srf", "eastward_wind_at_surface", "m/s"),
        ("v_srf", "northward_wind_at_surface", "m/s"),
        ("area", "area_of_grid_cell", "m^2"),
        ("xlat", "latitude", "radians"),
        ("xlon", "longitude", "radians"),
        ("slmsk", "land_sea_mask", ""),
        ("tsea", "surface_temperature", "degK"),
        ("tisfc", "surface_temperature_over_ice_fraction", "degK"),
        ("tg3", "deep_soil_temperature", "degK"),
        ("t2m", "air_temperature_at_2m", "degK"),
        ("q2m", "specific_humidity_at_2m", "kg/kg"),
        ("zorl", "surface_roughness", "cm"),
        ("uustar", "friction_velocity", "m/s"),
        ("ffmm", "fm_parameter", "unknown"),
        ("ffhh", "fh_parameter", "unknown"),
        ("f10m", "fm_at_10m", "unknown"),
        ("alvsf", "mean_visible_albedo_with_strong_cosz_dependency", ""),
        ("alvwf", "mean_visible_albedo_with_weak_cosz_dependency", ""),
        ("alnsf", "mean_near_infrared_albedo_with_strong_cosz_dependency", ""),
        ("alnwf", "mean_near_infrared_albedo_with_weak_cosz_dependency", ""),
        ("facsf", "fractional_coverage_with_strong_cosz_dependency", ""),
        ("facwf", "fractional_coverage_with_weak_cosz_dependency", ""),
        ("coszen", "mean_cos_zenith_angle", ""),
        ("vfrac", "vegetation_fraction", ""),
        ("vtype", "vegetation_type", ""),
        ("stype", "soil_type", ""),
        ("slope", "surface_slope_type", ""),
        ("canopy", "canopy_water", "unknown"),
        ("shdmin", "minimum_fractional_coverage_of_green_vegetation", ""),
        ("shdmax", "maximum_fractional_coverage_of_green_vegetation", ""),
        ("hice", "sea_ice_thickness", "unknown"),
        ("fice", "ice_fraction_over_open_water", ""),
        ("sheleg", "water_equivalent_of_accumulated_snow_depth", "kg/m^2"),
        ("snwdph", "snow_depth_water_equivalent", "mm"),
        ("snoalb", "maximum_snow_albedo_in_fraction", ""),
        ("sncovr", "snow_cover_in_fraction", ""),
        ("srflag", "snow_rain_flag", ""),
        ("tprcp", "total_precipitation", "m"),
        ("dqsfci", "latent_heat_flux", "W/m^2"),
        ("dtsfci", "sensible_heat_flux", "W/m^2"),
        ("cv", "convective_cloud_fraction", ""),
        ("cvt", "convective_cloud_top_pressure", "Pa"),
        ("cvb", "convective_cloud_bottom_pressure", "Pa"),
    ],
}

RESTART_PROPERTIES = {
    name: {"restart_name": restart_name, "dims": dims, "units": units}
    for dims, variables in _VARIABLES.items()
    for restart_name, name, units in variables
}
