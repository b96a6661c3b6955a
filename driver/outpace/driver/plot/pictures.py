"""Maps, zonal means, sections and time series, still or animated."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from outpace.driver.errors import InputError, writing
from outpace.driver.model.variables import hint, record_of
from outpace.driver.plot import panels
from outpace.driver.plot.regions import GLOBE, Region
from outpace.driver.plot.stored import Stored, open_outputs, vertical_of

_PRECIPITATION = ("precipitation_rate", "accumulated_precipitation")
_FORMATS = (".png", ".pdf", ".svg", ".jpg", ".jpeg", ".gif")
_MOST_FRAMES = 200
_FRAME_MILLISECONDS, _LAST_FRAME_MILLISECONDS = 200, 1500

#: A figure, and a function that draws one of its frames into it.
Animation = tuple[Figure, Callable[[int], None]]


class _View(NamedTuple):
    """What a picture shows of some output."""

    stored: Stored
    region: Region
    times: Sequence[int]
    level: float | None

    def layer(self, name: str, time: int) -> xr.DataArray:
        """With the dimensions (y, x)."""
        field = _on_level(_read(self.stored, name, time), self.level)
        return self.stored.on_map(field, self.region)

    def volume(self, name: str, time: int) -> xr.DataArray:
        """With its vertical dimension too, unless it has just one level or one is chosen."""
        field = _read(self.stored, name, time)
        vertical = vertical_of(field)
        if self.level is not None or vertical is None or field.sizes[vertical] == 1:
            field = _on_level(field, self.level)
        return self.stored.on_map(field, self.region)

    def title(self, frame: int) -> str:
        return f"{self.stored.title}, {self.stored.times[self.times[frame]]}"


def draw(
    output: Path,
    name: str | None,
    kind: str,
    picture: Path,
    time: int,
    level: float | None,
    region: str | None,
) -> None:
    """Draw a `map`, a `zonal` mean, a `section` or a `series` of `output`, into `picture`."""
    suffix = picture.suffix.lower()
    if suffix not in _FORMATS:
        raise InputError(f"--to {picture}: should end in one of {', '.join(_FORMATS)}")
    if suffix == ".gif" and kind == "series":
        raise InputError(f"--to {picture}: a time series has nothing to animate; use .png")
    if region is not None and kind == "series":
        raise InputError(f"--region {region}: a time series is of the whole grid")
    stored, names = _choose(output, name)
    count = len(stored.times)
    if not -count <= time < count:
        raise InputError(f"--time {time}: {stored.path} holds {count} times, counted from 0")
    times = range(0, count, -(-count // _MOST_FRAMES)) if suffix == ".gif" else [time]
    if kind == "series":
        figure = _series(stored, names, level)
    else:
        usual = stored.whole if kind == "zonal" else stored.focus
        view = _View(stored, usual if region is None else stored.whole.part(region), times, level)
        if kind == "map":
            figure, show = _maps(view, names, may_crop=region is None and usual == GLOBE)
        else:
            figure, show = _profiles(view, names, _zonal_means if kind == "zonal" else _sections)
        show(0)
    with writing(picture):
        picture.parent.mkdir(parents=True, exist_ok=True)
        if suffix == ".gif":
            _save_animation(figure, show, len(times), picture)
        else:
            figure.savefig(picture, dpi=130)


def _choose(output: Path, name: str | None) -> tuple[Stored, list[str]]:
    """The first output that has the variable; without one, pressure and precipitation."""
    outputs = [stored for stored in open_outputs(output) if stored.times]
    if not outputs:
        raise InputError(f"{output}: holds no output; give a file or folder that a run wrote")
    if name is None:
        for stored in outputs:
            if pressure := [n for n in panels.PRESSURES if n in stored.names]:
                return stored, pressure[-1:] + [n for n in _PRECIPITATION if n in stored.names][:1]
    held = {held: record_of(held) for stored in outputs for held in stored.names}
    name = name or next((n for n in held if not held[n].is_staggered), "u")
    if name not in held:  # it may be stored under another of its names
        name = next((n for n, v in held.items() if name in (v.name, *v.aliases)), name)
    if name not in held:
        near = hint(name, held) or f"; it has {', '.join(held)}"
        raise InputError(f"{output}: has no variable {name}{near}")
    return next(stored for stored in outputs if name in stored.names), [name]


def _read(stored: Stored, name: str, index: int) -> xr.DataArray:
    field = stored.read(name, index)
    if {"x_interface", "y_interface"} & {*field.dims}:
        raise InputError(
            f"{name} follows the axes of each tile, so makes no picture; draw ua or va"
        )
    return panels.in_shown_units(field)


def _on_level(field: xr.DataArray, level: float | None) -> xr.DataArray:
    """A variable on the chosen level, or else on its lowest."""
    vertical = vertical_of(field)
    if vertical is None:
        if level is not None:
            raise InputError(f"--level {level:g}: {field.name} has no levels")
        return field
    levels = field[vertical].values.tolist()
    if level is not None and level not in levels:
        listed = ", ".join(f"{v:g}" for v in levels) if len(levels) < 12 else None
        listed = listed or f"{levels[0]:g} to {levels[-1]:g}"
        raise InputError(f"--level {level:g}: {field.name} is stored on {listed}")
    position = -1 if level is None else levels.index(level)
    place = f"at {levels[position]:g} hPa" if vertical == "plev" else None
    place = place or f"on {vertical} {levels[position]:g}"
    return field.isel({vertical: position}).assign_attrs(title=f"{field.title} {place}")


def _panels(size: tuple[float, float], rows: int) -> tuple[Figure, list[Axes]]:
    figure = Figure(size, layout="compressed")
    return figure, list(figure.subplots(rows, squeeze=False)[:, 0])


def _clear(panel: Axes) -> None:
    for artist in [*panel.collections, *panel.lines]:
        artist.remove()


def _maps(view: _View, names: list[str], *, may_crop: bool) -> Animation:
    """With pressure first, every map has its isobars."""
    frames = [[view.layer(name, time) for time in view.times] for name in names]
    shadings = [panels.shading_of(fields, is_map=True) for fields in frames]
    region = view.region
    if may_crop and len(names) > 1 and _is_quiet_in_the_south(frames[0][-1]):
        region = region._replace(south=0.0)
    width = min(11.25, 6.0 / region.aspect)
    size = max(width + 1.75, 6.5), 0.6 + len(names) * (0.65 + width * region.aspect)
    figure, axes = _panels(size, len(names))
    for panel, fields, shading in zip(axes, frames, shadings, strict=True):
        shading.add_colorbar(panel, fields[0].units)
        isobars = ", with isobars" if panel is not axes[0] else ""
        panel.set_title(fields[0].title + isobars, loc="left")

    def show(frame: int) -> None:
        figure.suptitle(view.title(frame), fontsize=14)
        for panel, fields, shading in zip(axes, frames, shadings, strict=True):
            _clear(panel)
            panels.draw_map(panel, fields[frame], shading)
            if names[0] in panels.PRESSURES:
                panels.draw_isolines(panel, frames[0][frame], shadings[0])
            region.frame_map(panel)

    return figure, show


def _is_quiet_in_the_south(pressure: xr.DataArray) -> bool:
    south, north = (pressure.where(sign * pressure.y > 0).std("x").max() for sign in (-1, 1))
    return bool(south < 0.25 * north)


def _zonal_means(view: _View, name: str) -> list[xr.DataArray]:
    kind = "mean along x" if view.region.is_plane else "zonal mean"
    fields = (view.region.inside(view.volume(name, time)) for time in view.times)
    return [f.mean("x", keep_attrs=True).assign_attrs(title=f"{f.title}, {kind}") for f in fields]


def _sections(view: _View, name: str) -> list[xr.DataArray]:
    """From west to east, through the point that in the end lies furthest from its level's mean."""
    last = view.volume(name, view.times[-1])
    departure = abs(last - last.mean(("y", "x"))).fillna(0.0)
    row = np.unravel_index(departure.values.argmax(), departure.shape)[-2]
    place = view.region.position("y", last["y"].values[row])
    fields = (view.volume(name, time).isel(y=row).copy() for time in view.times)
    return [field.assign_attrs(title=f"{field.title}, along {place}") for field in fields]


