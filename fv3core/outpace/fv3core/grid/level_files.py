"""Vertical grids from files."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from outpace.fv3core.grid.vertical import VerticalGrid
from outpace.util.planet import EARTH, Planet

_NETCDF_SIGNATURES = (b"CDF\x01", b"CDF\x02", b"CDF\x05", b"\x89HDF")


def read_levels(
    path: str | Path, npz: int | None = None, *, planet: Planet = EARTH
) -> VerticalGrid:
    """The vertical grid in a file, whose interfaces may start at the top or at the ground.

    Args:
        path: either netCDF with the variables `ak` and `bk`, such as a restart's `fv_core.res.nc`,
            or FV3's `fv_eta_file`: a heading line, then `ak` and `bk` on one line per interface.
        npz: the number of layers that the file must have, if given.
        planet: the one that the file is meant for. Its pressures are taken as they are.
    """
    try:
        with open(path, "rb") as file:
            is_netcdf = file.read(4) in _NETCDF_SIGNATURES
        ak, bk = _from_netcdf(path) if is_netcdf else _from_text(path)
        if bk.ndim == 1 and len(bk) > 1 and bk[0] > bk[-1]:
            ak, bk = np.flip(ak), np.flip(bk)
        levels = VerticalGrid(ak, bk, planet=planet)
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or error
        raise ValueError(f"cannot read a vertical grid from {path}: {reason}") from None
    if npz is not None and levels.nz != npz:
        raise ValueError(f"{path} holds {levels.nz} layers, but npz = {npz}")
    return levels


def _from_netcdf(path: str | Path) -> list[NDArray[np.float64]]:
    import netCDF4  # Slow to import.

    with netCDF4.Dataset(path) as file:
        for name in ("ak", "bk"):
            if name not in file.variables:
                raise ValueError(f"it has no variable {name!r}")
        return [
            np.ma.filled(file[name][...].astype(np.float64), np.nan).squeeze()
            for name in ("ak", "bk")
        ]


def _from_text(path: str | Path) -> list[NDArray[np.float64]]:
    rows = []
    for number, line in enumerate(Path(path).read_text().splitlines()[1:], start=2):
        if words := line.lower().replace(",", " ").replace("d", "e").split():
            try:
                ak, bk = map(float, words[:2])
            except ValueError:
                raise ValueError(f"line {number} should hold ak and bk, not {line!r}") from None
            rows.append((ak, bk))
    return list(np.array(rows).reshape(-1, 2).T)
