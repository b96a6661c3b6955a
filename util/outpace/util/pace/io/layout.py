"""Pace's layouts of output, which the monitors and the driver's diagnostics both follow."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from outpace.util.arrays.dimensions import TILE_DIM
from outpace.util.files.layout import TIME_CHUNK, StoredArray
from outpace.util.pace.io.series import calendar_of

_STATE_FILE = re.compile(r"state_(\d{4,})_tile\d\.nc")


def state_file(chunk: int, tile: int) -> str:
    """The name of the netCDF file for a chunk of times on one tile."""
    return f"state_{chunk:04d}_tile{tile}.nc"


def constant_file(name: str) -> str:
    """The name of the netCDF file for a variable that does not change."""
    return f"constants_{name}.nc"


def state_files(folder: Path) -> dict[int, list[Path]]:
    """The netCDF files of each chunk in a folder, in order."""
    found = ((_STATE_FILE.fullmatch(file.name), file) for file in folder.glob("state_*.nc"))
    chunks: dict[int, list[Path]] = {}
    for chunk, file in sorted((int(match[1]), file) for match, file in found if match):
        chunks.setdefault(chunk, []).append(file)
    return chunks


def time_axis(start: Any, dtype: Any) -> StoredArray:
    """An empty axis, which counts seconds from `start`."""
    attributes = {"units": f"seconds since {start}", "calendar": calendar_of(start)}
    return StoredArray(("time",), (0,), dtype, attributes, chunks=(TIME_CHUNK,))


def on_tiles(
    tiles: int,
    sizes: Mapping[str, int],
    dtype: Any,
    attributes: Mapping[str, Any],
    *,
    part: tuple[int, ...] | None = None,
    timed: bool = True,
) -> StoredArray:
    """An array with the axes ([time, ]tile, *sizes), in chunks of one `part` of a tile."""
    leading = ({"time": 0} if timed else {}) | {TILE_DIM: tiles}
    dims, shape = zip(*(leading | dict(sizes)).items(), strict=True)
    chunks = (1,) * len(leading) + (part or tuple(sizes.values()))
    return StoredArray(dims, shape, dtype, attributes, chunks=chunks)
