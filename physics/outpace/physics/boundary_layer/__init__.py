"""Surface fluxes and the boundary layer."""
