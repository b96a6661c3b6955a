"""The drift of Jablonowski and Williamson's steady jets, which an exact model would not move."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import xarray as xr
from matplotlib.figure import Figure

from outpace.driver import Model
from validation.convergence import order
from validation.experiments import DAY, example, history, on_lat_lon, rms
from validation.report import Check, Report, Results, significant

SIZES = (12, 24, 36)
DAYS = 9


def drift(size: int, days: int = DAYS) -> xr.Dataset:
    """Each day's change since the start: a map for surface pressure, and a norm for the wind."""
    steps = {"dt_atmos": 86400 // size, "n_split": 6}
    model = example("steady_state", nx_tile=size, nz=26, days=days, **steps)
    start = model.to_dataset("ps", "ua", "va")

    def measure(model: Model) -> xr.Dataset:
        now = model.to_dataset("ps", "ua", "va", "delp")
        square = (now.ua - start.ua) ** 2 + (now.va - start.va) ** 2
        column = (square * now.delp).sum("level", skipna=False) / now.delp.sum("level")
        return xr.Dataset({"pressure": now.ps - start.ps, "wind": rms(column**0.5)})

    return history(model, DAY, measure)


RUNS = {f"C{size}": partial(drift, size) for size in SIZES}


def _norms(runs: Sequence[xr.Dataset]) -> dict[str, np.ndarray]:
    """Root-mean-square changes, by run and day."""
    return {
        "surface pressure (Pa)": np.array([rms(run.pressure) for run in runs]),
        "wind (m/s)": np.array([run.wind for run in runs]),
    }


def checks(runs: Sequence[xr.Dataset]) -> list[Check]:
    """Of runs from coarse to fine. The order is that of day 1, before the jets amplify errors."""
    sizes, found = [run.nx_tile for run in runs], []
    for name, norm in _norms(runs).items():
        ratio = (norm[1:, 1:] / norm[:-1, 1:]).max()
        found.append(Check(f"{name}: order on day 1", order(sizes, norm[:, 1]), 1.7))
        found.append(Check(f"{name}: largest ratio to the next coarser grid", ratio, most=1.0))
    return found


def report(results: Results) -> Report:
    runs = [results[f"C{size}"] for size in SIZES]
    figure = Figure((11, 3.2), layout="constrained")
    *panels, imprint = figure.subplots(1, 3, width_ratios=(2, 2, 3))
    table = [["root-mean-square change", "day", *(f"C{size}" for size in SIZES), "order"]]
    for panel, (name, norm) in zip(panels, _norms(runs).items(), strict=True):
        panel.semilogy(range(1, DAYS + 1), norm[:, 1:].T, label=[f"C{size}" for size in SIZES])
        panel.set(title=f"change of {name}", xlabel="day")
        for day in (1, 5, DAYS):
            changes = map(significant, norm[:, day])
            table.append([name, str(day), *changes, f"{order(SIZES, norm[:, day]):.2f}"])
    panels[0].legend(fontsize="small")

    change = on_lat_lon(runs[-1].pressure.isel(seconds=-1))
    reach = float(abs(change).max())
    levels = np.linspace(-reach, reach, 12)
    shading = imprint.contourf(change.lon, change.lat, change, levels, cmap="RdBu_r")
    figure.colorbar(shading, label="Pa", format="%.0f")
    imprint.set(title=f"surface pressure, C{SIZES[-1]}, day {DAYS}", xlabel="°E", ylabel="°N")
    return Report(figure, checks(runs), table)
