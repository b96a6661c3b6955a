"""Solid-body transport over four corners of the cube, and along the two edges between them.

This is test 1 of Williamson et al. (1992) with the axis at 45 degrees, run by the model's own
tracer transport. Each of two levels carries one shape once around the sphere.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np
import xarray as xr
from matplotlib.figure import Figure
from scipy.spatial.transform import Rotation

from outpace.dsl import AXES, CELLS, Array, Pair, Space, faces
from outpace.fv3core import DynamicsOptions, Grid, Sampler, built_in_levels, cubed_sphere
from outpace.fv3core.grid import sphere
from outpace.fv3core.transport.tracers import TracerTransport
from outpace.util import Decomposition
from outpace.util.planet import EARTH
from validation.convergence import draw_slope, order
from validation.report import Check, Report, Results

SIZES = (24, 48, 96)
SCHEMES = (5, -5, 6, 8, 10)
SHAPES = ("Gaussian hill", "cosine bell")
DEFAULT_SCHEME = DynamicsOptions().hord_tr

_AXIS = np.array([0.0, -1.0, 1.0]) / np.sqrt(2.0)
_START = np.array([1.0, 0.0, 0.0])  # The centre of a tile.
_BELL_RADIUS = 1.0 / 3.0  # radians
_STEPS_PER_CELL = 12  # In one turn, for each cell along a tile: a Courant number near 0.5.
_SAMPLES = 24


def revolve(size: int, scheme: int) -> xr.Dataset:
    """The relative errors during one turn on the grid C`size`, with `hord_tr` = `scheme`."""
    space = Space(Decomposition(size), len(SHAPES), threads=1)
    metrics = cubed_sphere(space.decomposition, shift_fac=0.0)
    grid = Grid(space, metrics, built_in_levels(space.nz, "resampled"))
    sampler = Sampler(grid)
    steps = _STEPS_PER_CELL * size
    swept_area, courant = _rotation(grid, 2.0 * np.pi / steps)
    transport = TracerTransport(grid, DynamicsOptions(hord_tr=scheme))
    tracer, thickness = space.array(CELLS), space.array(CELLS)

    def step() -> None:
        space.fill(thickness, 1.0, on=CELLS)
        transport([tracer], thickness, swept_area, courant)

    program = space.record(step)
    area = metrics.area[:, 3:-4, 3:-4, None]
    tracer.view[:] = sampler.cell_mean(partial(_shapes, 0.0))
    turns, samples = np.linspace(0.0, 1.0, _SAMPLES + 1), []
    for turn in turns:
        for _ in range(steps // _SAMPLES if turn else 0):
            program()
        exact = sampler.cell_mean(partial(_shapes, turn))
        samples.append(_measure(tracer.view[:], exact, area))
    return xr.concat(samples, "turn").assign_coords(turn=turns, shape=list(SHAPES))


def _shapes(turn: float, lon: np.ndarray, lat: np.ndarray) -> np.ndarray:
    """The exact solution after this fraction of a turn."""
    center = Rotation.from_rotvec(2.0 * np.pi * turn * _AXIS).apply(_START)
    angle = sphere.distance(sphere.from_lon_lat(lon, lat), center.reshape(3, 1, 1, 1, 1))
    hill = np.exp(-20.0 * np.sin(0.5 * angle) ** 2)
    bell = 0.5 + 0.5 * np.cos(np.pi * np.minimum(angle / _BELL_RADIUS, 1.0))
    return np.concatenate([hill, bell], axis=-1)


def _rotation(grid: Grid, angle: float) -> tuple[Pair[Array], Pair[Array]]:
    """The areas that a step sweeps through the faces, and their Courant numbers.

    The areas are differences of a stream function, so the flow has no divergence at all.
    """
    space, metrics = grid.space, grid.metrics
    corners = sphere.from_lon_lat(metrics.corner_lon, metrics.corner_lat)
    stream = angle * EARTH.radius**2 * sphere.dot(corners, _AXIS)
    areas, courants = (Pair(*(space.array(faces(axis)) for axis in AXES)) for _ in range(2))
    for axis, across, along, sign in zip(AXES, (1, 2), (2, 1), (1.0, -1.0), strict=True):
        swept = sign * (np.roll(stream, -1, along) - stream)
        width = metrics.cell_width[axis]
        upwind_width = np.where(
            swept > 0.0,
            np.roll(width * metrics.high_side_sin[axis], 1, across),
            width * metrics.low_side_sin[axis],
        )
        courant = swept / (upwind_width * metrics.face_length[axis])
        areas[axis].data[..., : space.nz] = swept[..., None]
        courants[axis].data[..., : space.nz] = courant[..., None]
    return areas, courants


def _measure(tracer: np.ndarray, exact: np.ndarray, area: np.ndarray) -> xr.Dataset:
    cells = (0, 1, 2)

    def total(values: np.ndarray) -> np.ndarray:
        return np.array([np.sum(level) for level in np.moveaxis(values * area, -1, 0)])

    error = np.abs(tracer - exact)
    measures = {
        "l1": total(error) / total(exact),
        "l2": np.sqrt(total(error**2) / total(exact**2)),
        "linf": error.max(cells) / exact.max(cells),
        "mass": total(tracer),
        "minimum": tracer.min(cells),
    }
    return xr.Dataset({name: ("shape", values) for name, values in measures.items()})


def _name(size: int, scheme: int) -> str:
    return f"C{size} hord {scheme}"


RUNS = {_name(size, scheme): partial(revolve, size, scheme) for scheme in SCHEMES for size in SIZES}


def checks(scheme: int, sizes: Sequence[int], runs: Sequence[xr.Dataset]) -> list[Check]:
    """Of one scheme. The error is the largest of the turn, since not moving ends without any."""
    series = xr.concat(runs, "size")
    error = series.l2.sel(shape=SHAPES[0]).max("turn", skipna=False)
    mass_change = abs(series.mass / series.mass[:, 0] - 1.0).values.max()
    return [
        Check(f"`hord_tr` {scheme}: order of the hill's largest l2", order(sizes, error), 1.8),
        Check(f"`hord_tr` {scheme}: relative change of mass", mass_change, most=1e-13, digits=1),
    ]


def report(results: Results) -> Report:
    by_scheme = {scheme: [results[_name(size, scheme)] for size in SIZES] for scheme in SCHEMES}
    figure = Figure((11, 3.4), layout="constrained")
    *panels, course = figure.subplots(1, 3)
    table = [["shape", "`hord_tr`", *(f"l2, C{size}" for size in SIZES)]]
    table[0] += ["order in l1", "in l2", "in l∞", f"undershoot, C{SIZES[-1]}"]
    for panel, shape in zip(panels, SHAPES, strict=True):
        for scheme, runs in by_scheme.items():
            end = xr.concat(runs, "size").sel(shape=shape, turn=1.0)
            panel.plot(SIZES, end.l2, "o-", label=f"hord_tr {scheme}")
            errors = (f"{error:.1e}" for error in end.l2.values)
            orders = (f"{order(SIZES, end[norm]):.2f}" for norm in ("l1", "l2", "linf"))
            undershoot = f"{max(0.0, -float(end.minimum[-1])):.4f}"
            table.append([shape, str(scheme), *errors, *orders, undershoot])
        draw_slope(panel, SIZES, 1.5 * float(end.l2[0]), 2)
        panel.set(title=f"{shape}, after one turn", xlabel="cells along a tile", ylabel="l2 error")

    for size, run in zip(SIZES, by_scheme[DEFAULT_SCHEME], strict=True):
        course.semilogy(run.turn[1:], run.l2.sel(shape=SHAPES[0])[1:], label=f"C{size}")
    corner = np.arctan(np.sqrt(2.0)) / (2.0 * np.pi)
    for turn in (corner, 0.5 - corner, 0.5 + corner, 1.0 - corner):
        course.axvline(turn, color="gray", linewidth=0.5)
    course.set(title=f"{SHAPES[0]}, hord_tr {DEFAULT_SCHEME}", ylabel="l2 error")
    course.set_xlabel("turns (lines: over a corner)")
    course.legend(fontsize="small")
    found = [check for scheme, runs in by_scheme.items() for check in checks(scheme, SIZES, runs)]
    return Report(figure, found, table)
