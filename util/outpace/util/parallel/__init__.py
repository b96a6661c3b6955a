"""MPI jobs, messages and collective operations."""
