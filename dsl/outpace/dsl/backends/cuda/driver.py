"""The calls that we make of the CUDA driver, through NVIDIA's cuda-bindings."""

from __future__ import annotations

import ctypes
import os
import sys
import weakref
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from outpace.dsl.backends.cuda.graphs import Node
from outpace.dsl.runtime.devices import Window

_LOCAL_RANKS = (
    "OMPI_COMM_WORLD_LOCAL_RANK",
    "MPI_LOCALRANKID",
    "MV2_COMM_WORLD_LOCAL_RANK",
    "PALS_LOCAL_RANKID",
    "SLURM_LOCALID",
)


class CudaDriver:
    """One of the node's GPUs, chosen by the local rank.

    It works in the device's primary context and on the default stream, as nvcc's code, CuPy and
    PyTorch do, so their work and ours run in the order of the calls.
    """

    def __init__(self) -> None:
        from cuda.bindings import driver

        self._api = driver
        self._functions: dict[Path, Any] = {}
        self._call("cuInit", 0)
        device = self._call("cuDeviceGet", local_rank() % self._call("cuDeviceGetCount"))
        self._context = self._call("cuDevicePrimaryCtxRetain", device)
        attributes = driver.CUdevice_attribute
        self.architecture = "".join(
            str(self._call("cuDeviceGetAttribute", attribute, device))
            for attribute in (
                attributes.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR,
                attributes.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR,
            )
        )
        self.name = self._call("cuDeviceGetName", 128, device).partition(b"\0")[0].decode()

    def _call(self, name: str, *arguments: Any) -> Any:
        """The first result of a call. The context is set anew, since each thread has its own."""
        if context := getattr(self, "_context", None):
            self._api.cuCtxSetCurrent(context)
        status, *results = getattr(self._api, name)(*arguments)
        if status != self._api.CUresult.CUDA_SUCCESS:
            is_full = status == self._api.CUresult.CUDA_ERROR_OUT_OF_MEMORY
            raise (MemoryError if is_full else RuntimeError)(f"{name} failed: {status.name}")
        return results[0] if results else None

    def allocate(self, size: int) -> int:
        return int(self._call("cuMemAlloc", size))

    def free(self, address: int) -> None:
        self._call("cuMemFree", address)

    def free_bytes(self) -> int:
        return int(self._call("cuMemGetInfo"))

    def allocate_pinned(self, size: int) -> np.ndarray:
        address = int(self._call("cuMemHostAlloc", size, self._api.CU_MEMHOSTALLOC_DEVICEMAP))
        window = Window(address, size)
        weakref.finalize(window, self._call, "cuMemFreeHost", address).atexit = False
        return np.asarray(window)

    def fill(self, address: int, byte: int, size: int) -> None:
        self._call("cuMemsetD8", address, byte, size)

    def upload(self, address: int, values: np.ndarray) -> None:
        self._call("cuMemcpyHtoD", address, values.ctypes.data, values.nbytes)

    def download(self, values: np.ndarray, address: int) -> None:
        self._call("cuMemcpyDtoH", values.ctypes.data, address, values.nbytes)

    def synchronize(self) -> None:
        self._call("cuCtxSynchronize")

    def load(self, binary: Path, name: str) -> Any:
        if binary not in self._functions:
            module = self._call("cuModuleLoadData", binary.read_bytes())
            weakref.finalize(self, self._api.cuModuleUnload, module).atexit = False
            self._functions[binary] = self._call("cuModuleGetFunction", module, name.encode())
        return self._functions[binary]

    def graph(self, nodes: Sequence[Node], after: Sequence[Sequence[int]]) -> Callable[[], None]:
        graph = self._call("cuGraphCreate", 0)
        try:
            added: list[Any] = []
            for node, earlier in zip(nodes, after, strict=True):
                given = self._api.CUDA_KERNEL_NODE_PARAMS()
                given.func, given.kernelParams = node.function, node.pointers.ctypes.data
                given.gridDimX, given.gridDimY, given.gridDimZ = node.grid
                given.blockDimX, given.blockDimY, given.blockDimZ = node.block
                before = [added[number] for number in earlier]
                added.append(self._call("cuGraphAddKernelNode", graph, before, len(before), given))
            executable = self._call("cuGraphInstantiate", graph, 0)
        finally:
            self._call("cuGraphDestroy", graph)

        def start() -> None:
            self._call("cuGraphLaunch", executable, 0)

        weakref.finalize(start, self._call, "cuGraphExecDestroy", executable).atexit = False
        return start

    def time(self, node: Node) -> float:
        start, end = self._events
        self._call("cuEventRecord", start, 0)
        pointers = node.pointers.ctypes.data
        self._call("cuLaunchKernel", node.function, *node.grid, *node.block, 0, 0, pointers, 0)
        self._call("cuEventRecord", end, 0)
        self._call("cuEventSynchronize", end)
        return float(self._call("cuEventElapsedTime", start, end)) / 1000.0

    @cached_property
    def _events(self) -> list[Any]:
        return [self._call("cuEventCreate", 0) for _ in range(2)]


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
        from cuda.bindings import driver
    except ImportError:
        return 'cuda-bindings is not installed (pip install ".[cuda]")'
    try:
        (status,) = driver.cuInit(0)
    except Exception:  # what the bindings raise for a missing library changes with their version
        return "CUDA finds no GPU (NVIDIA's driver is not installed)"
    return f"CUDA finds no GPU ({status.name})" if status else None
