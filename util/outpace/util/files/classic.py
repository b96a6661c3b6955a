"""The sizes in the header of a netCDF-3 file.

The netCDF library returns zeros for the missing end of such a file, does not reveal the offsets
from which its full size follows, and cannot drop records.
"""

import math
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

_TYPE_BYTES = {1: 1, 2: 1, 3: 2, 4: 4, 5: 4, 6: 8, 7: 1, 8: 2, 9: 4, 10: 8, 11: 8}
_RECORD_COUNT_AT = 4


class Sizes(NamedTuple):
    """How many records the header counts, and the bytes that such a file takes."""

    records: int
    fixed_end: int
    first_record_end: int
    record_size: int
    count_layout: str

    def holding(self, records: int) -> int:
        """The size of the file with so many records."""
        if records == 0 or self.record_size == 0:
            return self.fixed_end
        return self.first_record_end + (records - 1) * self.record_size

    def whole_records(self, file_size: int) -> int:
        """How many of the records a file of this size has in full."""
        if self.record_size == 0:
            return self.records
        there = (file_size - self.first_record_end) // self.record_size + 1
        return max(0, min(self.records, there))


def sizes(path: Path) -> Sizes | None:
    """Those of a netCDF-3 file, and None for any other."""
    with path.open("rb") as file:
        return _Header(file).sizes() if file.read(3) == b"CDF" else None


def keep_records(path: Path, found: Sizes, count: int) -> None:
    """Drop the later records in place. The file is whole at every moment."""
    with path.open("r+b", buffering=0) as file:
        file.seek(_RECORD_COUNT_AT)
        file.write(struct.pack(found.count_layout, count))
        file.truncate(found.holding(count))


class _Header:
    """Read from the file's fourth byte on."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        version = file.read(1)[0]
        self._count = ">Q" if version == 5 else ">I"
        self._offset = ">I" if version == 1 else ">Q"

    def sizes(self) -> Sizes:
        records = self._read(self._count)
        lengths = [self._read(self._count) for _ in self._named_items()]
        self._skip_attributes()
        fixed_ends, record_parts = [], []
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
        is_padded = len(record_parts) > 1
        return Sizes(
            records,
            max([self._file.tell(), *fixed_ends]),
            max((begin + size for begin, size in record_parts), default=0),
            sum(size + is_padded * (-size % 4) for _, size in record_parts),
            self._count,
        )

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
