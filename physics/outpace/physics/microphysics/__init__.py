"""The GFDL cloud microphysics, version 3 (Fortran FV3: `gfdl_mp.F90`)."""
