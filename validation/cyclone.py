"""The deepening of the tropical cyclone of Reed and Jablonowski (2011), on a stretched grid."""

import numpy as np
import xarray as xr
from matplotlib.figure import Figure

from outpace.driver import Model
from outpace.fv3core.grid import sphere
from outpace.util.planet import EARTH
from validation.experiments import CUBE, DAY, HOUR, example, history
from validation.report import Check, Report, Results

DAYS = 6

_RING, _CORE, _OUTERMOST = 50.0, 200.0, 800.0  # km


def _measure(model: Model) -> xr.Dataset:
    now = model.to_dataset("ps", "ua", "va", "precipitation_rate")
    speed = np.hypot(now.ua, now.va).isel(level=-1, drop=True)
    return xr.Dataset({"ps": now.ps, "speed": speed, "rain_rate": now.precipitation_rate * HOUR})


def deepen() -> xr.Dataset:
    """The surface every three hours, and the whole atmosphere at the end."""
    model = example("tropical_cyclone", days=DAYS)
    series = history(model, 3.0 * HOUR, _measure)
    return series.assign(model.to_dataset("ua", "va", "pt").drop_vars("time"))


RUNS = {"cyclone": deepen}


def _around(run: xr.Dataset, lon: float, lat: float) -> xr.Dataset:
    """The final wind about that point, and the warming relative to the outermost ring, by ring."""
    center = sphere.from_lon_lat(*np.radians([[lon], [lat]]))
    position = np.radians(run.lon.values.ravel()), np.radians(run.lat.values.ravel())
    points, (east, north) = sphere.from_lon_lat(*position), sphere.east_and_north(*position)
    angle = sphere.distance(points, center)
    radius = EARTH.radius / 1e3 * angle
    anticlockwise = sphere.cross(center, points) / np.maximum(np.sin(angle), 1e-9)
    cells = run[["ua", "va", "pt"]].stack(cell=CUBE)
    wind = cells.ua * sphere.dot(anticlockwise, east) + cells.va * sphere.dot(anticlockwise, north)
    ring = xr.DataArray(np.round(radius / _RING) * _RING, dims="cell", name="radius")
    rings = xr.Dataset({"wind": wind, "warming": cells.pt}).groupby(ring).mean()
    rings = rings.sel(radius=slice(0.0, _OUTERMOST)).transpose("level", "radius")
    return rings.assign(warming=rings.warming - rings.warming[:, -1])


def structure_checks(rings: xr.Dataset) -> list[Check]:
    """That the wind is strong low down and near the centre, under a warm core that weakens it."""
    pressure, core = rings.reference_pressure, rings.sel(radius=slice(0.0, _CORE))
    low = float(core.wind.where(pressure > 850.0).max())
    high = float(core.wind.where((pressure > 100.0) & (pressure < 200.0)).max())
    warming = rings.warming.isel(radius=0).where((pressure > 200.0) & (pressure < 600.0))
    return [
        Check(f"cyclonic wind below 850 hPa, within {_CORE:.0f} km (m/s)", low, 33.0, 90.0),
        Check("share of that wind which is left above 200 hPa", high / low, most=0.75),
        Check("warming of the centre between 600 and 200 hPa (K)", float(warming.max()), 4.0, 25.0),
    ]


def report(results: Results) -> Report:
    run = results["cyclone"]
    days = run.seconds / DAY
    track = run.ps.isel(run.ps.argmin(CUBE)) / 100.0
    wind = run.speed.max(CUBE)
    lon, lat = float(track.lon[-1]), float(track.lat[-1])
    rings = _around(run, lon, lat)

    figure = Figure((11, 6.4), layout="constrained")
    (pressure, speed), (chart, section) = figure.subplots(2, 2, height_ratios=(2, 3))
    pressure.plot(days, track)
    pressure.set(title="lowest surface pressure (hPa)", xlabel="day")
    speed.plot(days, wind)
    speed.set(title="strongest wind in the lowest layer (m/s)", xlabel="day")

    last = run[["ps", "rain_rate"]].isel(seconds=-1).stack(cell=CUBE)
    last = last.where((abs(last.lon - lon) < 25.0) & (abs(last.lat - lat) < 25.0), drop=True)
    levels = (0.2, 0.5, 1, 2, 5, 10, 20, 50)
    rain = last.rain_rate.clip(min=0.01)
    shading = chart.tricontourf(last.lon, last.lat, rain, levels, cmap="YlGnBu", norm="log")
    figure.colorbar(shading, label="precipitation (mm/h)", ticks=levels, format="%g")
    isobars = np.arange(900, 1011, 10)
    chart.tricontour(last.lon, last.lat, last.ps / 100.0, isobars, colors="k", linewidths=0.5)
    chart.plot(track.lon, track.lat, "r.-", markevery=8, linewidth=0.8)
    chart.set(title=f"track, and isobars on day {DAYS}", xlabel="°E", ylabel="°N")
    chart.set(xlim=(165, 185), ylim=(8, 25), xticks=range(165, 186, 5), aspect="equal")

    grid = rings.radius, rings.reference_pressure
    shading = section.contourf(*grid, rings.wind, np.arange(-52.5, 53.0, 5.0), cmap="RdBu_r")
    figure.colorbar(shading, label="cyclonic wind (m/s)", ticks=range(-50, 51, 25))
    section.contour(*grid, rings.warming, range(2, 30, 2), colors="k", linewidths=0.6).clabel()
    section.set(title=f"mean around the centre on day {DAYS}; lines: warming (K)", ylim=(1000, 50))
    section.set(xlabel="radius (km)", ylabel="hPa")

    shown = range(DAYS + 1)
    table = [["day", *map(str, shown)]]
    for name, series in (("lowest pressure (hPa)", track), ("lowest layer's wind (m/s)", wind)):
        table.append([name, *(f"{float(series.sel(seconds=day * DAY)):.1f}" for day in shown)])
    checks = [
        Check("deepening (hPa)", float(track[0] - track.min()), 20.0, 110.0),
        *structure_checks(rings),
        Check("drift to the north (°)", lat - float(track.lat[0]), 5.0, 25.0),
        Check("drift to the west (°)", float(track.lon[0]) - lon, 3.0, 20.0),
    ]
    return Report(figure, checks, table)
