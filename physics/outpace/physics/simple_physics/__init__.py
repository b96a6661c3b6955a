"""GFDL's simple physics: radiation, surface fluxes and a boundary layer, over a sea."""