def _profiles(
    view: _View, names: list[str], reduce: Callable[[_View, str], list[xr.DataArray]]
) -> Animation:
    """Fields reduced to one horizontal axis: shaded against height, or a curve for one level."""
    frames = [reduce(view, name) for name in names]
    shadings = [panels.shading_of(fields, is_map=False) for fields in frames]
    figure, axes = _panels((9, 2.2 + 2.8 * len(names)), len(names))
    for panel, fields, shading in zip(axes, frames, shadings, strict=True):
        panel.set_title(fields[0].title, loc="left")
        if fields[0].ndim == 2:
            shading.add_colorbar(panel, fields[0].units)
        else:
            panel.set(ylim=shading.levels[[0, -1]], ylabel=fields[0].units)
            panel.ticklabel_format(axis="y", useOffset=False)

    def show(frame: int) -> None:
        figure.suptitle(view.title(frame), fontsize=14)
        for panel, fields, shading in zip(axes, frames, shadings, strict=True):
            _clear(panel)
            field = fields[frame]
            along = str(field.dims[-1])
            if field.ndim == 2:
                panels.draw_section(panel, field, shading)
            else:
                panel.plot(field[along], field, color="C0")
            view.region.frame_axis(panel, along)

    return figure, show


def global_figures(stored: Stored, field: xr.DataArray) -> tuple[float, float, float]:
    """The maximum, the mean by area and the minimum, over the cells that have a value."""
    is_there = np.isfinite(field.values)
    if not is_there.any():
        return np.nan, np.nan, np.nan
    values, area = field.values[is_there], stored.grid["area"].values[is_there]
    return values.max(), np.average(values, weights=area), values.min()


