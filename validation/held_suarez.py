"""The zonal-mean climate under the forcing of Held and Suarez (1994)."""

import numpy as np
import xarray as xr
from matplotlib.figure import Figure

from outpace.driver import Model
from outpace.driver.io.output.regrid import Regridder
from validation.experiments import DATA, DAY, example, history
from validation.report import Check, Report, Results, significant

SIZE = 32
DAYS, SPIN_UP_DAYS = 400, 100


def climate() -> xr.Dataset:
    """Daily zonal means on the model's layers, and the fluxes by departures from them."""
    model = example(
        "held_suarez",
        nx_tile=SIZE,
        nz=20,
        eta_file=DATA / "equal_sigma_layers.txt",
        dt_atmos=2700,
        n_split=6,
        precision=32,
        days=DAYS,
    )
    cells = model.to_dataset("ps")
    regrid = Regridder(cells.lon.values, cells.lat.values, 2.0)

    def measure(model: Model) -> xr.Dataset:
        now = model.to_dataset("ua", "va", "pt", "pressure")
        fields = xr.Dataset(
            {name: (("level", "lat", "lon"), regrid(now[name].values)) for name in now},
            {"lat": regrid.lat},
        )
        mean = fields.mean("lon")
        eddy = fields - mean
        fluxes = xr.Dataset({"momentum_flux": eddy.ua * eddy.va, "heat_flux": eddy.pt * eddy.va})
        return mean.merge(fluxes.mean("lon")).astype(np.float32)

    return history(model, DAY, measure)


RUNS = {f"C{SIZE}": climate}


def _peak(values: xr.DataArray, position: xr.DataArray) -> tuple[float, float]:
    """The place and the height of the parabola through the largest value and its neighbours."""
    top = int(np.clip(values.values.argmax(), 1, values.size - 2))
    near = slice(top - 1, top + 2)
    parabola = np.polynomial.Polynomial.fit(position[near], values[near], 2)
    (place,) = parabola.deriv().roots()
    return float(place), float(parabola(place))


def _features(hemisphere: xr.Dataset) -> list[Check]:
    """Of a time mean whose latitudes and fluxes count towards the pole."""
    wind, lat = hemisphere.ua, hemisphere.lat
    level, row = np.unravel_index(wind.values.argmax(), wind.shape)
    latitude, speed = _peak(wind[level], lat)
    pressure, _ = _peak(wind[:, row], hemisphere.pressure[:, row] / 100.0)
    momentum, heat = (float(hemisphere[name].max()) for name in ("momentum_flux", "heat_flux"))
    return [
        Check("speed of the jet (m/s)", speed, 27.0, 36.0),
        Check("its latitude (°)", latitude, 38.0, 50.0),
        Check("its pressure (hPa)", pressure, 200.0, 300.0),
        Check("westerlies in the lowest layer (m/s)", float(wind[-1].max()), 5.0, 11.0),
        Check("easterlies in the lowest layer (m/s)", -float(wind[-1].min()), 5.0, 11.0),
        Check("poleward eddy flux of momentum (m²/s²)", momentum, 50.0, 95.0),
        Check("poleward eddy flux of heat (K m/s)", heat, 15.0, 28.0),
    ]


def report(results: Results) -> Report:
    daily = results[f"C{SIZE}"]
    mean = daily.where(daily.seconds > SPIN_UP_DAYS * DAY, drop=True).mean("seconds")
    north, south = mean.sel(lat=slice(0, None)), mean.sel(lat=slice(0, None, -1))
    south = south.assign(momentum_flux=-south.momentum_flux, heat_flux=-south.heat_flux)
    south = south.assign_coords(lat=north.lat)
    table = [["", "north", "south"]]
    table += [
        [ours.what, significant(ours.value), significant(theirs.value)]
        for ours, theirs in zip(_features(north), _features(south), strict=True)
    ]

    figure = Figure((11, 8), layout="constrained")
    panels = figure.subplot_mosaic("ab;cd;ee", height_ratios=(3, 3, 2))
    sections = (
        ("ua", "eastward wind (m/s)", np.arange(-34, 35, 4), "RdBu_r"),
        ("pt", "temperature (K)", np.arange(180, 316, 10), "viridis"),
        (
            "momentum_flux",
            "northward eddy flux of momentum (m²/s²)",
            np.arange(-95, 96, 10),
            "PuOr",
        ),
        ("heat_flux", "northward eddy flux of heat (K m/s)", np.arange(-26, 27, 4), "PuOr"),
    )
    lat = mean.lat.broadcast_like(mean.pressure)
    for key, (name, title, levels, colors) in zip("abcd", sections, strict=True):
        grid = lat, mean.pressure / 100.0, mean[name], levels
        figure.colorbar(panels[key].contourf(*grid, cmap=colors, extend="both"))
        panels[key].contour(*grid, colors="k", linewidths=0.3)
        panels[key].set(title=title, ylim=(1000, 0), xticks=range(-90, 91, 30), ylabel="hPa")
    for name, side in (("north", daily.lat > 0), ("south", daily.lat < 0)):
        strongest = daily.ua.where(side).max(("level", "lat"))
        panels["e"].plot(daily.seconds / DAY, strongest, label=name, linewidth=0.8)
    panels["e"].axvspan(0, SPIN_UP_DAYS, color="0.9", label="left out")
    panels["e"].set(title="strongest zonal-mean wind (m/s)", xlabel="day", xlim=(0, DAYS))
    panels["e"].legend(fontsize="small", ncols=3)
    return Report(figure, _features(0.5 * (north + south)), table)
