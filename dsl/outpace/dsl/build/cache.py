"""The per-user cache of lowered and compiled stencils, safe to share between processes."""

from __future__ import annotations

import hashlib
import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path

import platformdirs

from outpace.dsl.errors import BuildError

_may_build = ContextVar("may_build", default=True)


def directory() -> Path:
    chosen = os.environ.get("OUTPACE_CACHE")
    return (
        Path(chosen).expanduser().absolute() if chosen else platformdirs.user_cache_path("outpace")
    )


def digest(*parts: object) -> str:
    return hashlib.sha256("\0".join(map(str, parts)).encode()).hexdigest()[:24]


@cache
def source_digest(*names: str) -> str:
    """A digest of files of this package, so that what they made goes stale with them."""
    return digest(*((Path(__file__).parents[1] / name).read_bytes() for name in names))


def ensure(path: Path, make: Callable[[Path], object]) -> Path:
    """Have `make` write the file unless it exists. One process makes it; it appears whole."""
    if not path.exists():
        with locked(path):
            if not path.exists():
                with tempfile.TemporaryDirectory(dir=path.parent, prefix=".partial-") as folder:
                    partial = Path(folder) / path.name
                    make(partial)
                    partial.replace(path)
    return path


@contextmanager
def building(allowed: bool) -> Iterator[None]:
    """Unless `allowed`, a missing entry is an error."""
    token = _may_build.set(allowed)
    try:
        yield
    finally:
        _may_build.reset(token)


@contextmanager
def locked(path: Path, *, wait: bool = True) -> Iterator[bool]:
    """Hold the lock on a cache entry. Gives False if another process has it and `wait` is off."""
    from filelock import FileLock, Timeout

    if not _may_build.get():
        raise BuildError(
            f"run_mode is Run, but the cache {directory()} lacks {path.stem}. Build it with "
            "`outpace compile` on this kind of machine, or set run_mode=BuildAndRun."
        )
    lock = FileLock(path.parent / "locks" / f"{path.name}.lock", timeout=-1 if wait else 0)
    try:
        (path.parent / "locks").mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        yield False
        return
    except OSError as error:
        raise BuildError(
            f"cannot write to the compile cache {directory()}: {error.strerror}. "
            "Set OUTPACE_CACHE to a folder that you can write to."
        ) from error
    try:
        yield True
    finally:
        lock.release()
