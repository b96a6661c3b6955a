"""The D-grid step, as a sequence of its parts."""

from collections.abc import Sequence

from outpace.dsl import Array, Pair
from outpace.fv3core.acoustics.d_grid.contravariant import ContravariantWind
from outpace.fv3core.acoustics.d_grid.dissipation import Dissipation
from outpace.fv3core.acoustics.d_grid.divergence_damping import DivergenceDamping
from outpace.fv3core.acoustics.d_grid.flow import Flow, sweep
from outpace.fv3core.acoustics.d_grid.kinetic_energy import KineticEnergy
from outpace.fv3core.acoustics.d_grid.momentum import MomentumStep, vorticity
from outpace.fv3core.acoustics.d_grid.scalars import ScalarStep
from outpace.fv3core.acoustics.d_grid.sponge import layer_damping
from outpace.fv3core.grid import Grid
from outpace.fv3core.options import DynamicsOptions


class DGridStep:
    """Advances each layer on its own with the wind of the half step. Fortran FV3: `d_sw`.

    Nothing here couples levels or patches, so the whole step runs one plane at a time.
    """

    def __init__(self, grid: Grid, options: DynamicsOptions) -> None:
        layers = layer_damping(options, grid.space.nz)
        self._grid = grid
        self._contravariant = ContravariantWind(grid)
        self._kinetic_energy = KineticEnergy(grid, options.hord_mt)
        self._scalars = ScalarStep(grid, options, layers)
        self._divergence_damping = DivergenceDamping(grid, options, layers)
        self._momentum = MomentumStep(grid, options, layers)
        self._dissipation = Dissipation(grid, options, layers)

    def __call__(
        self,
        *,
        thickness: Array,
        potential_temperature: Array | None,
        vertical_wind: Array | None,
        condensate: Array | None,
        wind: Pair[Array],
        c_grid_wind: Pair[Array],
        cell_wind: Pair[Array],
        divergence: Array | None,
        mass_flux_sum: Pair[Array],
        courant_sum: Pair[Array],
        heat_source: Array | None,
        dt: float,
        tracers: Sequence[Array] = (),
    ) -> Flow:
        """Advance the first five fields by `dt`, leaving their halos stale, and return the flow.

        Args:
            thickness: of each layer, in Pa (`delp`). Needs three halo cells, as do the next five.
            potential_temperature: (`pt`); None in shallow water.
            vertical_wind: in m/s (`w`); None if hydrostatic.
            condensate: per unit mass (`q_con`); None without `use_cond`.
            wind: on the D grid, in m/s (`u`, `v`). It leaves multiplied by the length of its face,
                which the pressure gradient divides out again.
            c_grid_wind: at the half step (`uc`, `vc`).
            cell_wind: contravariant, at cell centres, with one halo cell (`ua`, `va`).
            divergence: at corners, with `nord` halo points (`divg_d`); None if `nord` is 0.
                With `damps_external_mode` it is needed, and leaves as the damping saw it.
            mass_flux_sum: gains this step's mass fluxes, in Pa m2 (`mfx`, `mfy`).
            courant_sum: gains this step's Courant numbers (`cx`, `cy`).
            heat_source: gains the dissipated energy, if it is given and `d_con` is on.
            tracers: any that move in this step too, with three halo cells (`inline_q`).
        """
        contravariant = self._contravariant(c_grid_wind, dt)
        energy = self._kinetic_energy(wind, c_grid_wind, contravariant, dt)
        flow = sweep(self._grid, contravariant, courant_sum, dt)

        vertical_heat = self._scalars(
            flow,
            thickness,
            potential_temperature,
            vertical_wind,
            condensate,
            tracers,
            mass_flux_sum,
            dt,
        )

        curl = vorticity(self._grid, wind)
        potential = self._divergence_damping(
            wind, c_grid_wind, cell_wind, divergence, curl.relative, dt
        )
        damped = self._momentum(wind, flow, curl, energy, potential)
        if damped is not None and heat_source is not None:
            self._dissipation(damped, vertical_heat, thickness, heat_source)
        return flow
