"""A linear inertia-gravity wave that travels diagonally across the periodic f-plane.

The whole dynamical core runs for one period of the wave in `normal_mode.py`, and is compared with
it.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np
import xarray as xr
from matplotlib.figure import Figure

from outpace.dsl import Space
from outpace.fv3core import (
    Atmosphere,
    DynamicalCore,
    DynamicsOptions,
    Grid,
    Sampler,
    State,
    initialize,
)
from outpace.fv3core.grid import VerticalGrid, periodic_plane
from outpace.util import Decomposition
from outpace.util.mesh.topology import PERIODIC_PLANE
from outpace.util.planet import EARTH
from validation.convergence import draw_slope, order
from validation.normal_mode import (
    DEPTH,
    SURFACE_PRESSURE,
    TEMPERATURE,
    NormalMode,
    resting_pressure,
)
from validation.report import Check, Report, Results

_LATITUDE = 45.0
_CORIOLIS = 2.0 * EARTH.rotation_rate * np.sin(np.radians(_LATITUDE))

#: Vertical acceleration slows the short wave by a tenth; rotation speeds up the long one by 40 %.
WAVES = {
    "short": NormalMode(40e3, _CORIOLIS, hydrostatic=False),
    "long": NormalMode(4000e3, _CORIOLIS, hydrostatic=False),
    "hydrostatic": NormalMode(4000e3, _CORIOLIS, hydrostatic=True),
}
SIZES = (12, 24, 36)

#: The time steps in a period on each of those grids. In the second series, sound crosses up to 0.4
#: of a cell in an acoustic step.
SERIES = {"step ∝ spacing²": (16, 64, 144), "step ∝ spacing": (16, 32, 48)}
#: The same for a series on the middle grid alone.
HALVED_STEPS = (32, 64, 128)

_AMPLITUDE = 0.1  # m
_SAMPLES = 4
_ACOUSTIC_STEPS = 8


def propagate(mode: NormalMode, size: int, steps: int) -> xr.Dataset:
    """One period in `steps` time steps, on `size` x `size` cells and half as many layers.

    The errors are relative l2 norms, and the largest of the four quarters of the period.
    """
    spacing, period = np.sqrt(2.0) * mode.wavelength / size, 2.0 * np.pi / mode.frequency
    decomposition = Decomposition(size, ny_tile=size, topology=PERIODIC_PLANE)
    space = Space(decomposition, size // 2, threads=1)
    grid = Grid(
        space, periodic_plane(decomposition, spacing, spacing, _LATITUDE), _levels(space.nz)
    )
    options = _options(mode)
    state = State.zeros(space, ["sphum"])
    initialize(state, grid, options, partial(solution, mode, 0.0))
    core = DynamicalCore(grid, options, state.tracers, period / steps)
    step = space.record(lambda: core(state))

    samples = []
    for sample in range(1, _SAMPLES + 1):
        for _ in range(steps // _SAMPLES):
            step()
        exact = solution(mode, sample * period / _SAMPLES, grid)
        wind = np.stack([state.x_wind.view[:][0, :, :-1], state.y_wind.view[:][0, :-1]])
        x_wind, y_wind = np.asarray(exact.x_wind), np.asarray(exact.y_wind)
        exact_wind = np.stack([x_wind[0, :, :-1], y_wind[0, :-1]])
        warming = state.temperature.view[:][0] - TEMPERATURE
        exact_warming = np.add(exact.temperature, exact.warming)[0] - TEMPERATURE
        samples.append([_error(wind, exact_wind), _error(warming, exact_warming)])
    return xr.Dataset(
        {
            "error": ("variable", np.max(samples, axis=0)),
            "warming": (("x", "height"), warming[:, 0]),
            "exact_warming": (("x", "height"), exact_warming[:, 0]),
        },
        {
            "variable": ["wind", "temperature"],
            "x": (np.arange(size) + 0.5) * spacing,
            "height": _heights(space.nz),
        },
    )


def _error(values: np.ndarray, exact: np.ndarray) -> float:
    return float(np.linalg.norm(values - exact) / np.linalg.norm(exact))


def _options(mode: NormalMode) -> DynamicsOptions:
    """The defaults of a dry run on the plane, without the damping near the top."""
    return DynamicsOptions(
        hydrostatic=mode.hydrostatic,
        n_split=_ACOUSTIC_STEPS,
        nwat=0,
        adiabatic=True,
        use_cond=False,
        moist_kappa=False,
        n_sponge=-1,
        tau=0.0,
        d4_bg=0.12,
    )


def _levels(nz: int) -> VerticalGrid:
    """Sigma layers of equal depth."""
    pressure = resting_pressure(np.linspace(DEPTH, 0.0, nz + 1))
    bk = (pressure - pressure[0]) / (SURFACE_PRESSURE - pressure[0])
    return VerticalGrid(pressure[0] * (1.0 - bk), bk)


def _heights(nz: int) -> np.ndarray:
    return DEPTH * (1.0 - (np.arange(nz) + 0.5) / nz)


def solution(mode: NormalMode, time: float, grid: Grid) -> Atmosphere:
    """The mode on the grid.

    At rest the wind, the temperature and the non-hydrostatic pressure are uniform. So to first
    order, a model layer has the same departures from them as the parcels that rest in it.
    """
    sampler, height = Sampler(grid), _heights(grid.space.nz)

    def wave(amplitude: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        phase = mode.wavenumber * (x + y) / np.sqrt(2.0) - mode.frequency * time
        return _AMPLITUDE * (amplitude * np.exp(1j * phase)).real

    def in_cells(amplitude: np.ndarray) -> np.ndarray:
        return sampler.cell_mean(partial(wave, amplitude))

    along, left = mode.wind(height)
    x_wind, y_wind = sampler.d_grid_wind(
        partial(wave, (along - left) / np.sqrt(2.0)), partial(wave, (along + left) / np.sqrt(2.0))
    )
    # Warming at constant volume supplies the pressure in excess of the hydrostatic one.
    excess = (mode.pressure(height) - mode.weight_above(height)) / resting_pressure(height)
    return Atmosphere(
        surface_pressure=SURFACE_PRESSURE + in_cells(mode.weight_above(np.zeros(1))),
        temperature=TEMPERATURE + in_cells(mode.temperature(height) - TEMPERATURE * excess),
        warming=in_cells(TEMPERATURE * excess),
        x_wind=x_wind,
        y_wind=y_wind,
        vertical_wind=in_cells(mode.vertical_wind(height)),
    )


def _name(wave: str, size: int, steps: int) -> str:
    return f"{wave} {size} cells {steps} steps"


_RESOLUTIONS = {pair for steps in SERIES.values() for pair in zip(SIZES, steps, strict=True)}
_RESOLUTIONS |= {(SIZES[1], steps) for steps in HALVED_STEPS}
RUNS = {
    _name(wave, size, steps): partial(propagate, mode, size, steps)
    for wave, mode in WAVES.items()
    for size, steps in sorted(_RESOLUTIONS)
}


def order_in_space(wave: str, runs: Sequence[xr.Dataset]) -> Check:
    """From runs whose time step goes with the square of the spacing."""
    sizes, errors = [run.x.size for run in runs], xr.concat([run.error for run in runs], "size")
    least = np.min([order(sizes, error) for error in errors.values.T])
    return Check(f"{wave} wave: order in space, of wind or temperature if lower", least, 1.8)


def order_in_time(wave: str, runs: Sequence[xr.Dataset]) -> Check:
    """From the differences between three runs on one grid, each with half the step of the last."""
    changes = np.linalg.norm(np.diff([run.warming.values.ravel() for run in runs], axis=0), axis=1)
    return Check(f"{wave} wave: order in time", order((1, 2), changes), 0.9)


def report(results: Results) -> Report:
    figure = Figure((11, 3.4), layout="constrained")
    section, *panels = figure.subplots(1, 3)
    table = [["wave", "refinement", *(f"{size} cells" for size in SIZES), "order"]]
    checks = []
    for wave in WAVES:
        for panel, (series, all_steps) in zip(panels, SERIES.items(), strict=True):
            runs = [results[_name(wave, *pair)] for pair in zip(SIZES, all_steps, strict=True)]
            errors = [float(run.error.sel(variable="wind")) for run in runs]
            panel.plot(SIZES, errors, "x--" if wave == "hydrostatic" else "o-", label=wave)
            panel.set(title=series, xlabel="cells along a side", ylabel="l2 error of the wind")
            slope = order(SIZES, errors)
            table.append([wave, series, *(f"{error:.4f}" for error in errors), f"{slope:.2f}"])
            if panel is panels[0]:
                checks.append(order_in_space(wave, runs))
        halved = [results[_name(wave, SIZES[1], steps)] for steps in HALVED_STEPS]
        checks.append(order_in_time(wave, halved))
    for panel in panels:
        draw_slope(panel, SIZES, 0.08, 2)

    run = results[_name("short", SIZES[1], HALVED_STEPS[1])]
    x, height, levels = run.x / 1e3, run.height / 1e3, np.linspace(-2.2, 2.2, 12)
    shading = section.contourf(x, height, 1e3 * run.warming.T, levels, cmap="RdBu_r")
    section.contour(x, height, 1e3 * run.exact_warming.T, levels, colors="k", linewidths=0.7)
    figure.colorbar(shading, label="temperature change (mK)")
    section.set(title=f"short wave, {SIZES[1]} cells; lines: exact", xlabel="km", ylabel="km")
    return Report(figure, checks, table)