def _series(stored: Stored, names: list[str], level: float | None) -> Figure:
    figure, axes = _panels((9, 1.5 + 2.8 * len(names)), len(names))
    figure.suptitle(stored.title, fontsize=14)
    hours = np.array([(time - stored.times[0]).total_seconds() for time in stored.times]) / 3600.0
    unit, elapsed = ("days", hours / 24.0) if hours[-1] > 48.0 else ("hours", hours)
    for panel, name in zip(axes, names, strict=True):
        figures = []
        for index in range(len(hours)):
            field = _on_level(_read(stored, name, index), level)
            figures.append(global_figures(stored, field))
        styles = {"maximum": "C3", "global mean": "0.1", "minimum": "C0"}
        for values, (label, color) in zip(np.transpose(figures), styles.items(), strict=True):
            panel.plot(elapsed, values, ".-" if len(hours) < 60 else "-", color=color, label=label)
        panel.set_title(field.title, loc="left")
        panel.set(ylabel=field.units)
        panel.ticklabel_format(axis="y", useOffset=False)
        panel.grid(color="0.5", linewidth=0.3, linestyle=":")
    axes[-1].set_xlabel(f"{unit} since {stored.times[0]}")
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure


def _save_animation(figure: Figure, show: Callable[[int], None], count: int, path: Path) -> None:
    figure.set_dpi(80)
    canvas, images = FigureCanvasAgg(figure), []
    for frame in range(count):
        show(frame)
        canvas.draw()
        figure.set_layout_engine("none")  # the first frame's layout holds, so that nothing jitters
        images.append(Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB").quantize())
    durations = [_FRAME_MILLISECONDS] * (count - 1) + [_LAST_FRAME_MILLISECONDS]
    images[0].save(path, save_all=True, append_images=images[1:], duration=durations, loop=0)
