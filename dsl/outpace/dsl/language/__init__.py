"""What model code sees: stencils, arrays and the Space."""
