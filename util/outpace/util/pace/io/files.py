"""Local paths and fsspec addresses alike, and one rank's state in a netCDF file."""

import os
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from outpace.util.arrays.quantity import Quantity, to_host
from outpace.util.files.layout import holding

if TYPE_CHECKING:
    import xarray

Address = str | os.PathLike


def get_fs(path: Address) -> Any:
    """The fsspec file system that holds a path or address."""
    import fsspec

    return fsspec.core.url_to_fs(os.fspath(path))[0]


@contextmanager
def local_copy(path: Address) -> Iterator[str]:
    """A local file with the contents of `path`: the file itself, if it is local."""
    import fsspec

    fs, name = fsspec.core.url_to_fs(os.fspath(path))
    if "file" in fs.protocol:
        yield name
        return
    with tempfile.TemporaryDirectory() as folder:
        fs.get_file(name, copy := os.path.join(folder, os.path.basename(name)))
        yield copy


def write_dataset(dataset: "xarray.Dataset", path: Address) -> None:
    """Write a netCDF file, which appears whole or not at all."""
    import fsspec
    from xarray.conventions import encode_cf_variable

    from outpace.util.files import netcdf

    arrays = {}
    for label, variable in dataset.variables.items():
        encoded: Any = encode_cf_variable(variable, name=label)
        values = encoded.values.astype(encoded.dtype.newbyteorder("="), copy=False)
        fill = encoded.attrs.pop("_FillValue", None)
        arrays[str(label)] = holding(encoded.dims, values, encoded.attrs)._replace(fill=fill)
    fs, name = fsspec.core.url_to_fs(os.fspath(path))
    if "file" in fs.protocol:
        netcdf.create(Path(name), arrays)
        return
    with tempfile.TemporaryDirectory() as folder:
        netcdf.create(draft := Path(folder, "draft.nc"), arrays)
        fs.put_file(str(draft), name)


def to_dataset(state: Mapping[str, Any]) -> "xarray.Dataset":
    """The compute domains of a state's quantities, and its time if it has one."""
    import xarray

    return xarray.Dataset(
        {
            name: value if name == "time" else (value.dims, to_host(value.view[:]), value.attrs)
            for name, value in state.items()
        }
    )


def write_state(state: Mapping[str, Any], filename: Address) -> None:
    """Write one rank's state, which must have a time, without halos."""
    if "time" not in state:
        raise ValueError('a state needs a "time" to be written')
    write_dataset(to_dataset(state), filename)


def read_state(filename: Address) -> dict[str, Any]:
    """Read what `write_state` wrote. The time comes back as a cftime object."""
    import xarray

    times = xarray.coders.CFDatetimeCoder(use_cftime=True)
    with local_copy(filename) as path:
        dataset = xarray.load_dataset(path, decode_times=times, decode_timedelta=False)
    state: dict[str, Any] = {}
    if "time" in dataset.variables:
        if dataset["time"].ndim:
            raise ValueError(f"{filename} must hold a scalar time, not {dataset['time'].size}")
        state["time"] = dataset["time"].item()
    for name in map(str, dataset.data_vars):
        if name != "time":
            state[name] = Quantity.from_data_array(dataset[name])
            state[name].attrs = dataset[name].attrs
    return state
