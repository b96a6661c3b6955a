"""The netCDF writer and the Zarr writer, through which all output and restarts go."""
