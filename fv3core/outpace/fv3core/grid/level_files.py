"""Vertical grids from files."""

import logging
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from outpace.fv3core.grid.vertical import VerticalGrid
from outpace.util.files.reading import decoded, whole_netcdf
from outpace.util.planet import EARTH, Planet

logger = logging.getLogger(__name__)

_NETCDF_SIGNATURES = (b"CDF\x01", b"CDF\x02", b"CDF\x05", b"\x89HDF")

_HECTOPASCALS = "hpa|hectopascals?|mb|mbar|millibars?"
_PASCALS_PER_UNIT = {"pa|pascals?": 1.0, _HECTOPASCALS: 100.0, "kpa": 1000.0}

#: As in "ak [hPa]" or "units: mb", but not in "top at 1 hPa".
_STATED_UNIT = re.compile(rf"\b(?:ak|bk|units?)[^a-z\d\n]+(?:in +)?(pa|{_HECTOPASCALS})\b")


class _Table(NamedTuple):
    ak: NDArray[np.float64]
    bk: NDArray[np.float64]
    pascals: float | None
    """Per unit of `ak`, if the file says."""


def read_levels(
    path: str | Path, npz: int | None = None, *, planet: Planet = EARTH
) -> VerticalGrid:
    """The vertical grid in a file, whose interfaces may start at the top or at the ground.

    Args:
        path: either netCDF with the variables `ak` and `bk`, such as a restart's `fv_core.res.nc`,
            or text such as FV3's `fv_eta_file`: `ak` and `bk` on one line per interface, with any
            heading, and comments after `#` or `!`. `ak` is in Pa or hPa.
        npz: the number of layers that the file must have, if given.
        planet: the one that the file is meant for. Its pressures are taken as they are.
    """
    try:
        with open(path, "rb") as file:
            is_netcdf = file.read(4) in _NETCDF_SIGNATURES
        ak, bk, pascals = (_from_netcdf if is_netcdf else _from_text)(Path(path))
        if bk.ndim == 1 and len(bk) > 1 and bk[0] > bk[-1]:
            ak, bk = np.flip(ak), np.flip(bk)
        if pascals is None and _looks_like_hectopascals(ak, bk, planet):
            logger.warning("%s gives no units; its ak is read as hPa, which alone fits bk", path)
            pascals = 100.0
        levels = VerticalGrid(ak * (pascals or 1.0), bk, planet=planet)
    except (OSError, RuntimeError, ValueError) as error:
        reason = getattr(error, "strerror", None) or error
        raise ValueError(f"cannot read a vertical grid from {path}: {reason}") from None
    if npz is not None and levels.nz != npz:
        raise ValueError(f"{path} holds {levels.nz} layers, but npz = {npz}")
    return levels


def _looks_like_hectopascals(
    ak: NDArray[np.float64], bk: NDArray[np.float64], planet: Planet
) -> bool:
    """Taken for Pa, such a hybrid grid's layers thicken by a leap where `bk` sets in."""
    leaps = []
    for pascals in (1.0, 100.0):
        try:
            thickness = VerticalGrid(ak * pascals, bk, planet=planet).pressure_thickness()
        except ValueError:
            return False
        leaps.append(np.abs(np.diff(np.log(thickness))).max(initial=0.0))
    return bool(leaps[1] < leaps[0] - np.log(2.0))


def _from_netcdf(path: Path) -> _Table:
    with whole_netcdf(path) as file:
        for name in ("ak", "bk"):
            if name not in file.variables:
                raise ValueError(f"it has no variable {name!r}")
        ak, bk = (
            np.ma.filled(file[name][...].astype(np.float64), np.nan).squeeze()
            for name in ("ak", "bk")
        )
        return _Table(ak, bk, _pascals(str(getattr(file["ak"], "units", "")).strip().lower()))


def _pascals(unit: str) -> float | None:
    """A Fortran restart's unit is "none"."""
    return next((n for name, n in _PASCALS_PER_UNIT.items() if re.fullmatch(name, unit)), None)


def _from_text(path: Path) -> _Table:
    if (text := decoded(path.read_bytes())) is None:
        raise ValueError("it is neither netCDF nor text")
    rows: list[list[float]] = []
    columns, is_first = [0, 1], True
    for number, line in enumerate(text.lower().split("\n"), start=1):
        words = _words(line)
        numbers = [_number(word) for word in words]
        row = [n for c in columns if c < len(numbers) and (n := numbers[c]) is not None]
        # The first line may be any heading, even one of counts such as "2 64".
        if len(row) == 2 and not (is_first and row[1] not in (0.0, 1.0)):
            rows.append(row)
        elif words and (rows or (not is_first and any(word[:1].isdigit() for word in words))):
            raise ValueError(f"line {number} should hold ak and bk, not {line!r}")
        elif not rows:
            columns = _named_columns(line) or columns
        is_first = is_first and not words
    ak, bk = np.array(rows).reshape(-1, 2).T
    units = set(map(_pascals, _STATED_UNIT.findall(text.lower())))
    return _Table(ak, bk, units.pop() if len(units) == 1 else None)


def _words(line: str) -> list[str]:
    """A comma separates none in quotes or beside semicolons, where it may lie within a number."""
    line = re.split("[#!]", line)[0]
    separators = ";" if ";" in line else ","
    return [word.strip('"') for word in re.findall(rf'"[^"]*"|[^\s"{separators}]+', line)]


def _number(word: str) -> float | None:
    try:
        return float(word.replace("d", "e"))
    except ValueError:
        return None


def _named_columns(heading: str) -> list[int] | None:
    """Where a heading such as "k, ak [Pa], bk" puts the two, if it is nothing but names."""
    names = re.findall(r"[a-z]\w*", re.sub(r"\(.*?\)|\[.*?\]", "", heading))
    lead = names[1:] if names[:1] in (["k"], ["level"], ["lev"], ["index"]) else names
    return [names.index("ak"), names.index("bk")] if {*lead[:2]} == {"ak", "bk"} else None
