"""All the ranks of a job in one thread."""

import copy
from collections import Counter
from collections.abc import Hashable
from typing import Any

from outpace.util.errors import ConcurrencyError
from outpace.util.parallel.comms.protocol import Deferred, Request


class LocalComm:
    """One of several ranks that take turns, and leave messages in a shared `buffer_dict`.

    Nothing can block, so the sender must come first: start a halo update on every rank before
    waiting on any, scatter from the root first, and gather on it last. Receiving too early raises
    `ConcurrencyError`.
    """

    def __init__(self, rank: int, total_ranks: int, buffer_dict: dict[Any, Any]) -> None:
        self.rank = rank
        self.total_ranks = total_ranks
        self._shared = buffer_dict
        self._splits = 0

    def __repr__(self) -> str:
        return f"LocalComm(rank={self.rank}, total_ranks={self.total_ranks})"

    def Get_rank(self) -> int:
        return self.rank

    def Get_size(self) -> int:
        return self.total_ranks

    def Split(self, color: int, key: int) -> "LocalComm":
        """A group's ranks and size are final only once all its members have called this."""
        self._splits += 1
        shared = self._shared.setdefault(("split", self._splits, color), {})
        member = LocalComm(0, 1, shared)
        members = shared.setdefault("members", {})
        members[key, self.rank] = member
        for rank, place in enumerate(sorted(members)):
            members[place].rank, members[place].total_ranks = rank, len(members)
        return member

    def subgroup(self, color: int, rank: int, size: int) -> "LocalComm":
        """`Split`, for a caller who knows the outcome; the ranks may call it in any order."""
        return LocalComm(rank, size, self._shared.setdefault(("subgroup", color), {}))

    def Barrier(self) -> None:
        pass

    barrier = Barrier

    def Scatter(self, sendbuf: Any, recvbuf: Any, root: int = 0) -> None:
        if self.rank == root:
            for rank in range(self.total_ranks):
                self._post(sendbuf[rank], rank, "Scatter")
        _fill(recvbuf, *self._receive([root], "Scatter"))

    def Gather(self, sendbuf: Any, recvbuf: Any, root: int = 0) -> None:
        if self.rank != root:
            self._post(sendbuf, root, "Gather")
            return
        others = [rank for rank in range(self.total_ranks) if rank != root]
        for rank, part in zip(others, self._receive(others, "Gather"), strict=True):
            recvbuf[rank] = part
        recvbuf[root] = sendbuf

    def Send(self, sendbuf: Any, dest: int, tag: int = 0) -> None:
        self._post(sendbuf, dest, tag)

    def Recv(self, recvbuf: Any, source: int, tag: int = 0) -> None:
        _fill(recvbuf, *self._receive([source], tag))

    def Isend(self, sendbuf: Any, dest: int, tag: int = 0) -> Request:
        self._post(sendbuf, dest, tag)
        return Deferred()

    def Irecv(self, recvbuf: Any, source: int, tag: int = 0) -> Request:
        # As in MPI, receives match sends in the order of posting, not of waiting.
        address = self._next("claimed", source, self.rank, tag)
        self._count("claimed")[address[:3]] += 1
        return Deferred(lambda: _fill(recvbuf, *self._take([address])))

    def bcast(self, value: Any, root: int = 0) -> Any:
        if self.rank != root:
            return self._receive([root], "bcast")[0]
        for rank in range(self.total_ranks):
            if rank != root:
                self._post(value, rank, "bcast")
        return value

    def allgather(self, sendobj: Any) -> list[Any]:
        if self.total_ranks > 1:
            raise NotImplementedError("ranks that take turns cannot all receive from each other")
        return [sendobj]

    def allreduce(self, sendobj: Any, op: Any = None) -> Any:
        return self.allgather(sendobj)[0]

    def sendrecv(self, sendobj: Any, dest: int, **kwargs: Any) -> Any:
        self._post(sendobj, dest, ("object", kwargs.get("sendtag", 0)))
        return self._receive([kwargs.get("source", dest)], ("object", kwargs.get("recvtag", 0)))[0]

    def _count(self, what: str) -> Counter:
        return self._shared.setdefault(what, Counter())

    def _next(self, what: str, source: int, dest: int, tag: Hashable) -> tuple:
        """The address of the next message to be "sent", or to be "claimed", on a channel."""
        return source, dest, tag, self._count(what)[source, dest, tag]

    def _post(self, value: Any, dest: int, tag: Hashable) -> None:
        address = self._next("sent", self.rank, dest, tag)
        self._count("sent")[address[:3]] += 1
        self._shared[address] = copy.deepcopy(value)

    def _receive(self, sources: list[int], tag: Hashable) -> list[Any]:
        addresses = [self._next("claimed", source, self.rank, tag) for source in sources]
        values = self._take(addresses)
        self._count("claimed").update(address[:3] for address in addresses)
        return values

    def _take(self, addresses: list[tuple]) -> list[Any]:
        if late := [address[0] for address in addresses if address not in self._shared]:
            raise ConcurrencyError(f"rank {self.rank} receives before ranks {late} have sent")
        return [self._shared.pop(address) for address in addresses]


def _fill(buffer: Any, values: Any) -> None:
    buffer[...] = values.reshape(buffer.shape)
