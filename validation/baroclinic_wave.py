"""The dry wave of Jablonowski and Williamson (2006) on day 9, beside the Fortran's."""

from functools import partial

import numpy as np
import xarray as xr
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from validation.experiments import DATA, DAY, area_mean, example, history, on_lat_lon, rms
from validation.report import Check, Report, Results


def grow() -> xr.Dataset:
    """Daily surface pressure, with the settings of the Fortran's run."""
    model = example("dry_wave", nx_tile=48, nz=32, days=9, dt_atmos=1800, n_split=8)
    return history(model, DAY, lambda model: model.to_dataset("ps"))


RUNS = {"C48": grow}


def report(results: Results) -> Report:
    daily, fortran = results["C48"].ps / 100.0, xr.load_dataset(DATA / "fortran_wave.nc") / 100.0
    ours = daily.isel(seconds=-1)
    theirs = ours.copy(data=fortran.ps.values)
    difference = ours - theirs

    figure = Figure((8, 6), layout="constrained")
    reach = float(abs(difference).max())
    for panel, (title, field) in zip(
        figure.subplots(3, sharex=True),
        {"Outpace": ours, "Fortran": theirs, "Outpace less Fortran": difference}.items(),
        strict=True,
    ):
        shown = on_lat_lon(field).sel(lat=slice(15, 85), lon=slice(100, 300))
        contours = partial(panel.contourf, shown.lon, shown.lat, shown)
        if field is difference:
            shading = contours(np.linspace(-reach, reach, 12), cmap="PuOr")
        else:
            shading = contours(np.arange(942.5, 1025.0, 5.0), cmap="RdBu_r", vmin=950, vmax=1050)
        figure.colorbar(shading, label="hPa", ticks=MaxNLocator(5))
        panel.set(title=f"{title}: surface pressure on day 9", ylabel="°N")
    panel.set_xlabel("°E")

    table = [["day 9, hPa", "lowest", "highest", "root-mean-square departure from the mean"]]
    for name, field in (("Outpace", ours), ("Fortran", theirs)):
        figures = field.min(), field.max(), rms(field - area_mean(field))
        table.append([name, *(f"{float(value):.3f}" for value in figures)])
    lowest = daily.min(daily.area.dims).values
    checks = [
        Check("root-mean-square difference on day 9 (hPa)", float(rms(difference)), most=0.02),
        Check("largest difference on day 9 (hPa)", reach, most=0.5),
        Check(
            "largest difference of a day's lowest pressure (hPa)",
            np.abs(lowest - fortran.ps_min.values).max(),
            most=0.2,
        ),
    ]
    return Report(figure, checks, table)
