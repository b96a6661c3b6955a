"""One rank of a large job, run alone."""

from typing import Any

from outpace.util.parallel.comms.protocol import Deferred, Request


class NullComm:
    """Discards what is sent and fills what is received with `fill_value`.

    Results are meaningless; it serves to measure one rank's set-up, memory and speed.
    """

    def __init__(self, rank: int, total_ranks: int, fill_value: float = 0.0) -> None:
        if not 0 <= rank < total_ranks:
            raise ValueError(f"there is no rank {rank} among {total_ranks}")
        self.rank = rank
        self.total_ranks = total_ranks
        self.fill_value = fill_value

    def __repr__(self) -> str:
        return f"NullComm(rank={self.rank}, total_ranks={self.total_ranks})"

    def Get_rank(self) -> int:
        return self.rank

    def Get_size(self) -> int:
        return self.total_ranks

    def Split(self, color: int, key: int) -> "NullComm":
        """No other rank takes part, so the group has one member."""
        return self.subgroup(color, 0, 1)

    def subgroup(self, color: int, rank: int, size: int) -> "NullComm":
        """`Split`, for a caller who knows the outcome."""
        return NullComm(rank, size, self.fill_value)

    def Barrier(self) -> None:
        pass

    barrier = Barrier

    def Scatter(self, sendbuf: Any, recvbuf: Any, root: int = 0) -> None:
        self.Recv(recvbuf, root)

    def Gather(self, sendbuf: Any, recvbuf: Any, root: int = 0) -> None:
        if recvbuf is not None:
            self.Recv(recvbuf, root)

    def Send(self, sendbuf: Any, dest: int, tag: int = 0) -> None:
        pass

    def Recv(self, recvbuf: Any, source: int, tag: int = 0) -> None:
        recvbuf[...] = self.fill_value

    def Isend(self, sendbuf: Any, dest: int, tag: int = 0) -> Request:
        return Deferred()

    def Irecv(self, recvbuf: Any, source: int, tag: int = 0) -> Request:
        return Deferred(lambda: self.Recv(recvbuf, source))

    def bcast(self, value: Any, root: int = 0) -> Any:
        return value

    def allgather(self, sendobj: Any) -> list[Any]:
        return [sendobj] * self.total_ranks

    def allreduce(self, sendobj: Any, op: Any = None) -> Any:
        return sendobj

    def sendrecv(self, sendobj: Any, dest: int, **kwargs: Any) -> Any:
        return sendobj
