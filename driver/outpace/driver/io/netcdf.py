"""Reading netCDF files so that a truncated one is an error like any other."""

import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import netCDF4

from outpace.driver.errors import InputError
from outpace.util.files import classic


@contextmanager
def open_whole(path: Path, *, may_lack_records: bool = False) -> Iterator[netCDF4.Dataset]:
    """Open a file to read it. Any failure, in the body too, is an `InputError` that names it."""
    if not path.exists():
        is_split = path.with_name(f"{path.name}.0000").exists()
        hint = "; join its parts (.0000, ...) with mppnccombine" if is_split else ""
        raise InputError(f"{path}: the file is missing{hint}")
    try:
        sizes = classic.sizes(path)
        expected = sizes.holding(0 if may_lack_records else sizes.records) if sizes else 0
        if (size := path.stat().st_size) < expected:
            raise InputError(f"{path}: truncated: it has {size} of {expected} bytes")
        with netCDF4.Dataset(path) as file:
            yield file
    except (OSError, RuntimeError, LookupError, ValueError, OverflowError, struct.error) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"{path}: truncated, damaged or not netCDF ({reason})") from None
