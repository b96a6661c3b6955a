"""Reusable buffers for one message to and from each neighbouring process."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from outpace.util.parallel.timer import NullTimer, Timer

EXCHANGE_TAG = 1


class Mailbox:
    """Fill `outgoing`, `start()`, do other work, `wait()`, read `incoming`.

    The buffers are flat and never move, so compiled code may keep their addresses. Several
    mailboxes may be in flight at once if all processes start them in the same order.

    Args:
        comm: the communicator; may be None if there are no messages.
        send_sizes, receive_sizes: the number of elements, by rank.
        timer: takes the times "Irecv", "Isend" and "wait".
        allocate: makes a buffer from its length and type.
    """

    def __init__(
        self,
        comm: Any,
        send_sizes: Mapping[int, int],
        receive_sizes: Mapping[int, int],
        dtype: DTypeLike,
        timer: Timer | None = None,
        allocate: Callable[[int, DTypeLike], np.ndarray] = np.zeros,
    ) -> None:
        self._comm = comm
        self._timer = timer or NullTimer()
        self.outgoing = {rank: allocate(size, dtype) for rank, size in send_sizes.items()}
        self.incoming = {rank: allocate(size, dtype) for rank, size in receive_sizes.items()}
        self._requests: list[Any] | None = None

    def start(self) -> None:
        if self._requests is not None:
            raise RuntimeError("this exchange is still in flight: call wait() before start()")
        with self._timer.clock("Irecv"):
            self._requests = [
                self._comm.Irecv(buffer, rank, EXCHANGE_TAG)
                for rank, buffer in self.incoming.items()
            ]
        with self._timer.clock("Isend"):
            self._requests += [
                self._comm.Isend(buffer, rank, EXCHANGE_TAG)
                for rank, buffer in self.outgoing.items()
            ]

    def wait(self) -> None:
        if self._requests is None:
            raise RuntimeError("no exchange is in flight: call start() before wait()")
        with self._timer.clock("wait"):
            while self._requests:
                self._requests[0].wait()
                del self._requests[0]
        self._requests = None
