"""A stream's file, in netCDF or Zarr. Between calls it is closed, and whole."""

import shutil
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from outpace.driver.errors import InputError
from outpace.driver.io.netcdf import open_whole
from outpace.driver.model.coordinates import Entry
from outpace.util.files import netcdf
from outpace.util.files.layout import TIME_CHUNK, StoredArray, holding, partial_path
from outpace.util.files.zarr_group import ZarrGroup

Arrays = Mapping[str, StoredArray]


def time_series(
    dims: tuple[str, ...], shape: tuple[int, ...], dtype: str, attributes: dict[str, Any]
) -> StoredArray:
    """A variable that grows in time. `dims` and `shape` are those of one time."""
    array = StoredArray(("time", *dims), (0, *shape), dtype, attributes)
    if len(dims) <= 1:  # the time or its bounds
        return array._replace(chunks=(TIME_CHUNK, *shape))
    one_tile = (1 if dim == "tile" else size for dim, size in zip(dims, shape, strict=True))
    return array._replace(fill=np.nan, chunks=(1, *one_tile))


class Header(NamedTuple):
    """What a file says of itself."""

    attributes: dict[str, Any]
    times: np.ndarray
    time_attributes: dict[str, Any]


class StreamFile(ABC):
    """A new file takes its name only when its layout and its grid are written."""

    def __init__(self, path: Path, compression: int) -> None:
        self.path = path
        self._compression = compression

    def create(
        self,
        attributes: Mapping[str, Any],
        constants: Mapping[str, Entry],
        growing: Arrays,
    ) -> None:
        """Replace the file by one without any time."""
        self._create(attributes, {n: holding(*entry) for n, entry in constants.items()}, growing)

    @abstractmethod
    def _create(
        self, attributes: Mapping[str, Any], constants: Arrays, growing: Arrays
    ) -> None: ...

    @abstractmethod
    def header(self) -> Header | None:
        """That of the file which is there, if any. One that cannot be read is an `InputError`."""

    @abstractmethod
    def truncate(self, count: int) -> None:
        """Keep only the first `count` times."""

    @abstractmethod
    def appending(self, count: int) -> AbstractContextManager[Any]:
        """The variables by name, of a file that holds `count` times, with room for one more."""


class NetCDFFile(StreamFile):
    """Without compression it is netCDF-3, which only grows at its end, and takes no locks."""

    def header(self) -> Header | None:
        if not self.path.exists():
            return None
        with open_whole(self.path) as file:
            if "time" not in file.variables:
                return Header({}, np.empty(0), {})
            return Header(file.__dict__, file["time"][:].compressed(), file["time"].__dict__)

    def _create(self, attributes: Mapping[str, Any], constants: Arrays, growing: Arrays) -> None:
        arrays, level = {**constants, **growing}, self._compression
        netcdf.create(self.path, arrays, attributes, classic=not level, compression=level)

    def truncate(self, count: int) -> None:
        netcdf.truncate(self.path, count)

    def appending(self, count: int) -> AbstractContextManager[Any]:
        return netcdf.appending(self.path)


class ZarrFile(StreamFile):
    """Readers see a time once the consolidated metadata, written last, counts it."""

    def header(self) -> Header | None:
        if not self.path.is_dir() or not any(self.path.iterdir()):
            return None
        try:
            group = ZarrGroup(self.path, "r", published=True)
            return Header(dict(group.attributes), group["time"][:], dict(group["time"].attrs))
        except (OSError, ValueError, KeyError):
            raise InputError(f"{self.path}: holds no stream of output that can be read") from None

    @property
    def is_replaceable(self) -> bool:
        """Whether nothing but Zarr data would be lost with the folder."""
        markers = (self.path / name for name in (".zgroup", "zarr.json"))
        return not any(self.path.glob("*")) or any(marker.exists() for marker in markers)

    def _create(self, attributes: Mapping[str, Any], constants: Arrays, growing: Arrays) -> None:
        partial, target = partial_path(self.path), self.path.resolve()
        shutil.rmtree(partial, ignore_errors=True)
        group = ZarrGroup(partial, "w")
        group.attributes.update(attributes)
        group.define(constants)
        group.define({n: a._replace(fill=np.nan) for n, a in growing.items()}, self._compression)
        group.publish()
        shutil.rmtree(target, ignore_errors=True)
        shutil.move(partial, target)

    def truncate(self, count: int) -> None:
        group = ZarrGroup(self.path)
        group.resize(count)
        group.publish()

    @contextmanager
    def appending(self, count: int) -> Iterator[Any]:
        group = ZarrGroup(self.path)
        yield group.resize(count + 1)
        group.publish()
