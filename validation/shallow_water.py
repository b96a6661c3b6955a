"""Cases 1, 2 and 5 of Williamson et al. (1992), with their error norms."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import xarray as xr
from matplotlib.figure import Figure

from outpace.driver import Model
from outpace.util.planet import EARTH
from validation.convergence import draw_slope, order
from validation.experiments import DAY, area_mean, example, history, on_lat_lon
from validation.report import Check, Report, Results

NORMS = ("l1", "l2", "l∞")


class Experiment(NamedTuple):
    """A case, with the least orders that its errors in l2 and l∞ must have."""

    case: str
    days: int
    axis_tilt: float
    sizes: tuple[int, ...]
    least_orders: tuple[float, float]


#: By Williamson's numbers. A tilt of 45 degrees takes the flow over the cube's corners.
EXPERIMENTS = {
    1: Experiment("cosine_bell", 12, 0.25 * np.pi, (24, 48, 96), (1.8, 1.3)),
    2: Experiment("geostrophic_flow", 5, 0.25 * np.pi, (24, 48, 96), (1.7, 0.9)),
    5: Experiment("isolated_mountain", 15, 0.0, (12, 24, 32), (1.5, 0.9)),
}

#: Case 5 has no exact solution. The cells of this grid lie within those of the others.
REFERENCE_SIZE = 96
ENERGY_SIZE = 48


def run(number: int, size: int, days: int | None = None) -> xr.Dataset:
    """The height of the surface, and the means of depth and energy, at the start and the end."""
    experiment = EXPERIMENTS[number]
    days = days or experiment.days
    model = example(
        "shallow_water",
        initialization=experiment.case,
        nx_tile=size,
        days=days,
        dt_atmos=DAY / size,
        n_split=6,
        axis_tilt=experiment.axis_tilt,
        shift_fac=0,
        output="null",
    )

    def measure(model: Model) -> xr.Dataset:
        now = model.to_dataset("delp", "phis", "ua", "va").isel(level=0, drop=True)
        energy = now.delp * (0.5 * (now.ua**2 + now.va**2 + now.delp) + now.phis)
        height = (now.delp + now.phis) / EARTH.gravity
        return xr.Dataset(
            {"height": height, "mass": area_mean(now.delp), "energy": area_mean(energy)}
        )

    return history(model, days * DAY, measure)


RUNS = {
    f"case {number}, C{size}": partial(run, number, size)
    for number, experiment in EXPERIMENTS.items()
    for size in (*experiment.sizes, *[ENERGY_SIZE, REFERENCE_SIZE] * (number == 5))
}


def truth(result: xr.Dataset, reference: xr.Dataset | None) -> xr.DataArray:
    """The right height at the end: that at the start, or the cell means of a finer run."""
    start = result.height.isel(seconds=0, drop=True)
    if reference is None:
        return start
    ratio = reference.nx_tile // result.nx_tile
    fine = reference.height.isel(seconds=-1)
    volume, area = (
        values.reset_coords(drop=True).coarsen(x=ratio, y=ratio).sum()
        for values in (fine * fine.area, fine.area)
    )
    return start.copy(data=(volume / area).transpose(*start.dims).values)


def errors(results: Sequence[xr.Dataset], reference: xr.Dataset | None = None) -> np.ndarray:
    """The normalised errors of the height, by run and norm (their equations 82 to 84)."""
    found = []
    for result in results:
        right = truth(result, reference)
        error = abs(result.height.isel(seconds=-1, drop=True) - right)
        l1, l2 = ((area_mean(error**p) / area_mean(abs(right) ** p)) ** (1.0 / p) for p in (1, 2))
        found.append([float(l1), float(l2), np.max(error.values) / np.max(abs(right.values))])
    return np.array(found)


def checks(
    number: int, results: Sequence[xr.Dataset], reference: xr.Dataset | None = None
) -> list[Check]:
    """Of runs from coarse to fine."""
    sizes, norms = [result.nx_tile for result in results], errors(results, reference)
    found = [
        Check(f"case {number}: order in {name}", order(sizes, norm), least)
        for name, norm, least in zip(
            NORMS[1:], norms.T[1:], EXPERIMENTS[number].least_orders, strict=True
        )
    ]
    lost = np.max([_change(result.mass) for result in results])
    return [*found, Check(f"case {number}: relative change of mass", lost, most=1e-13, digits=1)]


def _change(total: xr.DataArray) -> float:
    return abs(float(total[-1] / total[0]) - 1.0)


def report(results: Results) -> Report:
    figure = Figure((11, 5.4), layout="constrained")
    table = [["case", "norm", "grids", "coarse", "middle", "fine", "order"]]
    found = []
    for (number, experiment), panel, picture in zip(
        EXPERIMENTS.items(), *figure.subplots(2, 3), strict=True
    ):
        sizes = experiment.sizes
        runs = [results[f"case {number}, C{size}"] for size in sizes]
        reference = results[f"case 5, C{REFERENCE_SIZE}"] if number == 5 else None
        norms = errors(runs, reference)
        found += checks(number, runs, reference)
        for name, norm in zip(NORMS, norms.T, strict=True):
            grids, values = ", ".join(f"C{n}" for n in sizes), (f"{e:.2e}" for e in norm)
            table.append([str(number), name, grids, *values, f"{order(sizes, norm):.2f}"])
        panel.plot(sizes, norms, "o-", label=NORMS)
        draw_slope(panel, sizes, 0.5 * norms[0].min(), 2)
        panel.set(title=f"case {number}, day {experiment.days}", xlabel="cells along a side")

        error = on_lat_lon(runs[-1].height.isel(seconds=-1) - truth(runs[-1], reference), 2.0)
        levels = np.linspace(-1.0, 1.0, 12) * float(abs(error).max())
        shading = picture.contourf(error.lon, error.lat, error, levels, cmap="RdBu_r")
        figure.colorbar(shading, label="m", format="%.2g")
        picture.set(title=f"error of the height, C{sizes[-1]}", xlabel="°E", ylabel="°N")
    sizes = EXPERIMENTS[5].sizes
    lost = [_change(results[f"case 5, C{size}"].energy) for size in (*sizes, ENERGY_SIZE)]
    changes = (f"{change:.2e}" for change in lost[:-1])
    table.append(["5", "energy", grids, *changes, f"{order(sizes, lost[:-1]):.2f}"])
    what = f"case 5: relative change of energy, C{ENERGY_SIZE}"
    found.append(Check(what, lost[-1], most=1e-4, digits=2))
    return Report(figure, found, table)
