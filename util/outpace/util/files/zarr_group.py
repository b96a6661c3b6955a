"""Writing a Zarr group of format 2, as xarray reads it. Zarr is slow to import, so that waits."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np

from outpace.util.files.layout import StoredArray

_DIMENSIONS = "_ARRAY_DIMENSIONS"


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

    def resize(self, count: int) -> dict[str, Any]:
        """Make each array that runs along time hold `count` times, and return those by name."""
        series = {name: a for name, a in self.arrays().items() if dims_of(a)[:1] == ("time",)}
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


def _storing_every_chunk(array: Any) -> Any:
    """Without a fill value, a chunk of zeros must be stored like any other."""
    return array.with_config({"write_empty_chunks": True})
