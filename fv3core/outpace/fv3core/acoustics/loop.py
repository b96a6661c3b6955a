"""The acoustic steps between two vertical remaps."""

from typing import NamedTuple

from outpace.dsl import AXES, CELLS, Array, Domain, Pair, across, faces
from outpace.fv3core.acoustics.c_grid import CGridStep
from outpace.fv3core.acoustics.d_grid import DGridStep
from outpace.fv3core.acoustics.heating import DissipativeHeating, heated_layers
from outpace.fv3core.acoustics.heights import (
    AdvectedHeights,
    CGridHeights,
    DGridHeights,
    stack_layers,
)
from outpace.fv3core.acoustics.omega import PressureVelocity
from outpace.fv3core.acoustics.pressure import hydrostatic_exner
from outpace.fv3core.acoustics.pressure_gradient import (
    CGridPressureGradient,
    DGridPressureGradient,
)
from outpace.fv3core.acoustics.rayleigh import RayleighDamping
from outpace.fv3core.acoustics.vertical_solver import Column, VerticalSolver
from outpace.fv3core.grid import Grid
from outpace.fv3core.options import DynamicsOptions


class Air(NamedTuple):
    """The fields that the acoustic steps advance, in layers that move with the flow."""

    wind: Pair[Array]
    """On the D grid, in m/s (`u`, `v`)."""
    vertical_wind: Array
    """In m/s (`w`)."""
    pressure_thickness: Array
    """In Pa (`delp`)."""
    height_thickness: Array
    """In m, negative (`delz`)."""
    potential_temperature: Array
    """Density temperature over pressure to the power of kappa (`pt`)."""
    condensate: Array | None = None
    """Mass fraction of all condensate (`q_con`), if its weight counts."""
    kappa: Array | None = None
    """Gas constant over heat capacity (`cappa`), if not that of dry air. It is not changed."""


class AcousticResult(NamedTuple):
    """What tracer transport and the remap need to know of the acoustic steps."""

    mass_flux: Pair[Array]
    """Pressure thickness times area that crossed each face, in Pa m2 (`mfx`, `mfy`)."""
    courant: Pair[Array]
    """Sum of the steps' Courant numbers (`cx`, `cy`)."""
    surface_vertical_wind: Array
    """Vertical wind of the flow over the terrain, in m/s (`ws`)."""


class _Sums(NamedTuple):
    mass_flux: Pair[Array]
    courant: Pair[Array]
    heat: Array | None


