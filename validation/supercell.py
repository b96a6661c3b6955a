"""The splitting storm of Weisman and Klemp (1982): its updraught and its rain."""

import numpy as np
import xarray as xr
from matplotlib.figure import Figure

from outpace.driver import Model
from validation.budgets import mass_checks, totals
from validation.experiments import HOUR, MINUTE, example, history
from validation.report import Check, Report, Results

_MID_LEVEL = 500.0  # hPa
_SHOWN_MINUTES = (40, 80, 120)


def _measure(model: Model) -> xr.Dataset:
    now = model.to_dataset("w", "precipitation_rate", "accumulated_precipitation").isel(tile=0)
    middle = int(np.abs(now.reference_pressure.values - _MID_LEVEL).argmin())
    return totals(model).assign(
        updraught=now.w.max(),
        mid_level_wind=now.w.isel(level=middle, drop=True),
        rain_rate=now.precipitation_rate * HOUR,
        rain=now.accumulated_precipitation,
    )


def storm() -> xr.Dataset:
    return history(example("supercell", hours=2), 5.0 * MINUTE, _measure)


RUNS = {"storm": storm}


def report(results: Results) -> Report:
    run = results["storm"]
    run = run.assign_coords(x=run.x / 1e3, y=run.y / 1e3, minute=run.seconds / MINUTE)
    run = run.swap_dims(seconds="minute")
    heaviest = run.rain_rate.max(("x", "y"))

    figure = Figure((11, 5.8), layout="constrained")
    maps, (rise, fall, total) = figure.subplots(2, 3)
    for panel, minute in zip(maps, _SHOWN_MINUTES, strict=True):
        now, levels = run.sel(minute=minute), (1, 2, 5, 10, 20, 50, 100, 200)
        shading = panel.contourf(run.x, run.y, now.rain_rate, levels, cmap="YlGnBu", norm="log")
        panel.contour(run.x, run.y, now.mid_level_wind, (5, 15, 25), colors="red", linewidths=0.8)
        panel.set(title=f"{minute} min", xlabel="km", aspect="equal")
    maps[0].text(3, 3, f"w at {_MID_LEVEL:.0f} hPa: 5, 15, 25 m/s", color="red")
    figure.colorbar(shading, label="precipitation (mm/h)", ticks=levels, format="%g")
    rise.plot(run.minute, run.updraught)
    rise.set(title="strongest updraught (m/s)", xlabel="minutes")
    fall.plot(run.minute, heaviest)
    fall.set(title="heaviest precipitation (mm/h)", xlabel="minutes")
    shading = total.contourf(run.x, run.y, run.rain[-1], levels[:-1], cmap="YlGnBu", norm="log")
    figure.colorbar(shading, label="mm", ticks=levels[:-1], format="%g")
    total.set(title="precipitation in two hours", xlabel="km", aspect="equal")

    by_row = run.mid_level_wind[-1].max("x")
    middle = run.y.size // 2  # The bubble's row, about which the flow is symmetric.
    right, left = by_row[1:middle], by_row[middle + 1 :]
    checks = [
        Check("strongest updraught (m/s)", float(run.updraught.max()), 25.0, 60.0),
        Check("updraught after two hours (m/s)", float(run.updraught[-1]), 15.0),
        Check("first rain of 1 mm/h (min)", float((heaviest > 1.0).idxmax()), 15.0, 45.0, 2),
        Check("heaviest precipitation (mm/h)", float(heaviest.max()), 30.0, 300.0),
        Check("largest total (mm)", float(run.rain[-1].max()), 10.0, 150.0),
        Check("distance between the two storms (km)", float(left.idxmax() - right.idxmax()), 20.0),
        Check(
            "left storm's updraught over the right's", float(left.max() / right.max()), 0.8, 1.25
        ),
        *mass_checks("budget", run),
    ]
    return Report(figure, checks)
