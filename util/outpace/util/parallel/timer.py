"""Named stopwatches."""

import time
import warnings
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext


class Timer:
    """Adds up the wall-clock seconds, and counts the visits, under each name."""

    def __init__(self) -> None:
        self._running: dict[str, float] = {}
        self._times: dict[str, float] = {}
        self._hits: dict[str, int] = {}
        self._enabled = True

    def start(self, name: str) -> None:
        if not self._enabled:
            return
        if name in self._running:
            raise ValueError(f"clock already started for {name!r}")
        self._running[name] = time.perf_counter()

    def stop(self, name: str) -> None:
        if not self._enabled:
            return
        if name not in self._running:
            raise ValueError(f"clock not started for {name!r}")
        elapsed = time.perf_counter() - self._running.pop(name)
        self._times[name] = self._times.get(name, 0.0) + elapsed
        self._hits[name] = self._hits.get(name, 0) + 1

    def clock(self, name: str) -> AbstractContextManager[None]:
        """Time a `with` block."""
        return self._timed(name) if self._enabled else nullcontext()

    @property
    def times(self) -> dict[str, float]:
        self._warn_if_running()
        return dict(self._times)

    @property
    def hits(self) -> dict[str, int]:
        self._warn_if_running()
        return dict(self._hits)

    @property
    def enabled(self) -> bool:
        return self._enabled

    def reset(self) -> None:
        """Forget the totals."""
        self._times.clear()
        self._hits.clear()

    def enable(self) -> None:
        self._enabled = True

    def disable(self) -> None:
        """Ignore all clocks until `enable`."""
        if self._running:
            raise RuntimeError(f"cannot disable a timer while {list(self._running)} are running")
        self._enabled = False

    @contextmanager
    def _timed(self, name: str) -> Iterator[None]:
        self.start(name)
        try:
            yield
        finally:
            self.stop(name)

    def _warn_if_running(self) -> None:
        if self._running:
            message = f"the totals leave out the running clocks {list(self._running)}"
            warnings.warn(message, RuntimeWarning, stacklevel=3)


class NullTimer(Timer):
    """A timer that is always disabled."""

    def __init__(self) -> None:
        super().__init__()
        self.disable()

    def enable(self) -> None:
        raise NotImplementedError("a NullTimer cannot be enabled: use a Timer")
