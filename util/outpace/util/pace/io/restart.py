"""One rank's part of a Fortran FV3 or FV3GFS restart."""

import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import cftime
import numpy as np

from outpace.util.arrays import dimensions
from outpace.util.arrays.quantity import Quantity
from outpace.util.pace.communicator import CubedSphereCommunicator, State, TileCommunicator
from outpace.util.pace.io.files import Address, get_fs, local_copy
from outpace.util.pace.io.restart_names import RESTART_PROPERTIES
from outpace.util.pace.partitioner import TilePartitioner

REQUIRED_FILES = ("fv_core.res", "fv_srf_wnd.res", "fv_tracer.res")
OPTIONAL_FILES = ("sfc_data", "phy_data")

# The calendar codes of `coupler.res`.
FMS_TO_CFTIME_TYPE = {
    1: cftime.Datetime360Day,
    2: cftime.DatetimeJulian,
    3: cftime.DatetimeGregorian,
    4: cftime.DatetimeNoLeap,
}

Properties = Mapping[str, Mapping[str, Any]]


def open_restart(
    dirname: Address,
    communicator: CubedSphereCommunicator | TileCommunicator,
    label: str = "",
    only_names: Iterable[str] | None = None,
    to_state: State | None = None,
    tracer_properties: Properties | None = None,
) -> State:
    """Read this rank's state, in (z, y, x) order, with "time" if there is a `coupler.res`.

    Known variables get descriptive names and units. The others, among them tracers that are not
    described, keep the name and units that they have in the file. No messages are sent.

    Args:
        dirname: a folder, or an fsspec address.
        label: the prefix of the files, without its dot.
        only_names: read these alone.
        to_state: read into this state's quantities, where it has them.
        tracer_properties: `{name: {"restart_name": ..., "dims": ..., "units": ...}}`.
    """
    fs, rank = get_fs(dirname), communicator.rank
    partitioner = communicator.partitioner
    prefix = os.path.join(dirname, f"{label}." if label else "")
    paths = {
        name: f"{prefix}{name}.tile{partitioner.tile_index(rank) + 1}.nc"
        for name in REQUIRED_FILES + OPTIONAL_FILES
    }
    if missing := [paths[name] for name in REQUIRED_FILES if not fs.exists(paths[name])]:
        raise ValueError(f"the restart in {dirname} lacks {missing}")

    wanted = None if only_names is None else set(only_names)
    properties = {**RESTART_PROPERTIES, **(tracer_properties or {})}
    found: dict[str, Any] = {}
    for path in filter(fs.exists, paths.values()):
        found.update(_read(path, properties, wanted, partitioner.tile, rank))
    if (wanted is None or "time" in wanted) and fs.exists(coupler := f"{prefix}coupler.res"):
        found["time"] = _current_time(fs.cat_file(coupler).decode(), coupler)
    return found if to_state is None else _copy_into(to_state, found)


def _read(
    path: str, properties: Properties, wanted: set[str] | None, tile: TilePartitioner, rank: int
) -> Iterator[tuple[str, Quantity]]:
    import netCDF4

    names = {entry["restart_name"]: name for name, entry in properties.items()}
    with local_copy(path) as local, netCDF4.Dataset(local) as dataset:
        dataset.set_auto_mask(False)
        for stored_name, variable in dataset.variables.items():
            name = names.get(stored_name, stored_name)
            if stored_name in dataset.dimensions or (wanted is not None and name not in wanted):
                continue
            time = (0,) * (variable.dimensions[:1] == ("Time",))
            shape = variable.shape[len(time) :]
            if stored_name in names:
                dims, units = properties[name]["dims"], properties[name]["units"]
            else:
                dims = _guess_dims(variable.dimensions[len(time) :], shape)
                units = getattr(variable, "units", "unknown")
            if len(dims) != len(shape):
                raise ValueError(f"{stored_name} in {path} has shape {shape}, unlike {dims}")
            index = tile.subtile_slice(rank, dims, shape, overlap=True)
            yield name, Quantity(np.asarray(variable[time + index]), dims, units)


def _guess_dims(stored: tuple[str, ...], shape: tuple[int, ...]) -> tuple[str, ...]:
    """FMS calls the dimensions `xaxis_1` and so on; on a square tile the longer is staggered."""
    choices = {"xaxis": dimensions.X_DIMS, "yaxis": dimensions.Y_DIMS}
    cells = min(shape[-2:], default=0)
    return tuple(
        choices[dim[:5]][length > cells]
        if dim[:5] in choices
        else (dimensions.Z_DIM if dim.startswith("zaxis") else dim)
        for dim, length in zip(stored, shape, strict=True)
    )


def _current_time(text: str, path: str) -> cftime.datetime:
    try:
        calendar, _, now = (line.split() for line in text.splitlines()[:3])
        year, month, day, hour, minute, second = map(int, now[:6])
        return FMS_TO_CFTIME_TYPE[int(calendar[0])](year, month, day, hour, minute, second)
    except (IndexError, KeyError, ValueError) as error:
        raise ValueError(
            f"{path} must hold a calendar code from 1 to 4, a start time and a current time"
        ) from error


def _copy_into(state: State, found: Mapping[str, Any]) -> State:
    shared = (state.keys() & found.keys()) - {"time"}
    sources = {name: found[name].transpose(state[name].dims) for name in shared}
    for name, source in sources.items():
        if source.extent != state[name].extent:
            raise ValueError(f"{name} has extent {source.extent}, and does not fit {state[name]}")
    for name, value in found.items():
        if name in shared:
            state[name].view[:] = state[name].np.asarray(sources[name].data)
        else:
            state[name] = value
    return state
