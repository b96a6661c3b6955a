"""Reading and writing states. xarray, zarr, netCDF4 and fsspec are imported on first use."""
