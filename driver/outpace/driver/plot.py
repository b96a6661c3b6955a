"""A map of surface pressure and precipitation from a run's output."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import BoundaryNorm, ListedColormap, TwoSlopeNorm
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from scipy.spatial import KDTree

from outpace.driver.errors import InputError, writing

_LONGITUDES = np.linspace(0.0, 360.0, 721)
_LATITUDES = np.linspace(-90.0, 90.0, 361)
_RAIN_LEVELS = (0.2, 0.5, 1, 2, 5, 10, 20, 50, 100)
_TIMES = xr.coders.CFDatetimeCoder(use_cftime=True)

#: The variables that can shade the second map: title, units, and the factor to those.
_PRECIPITATION = {
    "precipitation_rate": ("Precipitation", "mm/day", 86400.0),
    "accumulated_precipitation": ("Accumulated precipitation", "mm", 1.0),
}


@dataclass(frozen=True)
class Snapshot:
    """Surface fields with the axes (tile, x, y), at one time."""

    fields: dict[str, np.ndarray]
    lon: np.ndarray
    lat: np.ndarray
    time: Any


def plot_surface(output: Path, picture: Path, index: int = -1) -> None:
    """Draw the stored time `index` of the output in the folder `output`."""
    snapshot = read_snapshot(output, index)
    maps = to_lat_lon(snapshot)
    pressure = maps["ps"] / 100.0
    shaded = next((name for name in _PRECIPITATION if name in maps), None)
    south = _southern_limit(pressure)
    rows = 1 if shaded is None else 2
    figure = Figure((13, 0.6 + rows * (0.65 + (90 - south) / 32)), layout="constrained")
    panels = figure.subplots(rows, squeeze=False)[:, 0]
    figure.suptitle(f"C{snapshot.lon.shape[1]}, {snapshot.time}", fontsize=14)

    levels, middle = _pressure_levels(pressure)
    norm = TwoSlopeNorm(middle, levels[0], max(levels[-1], middle + 0.6 * (middle - levels[0])))
    filled = panels[0].contourf(_LONGITUDES, _LATITUDES, pressure, levels, cmap="RdBu_r", norm=norm)
    figure.colorbar(filled, ax=panels[0], label="hPa", spacing="proportional", pad=0.01, aspect=14)
    lowest = snapshot.fields["ps"].min() / 100.0
    panels[0].set_title(f"Surface pressure (lowest {lowest:.1f} hPa)", loc="left")
    if shaded is not None:
        title, units, factor = _PRECIPITATION[shaded]
        colors = ListedColormap(colormaps["YlGnBu"](np.linspace(0.1, 1.0, len(_RAIN_LEVELS))))
        filled = panels[1].contourf(
            *(_LONGITUDES, _LATITUDES, maps[shaded] * factor, _RAIN_LEVELS),
            cmap=colors,
            norm=BoundaryNorm(_RAIN_LEVELS, colors.N, extend="max"),
            extend="max",
        )
        figure.colorbar(filled, ax=panels[1], label=units, pad=0.01, aspect=14, format="%g")
        panels[1].set_title(f"{title}, with isobars", loc="left")
    for panel in panels:
        panel.contour(_LONGITUDES, _LATITUDES, pressure, levels, colors="0.2", linewidths=0.4)
        _frame(panel, south)
    try:
        with writing(picture):
            picture.parent.mkdir(parents=True, exist_ok=True)
            figure.savefig(picture, dpi=130)
    except ValueError as error:
        raise InputError(f"{picture}: {error}") from None


def _pressure_levels(pressure: np.ndarray) -> tuple[np.ndarray, float]:
    """Round isobars and the background pressure, at which an isobar would only trace noise."""
    middle = float(np.median(pressure))
    locator = MaxNLocator(16, steps=[1, 2, 2.5, 4, 5, 10])
    levels = np.asarray(locator.tick_values(pressure.min() - 0.01, pressure.max() + 0.01))
    is_kept = np.abs(levels - middle) > 0.2 * (levels[1] - levels[0])
    is_kept[[0, -1]] = True
    return levels[is_kept], middle


def _southern_limit(pressure: np.ndarray) -> int:
    """Leave out the southern hemisphere if next to nothing happens there."""
    south, north = np.ptp(pressure[_LATITUDES < 0]), np.ptp(pressure[_LATITUDES > 0])
    return 0 if south < 0.25 * north else -90


def _frame(panel: Axes, south: int) -> None:
    panel.set(xlim=(0, 360), ylim=(south, 90), aspect="equal")
    panel.set_xticks(range(0, 361, 60), ["0°", "60°E", "120°E", "180°", "120°W", "60°W", "0°"])
    ticks = range(south, 91, 30)
    panel.set_yticks(ticks, [f"{abs(t)}°{'N' if t > 0 else 'S' if t < 0 else ''}" for t in ticks])
    panel.grid(color="0.5", linewidth=0.3, linestyle=":")


def read_snapshot(output: Path, index: int) -> Snapshot:
    """The fields that the map shows, from netCDF or Zarr output."""
    try:
        tiles, grid = _open_at(output, index)
        names = [name for name in ("ps", *_PRECIPITATION) if name in tiles]
        if "ps" not in names:
            raise InputError(f"{output}: has no ps; add it to diagnostics_config.names")
        fields = {name: tiles[name].values for name in names}
        return Snapshot(
            fields, grid["lon_agrid"].values, grid["lat_agrid"].values, tiles.time.item()
        )
    except (OSError, ValueError, KeyError) as error:
        raise InputError(f"{output}: the output there cannot be read ({error})") from None


def _open_at(output: Path, index: int) -> tuple[xr.Dataset, xr.Dataset]:
    """The state at one time, and the grid."""
    if (output / ".zgroup").exists():
        whole = xr.open_zarr(output, consolidated=False, chunks=None, decode_times=_TIMES)
        _check_index(output, index, whole.sizes.get("time", 0))
        return whole.isel(time=index), whole
    records = []
    for path in sorted(output.glob("state_*_tile0.nc"), key=lambda path: (len(path.name), path)):
        with xr.open_dataset(path, decode_times=False) as file:
            records += [(path.name, position) for position in range(file.sizes["time"])]
    _check_index(output, index, len(records))
    name, position = records[index]
    tiles = []
    for tile in range(6):
        path = output / name.replace("tile0", f"tile{tile}")
        with xr.open_dataset(path, decode_times=_TIMES) as file:
            surface = [name for name, variable in file.items() if variable.ndim == 4]
            tiles.append(file[[*surface, "time", "tile"]].isel(time=position).load())
    constants = [xr.load_dataset(output / f"constants_{n}_agrid.nc") for n in ("lon", "lat")]
    return xr.concat(tiles, "tile"), xr.merge(constants)


def _check_index(output: Path, index: int, count: int) -> None:
    if count == 0:
        raise InputError(f"{output}: holds no output; give the diagnostics_config.path of a run")
    if not -count <= index < count:
        raise InputError(f"--time {index}: {output} holds {count} times, counted from 0")


def to_lat_lon(snapshot: Snapshot) -> dict[str, np.ndarray]:
    """Each field on the map's points (latitude, longitude), as a Gaussian mean of nearby cells."""

    def unit_vectors(lon: np.ndarray, lat: np.ndarray) -> np.ndarray:
        return np.stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)], -1)

    cells = KDTree(unit_vectors(snapshot.lon.ravel(), snapshot.lat.ravel()))
    points = unit_vectors(*np.meshgrid(np.radians(_LONGITUDES), np.radians(_LATITUDES)))
    distance, nearest = cells.query(points, k=12)
    spacing = 0.5 * np.pi / snapshot.lon.shape[1]
    weights = np.exp(-((distance / (0.75 * spacing)) ** 2))
    weights /= weights.sum(-1, keepdims=True)
    return {n: (field.ravel()[nearest] * weights).sum(-1) for n, field in snapshot.fields.items()}
