"""Adding to a netCDF-4 file, which a kill in the middle of a write can damage as a whole."""

import contextlib
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

import netCDF4

from outpace.util.files import netcdf
from outpace.util.files.disk import flush


class Twin:
    """A hidden copy of a file. Each time is written into the copy, and the two change places."""

    def __init__(self, path: Path) -> None:
        self._path = path = path.resolve()
        self._copy = path.with_name(f".{path.name}.twin")
        self._link = path.with_name(f".{path.name}.link")
        self._is_sound = False

    @contextlib.contextmanager
    def appending(self) -> Iterator[netCDF4.Dataset]:
        """As `netcdf.appending`. The file changes only when the body has ended without an error."""
        if not self._is_sound:
            self.remove()
            shutil.copy2(self._path, self._copy)
        self._is_sound = False
        with netcdf.appending(self._copy) as file:
            with netCDF4.Dataset(self._path) as ahead:
                netcdf.copy_records(ahead, file, netcdf.records(file), netcdf.records(ahead))
            yield file
        flush(self._copy)
        with contextlib.suppress(OSError):  # without hard links, the next time makes a new copy
            os.link(self._path, self._link)
        self._copy.replace(self._path)
        if self._link.exists():
            self._link.replace(self._copy)
            self._is_sound = True

    def remove(self) -> None:
        """Delete the copy, or what a killed run has left of it."""
        self._is_sound = False
        self._copy.unlink(missing_ok=True)
        self._link.unlink(missing_ok=True)
