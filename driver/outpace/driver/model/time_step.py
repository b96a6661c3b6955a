"""One time step: the dynamical core, and the physics that follows it."""

from outpace.driver.config.schema import Config
from outpace.driver.model.precipitation import Precipitation
from outpace.dsl import CELLS, Array, Pair
from outpace.fv3core.dynamical_core import DynamicalCore
from outpace.fv3core.grid import Grid
from outpace.fv3core.state import State
from outpace.fv3core.tendencies import PhysicsUpdate, Tendencies, advance
from outpace.physics import Microphysics, SubgridMixing
from outpace.physics.boundary_layer.reed import add_boundary_layer
from outpace.physics.held_suarez.forcing import HeldSuarez


class TimeStep:
    """Advances a state by `dt_atmos`. Fortran FV3: `atmosphere` of the solo driver."""

    def __init__(self, config: Config, grid: Grid) -> None:
        space, options = grid.space, config.dycore_config
        self._space = space
        self._dt = config.dt_atmos
        microphysics = None
        if options.calls_inline_physics:
            microphysics = Microphysics(
                space, config.physics_config, grid.area, hydrostatic=options.hydrostatic
            )
        self.core = DynamicalCore(
            grid, options, config.tracer_names, config.dt_atmos, inline_physics=microphysics
        )
        self.precipitation = Precipitation(
            space, microphysics.precipitation if microphysics and options.do_inline_mp else {}
        )
        self._mixing = None
        if options.fv_sg_adj > 0:
            self._mixing = SubgridMixing(
                space,
                time_scale=options.fv_sg_adj,
                layers=options.n_sponge,
                top_pressure=grid.vertical.ptop,
                moist=options.nwat == 6,
                hydrostatic=options.hydrostatic,
            )
        self._held_suarez = None
        if options.do_held_suarez:
            self._held_suarez = HeldSuarez(
                space, grid.metrics.lat, upper_atmosphere=options.do_strat_hs_forcing
            )
        self._has_boundary_layer = options.do_reed_sim_phys
        self._is_forced = options.do_held_suarez or options.do_reed_sim_phys
        self._update = PhysicsUpdate(grid, options) if self._mixing or self._is_forced else None

    def __call__(self, state: State) -> None:
        self.core(state)
        self.precipitation()
        if self._update:
            acceleration = self._mix(state)
            forced = self._is_forced
            tendencies = self._force(state, acceleration) if forced else Tendencies(acceleration)
            self._update(state, tendencies, self._dt)
            self.core.rebalance(state)

    def _mix(self, state: State) -> Pair[Array]:
        """Mix all but the horizontal wind in place, and return that wind's tendency."""
        if self._mixing is None:
            return Pair(self._zeros(), self._zeros())
        return self._mixing(
            temperature=state.temperature,
            eastward_wind=state.eastward_wind,
            northward_wind=state.northward_wind,
            vertical_wind=state.vertical_wind,
            tracers=state.tracers,
            pressure_thickness=state.pressure_thickness,
            height_thickness=state.height_thickness,
            log_pressure=state.log_pressure,
            exner=state.exner,
            dt=self._dt,
        )

    def _force(self, state: State, acceleration: Pair[Array]) -> Tendencies:
        """The forcing of the mixed air, added to the mixing's `acceleration`."""
        wind = Pair(self._space.scratch(CELLS), self._space.scratch(CELLS))
        unmixed = state.eastward_wind, state.northward_wind
        for before, mixed, rate in zip(unmixed, wind, acceleration, strict=True):
            self._space.copy(before, mixed, on=CELLS)
            advance(mixed, rate, self._dt, on=CELLS)
        heating, tracers = self._zeros(), {}
        if self._has_boundary_layer:
            tracers["sphum"] = self._zeros()
            add_boundary_layer(
                temperature=state.temperature,
                vapor=state.tracers["sphum"],
                wind=wind,
                pressure_thickness=state.pressure_thickness,
                log_pressure=state.log_pressure,
                heating=heating,
                moistening=tracers["sphum"],
                acceleration=acceleration,
                dt=self._dt,
            )
        if self._held_suarez:
            self._held_suarez(
                temperature=state.temperature,
                wind=wind,
                pressure_thickness=state.pressure_thickness,
                log_pressure=state.log_pressure,
                exner=state.exner,
                surface_pressure=state.surface_pressure,
                heating=heating,
                acceleration=acceleration,
                dt=self._dt,
            )
        return Tendencies(acceleration, heating, tracers)

    def _zeros(self) -> Array:
        zeros = self._space.scratch(CELLS)
        self._space.fill(zeros, 0.0, on=CELLS)
        return zeros
