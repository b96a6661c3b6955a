"""Opening a user's files: netCDF only if it is whole, and text as people save it."""

import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from outpace.util.files import classic

#: The last has a character for every byte, so a comment in any other encoding does no harm.
_ENCODINGS = ["utf_8", "utf_16", "cp1252", "mac_roman"]


@contextmanager
def whole_netcdf(path: Path) -> Iterator[Any]:
    """A `netCDF4.Dataset`. A file that is cut short, of which it would give zeros, is refused.

    Raises:
        ValueError, OSError: with the reason, but not the path.
    """
    import netCDF4  # Slow to import.

    try:
        sizes = classic.sizes(path)
    except (LookupError, OverflowError, struct.error):
        raise ValueError("it is truncated or damaged") from None
    if sizes and (size := path.stat().st_size) < (expected := sizes.holding(sizes.records)):
        raise ValueError(f"it is truncated: it has {size} of {expected} bytes")
    with netCDF4.Dataset(path) as dataset:
        yield dataset


def decoded(data: bytes) -> str | None:
    """Text in UTF-8, UTF-16 or Windows-1252, with plain line ends; None if it is no text."""
    import charset_normalizer

    # Our files are no prose: judged by its looks, even UTF-8 is misread. With no sample to
    # judge, the first encoding that fits all the bytes wins.
    match = charset_normalizer.from_bytes(
        data,
        steps=1,
        chunk_size=0,
        threshold=float("inf"),
        cp_isolation=_ENCODINGS,
        preemptive_behaviour=False,
    ).best()
    if match is None or "\0" in (text := str(match)):
        return None
    return text.replace("\r\n", "\n").replace("\r", "\n")
