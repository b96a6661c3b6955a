"""Changes to files and folders that a kill or a power cut cannot leave half made."""

import os
import shutil
from collections.abc import Collection
from pathlib import Path


def flush(path: Path) -> None:
    """Wait until a file, or the list of a folder, is on disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


class Flusher:
    """Puts files, and all that is in folders, on disk: each time only what has changed."""

    def __init__(self) -> None:
        self._newest = 0  # by the file system's own clock

    def __call__(self, paths: Collection[Path]) -> None:
        since = self._newest
        for entry in (each for path in paths for each in (path, *path.rglob("*"))):
            if entry.exists() and (changed := entry.stat().st_mtime_ns) >= since:
                flush(entry)
                self._newest = max(self._newest, changed)
        for folder in {path.parent for path in paths}:
            flush(folder)


def discard(folder: Path, trash: Path) -> None:
    """Delete a folder, by way of the hidden name `trash`, so that no half of it is ever seen."""
    shutil.rmtree(trash, ignore_errors=True)
    if folder.exists():
        shutil.rmtree(folder.rename(trash), ignore_errors=True)
