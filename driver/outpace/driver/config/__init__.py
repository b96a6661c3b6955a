"""One typed configuration, and the readers of YAML and of Fortran namelists."""
