"""Our calls of the CUDA driver, as far as NVIDIA's bindings can check them without a GPU."""

import ctypes
import gc

import numpy as np
import pytest

from outpace.dsl.backends.cuda.driver import CudaDriver, gpu_problem
from outpace.dsl.backends.cuda.graphs import Node

api = pytest.importorskip("cuda.bindings.driver")
pytestmark = pytest.mark.skipif(
    "not installed" not in str(gpu_problem()), reason="made-up handles must not reach a driver"
)


@pytest.fixture
def calls(monkeypatch):
    """The bindings convert the arguments, and only then miss the driver. This answers for it."""
    pinned, made = np.zeros(64, np.uint8), []
    results = {
        "cuDeviceGetCount": [4],
        "cuDeviceGet": [api.CUdevice(0)],
        "cuDevicePrimaryCtxRetain": [api.CUcontext(8)],
        "cuDeviceGetAttribute": [9],
        "cuDeviceGetName": [b"A GPU\0\0"],
        "cuMemAlloc": [api.CUdeviceptr(256)],
        "cuMemGetInfo": [10, 20],
        "cuMemHostAlloc": [pinned.ctypes.data],
        "cuModuleLoadData": [api.CUmodule(16)],
        "cuModuleGetFunction": [api.CUfunction(24)],
        "cuGraphCreate": [api.CUgraph(32)],
        "cuGraphAddKernelNode": [api.CUgraphNode(40)],
        "cuGraphInstantiate": [api.CUgraphExec(48)],
        "cuEventCreate": [api.CUevent(56)],
        "cuEventElapsedTime": [2.0],
    }

    def answering(name, real):
        def call(*arguments):
            with pytest.raises(Exception, match=r"libcuda|NVIDIA driver library"):
                real(*arguments)
            made.append((name, arguments))
            return api.CUresult.CUDA_SUCCESS, *results.get(name, ())

        return call

    for name in dir(api):
        if name.startswith("cu") and name[2].isupper():
            monkeypatch.setattr(api, name, answering(name, getattr(api, name)))
    return made


def test_the_bindings_take_every_call(calls, tmp_path, monkeypatch):
    monkeypatch.setenv("OMPI_COMM_WORLD_LOCAL_RANK", "6")
    driver, values = CudaDriver(), np.arange(4, dtype=np.int64)
    assert (driver.name, driver.architecture, driver.free_bytes()) == ("A GPU", "99", 10)
    assert dict(calls)["cuDeviceGet"] == (2,)
    address = driver.allocate(32)
    driver.fill(address, 0, 32), driver.upload(address, values), driver.download(values, address)
    assert driver.allocate_pinned(64).nbytes == 64
    (tmp_path / "kernel").write_bytes(b"code")
    pointers = values.ctypes.data + 8 * np.arange(4)
    node = Node(driver.load(tmp_path / "kernel", "name"), (1, 2, 3), (4, 5, 6), values, pointers)
    assert driver.time(node) == 0.002
    driver.graph([node, node], [[], [0]])()
    driver.free(address), driver.synchronize()

    _, before, count, given = dict(calls)["cuGraphAddKernelNode"]
    assert (len(before), count, int(given.func), given.gridDimZ, given.blockDimX) == (
        1,
        1,
        24,
        3,
        4,
    )
    assert ctypes.c_void_p.from_address(given.kernelParams + 8).value == values.ctypes.data + 8
    del driver
    gc.collect()
    assert {"cuMemFreeHost", "cuGraphExecDestroy", "cuModuleUnload"} <= dict(calls).keys()
