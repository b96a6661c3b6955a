"""Writing netCDF files. A full disk is an OSError or a RuntimeError, and never a crash."""

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import netCDF4

from outpace.util.files import classic as netcdf3
from outpace.util.files.disk import flush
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


def truncate(path: Path, count: int, attributes: Mapping[str, Any] | None = None) -> None:
    """Keep only the first `count` times, and give the file these further attributes.

    That takes a copy, unless the file is netCDF-3 and keeps its attributes.
    """
    if not attributes and (found := netcdf3.sizes(path)):
        netcdf3.keep_records(path, found, count)
        return
    with netCDF4.Dataset(path) as old:
        old.set_auto_maskandscale(False)
        arrays = {name: _described(stored) for name, stored in old.variables.items()}
        classic = old.data_model != "NETCDF4"
        level = 0 if classic else max(v.filters()["complevel"] for v in old.variables.values())
        described = old.__dict__ | dict(attributes or {})
        with creating(path, arrays, described, classic=classic, compression=level) as new:
            copy_records(old, new, 0, count)
            new.sync()
            flush(partial_path(path))


def record_axis(file: netCDF4.Dataset) -> str | None:
    """The name of the dimension along which a file grows, if it has one."""
    return next((name for name, dim in file.dimensions.items() if dim.isunlimited()), None)


def records(file: netCDF4.Dataset) -> int:
    """The length of that dimension."""
    return sum(len(dim) for dim in file.dimensions.values() if dim.isunlimited())


def copy_records(source: netCDF4.Dataset, target: netCDF4.Dataset, first: int, end: int) -> None:
    """Between two files of one layout, a time at a time."""
    source.set_auto_maskandscale(False)
    names = [name for name, stored in source.variables.items() if _grows(stored)]
    for index in range(first, end):
        for name in names:
            target[name][index] = source[name][index]


def _grows(stored: Any) -> bool:
    return any(dim.isunlimited() for dim in stored.get_dims()[:1])


def _described(stored: Any) -> StoredArray:
    dims, attributes, chunks = stored.dimensions, stored.__dict__, stored.chunking()
    fill = attributes.pop("_FillValue", None)
    chunks = tuple(chunks) if isinstance(chunks, list) else None
    if _grows(stored):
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
