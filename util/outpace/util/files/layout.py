"""How the arrays of a file are described to either writer."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

#: How many times a chunk of a time axis holds.
TIME_CHUNK = 1024


class StoredArray(NamedTuple):
    """An array in a file. A first axis of length 0 is the one along which it will grow.

    Attributes:
        fill: what stands for a missing value, if anything does.
        chunks: the shape of its parts in Zarr and in compressed netCDF; None leaves the choice
            to the library.
        values: its contents, if they are known when the file is made.
    """

    dims: tuple[str, ...]
    shape: tuple[int, ...]
    dtype: Any
    attributes: Mapping[str, Any]
    fill: float | None = None
    chunks: tuple[int, ...] | None = None
    values: Any = None


def holding(dims: tuple[str, ...], values: Any, attributes: Mapping[str, Any]) -> StoredArray:
    """The array that holds `values`."""
    return StoredArray(dims, values.shape, values.dtype, attributes, values=values)


def partial_path(path: Path) -> Path:
    """Where a file lies until it is whole."""
    return path.with_name(f".{path.name}.partial")