class AcousticLoop:
    """Takes `n_split` forward-backward steps of the non-hydrostatic dynamics.

    A step goes half way on the C grid to find time-centred winds, and with those all the way on the
    D grid. Each of the two moves the air within its layers, solves for the vertical motion of the
    layers, and then applies the new pressure.
    Fortran FV3: `dyn_core`.
    """

    def __init__(self, grid: Grid, options: DynamicsOptions) -> None:
        if options.n_split < 1:
            raise ValueError("n_split is 0: choose it first, with `options.with_acoustic_steps`")
        if grid.space.nz < 3:
            raise ValueError(f"the dynamics need at least 3 layers, but npz is {grid.space.nz}")
        self._space = grid.space
        self._steps = options.n_split
        self._top_pressure = grid.vertical.ptop
        self._releases_heat = options.d_con > 1.0e-5

        self._c_grid_step = CGridStep(grid, with_divergence=options.nord > 0)
        self._c_grid_heights = CGridHeights(grid)
        self._c_grid_gradient = CGridPressureGradient(grid)
        self._d_grid_step = DGridStep(grid, options)
        self._d_grid_heights = DGridHeights(grid, options)
        self._d_grid_gradient = DGridPressureGradient(grid)
        self._solver = VerticalSolver(
            grid, implicitness=options.a_imp, least_fraction=options.p_fac
        )
        self._pressure_velocity = PressureVelocity(grid)
        damped = options.rf_fast and options.tau > 0.0
        self._rayleigh = RayleighDamping(grid, options) if damped else None
        heated = heated_layers(options, grid.space.nz) > 0
        self._heating = DissipativeHeating(grid, options) if heated else None

    def __call__(
        self, air: Air, surface_geopotential: Array, dt: float, *, omega: Array | None = None
    ) -> AcousticResult:
        """Advances `air` by `dt`, and diagnoses the pressure velocity `omega` if it is given.

        Only `surface_geopotential` needs a halo. On return, the pressure thickness has one.
        """
        space, step = self._space, dt / self._steps
        sums = self._zeroed_sums()
        height = space.scratch(CELLS.interfaces)
        stack_layers(air.height_thickness, surface_geopotential, height, on=CELLS.interfaces)
        self._exchange(air.wind, air.vertical_wind, height, *_column(air))

        for _ in space.repeat(self._steps - 1):
            self._step(air, height, surface_geopotential, sums, step, last=False)
        if omega is not None:
            pressure = self._pressure_velocity.pressure(air.pressure_thickness)
        cell_wind, surface_wind = self._step(
            air, height, surface_geopotential, sums, step, last=True
        )
        if omega is not None:
            self._pressure_velocity(pressure, air.pressure_thickness, cell_wind, omega, step)

        if self._heating and sums.heat is not None:
            self._heating(sums.heat, _column(air), air.height_thickness, dt)
        return AcousticResult(sums.mass_flux, sums.courant, surface_wind)

    def _step(
        self, air: Air, height: Array, terrain: Array, sums: _Sums, dt: float, *, last: bool
    ) -> tuple[Pair[Array], Array]:
        """Returns the cells' wind before the step, and the surface vertical wind during it."""
        space = self._space
        cell_wind, heights = self._move_within_layers(air, height, terrain, sums, dt)

        # The heights carry the state from step to step, so only the last one stores the depths.
        depths = air.height_thickness if last else space.scratch(CELLS)
        excess = self._solver.full_step(
            _column(air), air.vertical_wind, heights, terrain, depths, dt
        )
        if self._rayleigh:
            self._rayleigh.damp_vertical_wind(air.vertical_wind, dt)
        for_next_step = (air.vertical_wind, air.potential_temperature, air.condensate)
        self._exchange(air.pressure_thickness, height, excess, *(() if last else for_next_step))

        exner = space.scratch(CELLS.interfaces)
        hydrostatic_exner(
            air.pressure_thickness, exner, self._top_pressure, on=CELLS.grow(2).interfaces
        )
        self._d_grid_gradient(air.wind, air.pressure_thickness, exner, excess, height, dt)
        if self._rayleigh:
            self._rayleigh.damp_wind(air.wind, dt)
        if last:
            # Two tiles each hold the winds of their common edge, which round-off would part.
            space.synchronize(*air.wind)
        else:
            space.exchange(air.wind)
        return cell_wind, heights.surface_vertical_wind

    def _move_within_layers(
        self, air: Air, height: Array, terrain: Array, sums: _Sums, dt: float
    ) -> tuple[Pair[Array], AdvectedHeights]:
        """Advects everything, and leaves the D-grid wind multiplied by the face lengths."""
        c_grid_wind, cell_wind, divergence = self._time_centered_wind(air, height, terrain, dt)
        self._exchange(c_grid_wind, divergence)
        flow = self._d_grid_step(
            thickness=air.pressure_thickness,
            potential_temperature=air.potential_temperature,
            vertical_wind=air.vertical_wind,
            condensate=air.condensate,
            wind=air.wind,
            c_grid_wind=c_grid_wind,
            cell_wind=cell_wind,
            divergence=divergence,
            mass_flux_sum=sums.mass_flux,
            courant_sum=sums.courant,
            heat_source=sums.heat,
            dt=dt,
        )
        return cell_wind, self._d_grid_heights(height, terrain, flow.courant, flow.swept_area, dt)

    def _time_centered_wind(
        self, air: Air, height: Array, terrain: Array, dt: float
    ) -> tuple[Pair[Array], Pair[Array], Array | None]:
        """The C-grid wind after `dt` / 2, with the cells' wind and the divergence before it."""
        dt = 0.5 * dt
        half = self._c_grid_step(
            air.wind, air.pressure_thickness, air.potential_temperature, air.vertical_wind, dt
        )
        heights = self._c_grid_heights(height, terrain, half.swept_area, dt)
        column = Column(
            half.pressure_thickness, half.potential_temperature, air.condensate, air.kappa
        )
        pressure = self._solver.half_step(column, half.vertical_wind, heights, terrain, dt)
        self._c_grid_gradient(half.wind, half.pressure_thickness, pressure, heights.height, dt)
        return half.wind, half.cell_wind, half.divergence

    def _zeroed_sums(self) -> _Sums:
        def zeros(on: Domain) -> Array:
            array = self._space.scratch(on)
            self._space.fill(array, 0.0, on=on)
            return array

        return _Sums(
            mass_flux=Pair(*(zeros(faces(axis)) for axis in AXES)),
            courant=Pair(*(zeros(faces(axis).grow_along(across(axis), 3)) for axis in AXES)),
            heat=zeros(CELLS) if self._releases_heat else None,
        )

    def _exchange(self, *fields: Array | Pair[Array] | None) -> None:
        self._space.exchange(*(field for field in fields if field is not None))


def _column(air: Air) -> Column:
    return Column(air.pressure_thickness, air.potential_temperature, air.condensate, air.kappa)
