"""Record what one rank receives, and replay it without the other ranks."""

import copy
import pickle
from dataclasses import dataclass, field
from typing import Any, BinaryIO

from outpace.util.parallel.comms.null import NullComm
from outpace.util.parallel.comms.protocol import Comm, Deferred, Request, subgroup


@dataclass
class Record:
    """Everything that a rank received, in order; a `Split` gives a nested record."""

    rank: int
    size: int
    received: list[Any] = field(default_factory=list)


class CachingCommWriter:
    """Passes every call to `comm`, and keeps a copy of the results for `dump`."""

    def __init__(self, comm: Comm) -> None:
        self._comm = comm
        self._record = Record(comm.Get_rank(), comm.Get_size())

    def dump(self, file: BinaryIO) -> None:
        pickle.dump(self._record, file)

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
        self.Irecv(recvbuf, source, tag).wait()

    def Isend(self, sendbuf: Any, dest: int, tag: int = 0) -> Request:
        return self._comm.Isend(sendbuf, dest, tag)

    def Irecv(self, recvbuf: Any, source: int, tag: int = 0) -> Request:
        request = self._comm.Irecv(recvbuf, source, tag)

        def finish() -> None:
            request.wait()
            self._keep(recvbuf)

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

    def _keep(self, value: Any) -> Any:
        self._record.received.append(copy.deepcopy(value))
        return value

    def _nested(self, comm: Comm) -> "CachingCommWriter":
        writer = CachingCommWriter(comm)
        self._record.received.append(writer._record)
        return writer


class CachingCommReader(NullComm):
    """Answers the same calls, in the same order, from a `CachingCommWriter`'s record."""

    def __init__(self, record: Record) -> None:
        super().__init__(record.rank, record.size)
        self._received = iter(record.received)

    @classmethod
    def load(cls, file: BinaryIO) -> "CachingCommReader":
        """Read a record. It is a pickle, so load only files that you trust."""
        return cls(pickle.load(file))

    def subgroup(self, color: int, rank: int, size: int) -> "CachingCommReader":
        return CachingCommReader(self._next())

    def Recv(self, recvbuf: Any, source: int, tag: int = 0) -> None:
        recvbuf[...] = self._next()

    def bcast(self, value: Any, root: int = 0) -> Any:
        return self._next()

    def allgather(self, sendobj: Any) -> list[Any]:
        return self._next()

    def allreduce(self, sendobj: Any, op: Any = None) -> Any:
        return self._next()

    def sendrecv(self, sendobj: Any, dest: int, **kwargs: Any) -> Any:
        return self._next()

    def _next(self) -> Any:
        try:
            return next(self._received)
        except StopIteration:
            raise RuntimeError("this run receives more than the recorded one did") from None
