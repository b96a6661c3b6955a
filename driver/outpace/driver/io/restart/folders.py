"""Replacing a folder so that a reader finds the old one or the new one, and never a mixture."""

import ctypes
import os
import shutil
from collections.abc import Callable
from pathlib import Path

_AT_FDCWD = -100
_RENAME_EXCHANGE = 2


def staging_folder(target: Path) -> Path:
    """Where to write what will become `target`."""
    target = target.resolve()
    return target.with_name(f".{target.name}.partial")


def previous_folder(target: Path) -> Path:
    """Where `publish` keeps what `target` held."""
    target = target.resolve()
    return target.with_name(f"{target.name}.previous")


def publish(target: Path, *, keep_previous: bool, is_superseded: Callable[[str], bool]) -> None:
    """Turn the staging folder into `target`, taking over every file that it does not supersede."""
    target = target.resolve()
    staging, previous = staging_folder(target), previous_folder(target)
    if not target.exists():
        flush(staging)
        staging.rename(target)
        flush(target.parent)
        return
    for entry in target.iterdir():
        if not is_superseded(entry.name):
            _carry_over(entry, staging / entry.name)
    shutil.copymode(target, staging)
    flush(staging)
    if keep_previous:
        shutil.rmtree(previous, ignore_errors=True)
    if _exchange(staging, target):
        old = staging
    else:  # For an instant there is no `target`; then `previous` is the restart to use.
        shutil.rmtree(previous, ignore_errors=True)
        old = target.rename(previous)
        staging.rename(target)
    flush(target.parent)
    if keep_previous:
        old.rename(previous)
    else:
        shutil.rmtree(old, ignore_errors=True)


def flush(path: Path) -> None:
    """Wait until a file, or the list of a folder, is on disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _carry_over(source: Path, target: Path) -> None:
    if source.is_symlink():
        target.symlink_to(source.readlink())
    elif source.is_dir():
        shutil.copytree(source, target, symlinks=True, copy_function=_link)
    else:
        _link(str(source), str(target))


def _link(source: str, target: str) -> None:
    try:
        os.link(source, target)
    except OSError:
        shutil.copy2(source, target)


def _exchange(first: Path, second: Path) -> bool:
    """Swap two folders in one step, where the system and the file system can."""
    rename = getattr(ctypes.CDLL(None), "renameat2", None)
    if rename is None:
        return False
    names = os.fsencode(first), os.fsencode(second)
    return bool(rename(_AT_FDCWD, names[0], _AT_FDCWD, names[1], _RENAME_EXCHANGE) == 0)
