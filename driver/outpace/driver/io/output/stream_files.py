"""A stream's file, in netCDF or Zarr. Between calls it is closed, and whole."""

import shutil
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from outpace.driver.errors import InputError
from outpace.driver.io.netcdf import classic_format, open_to_write, open_whole
from outpace.driver.model.coordinates import Entry

_TIME_CHUNK = 1024


class Series(NamedTuple):
    """A variable that grows in time. `dims` and `shape` are those of one time."""

    dims: tuple[str, ...]
    shape: tuple[int, ...]
    dtype: str
    attributes: dict[str, Any]

    @property
    def is_field(self) -> bool:
        """Whether it is more than the time or its bounds."""
        return len(self.dims) > 1

    @property
    def chunks(self) -> tuple[int, ...]:
        """One time of one tile, or many times."""
        if not self.is_field:
            return (_TIME_CHUNK, *self.shape)
        return (1, *(1 if d == "tile" else n for d, n in zip(self.dims, self.shape, strict=True)))


class Header(NamedTuple):
    """What a file says of itself."""

    attributes: dict[str, Any]
    times: np.ndarray
    time_attributes: dict[str, Any]


class StreamFile(ABC):
    """A new file takes its name only when its layout and its grid are written."""

    def __init__(self, path: Path, compression: int) -> None:
        self.path = path
        self._partial = path.with_name(f".{path.name}.partial")
        self._compression = compression

    @abstractmethod
    def header(self) -> Header | None:
        """That of the file which is there, if any. One that cannot be read is an `InputError`."""

    @abstractmethod
    def create(
        self,
        attributes: Mapping[str, Any],
        constants: Mapping[str, Entry],
        series: Mapping[str, Series],
    ) -> None:
        """Replace the file by one without any time."""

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

    def create(
        self,
        attributes: Mapping[str, Any],
        constants: Mapping[str, Entry],
        series: Mapping[str, Series],
    ) -> None:
        form = classic_format(item.shape for item in series.values())
        with open_to_write(self._partial, form="NETCDF4" if self._compression else form) as file:
            file.setncatts(dict(attributes))
            file.createDimension("time")
            shaped = [(entry.dims, entry.values.shape) for entry in constants.values()]
            for dims, shape in shaped + [(item.dims, item.shape) for item in series.values()]:
                for dim, size in zip(dims, shape, strict=True):
                    if dim not in file.dimensions:
                        file.createDimension(dim, size)
            packing: dict[str, Any] = {"compression": "zlib", "complevel": self._compression}
            for name, (dims, values, described) in constants.items():
                options = packing if self._compression else {}
                file.createVariable(name, values.dtype, dims, **options).setncatts(described)
            for name, item in series.items():
                options = packing | {"chunksizes": item.chunks} if self._compression else {}
                options |= {"fill_value": np.nan} if item.is_field else {}
                stored = file.createVariable(name, item.dtype, ("time", *item.dims), **options)
                stored.setncatts(item.attributes)
            for name, entry in constants.items():
                file[name][:] = entry.values
        self._partial.replace(self.path)

    def truncate(self, count: int) -> None:
        """A netCDF dimension cannot shrink, so this copies."""
        with open_whole(self.path) as old:
            constants, series = {}, {}
            for name, stored in old.variables.items():
                dims, described = stored.dimensions, stored.__dict__
                described.pop("_FillValue", None)
                if dims[0] == "time":
                    series[name] = Series(dims[1:], stored.shape[1:], stored.dtype, described)
                else:
                    constants[name] = Entry(dims, np.asarray(stored[:]), described)
            copy = NetCDFFile(self._partial, self._compression)
            copy.create(old.__dict__, constants, series)
            with copy.appending(0) as new:
                for index in range(count):
                    for name in series:
                        new[name][index] = old[name][index]
        self._partial.replace(self.path)

    def appending(self, count: int) -> AbstractContextManager[Any]:
        if not self.path.exists():  # netCDF would make an empty one
            raise FileNotFoundError("it was moved or removed during the run")
        return open_to_write(self.path, "a")


class ZarrFile(StreamFile):
    """Zarr format 2. Readers see a time once the consolidated metadata, written last, counts it."""

    def _group(self, mode: Any, path: Path | None = None) -> Any:
        import zarr  # slow to import

        return zarr.open_group(path or self.path, mode=mode, zarr_format=2, use_consolidated=False)

    def header(self) -> Header | None:
        import zarr

        if not self.path.is_dir() or not any(self.path.iterdir()):
            return None
        try:
            group: Any = zarr.open_group(self.path, mode="r", zarr_format=2, use_consolidated=True)
            return Header(dict(group.attrs), group["time"][:], dict(group["time"].attrs))
        except (OSError, ValueError, KeyError):
            raise InputError(f"{self.path}: holds no stream of output that can be read") from None

    @property
    def is_replaceable(self) -> bool:
        """Whether nothing but Zarr data would be lost with the folder."""
        markers = (self.path / name for name in (".zgroup", "zarr.json"))
        return not any(self.path.glob("*")) or any(marker.exists() for marker in markers)

    def create(
        self,
        attributes: Mapping[str, Any],
        constants: Mapping[str, Entry],
        series: Mapping[str, Series],
    ) -> None:
        from numcodecs import Shuffle, Zlib

        shutil.rmtree(self._partial, ignore_errors=True)
        group = self._group("w", self._partial)
        group.attrs.update(attributes)
        for name, (dims, values, described) in constants.items():
            labels = {"_ARRAY_DIMENSIONS": dims, **described}
            group.create_array(
                name, shape=values.shape, dtype=values.dtype, fill_value=None, attributes=labels
            ).with_config({"write_empty_chunks": True})[:] = values
        for name, item in series.items():
            group.create_array(
                name,
                shape=(0, *item.shape),
                chunks=item.chunks,
                dtype=item.dtype,
                fill_value=np.nan,
                filters=Shuffle(np.dtype(item.dtype).itemsize) if self._compression else None,
                compressors=Zlib(self._compression) if self._compression else None,
                attributes={"_ARRAY_DIMENSIONS": ("time", *item.dims), **item.attributes},
            )
        _publish(self._partial)
        target = self.path.resolve()
        shutil.rmtree(target, ignore_errors=True)
        shutil.move(self._partial, target)

    def truncate(self, count: int) -> None:
        self._resized(count)
        _publish(self.path)

    @contextmanager
    def appending(self, count: int) -> Iterator[Any]:
        yield self._resized(count + 1)
        _publish(self.path)

    def _resized(self, count: int) -> dict[str, Any]:
        arrays = dict(self._group("r+").arrays())
        for array in arrays.values():
            if array.attrs["_ARRAY_DIMENSIONS"][0] == "time":
                array.resize((count, *array.shape[1:]))
        return arrays


def _publish(path: Path) -> None:
    import zarr

    zarr.consolidate_metadata(path, zarr_format=2)
