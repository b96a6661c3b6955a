"""Writing netCDF files. A full disk is an OSError or a RuntimeError, and never a crash."""

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import netCDF4

from outpace.util.files.layout import StoredArray, partial_path

_LARGEST_64BIT_OFFSET_VARIABLE = 2**32 - 4


class _NewFile(netCDF4.Dataset):
    """A file that stays in define mode until `end_definitions`.

    After each dimension, variable and attribute, `netCDF4.Dataset` writes a netCDF-3 file's header
    again, and moves all that follows it.
    """

    def _redef(self) -> None:
        pass

    def _enddef(self) -> None:
        pass

    def end_definitions(self) -> None:
        super()._enddef()  # type: ignore[misc]


@contextmanager
def creating(
    path: Path,
    arrays: Mapping[str, StoredArray],
    attributes: Mapping[str, Any] | None = None,
    *,
    classic: bool = False,
    compression: int = 0,
) -> Iterator[netCDF4.Dataset]:
    """Make a file, which replaces `path` only when the body has ended without an error.

    Args:
        classic: write netCDF-3, which only grows at its end and takes no locks. The body must
            then write all of each time that it begins.
        compression: the zlib level, for netCDF-4.
    """
    form: Any = _classic_format(arrays) if classic else "NETCDF4"
    partial = partial_path(path)
    try:
        with _closing(_NewFile(partial, "w", format=form, keepweakref=True)) as file:
            if classic:
                file.set_fill_off()
            file.setncatts(dict(attributes or {}))
            for name, array in arrays.items():
                _define(file, name, array, compression)
            file.end_definitions()
            for name, array in arrays.items():
                if array.values is not None:
                    file[name][...] = array.values
            yield file
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def create(
    path: Path,
    arrays: Mapping[str, StoredArray],
    attributes: Mapping[str, Any] | None = None,
    *,
    classic: bool = False,
    compression: int = 0,
) -> None:
    """As `creating`, where the arrays bring all the values that there are."""
    with creating(path, arrays, attributes, classic=classic, compression=compression):
        pass


@contextmanager
def appending(path: Path) -> Iterator[netCDF4.Dataset]:
    """Open a file to write more times to it."""
    if not path.exists():  # netCDF would make an empty one
        raise FileNotFoundError("it was moved or removed during the run")
    with _closing(netCDF4.Dataset(path, "a")) as file:
        yield file


def truncate(path: Path, count: int) -> None:
    """Keep only the first `count` times. A netCDF dimension cannot shrink, so this copies."""
    with netCDF4.Dataset(path) as old:
        old.set_auto_maskandscale(False)
        arrays = {name: _described(stored) for name, stored in old.variables.items()}
        classic = old.data_model != "NETCDF4"
        level = 0 if classic else old["time"].filters()["complevel"]
        with creating(path, arrays, old.__dict__, classic=classic, compression=level) as new:
            for index in range(count):
                for name, array in arrays.items():
                    if array.values is None:
                        new[name][index] = old[name][index]


def _described(stored: Any) -> StoredArray:
    dims, attributes, chunks = stored.dimensions, stored.__dict__, stored.chunking()
    fill = attributes.pop("_FillValue", None)
    chunks = tuple(chunks) if isinstance(chunks, list) else None
    if dims[:1] == ("time",):
        return StoredArray(dims, (0, *stored.shape[1:]), stored.dtype, attributes, fill, chunks)
    return StoredArray(dims, stored.shape, stored.dtype, attributes, fill, chunks, stored[...])


def _define(file: netCDF4.Dataset, name: str, array: StoredArray, compression: int) -> None:
    for dim, size in zip(array.dims, array.shape, strict=True):
        if dim not in file.dimensions:
            file.createDimension(dim, size or None)
    options: dict[str, Any] = {"fill_value": array.fill}
    if compression:
        options |= {"compression": "zlib", "complevel": compression, "chunksizes": array.chunks}
    file.createVariable(name, array.dtype, array.dims, **options).setncatts(dict(array.attributes))


def _classic_format(arrays: Mapping[str, StoredArray]) -> Any:
    """The most widely read netCDF-3 format that holds these arrays, were they float64."""
    largest = max(math.prod(filter(None, array.shape)) for array in arrays.values())
    is_large = 8 * largest > _LARGEST_64BIT_OFFSET_VARIABLE
    return "NETCDF3_64BIT_DATA" if is_large else "NETCDF3_64BIT_OFFSET"


@contextmanager
def _closing(file: Any) -> Iterator[Any]:
    """A `netCDF4.Dataset` left to itself would close again after a failed close, and crash."""
    try:
        yield file
        file.sync()
    finally:
        file._close(False)
