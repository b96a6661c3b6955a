"""An mpi4py communicator whose waits can leave the processor to other ranks."""

import functools
import operator
import pickle
import time
import weakref
from typing import Any

import numpy as np

from outpace.util.parallel.comms.protocol import Deferred, Request

SHORTEST_SLEEP = 20e-6
LONGEST_SLEEP = 2e-3


class MPIComm:
    """Wraps an mpi4py communicator, `COMM_WORLD` by default; other attributes pass through.

    MPI libraries spin while they wait. With more ranks than cores that starves the rank being
    waited for, so with `sleeps` set every wait polls and sleeps instead.
    """

    def __init__(self, comm: Any = None, *, sleeps: bool = False) -> None:
        try:
            from mpi4py import MPI
        except (ImportError, RuntimeError) as error:
            raise RuntimeError(
                f"MPI is not available ({error}): install this package's 'mpi' extra"
            ) from error
        self._mpi = MPI
        self._comm = MPI.COMM_WORLD if comm is None else comm
        self.sleeps = sleeps

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._comm, name)

    def Get_rank(self) -> int:
        return self._comm.Get_rank()

    def Get_size(self) -> int:
        return self._comm.Get_size()

    def Split(self, color: int, key: int) -> "MPIComm":
        return MPIComm(self._comm.Split(color, key), sleeps=self.sleeps)

    def duplicate(self) -> "MPIComm":
        """One that is freed when it is dropped, since an MPI library has only so many."""
        self.Barrier()  # which can sleep, as Dup cannot
        twin = MPIComm(self._comm.Dup(), sleeps=self.sleeps)
        weakref.finalize(twin, twin._comm.free).atexit = False
        return twin

    def Barrier(self) -> None:
        self._wait(self._comm.Ibarrier())

    barrier = Barrier

    def Scatter(self, sendbuf: Any, recvbuf: Any, root: int = 0) -> None:
        self._wait(self._comm.Iscatter(sendbuf, recvbuf, root))

    def Gather(self, sendbuf: Any, recvbuf: Any, root: int = 0) -> None:
        self._wait(self._comm.Igather(sendbuf, recvbuf, root))

    def Send(self, sendbuf: Any, dest: int, tag: int = 0) -> None:
        self.Isend(sendbuf, dest, tag).wait()

    def Recv(self, recvbuf: Any, source: int, tag: int = 0) -> None:
        self.Irecv(recvbuf, source, tag).wait()

    def Isend(self, sendbuf: Any, dest: int, tag: int = 0) -> Request:
        return Deferred(functools.partial(self._wait, self._comm.Isend(sendbuf, dest, tag)))

    def Irecv(self, recvbuf: Any, source: int, tag: int = 0) -> Request:
        return Deferred(functools.partial(self._wait, self._comm.Irecv(recvbuf, source, tag)))

    def bcast(self, value: Any, root: int = 0) -> Any:
        sending = self.Get_rank() == root
        payload = bytearray(pickle.dumps(value) if sending else b"")
        size = np.array([len(payload)])
        self._wait(self._comm.Ibcast(size, root))
        payload = payload if sending else bytearray(size[0])
        self._wait(self._comm.Ibcast(payload, root))
        return value if sending else pickle.loads(payload)

    def allgather(self, sendobj: Any) -> list[Any]:
        payload = np.frombuffer(pickle.dumps(sendobj), np.uint8)
        size, sizes = np.array([payload.size]), np.empty(self.Get_size(), int)
        self._wait(self._comm.Iallgather(size, sizes))
        payloads = np.empty(sizes.sum(), np.uint8)
        self._wait(self._comm.Iallgatherv(payload, [payloads, sizes]))
        return [pickle.loads(part.data) for part in np.split(payloads, sizes.cumsum()[:-1])]

    def allreduce(self, sendobj: Any, op: Any = None) -> Any:
        """Combine in the order of the ranks; a sum by default."""
        return functools.reduce(operator.add if op is None else op, self.allgather(sendobj))

    def sendrecv(self, sendobj: Any, dest: int, **kwargs: Any) -> Any:
        return self._comm.sendrecv(sendobj, dest, **kwargs)

    def maximum(self, values: np.ndarray) -> np.ndarray:
        """The elementwise maximum over the ranks; NaN wherever any rank has NaN."""
        # MPI defines no maximum of booleans or of NaN, so both travel as small numbers.
        values = np.asarray(values)
        both = np.stack([values, np.isnan(values)], dtype=np.promote_types(values.dtype, np.uint8))
        self._wait(self._comm.Iallreduce(self._mpi.IN_PLACE, both, self._mpi.MAX))
        largest = np.where(both[1], np.nan, both[0]) if both[1].any() else both[0]
        return np.asarray(largest, values.dtype)

    def _wait(self, request: Any) -> None:
        if not self.sleeps:
            request.Wait()
            return
        began = time.monotonic()
        while not request.Test():
            # Polling slows as a wait drags on, so that idle ranks do not add up to a busy core.
            time.sleep(min(max((time.monotonic() - began) / 32, SHORTEST_SLEEP), LONGEST_SLEEP))
