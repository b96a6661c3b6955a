"""Why a run stops before its end: SIGTERM, or its limit of wall time."""

import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager


class Stop:
    """Watches for both, from the moment at which it is made."""

    def __init__(self) -> None:
        self.is_terminated = False
        self._began = time.monotonic()
        self._longest = {"step": 0.0, "restart": 0.0}

    @contextmanager
    def catching_sigterm(self) -> Iterator[None]:
        """The signal sets `is_terminated`, in place of ending the process."""
        if threading.current_thread() is not threading.main_thread():
            yield
            return
        previous = signal.signal(signal.SIGTERM, self._terminate)
        try:
            yield
        finally:
            signal.signal(signal.SIGTERM, previous)

    @contextmanager
    def timing(self, work: str) -> Iterator[None]:
        """Note how long a `step` with its output, or a `restart`, can take."""
        before = time.monotonic()
        yield
        self._longest[work] = max(self._longest[work], time.monotonic() - before)

    def is_late(self, wall_time: float | None) -> bool:
        """Whether another step, with a restart before it and two after it, might pass the limit."""
        needed = self._longest["step"] + 3.0 * self._longest["restart"]
        return wall_time is not None and time.monotonic() - self._began + needed >= wall_time

    def _terminate(self, *_: object) -> None:
        self.is_terminated = True
