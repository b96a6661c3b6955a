"""One panel of a picture, with colours that hold for all of its times."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import BoundaryNorm, Colormap, ListedColormap
from matplotlib.ticker import MaxNLocator

from outpace.driver.model.variables import record_of

PRESSURES = ("ps", "sea_level_pressure")
_RAIN_LEVELS = np.array([0.2, 0.5, 1, 2, 5, 10, 20, 50, 100])

#: Units of the files, and the units and factor with which they are shown.
_SHOWN = {
    **dict.fromkeys(("kg m-2 s-1", "kg/m**2/s"), ("mm/day", 86400.0)),
    **dict.fromkeys(("kg m-2", "kg/m**2"), ("mm", 1.0)),
    **dict.fromkeys(("kg kg-1", "kg/kg"), ("g/kg", 1000.0)),
    **{"Pa": ("hPa", 0.01), "s-1": ("10⁻⁵/s", 1.0e5), "m s-1": ("m/s", 1.0), "degK": ("K", 1.0)},
}


def in_shown_units(field: xr.DataArray) -> xr.DataArray:
    """The field in the units that forecasters use, with a `title`."""
    name, units = str(field.name), field.attrs.get("units", "")
    units, factor = _SHOWN.get(units, (units, 1.0))
    title = field.attrs.get("long_name") or record_of(name).long_name
    method = field.attrs.get("cell_methods", "time: point").removeprefix("time: ")
    title = (title[0].upper() + title[1:] if title != name else name) + (
        "" if method == "point" else f", time {method}"
    )
    return (field.astype(np.float64) * factor).assign_attrs(units=units, title=title)


@dataclass(frozen=True)
class Shading:
    """Contour levels and their colours."""

    levels: np.ndarray
    colors: Colormap
    extend: Any = "neither"

    @property
    def norm(self) -> BoundaryNorm:
        """Gives each band between two levels its own colour."""
        return BoundaryNorm(self.levels, self.colors.N, extend=self.extend)

    def add_colorbar(self, panel: Axes, units: str) -> None:
        """Draw the scale beside a panel."""
        scale, inset = (
            ScalarMappable(self.norm, self.colors),
            panel.inset_axes((1.012, 0, 0.018, 1)),
        )
        panel.figure.colorbar(scale, cax=inset, label=units, format="%g", ticks=self.levels)


def shading_of(frames: Sequence[xr.DataArray], *, is_map: bool) -> Shading:
    """Blues for rain, blue to red about zero or the usual pressure, and otherwise a ramp."""
    name, units = str(frames[0].name), frames[0].attrs["units"]
    if is_map and (units == "mm/day" or name.startswith("accumulated_")):
        blues = colormaps["YlGnBu"](np.linspace(0.1, 1.0, len(_RAIN_LEVELS)))
        heaviest = max(float(frame.fillna(0.0).max()) for frame in frames)
        decades = np.floor(np.log10(max(heaviest / _RAIN_LEVELS[-2], 1.0)))
        return Shading(_RAIN_LEVELS * 10.0**decades, ListedColormap(blues), "max")
    values = np.concatenate([frame.values[np.isfinite(frame.values)] for frame in frames])
    low, high = (values.min(), values.max()) if values.size else (0.0, 0.0)
    margin = 1.0e-5 * max(abs(low), abs(high)) or 0.01
    locator = MaxNLocator(16, steps=[1, 2, 2.5, 4, 5, 10])
    levels = np.asarray(locator.tick_values(low - margin * (low != 0.0), high + margin))
    if name in PRESSURES:
        middle = float(np.median(values))
    elif -low > 0.02 * high > 0.0 or (low < high <= 0.0 < -low and not record_of(name).sign):
        middle = 0.0
    else:
        return Shading(levels, colormaps["viridis"])
    # A contour at the background value would only trace noise.
    is_kept = np.abs(levels - middle) > 0.2 * (levels[1] - levels[0])
    is_kept[[0, -1]] = True
    levels = levels[is_kept]
    bands = 0.5 * (levels[:-1] + levels[1:]) - middle
    reach = max(np.abs(bands).max(), margin)
    return Shading(levels, ListedColormap(colormaps["RdBu_r"](0.5 + 0.48 * bands / reach)))


def _contours(panel: Axes, x: Any, y: Any, values: np.ndarray, shading: Shading) -> None:
    style = {"cmap": shading.colors, "norm": shading.norm, "extend": shading.extend}
    panel.contourf(x, y, np.ma.masked_invalid(values), shading.levels, **style)


def draw_map(panel: Axes, field: xr.DataArray, shading: Shading) -> None:
    """Shade a field with the dimensions (y, x)."""
    _contours(panel, field["x"], field["y"], field.values, shading)


def draw_isolines(panel: Axes, field: xr.DataArray, shading: Shading) -> None:
    """Trace the levels of `shading` on a map."""
    panel.contour(field["x"], field["y"], field, shading.levels, colors="0.2", linewidths=0.4)


def draw_section(panel: Axes, field: xr.DataArray, shading: Shading) -> None:
    """Shade a field with the dimensions (vertical, y) or (vertical, x)."""
    vertical, along = map(str, field.dims)
    height = field["reference_pressure" if "reference_pressure" in field.coords else vertical]
    _contours(panel, field[along], height, field.values, shading)
    label = "pressure (hPa)" if height.attrs.get("units") == "hPa" else vertical
    panel.set(ylim=(height.max(), height.min()), ylabel=label)
