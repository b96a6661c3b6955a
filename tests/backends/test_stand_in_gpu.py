"""The GPU's memory, messages and waiting, with the stand-in device and CPU kernels."""

import sys
from types import SimpleNamespace

import numpy as np
import pytest

from outpace.dsl import CELLS, BuildError, Space
from outpace.dsl.backends import choice
from outpace.dsl.backends.cuda import driver
from outpace.dsl.backends.cuda.stand_in import StandInDriver
from outpace.dsl.backends.stock import launches
from outpace.dsl.backends.stock.executor import gpu_block
from outpace.dsl.runtime.devices import Gpu
from outpace.util.mesh.decomposition import Decomposition
from tests.backends import sample


@pytest.fixture
def on_stand_in(monkeypatch):
    """Makes a dace:cpu Space with its arrays and its launches on the stand-in."""
    stand_in, start = StandInDriver(), launches.Launch.__call__

    def enqueue(launch):
        launch._addresses  # noqa: B018 (takes the device's memory now, as a real launch does)
        stand_in.queue.append(lambda: start(launch))

    def make(comm=None, direct=False):
        monkeypatch.setattr(launches.Launch, "__call__", enqueue)
        monkeypatch.setattr(choice, "device_for", lambda *_: Gpu(stand_in, direct_messages=direct))
        return Space(Decomposition(6, comm=comm), 5, backend="dace:cpu")

    return make


@pytest.mark.parametrize("direct", [False, True])
def test_the_host_waits_and_mpi_sees_host_memory_unless_aware(on_stand_in, direct):
    expected = sample.run(Space(Decomposition(6, comm=sample.Echo()), 5, backend="numpy"))
    comm = sample.Echo()
    sample.assert_same(sample.run(on_stand_in(comm, direct)), expected)
    assert {isinstance(buffer, np.ndarray) for buffer in comm.buffers} == {not direct}


def test_arrays_stay_on_the_device_unless_python_keeps_a_view(on_stand_in):
    space = on_stand_in()
    a = space.array(CELLS)
    exchange, device = space.record(lambda: space.exchange(a)), space.device
    exchange()
    copied = device.uploaded, device.downloaded
    exchange()
    assert (device.uploaded, device.downloaded) == copied
    kept = a.data
    a.view[:] = 2.0
    exchange()
    assert kept[0, 2, 4, 0] == 2.0
    kept[...] *= 3.0
    exchange()
    assert kept[0, 2, 4, 0] == 6.0


def test_dropped_arrays_free_their_device_memory(on_stand_in):
    space = on_stand_in()
    a = space.array(CELLS)
    address = a.__cuda_array_interface__["data"][0]
    blocks = space.device.driver.blocks
    assert any(0 < address - start < block.nbytes for start, block in blocks.items())
    del a
    space.device.synchronize()
    assert not blocks


def test_an_mpi_that_has_not_started_is_not_asked(monkeypatch):
    module = SimpleNamespace(__file__="no such library", Is_initialized=lambda: False)
    monkeypatch.setitem(sys.modules, "mpi4py.MPI", module)
    assert not driver.mpi_is_cuda_aware()


@pytest.mark.parametrize("variable", ["OMPI_COMM_WORLD_LOCAL_RANK", "SLURM_LOCALID"])
def test_the_launcher_gives_the_local_rank(monkeypatch, variable):
    monkeypatch.setenv(variable, "6")
    assert driver.local_rank() == 6


def test_the_block_follows_the_domain_and_can_be_set(monkeypatch):
    assert [gpu_block(nx) for nx in (12, 48, 192)] == [(16, 8, 1), (32, 4, 1), (64, 2, 1)]
    monkeypatch.setenv("OUTPACE_GPU_BLOCK", "64,8")
    assert gpu_block(12) == (64, 8, 1)
    for wrong in "64", "64,32", "a,b", "0,4":
        monkeypatch.setenv("OUTPACE_GPU_BLOCK", wrong)
        with pytest.raises(BuildError, match="OUTPACE_GPU_BLOCK"):
            gpu_block(12)
