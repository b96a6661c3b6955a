"""One time step: the dynamical core, and the physics that follows it."""

from outpace.driver.config.schema import Config
from outpace.driver.precipitation import Precipitation
from outpace.fv3core.dynamical_core import DynamicalCore
from outpace.fv3core.grid import Grid
from outpace.fv3core.state import State
from outpace.fv3core.tendencies import PhysicsUpdate, Tendencies
from outpace.physics import Microphysics, SubgridMixing


class TimeStep:
    """Advances a state by `dt_atmos`. Fortran FV3: `atmosphere` of the solo driver."""

    def __init__(self, config: Config, grid: Grid) -> None:
        space, options = grid.space, config.dycore_config
        self._dt = config.dt_atmos
        microphysics = None
        if options.calls_inline_physics:
            microphysics = Microphysics(space, config.physics_config, grid.area)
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
            )
            self._update = PhysicsUpdate(grid, options)

    def __call__(self, state: State) -> None:
        self.core(state)
        self.precipitation()
        if self._mixing is not None:
            wind = self._mixing(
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
            self._update(state, Tendencies(wind=wind), self._dt)
