"""Writing a Zarr group of format 2, as xarray reads it. Zarr is slow to import, so that waits."""

import re
import warnings
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from outpace.util.files.layout import StoredArray

_DIMENSIONS = "_ARRAY_DIMENSIONS"
#: Metadata and chunks, and those of them that a killed writer left unfinished.
_OWN_FILE = re.compile(r"(\.z(array|attrs|group|metadata)|[\d.]+)(\.[0-9a-f]{32}\.partial)?")


class ZarrGroup:
    """An open group. Processes may write different chunks at once, but only one may change shapes.

    Args:
        store: a path, an fsspec address or a Zarr store.
        mode: as for `zarr.open_group`.
        published: see the group as the last `publish` left it.
    """

    def __init__(self, store: Any, mode: Any = "r+", *, published: bool = False) -> None:
        import zarr

        self._store = store
        self._group: Any = zarr.open_group(
            store, mode=mode, zarr_format=2, use_consolidated=published
        )
        self.attributes = self._group.attrs

    def __contains__(self, name: str) -> bool:
        return name in self._group

    def __getitem__(self, name: str) -> Any:
        return _storing_every_chunk(self._group[name])

    def __delitem__(self, name: str) -> None:
        del self._group[name]

    def arrays(self) -> dict[str, Any]:
        """All arrays, by name."""
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Object at .* is not recognized")  # a user's files
            return {name: _storing_every_chunk(array) for name, array in self._group.arrays()}

    def define(self, arrays: Mapping[str, StoredArray], compression: int | None = None) -> None:
        """Add arrays, or replace them. `compression` is a zlib level, or None for Zarr's choice."""
        from numcodecs import Shuffle, Zlib

        for name, array in arrays.items():
            codecs: dict[str, Any] = {} if compression is None else {"compressors": None}
            if compression:
                shuffle = Shuffle(np.dtype(array.dtype).itemsize)
                codecs = {"filters": shuffle, "compressors": Zlib(compression)}
            created = self._group.create_array(
                name,
                shape=array.shape,
                chunks=array.chunks or "auto",
                dtype=array.dtype,
                fill_value=array.fill,
                attributes={**array.attributes, _DIMENSIONS: list(array.dims)},
                overwrite=True,
                **codecs,
            )
            if array.values is not None:
                _storing_every_chunk(created)[...] = array.values

    def resize(self, count: int, only: Collection[str] | None = None) -> dict[str, Any]:
        """Make each array that runs along time hold `count` times, and return those by name."""
        series = {
            name: array
            for name, array in self.arrays().items()
            if dims_of(array)[:1] == ("time",) and (only is None or name in only)
        }
        for array in series.values():
            array.resize((count, *array.shape[1:]))
        return series

    def publish(self) -> None:
        """Write the consolidated metadata, from which readers learn how many times there are."""
        import zarr

        zarr.consolidate_metadata(self._store, zarr_format=2)


def dims_of(array: Any) -> tuple[str, ...]:
    """The names of a stored array's axes."""
    return tuple(array.attrs.get(_DIMENSIONS, ()))


def stranger(folder: Path, arrays: Collection[str] = ()) -> Path | None:
    """Something in a group's or an array's folder that is no part of it, or of these arrays."""
    for entry in sorted(folder.iterdir()):
        if entry.name in arrays and entry.is_dir():
            if found := stranger(entry):
                return found
        elif entry.is_dir() or not _OWN_FILE.fullmatch(entry.name):
            return entry
    return None


def _storing_every_chunk(array: Any) -> Any:
    """Without a fill value, a chunk of zeros must be stored like any other."""
    return array.with_config({"write_empty_chunks": True})
