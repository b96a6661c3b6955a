"""Reading netCDF files so that a truncated one is an error like any other."""

import math
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import netCDF4

from outpace.driver.errors import InputError

_TYPE_BYTES = {1: 1, 2: 1, 3: 2, 4: 4, 5: 4, 6: 8, 7: 1, 8: 2, 9: 4, 10: 8, 11: 8}


@contextmanager
def open_whole(path: Path) -> Iterator[netCDF4.Dataset]:
    """Open a file to read it. Any failure, in the body too, is an `InputError` that names it."""
    if not path.exists():
        is_split = path.with_name(f"{path.name}.0000").exists()
        hint = "; join its parts (.0000, ...) with mppnccombine" if is_split else ""
        raise InputError(f"{path}: the file is missing{hint}")
    try:
        with path.open("rb") as raw:
            expected = _ClassicHeader(raw).file_size() if raw.read(3) == b"CDF" else 0
        if (size := path.stat().st_size) < expected:
            raise InputError(f"{path}: truncated: it has {size} of {expected} bytes")
        with netCDF4.Dataset(path) as file:
            yield file
    except (OSError, RuntimeError, LookupError, ValueError, OverflowError, struct.error) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"{path}: truncated, damaged or not netCDF ({reason})") from None


class _ClassicHeader:
    """The header of a netCDF-3 file, read from its fourth byte on.

    The netCDF library returns zeros for the missing end of such a file, and does not reveal the
    offsets from which its full size follows.
    """

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        version = file.read(1)[0]
        self._count = ">Q" if version == 5 else ">I"
        self._offset = ">I" if version == 1 else ">Q"

    def file_size(self) -> int:
        records = self._read(self._count)
        lengths = [self._read(self._count) for _ in self._named_items()]
        self._skip_attributes()
        fixed_ends, record_parts = [0], []
        for _ in self._named_items():
            shape = [lengths[self._read(self._count)] for _ in range(self._read(self._count))]
            self._skip_attributes()
            size = _TYPE_BYTES[self._read(">I")] * math.prod(filter(None, shape))
            self._read(self._count)  # the size again, which overflows for large variables
            begin = self._read(self._offset)
            if shape[:1] == [0]:
                record_parts.append((begin, size))
            else:
                fixed_ends.append(begin + size)
        record_size = sum(size for _, size in record_parts)
        last_ends = [b + size + (records - 1) * record_size for b, size in record_parts if records]
        return max(fixed_ends + last_ends)

    def _read(self, layout: str) -> int:
        return int(struct.unpack(layout, self._file.read(struct.calcsize(layout)))[0])

    def _skip(self, size: int) -> None:
        self._file.seek(size + -size % 4, 1)

    def _named_items(self) -> Iterator[None]:
        self._read(">I")  # the kind of list
        for _ in range(self._read(self._count)):
            self._skip(self._read(self._count))
            yield

    def _skip_attributes(self) -> None:
        for _ in self._named_items():
            self._skip(_TYPE_BYTES[self._read(">I")] * self._read(self._count))
