"""Forking a process in which other libraries run threads of their own."""

from __future__ import annotations

import ctypes
import os
import re
import sys
import warnings
from pathlib import Path

_MAPS = Path("/proc/self/maps")
_THREADED_LIBRARY = re.compile(rb"/lib(mpi|cuda|gomp|i?omp)")
_PAUSE_SOFT = 1


def is_safe() -> bool:
    """Whether this process is known to have loaded none of MPI, CUDA and OpenMP."""
    if "mpi4py.MPI" in sys.modules or not _MAPS.exists():
        return False
    return _THREADED_LIBRARY.search(_MAPS.read_bytes()) is None


def _end_openmp_threads() -> None:
    """GCC's OpenMP would wait in a forked child for threads that only the parent has.

    Parent and child each start new ones when they next need them. LLVM's sees to this itself.
    """
    try:
        openmp = ctypes.CDLL("libgomp.so.1", mode=os.RTLD_NOLOAD)
    except OSError:
        return
    if hasattr(openmp, "omp_pause_resource_all"):
        openmp.omp_pause_resource_all(_PAUSE_SOFT)
    else:
        warnings.warn(
            "with the OpenMP of GCC 8 or older, a forked process hangs if it runs a model on "
            "several threads; set threads=1, or use multiprocessing's start method spawn",
            RuntimeWarning,
            stacklevel=2,
        )


os.register_at_fork(before=_end_openmp_threads)
