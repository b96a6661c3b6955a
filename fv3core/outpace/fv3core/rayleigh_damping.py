"""Rayleigh damping of the top layers once per time step (FV3's `Rayleigh_Super`)."""

import numpy as np
from gt4py.cartesian.gtscript import PARALLEL, computation, interval, sqrt

from outpace.dsl import CELLS, X_FACES, Y_FACES, Array, Field, Profile, stencil
from outpace.fv3core.grid import Grid
from outpace.fv3core.options import DynamicsOptions
from outpace.fv3core.state import State
from outpace.fv3core.winds import LatLonWinds
from outpace.util.physical_constants import CP_DRY, CV_DRY, R_DRY

_SECONDS_PER_DAY = 86400.0
_SCALE_SPEED = 70.0  # m/s; at this speed, the drag on a plane has the rate of the linear one


@stencil
def _damp(wind: Field, rate: Profile) -> None:
    with computation(PARALLEL), interval(...):
        wind = wind / (1.0 + rate)


@stencil
def _relax(wind: Field, reference: Field, rate: Profile) -> None:
    with computation(PARALLEL), interval(...):
        wind = (wind + rate * reference) / (1.0 + rate)


@stencil
def _heat(
    temperature: Field, eastward: Field, northward: Field, upward: Field, warming: Profile
) -> None:
    with computation(PARALLEL), interval(...):
        temperature += warming * (eastward * eastward + northward * northward + upward * upward)


@stencil
def _drag_cells(
    temperature: Field,
    height_thickness: Field,
    eastward: Field,
    northward: Field,
    upward: Field,
    drag: Field,
    rate: Profile,
    capacity: Profile,
) -> None:
    """Quadratic drag, of which the heat expands the layer. Fortran FV3: `Rayleigh_Friction`."""
    with computation(PARALLEL), interval(...):
        squared_speed = eastward * eastward + northward * northward + upward * upward
        drag = rate * sqrt(squared_speed) / _SCALE_SPEED
        kept = 1.0 / (1.0 + drag)
        heated = temperature + 0.5 * squared_speed * (1.0 - kept * kept) / capacity
        height_thickness *= heated / temperature
        temperature = heated
        upward *= kept


@stencil
def _drag_faces(wind: Field, drag: Field) -> None:
    from __externals__ import x, y

    with computation(PARALLEL), interval(...):
        wind = wind / (1.0 + 0.5 * (drag[x, y, 0] + drag))


class SlowRayleighDamping:
    """Implicit damping above `rf_cutoff`, the alternative to `rf_fast`.

    An idealised case relaxes towards its initial wind. Any other relaxes towards rest, and the
    kinetic energy that it loses becomes heat. On a plane, that drag grows with the speed.
    """

    def __init__(self, grid: Grid, options: DynamicsOptions, dt: float) -> None:
        self._space = space = grid.space
        self._ideal_case = options.is_ideal_case
        pressure = grid.vertical.layer_pressure(options.p_ref)
        self._layers = int(np.count_nonzero(pressure < options.rf_cutoff))
        height = np.log(options.rf_cutoff / pressure[: self._layers])
        shape = np.sin(0.5 * np.pi * height / np.log(options.rf_cutoff / grid.vertical.ptop)) ** 2
        rate = np.zeros(space.nz)
        rate[: self._layers] = abs(dt) / (options.tau * _SECONDS_PER_DAY) * shape
        self._rate = space.profile(rate)
        capacity = np.full(space.nz, CV_DRY)
        if options.hydrostatic:
            capacity = CP_DRY - R_DRY * grid.vertical.ptop / pressure
        self._capacity = space.profile(capacity)
        self._warming = space.profile(0.5 * (1.0 - 1.0 / (1.0 + rate) ** 2) / capacity)
        self._lat_lon_winds = LatLonWinds(grid, order=2)

    def __call__(self, state: State) -> None:
        """Damp the winds of `state`, whose temperature must be the actual one."""
        if self._layers == 0:
            return
        cells, x_faces, y_faces = (on.levels(0, self._layers) for on in (CELLS, X_FACES, Y_FACES))
        if self._ideal_case:
            if state.initial_x_wind is None or state.initial_y_wind is None:
                raise ValueError(
                    "is_ideal_case without rf_fast damps towards the initial wind; "
                    "allocate the state with ideal_case=True"
                )
            _relax(state.x_wind, state.initial_x_wind, self._rate, on=y_faces)
            _relax(state.y_wind, state.initial_y_wind, self._rate, on=x_faces)
            _damp(state.vertical_wind, self._rate, on=cells)
        elif self._space.decomposition.has_edges:
            _heat(state.temperature, *self._cell_wind(state), self._warming, on=cells)
            _damp(state.x_wind, self._rate, on=y_faces)
            _damp(state.y_wind, self._rate, on=x_faces)
            _damp(state.vertical_wind, self._rate, on=cells)
        else:
            drag, air = self._space.scratch(CELLS), (state.temperature, state.height_thickness)
            _drag_cells(*air, *self._cell_wind(state), drag, self._rate, self._capacity, on=CELLS)
            self._space.exchange(drag, width=1)
            _drag_faces(state.x_wind, drag, on=y_faces, x=0, y=-1)
            _drag_faces(state.y_wind, drag, on=x_faces, x=-1, y=0)

    def _cell_wind(self, state: State) -> tuple[Array, Array, Array]:
        eastward, northward = self._space.scratch(CELLS), self._space.scratch(CELLS)
        self._lat_lon_winds(state.x_wind, state.y_wind, eastward, northward)
        return eastward, northward, state.vertical_wind
