"""The per-user cache of lowered and compiled stencils, safe to share between processes."""

from __future__ import annotations

import errno
import hashlib
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path

import platformdirs

from outpace.dsl.errors import BuildError

_may_build = ContextVar("may_build", default=True)
_checked: set[tuple[object, ...]] = set()

#: What NFS, Lustre and others answer. 524 is the kernel's own ENOTSUPP, which Cray's DVS lets out.
_NO_LOCKS = (errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP, 524)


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
    """Have `make` write the file unless it is whole. One process makes it; it appears at once."""
    if not is_whole(path):
        with locked(path):
            if not is_whole(path):
                _make(path, make)
    return path


def is_whole(path: Path) -> bool:
    """Whether an entry is there, with the checksum that it was made with."""
    try:
        status = path.stat()
        version = (path, status.st_ino, status.st_size, status.st_mtime_ns)
        if version not in _checked and _checksum_file(path).read_bytes() == _checksum(path):
            _checked.add(version)
    except OSError:
        return False
    return version in _checked


def _make(path: Path, make: Callable[[Path], object]) -> None:
    prefix = f".partial-{path.name}-"
    for abandoned in path.parent.glob(f"{prefix}*"):  # by a process that was killed
        shutil.rmtree(abandoned, ignore_errors=True)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=prefix) as folder:
        partial = Path(folder) / path.name
        make(partial)
        with partial.open("rb") as file:
            os.fsync(file.fileno())
        _checksum_file(path).parent.mkdir(exist_ok=True)
        with _checksum_file(path).open("wb", buffering=0) as record:
            record.write(_checksum(partial))
            os.fsync(record.fileno())
        partial.replace(path)


def _checksum(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest().encode()


def _checksum_file(path: Path) -> Path:
    return path.parent / "checksums" / f"{path.name}.sha256"


@contextmanager
def building(allowed: bool) -> Iterator[None]:
    """Unless `allowed`, a missing entry is an error."""
    token = _may_build.set(allowed)
    try:
        yield
    finally:
        _may_build.reset(token)


def require_building(path: Path) -> None:
    """Refuse to make an entry where `building` forbids it."""
    if not _may_build.get():
        raise BuildError(
            f"run_mode is Run, but the cache {directory()} lacks {path.stem}, or it is damaged. "
            "Build it with `outpace compile` on this kind of machine, or set run_mode=BuildAndRun."
        )


@contextmanager
def locked(path: Path, *, wait: bool = True) -> Iterator[bool]:
    """Hold the lock on a cache entry. Gives False if another process has it and `wait` is off."""
    from filelock import FileLock, Timeout

    require_building(path)
    # A soft lock is a file's existence, which a killed process would leave in force.
    lock = FileLock(
        path.parent / "locks" / f"{path.name}.lock",
        timeout=-1 if wait else 0,
        fallback_to_soft=False,
    )
    try:
        (path.parent / "locks").mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        yield False
        return
    except OSError as error:
        if error.errno in _NO_LOCKS:
            raise BuildError(
                f"the file system of the compile cache {directory()} has no file locks "
                f"({error.strerror}). Set OUTPACE_CACHE to a folder on one that has, such as a "
                "local disk; or fill the cache on such a disk with `outpace compile`, and copy it."
            ) from error
        raise BuildError(
            f"cannot write to the compile cache {directory()}: {error.strerror}. "
            "Set OUTPACE_CACHE to a folder that you can write to."
        ) from error
    try:
        yield True
    finally:
        lock.release()
