"""GT4Py's own compiled backends, GridTools and DaCe, on the CPU and on the GPU."""
