"""Where arrays live and kernels run: this CPU, or a GPU."""

from __future__ import annotations

import ctypes
import os
import sys
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from outpace.dsl.runtime import storage

_LOCAL_RANKS = (
    "OMPI_COMM_WORLD_LOCAL_RANK",
    "MPI_LOCALRANKID",
    "MV2_COMM_WORLD_LOCAL_RANK",
    "PALS_LOCAL_RANKID",
    "SLURM_LOCALID",
)


class Host:
    """The CPU. It also stands in for a GPU while kernels are built on a machine that has none."""

    def allocate(self, size: int) -> np.ndarray:
        """Zeroed bytes for an array."""
        return storage.allocate(size)

    def allocate_message(self, count: int, dtype: DTypeLike) -> np.ndarray:
        """A buffer that both kernels and MPI can use."""
        return np.zeros(count, dtype)

    def wrap(self, values: np.ndarray) -> Any:
        """A view of allocated memory, as an array whose methods run on this device."""
        return values

    def synchronize(self) -> None:
        """Wait for the kernels that have been started."""

    def architecture(self) -> str:
        """The compute capability to build GPU code for."""
        return os.environ.get("CUDA_ARCH", "90").strip().removeprefix("sm_")


class Gpu(Host):
    """One of the node's GPUs, chosen by the local rank.

    Arrays are in managed memory, which moves to whichever side uses it. So they stay on the GPU
    through the time steps, and yet set-up, output and restarts see NumPy arrays. Messages are in
    pinned host memory, which kernels read and write directly, so any MPI library will do. One that
    is CUDA-aware gets managed memory instead.
    """

    def __init__(self) -> None:
        import cupy

        self._cupy = cupy
        self._device = cupy.cuda.Device(local_rank() % cupy.cuda.runtime.getDeviceCount())
        self._device.use()
        self._stages_messages = not mpi_is_cuda_aware()

    def allocate(self, size: int) -> np.ndarray:
        block = np.asarray(_Managed(self._cupy.cuda.malloc_managed(max(size, 1)), size))
        block[:] = 0
        return block

    def allocate_message(self, count: int, dtype: DTypeLike) -> np.ndarray:
        size = max(count, 1) * np.dtype(dtype).itemsize
        allocate = self._cupy.cuda.alloc_pinned_memory if self._stages_messages else self.allocate
        return np.frombuffer(allocate(size), dtype, count)

    def wrap(self, values: np.ndarray) -> Any:
        cuda = self._cupy.cuda
        steps = zip(values.shape, values.strides, strict=True)
        span = values.itemsize + sum((count - 1) * stride for count, stride in steps)
        memory = cuda.UnownedMemory(values.ctypes.data, span, values, self._device.id)
        pointer = cuda.MemoryPointer(memory, 0)
        return self._cupy.ndarray(values.shape, values.dtype, pointer, values.strides)

    def synchronize(self) -> None:
        self._device.synchronize()

    def architecture(self) -> str:
        return str(self._device.compute_capability)


class _Managed:
    """Shows NumPy the bytes behind a CuPy pointer, and keeps them allocated."""

    def __init__(self, pointer: Any, size: int) -> None:
        self._pointer = pointer
        self.__array_interface__ = {
            "version": 3,
            "shape": (size,),
            "typestr": "|u1",
            "data": (pointer.ptr, False),
        }


def local_rank() -> int:
    """This process's number among those on its node, as the launcher gives it."""
    return next((int(os.environ[name]) for name in _LOCAL_RANKS if name in os.environ), 0)


def mpi_is_cuda_aware() -> bool:
    """Whether the loaded MPI library says so, as Open MPI and MPICH can."""
    module = sys.modules.get("mpi4py.MPI")
    if module is None or not module.Is_initialized() or module.Is_finalized():
        return False  # MPICH would end the process if it were asked now
    query = getattr(ctypes.CDLL(module.__file__), "MPIX_Query_cuda_support", None)
    return bool(query and query())


def gpu_problem() -> str | None:
    """Why no GPU can be used, or None if one can."""
    try:
        import cupy
    except ImportError:
        return "CuPy is not installed (pip install cupy-cuda12x or cupy-cuda13x)"
    try:
        return None if cupy.cuda.runtime.getDeviceCount() else "CUDA finds no GPU"
    except RuntimeError as error:
        return f"CUDA finds no GPU ({error})"
