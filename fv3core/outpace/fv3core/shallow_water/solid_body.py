"""Transport alone, by a flow that turns as a solid body about the planet's axis."""

from collections.abc import Sequence

import numpy as np

from outpace.dsl import AXES, CELLS, Array, Pair, Parameter, faces
from outpace.fv3core.acoustics.d_grid import Flow
from outpace.fv3core.grid import Grid
from outpace.fv3core.grid.sphere import Values, towards_tilted_pole
from outpace.fv3core.grid.window import shifted
from outpace.fv3core.initial.williamson import TURN
from outpace.fv3core.options import DynamicsOptions
from outpace.fv3core.state import State
from outpace.fv3core.transport import Transport
from outpace.fv3core.transport.continuity import advance_mass


class SolidBodyFlow:
    """Carries the thickness and the tracers once around in twelve days. The wind is not used.

    The area that crosses a face is the difference of a stream function between its ends, so the
    flow has no divergence at all. Tracers can therefore move as the thickness does, and need no
    mass, of which there may be none. Fortran FV3: `d_sw` for `test_case` 1.
    """

    def __init__(self, grid: Grid, options: DynamicsOptions, dt: float) -> None:
        self._grid = grid
        self._steps = options.k_split * options.n_split
        self._mass_transport = Transport(grid, options.hord_dp)
        self._tracer_transport = Transport(grid, options.hord_tr)
        self._flow = _flow(grid, dt / self._steps)

    def __call__(self, state: State, tracers: Sequence[Array], day: Parameter | float) -> None:
        """Advance the thickness and `tracers` by one time step."""
        space = self._grid.space
        moved = [(state.pressure_thickness, self._mass_transport)]
        moved += [(tracer, self._tracer_transport) for tracer in tracers]
        for _ in space.repeat(self._steps):
            space.exchange(state.pressure_thickness, *tracers)
            for q, transport in moved:
                advance_mass(q, *transport(q, *self._flow), q, self._grid.inverse_area, on=CELLS)


def _flow(grid: Grid, dt: float) -> Flow:
    metrics, radius = grid.metrics, grid.planet.radius
    north = towards_tilted_pole(metrics.corner_lon, metrics.corner_lat, metrics.axis_tilt)
    stream = 2.0 * np.pi * radius**2 * dt / TURN * north
    courant, swept_area = [], []
    for number, axis in enumerate(AXES):
        area = (1 - 2 * number) * (shifted(stream, 1 - number, 1) - stream)
        inverse_width = metrics.inverse_cell_width[axis]
        upwind = np.where(area > 0.0, shifted(inverse_width, number, -1), inverse_width)
        with np.errstate(all="ignore"):  # beyond the cube's corners, where nothing reads it
            fraction = area * upwind / (metrics.face_length[axis] * metrics.face_sin[axis])
        courant.append(_one_layer(grid, number, fraction))
        swept_area.append(_one_layer(grid, number, area))
    return Flow(Pair(*courant), Pair(*swept_area))


def _one_layer(grid: Grid, axis_number: int, values: Values) -> Array:
    array = grid.space.array(faces(AXES[axis_number]))
    array.data[..., 0] = values
    return array
