"""The acoustic steps between two vertical remaps."""

from typing import NamedTuple

from outpace.dsl import AXES, CELLS, Array, Domain, Pair, across, faces
from outpace.fv3core.acoustics.air import Air, exchange
from outpace.fv3core.acoustics.c_grid import CGridStep
from outpace.fv3core.acoustics.d_grid import DGridStep
from outpace.fv3core.acoustics.external_mode import ExternalModeDamping
from outpace.fv3core.acoustics.heating import DissipativeHeating, heated_layers
from outpace.fv3core.acoustics.hydrostatic import HydrostaticColumns
from outpace.fv3core.acoustics.non_hydrostatic import NonHydrostaticColumns
from outpace.fv3core.acoustics.omega import PressureVelocity
from outpace.fv3core.acoustics.rayleigh import RayleighDamping
from outpace.fv3core.acoustics.thin_layers import ThinLayerFiller
from outpace.fv3core.grid import Grid
from outpace.fv3core.options import DynamicsOptions


class AcousticResult(NamedTuple):
    """What tracer transport and the remap need to know of the acoustic steps."""

    mass_flux: Pair[Array]
    """Pressure thickness times area that crossed each face, in Pa m2 (`mfx`, `mfy`)."""
    courant: Pair[Array]
    """Sum of the steps' Courant numbers (`cx`, `cy`)."""
    surface_vertical_wind: Array | None
    """Vertical wind of the flow over the terrain, in m/s (`ws`); None if hydrostatic."""


class _Sums(NamedTuple):
    mass_flux: Pair[Array]
    courant: Pair[Array]
    heat: Array | None


class AcousticLoop:
    """Takes `n_split` forward-backward steps.

    A step goes half way on the C grid to find time-centred winds, and with those all the way on the
    D grid. Each of the two moves the air within its layers, finds the new heights of the
    layers, and then applies the new pressure. Fortran FV3: `dyn_core`.
    """

    def __init__(self, grid: Grid, options: DynamicsOptions) -> None:
        if options.n_split < 1:
            raise ValueError("n_split is 0: choose it first, with `options.with_acoustic_steps`")
        if grid.space.nz < 3:
            raise ValueError(f"the dynamics need at least 3 layers, but npz is {grid.space.nz}")
        self._space = grid.space
        self._steps = options.n_split
        self._hydrostatic = options.hydrostatic
        self._releases_heat = options.d_con > 1.0e-5

        self._c_grid_step = CGridStep(
            grid,
            with_divergence=options.nord > 0 or options.damps_external_mode,
            hydrostatic=options.hydrostatic,
        )
        self._d_grid_step = DGridStep(grid, options)
        damped = options.rf_fast and options.has_rayleigh_damping
        self._rayleigh = RayleighDamping(grid, options) if damped else None
        self._columns = (
            HydrostaticColumns(grid)
            if options.hydrostatic
            else NonHydrostaticColumns(grid, options, self._rayleigh)
        )
        self._fill_thin_layers = None
        if options.fill_dp:
            self._fill_thin_layers = ThinLayerFiller(grid, hydrostatic=options.hydrostatic)
        self._external_mode = None
        if options.damps_external_mode:
            self._external_mode = ExternalModeDamping(grid, options.d_ext)
        self._pressure_velocity = PressureVelocity(grid)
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
        self._columns.begin(air, surface_geopotential, height)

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
            self._heating(sums.heat, air.column, air.height_thickness, dt)
        return AcousticResult(sums.mass_flux, sums.courant, surface_wind)

    def _step(
        self, air: Air, height: Array, terrain: Array, sums: _Sums, dt: float, *, last: bool
    ) -> tuple[Pair[Array], Array | None]:
        """Returns the cells' wind before the step, and the surface vertical wind during it."""
        space = self._space
        vertical_wind = None if self._hydrostatic else air.vertical_wind
        with space.timer("C-grid step"):
            half = self._c_grid_step(
                air.wind, air.pressure_thickness, air.potential_temperature, vertical_wind, 0.5 * dt
            )
        self._columns.half_step(air, terrain, height, half, 0.5 * dt)
        exchange(space, half.wind, half.divergence)

        if self._external_mode:
            corner_thickness = self._external_mode.corner_thickness(air.pressure_thickness)
        with space.timer("D-grid step, without its transport"):
            flow = self._d_grid_step(
                thickness=air.pressure_thickness,
                potential_temperature=air.potential_temperature,
                vertical_wind=vertical_wind,
                condensate=air.condensate,
                wind=air.wind,
                c_grid_wind=half.wind,
                cell_wind=half.cell_wind,
                divergence=half.divergence,
                mass_flux_sum=sums.mass_flux,
                courant_sum=sums.courant,
                heat_source=sums.heat,
                dt=dt,
            )
        if self._fill_thin_layers:
            self._fill_thin_layers(air)
        if self._external_mode and half.divergence is not None:
            self._external_mode(air.wind, half.divergence, corner_thickness)
        surface_wind = self._columns.full_step(air, terrain, height, flow, dt, last=last)

        if self._rayleigh:
            self._rayleigh.damp_wind(air.wind, dt)
        if last:
            # Two tiles each hold the winds of their common edge, which round-off would part.
            space.synchronize(*air.wind)
        else:
            space.exchange(air.wind)
        return half.cell_wind, surface_wind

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
