"""Keeping two runs from writing the same files.

These are POSIX record locks. The system drops them when their process dies, and a forked child
does not inherit them. The `filelock` package would leave its files behind in the user's folders.
"""

import contextlib
import errno
import fcntl
import logging
import os
import socket
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from outpace.driver.errors import InputError, on_every_rank, writing

_NO_LOCKS_HERE = (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP)

#: Who holds each lock of this process, which the system would grant it twice.
_HOLDERS: dict[Path, "Locks"] = {}

logger = logging.getLogger(__name__)


class Locks:
    """Those of one run. Rank 0 holds them, and every process makes every call."""

    def __init__(self, comm: Any) -> None:
        self._comm = comm
        self._has_warned = False

    @contextlib.contextmanager
    def holding(self, paths: Iterable[Path]) -> Iterator[None]:
        """Claim these files or folders, or raise an `InputError` if another run has any."""
        with contextlib.ExitStack() as stack:
            with on_every_rank(self._comm):
                for path in paths if self._comm is None or self._comm.Get_rank() == 0 else ():
                    with writing(path):
                        self._take(path, stack)
            yield

    def _take(self, path: Path, stack: contextlib.ExitStack) -> None:
        target = path.resolve()
        name = target.with_name(f".{target.name}.lock")
        if _HOLDERS.get(name) is self:
            return
        if _HOLDERS.setdefault(name, self) is not self:
            raise _busy(path, "this process")
        stack.callback(_HOLDERS.pop, name)
        stack.callback(_remove_if_empty, [folder for folder in name.parents if not folder.exists()])
        while True:
            name.parent.mkdir(parents=True, exist_ok=True)
            descriptor = os.open(name, os.O_RDWR | os.O_CREAT, 0o666)
            stack.callback(os.close, descriptor)
            self._lock(descriptor, path)
            if name.exists() and os.path.samestat(os.fstat(descriptor), name.stat()):
                break  # otherwise its last holder has just removed it
        stack.callback(name.unlink, missing_ok=True)
        os.ftruncate(descriptor, 0)
        os.write(descriptor, f"process {os.getpid()} on {socket.gethostname()}".encode())

    def _lock(self, descriptor: int, path: Path) -> None:
        try:
            fcntl.lockf(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except (BlockingIOError, PermissionError):
            raise _busy(path, os.read(descriptor, 200).decode(errors="replace")) from None
        except OSError as error:
            if error.errno not in _NO_LOCKS_HERE:
                raise
            if not self._has_warned:
                logger.warning(
                    "the file system of %s has no locks, so a second run there is not refused", path
                )
            self._has_warned = True


def _busy(path: Path, holder: str) -> InputError:
    return InputError(
        f"{path}: another run is writing it ({holder or 'just starting'}); wait for that run, or "
        "choose other paths"
    )


def _remove_if_empty(folders: list[Path]) -> None:
    for folder in folders:
        with contextlib.suppress(OSError):
            folder.rmdir()
