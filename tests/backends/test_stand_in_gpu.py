"""The GPU's memory, messages and waiting, with a stand-in for CuPy and kernels built for the CPU.

As on a GPU, a launch only joins a queue, which runs when the host waits for it.
"""

import sys
from types import SimpleNamespace

import numpy as np
import pytest

from outpace.dsl import BuildError, Space
from outpace.dsl.backends.stock import launches
from outpace.dsl.backends.stock.executor import gpu_block
from outpace.dsl.runtime import devices
from outpace.util.mesh.decomposition import Decomposition
from tests.backends import sample


class StandIn:
    """The parts of CuPy that we use."""

    class ndarray:
        def __init__(self, shape, dtype, pointer, strides):
            interface = {"shape": shape, "typestr": dtype.str, "strides": strides, "version": 3}
            self.__array_interface__ = interface | {"data": (pointer.address, True)}

        def max(self, axis):
            return np.asarray(self).max(axis)

    def __init__(self):
        self.queue, self.managed, self.pinned, self.used = [], [], [], []
        self.cuda = SimpleNamespace(
            runtime=SimpleNamespace(getDeviceCount=lambda: 4),
            Device=lambda number: SimpleNamespace(
                id=number, use=lambda: self.used.append(number), synchronize=self._drain
            ),
            malloc_managed=lambda size: SimpleNamespace(ptr=_new(self.managed, size).ctypes.data),
            alloc_pinned_memory=lambda size: _new(self.pinned, size),
            UnownedMemory=self._unowned,
            MemoryPointer=lambda address, offset: SimpleNamespace(address=address + offset),
        )

    def _drain(self):
        while self.queue:
            self.queue.pop(0)()

    def _unowned(self, address, size, owner, device):
        assert _holds(self.managed, address, size)
        return address


def _new(blocks, size):
    blocks.append(np.full(size, 0xFF, np.uint8))
    return blocks[-1]


def _holds(blocks, address, size):
    return any(0 <= address - block.ctypes.data <= block.nbytes - size for block in blocks)


class Echo:
    """Rank 0 of two, to which the other sends back what a buffer held when it was sent."""

    def __init__(self):
        self.buffers, self._sent = [], None

    def Get_rank(self):
        return 0

    def Get_size(self):
        return 2

    def Isend(self, buffer, rank, tag):
        self.buffers.append(buffer)
        self._sent = buffer.copy()
        return SimpleNamespace(wait=lambda: None)

    def Irecv(self, buffer, rank, tag):
        self.buffers.append(buffer)
        buffer[:] = np.nan
        return SimpleNamespace(wait=lambda: np.copyto(buffer, np.resize(self._sent, len(buffer))))


@pytest.fixture
def cupy(monkeypatch):
    monkeypatch.setitem(sys.modules, "cupy", stand_in := StandIn())
    return stand_in


@pytest.mark.parametrize(("orchestrate", "aware"), [(False, False), (True, False), (False, True)])
def test_the_host_waits_and_mpi_sees_pinned_memory_unless_aware(
    cupy, monkeypatch, orchestrate, aware
):
    if aware:
        library = SimpleNamespace(MPIX_Query_cuda_support=lambda: 1)
        module = SimpleNamespace(__file__="MPI.so", Is_initialized=lambda: True, Is_finalized=bool)
        monkeypatch.setitem(sys.modules, "mpi4py.MPI", module)
        monkeypatch.setattr(devices, "ctypes", SimpleNamespace(CDLL={"MPI.so": library}.get))
    expected = sample.run(Space(Decomposition(6, comm=Echo()), 5, backend="numpy"))

    start, reachable = launches.Launch.__call__, []

    def enqueue(launch):
        # An SDFG's list of calls is read by host code alone.
        reachable.extend(launch.blocks[launch.kernel.name == "program" :])
        cupy.queue.append(lambda: start(launch))

    monkeypatch.setattr(launches.Launch, "__call__", enqueue)
    monkeypatch.setattr("outpace.dsl.language.space.Host", devices.Gpu)
    comm = Echo()
    space = Space(Decomposition(6, comm=comm), 5, backend="dace:cpu", orchestrate=orchestrate)
    sample.assert_same(sample.run(space), expected)
    assert comm.buffers and reachable
    messages = cupy.managed if aware else cupy.pinned
    assert all(_holds(messages, b.ctypes.data, b.nbytes) for b in comm.buffers)
    assert all(_holds(cupy.managed + cupy.pinned, b.ctypes.data, b.nbytes) for b in reachable)


def test_an_mpi_that_has_not_started_is_not_asked(monkeypatch):
    module = SimpleNamespace(__file__="no such library", Is_initialized=lambda: False)
    monkeypatch.setitem(sys.modules, "mpi4py.MPI", module)
    assert not devices.mpi_is_cuda_aware()


@pytest.mark.parametrize("variable", ["OMPI_COMM_WORLD_LOCAL_RANK", "SLURM_LOCALID"])
def test_the_local_rank_picks_the_device(cupy, monkeypatch, variable):
    monkeypatch.setenv(variable, "6")
    devices.Gpu()
    assert cupy.used == [2]


def test_the_block_follows_the_domain_and_can_be_set(monkeypatch):
    assert [gpu_block(nx) for nx in (12, 48, 192)] == [(16, 8, 1), (32, 4, 1), (64, 2, 1)]
    monkeypatch.setenv("OUTPACE_GPU_BLOCK", "64,8")
    assert gpu_block(12) == (64, 8, 1)
    for wrong in "64", "64,32", "a,b", "0,4":
        monkeypatch.setenv("OUTPACE_GPU_BLOCK", wrong)
        with pytest.raises(BuildError, match="OUTPACE_GPU_BLOCK"):
            gpu_block(12)
