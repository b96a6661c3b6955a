"""Mixing of adjacent layers where the Richardson number is low (Fortran FV3: `fv_sg_SHiELD`)."""
