"""Record what one rank receives, and replay it without the other ranks."""

import copy
import pickle
from dataclasses import dataclass, field
from typing import Any, BinaryIO, Self

import numpy as np

from outpace.util.parallel import collectives
from outpace.util.parallel.comms.null import NullComm
from outpace.util.parallel.comms.protocol import Comm, Deferred, Request, subgroup


@dataclass
class Record:
    """What a rank received, in order; a `Split` gives a nested record.

    With `only_steps` it has just what a time step needs: the results of `Irecv` and `maximum`.
    Those are arrays, so such a record is kept as NumPy's `.npz`, whose reading runs nobody's code.
    """

    rank: int
    size: int
    received: list[Any] = field(default_factory=list)
    only_steps: bool = False

    def dump(self, file: BinaryIO) -> None:
        if self.only_steps:
            np.savez(file, *self.received, ranks=self.size)
        else:
            pickle.dump(self, file)

    @classmethod
    def load_steps(cls, file: BinaryIO, rank: int) -> Self:
        with np.load(file, allow_pickle=False) as arrays:
            received = [arrays[f"arr_{n}"] for n in range(len(arrays.files) - 1)]
            return cls(rank, int(arrays["ranks"]), received, only_steps=True)


class _Unpickler(pickle.Unpickler):
    """Finds this package's classes by name, whichever module held them when they were recorded."""

    def find_class(self, module: str, name: str) -> Any:
        if not module.startswith("outpace.util."):
            return super().find_class(module, name)
        return Record if name == "Record" else super().find_class("outpace.util", name)


class CachingCommWriter:
    """Passes every call to `comm`, and keeps a copy of the results for `dump`.

    With `only_steps` it keeps only halos and maxima, and `dump` writes no pickle.
    """

    def __init__(self, comm: Comm, *, only_steps: bool = False) -> None:
        self._comm: Any = comm
        self._record = Record(comm.Get_rank(), comm.Get_size(), only_steps=only_steps)

    def dump(self, file: BinaryIO) -> None:
        self._record.dump(file)

    @property
    def Abort(self) -> Any:
        """That of `comm`, if it has one."""
        return self._comm.Abort

    def Get_rank(self) -> int:
        return self._comm.Get_rank()

    def Get_size(self) -> int:
        return self._comm.Get_size()

    def Split(self, color: int, key: int) -> "CachingCommWriter":
        return self._nested(self._comm.Split(color, key))

    def subgroup(self, color: int, rank: int, size: int) -> "CachingCommWriter":
        return self._nested(subgroup(self._comm, color, rank, size))

    def Barrier(self) -> None:
        self._comm.Barrier()

    barrier = Barrier

    def Scatter(self, sendbuf: Any, recvbuf: Any, root: int = 0) -> None:
        self._comm.Scatter(sendbuf, recvbuf, root)
        self._keep(recvbuf)

    def Gather(self, sendbuf: Any, recvbuf: Any, root: int = 0) -> None:
        self._comm.Gather(sendbuf, recvbuf, root)
        if recvbuf is not None:
            self._keep(recvbuf)

    def Send(self, sendbuf: Any, dest: int, tag: int = 0) -> None:
        self._comm.Send(sendbuf, dest, tag)

    def Recv(self, recvbuf: Any, source: int, tag: int = 0) -> None:
        self._comm.Recv(recvbuf, source, tag)
        self._keep(recvbuf)

    def Isend(self, sendbuf: Any, dest: int, tag: int = 0) -> Request:
        return self._comm.Isend(sendbuf, dest, tag)

    def Irecv(self, recvbuf: Any, source: int, tag: int = 0) -> Request:
        request = self._comm.Irecv(recvbuf, source, tag)

        def finish() -> None:
            request.wait()
            self._keep(recvbuf, in_step=True)

        return Deferred(finish)

    def bcast(self, value: Any, root: int = 0) -> Any:
        return self._keep(self._comm.bcast(value, root))

    def allgather(self, sendobj: Any) -> list[Any]:
        return self._keep(self._comm.allgather(sendobj))

    def allreduce(self, sendobj: Any, op: Any = None) -> Any:
        options = {} if op is None else {"op": op}
        return self._keep(self._comm.allreduce(sendobj, **options))

    def sendrecv(self, sendobj: Any, dest: int, **kwargs: Any) -> Any:
        return self._keep(self._comm.sendrecv(sendobj, dest, **kwargs))

    def maximum(self, values: np.ndarray) -> np.ndarray:
        return self._keep(collectives.maximum(self._comm, values), in_step=True)

    def _keep(self, value: Any, *, in_step: bool = False) -> Any:
        if in_step or not self._record.only_steps:
            self._record.received.append(copy.deepcopy(value))
        return value

    def _nested(self, comm: Comm) -> "CachingCommWriter":
        writer = CachingCommWriter(comm, only_steps=self._record.only_steps)
        if not self._record.only_steps:
            self._record.received.append(writer._record)
        return writer


class CachingCommReader(NullComm):
    """Answers the same calls, in the same order, from a `CachingCommWriter`'s record.

    Calls that a record of `only_steps` leaves out are answered as by `NullComm`. A call that the
    record does not fit raises `misfit`, by default a RuntimeError.
    """

    def __init__(self, record: Record, *, misfit: Exception | None = None) -> None:
        super().__init__(record.rank, record.size)
        self._received = iter(record.received)
        self._only_steps = record.only_steps
        self._misfit = misfit or RuntimeError(
            "this run receives more than the recorded one did, or other messages"
        )

    @classmethod
    def load(cls, file: BinaryIO) -> "CachingCommReader":
        """Read a record. It is a pickle, so load only files that you trust."""
        return cls(_Unpickler(file).load())

    def subgroup(self, color: int, rank: int, size: int) -> "CachingCommReader":
        return CachingCommReader(self._next_or(Record(rank, size, only_steps=True)))

    def Recv(self, recvbuf: Any, source: int, tag: int = 0) -> None:
        recvbuf[...] = self._like(recvbuf, self._next())

    def maximum(self, values: np.ndarray) -> np.ndarray:
        found = self._next()
        # A record of version 0.1.0 has each rank's values in place of their maximum.
        return self._like(values, np.max(found, axis=0) if isinstance(found, list) else found)

    def bcast(self, value: Any, root: int = 0) -> Any:
        return self._next_or(value)

    def allgather(self, sendobj: Any) -> list[Any]:
        return self._next_or(super().allgather(sendobj))

    def allreduce(self, sendobj: Any, op: Any = None) -> Any:
        return self._next_or(sendobj)

    def sendrecv(self, sendobj: Any, dest: int, **kwargs: Any) -> Any:
        return self._next_or(sendobj)

    def _next(self) -> Any:
        for value in self._received:
            return value
        raise self._misfit

    def _next_or(self, unrecorded: Any) -> Any:
        return unrecorded if self._only_steps else self._next()

    def _like(self, wanted: Any, found: Any) -> Any:
        if self._only_steps and (found.shape, found.dtype) != (wanted.shape, wanted.dtype):
            raise self._misfit
        return found
