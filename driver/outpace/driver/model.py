"""The model: a state, and the time step that advances it."""

import logging
from collections.abc import Callable
from typing import Any

import numpy as np

from outpace.driver import inputs
from outpace.driver.clock import ModelTime
from outpace.driver.config.schema import Config
from outpace.driver.errors import InputError, on_every_rank
from outpace.driver.initial_state import set_initial_state
from outpace.driver.precipitation import Precipitation
from outpace.dsl import Array, BuildError, Space, StencilError, find_compiler
from outpace.dsl.backends import canonical, require
from outpace.dsl.program import Cost
from outpace.fv3core.dynamical_core import DynamicalCore
from outpace.fv3core.grid import Grid, cubed_sphere
from outpace.fv3core.state import State
from outpace.fv3core.tendencies import PhysicsUpdate, Tendencies
from outpace.physics import Microphysics, SubgridMixing
from outpace.util.decomposition import Decomposition, choose_layout
from outpace.util.mpi import cores_per_rank

logger = logging.getLogger(__name__)


class Model:
    """The FV3 core with its physics, at the start of the run that `config` describes.

    Building one reads and checks the initial state, and compiles nothing.

    Args:
        comm: an MPI communicator, over whose processes the patches are spread.

    Attributes:
        state: this process's patches. Its prognostic fields may be changed between steps; the
            diagnostic ones are valid from `compile` on.
        step_number: the steps taken, with those before the restart that this run continues.
    """

    def __init__(self, config: Config, comm: Any = None) -> None:
        self.config = config
        self.space = _make_space(config, comm)
        self.step_number = config.first_step
        with on_every_rank(comm):
            source = inputs.restart_source(config)
            self.start_time = inputs.start_time(config, source)
            levels = inputs.vertical_grid(config, source)
        metrics = cubed_sphere(self.space.decomposition, config.grid_config.config.shift_fac)
        self.grid = Grid(self.space, metrics, levels)
        self.state = State.zeros(
            self.space, config.tracer_names, ideal_case=config.dycore_config.is_ideal_case
        )
        try:
            self._build_components()
            self._step = self.space.record(self._advance)
        except StencilError:
            raise
        except ValueError as error:  # options that a component cannot use on this grid
            raise InputError(str(error)).on_all_ranks() from None
        self._diagnose = self.space.record(lambda: self.core.diagnose(self.state))
        self._is_compiled = False
        with on_every_rank(comm):
            set_initial_state(config, source, self.grid, self.state, self.fields)

    @property
    def time(self) -> ModelTime:
        """The time of the state."""
        steps = self.step_number - self.config.first_step
        return self.start_time.after(steps * self.config.dt_atmos)

    @property
    def fields(self) -> dict[str, Array]:
        """The state under FV3's names, and the accumulated precipitation."""
        totals = self.precipitation.accumulated
        return self.state.by_fortran_name() | {f"accumulated_{k}": totals[k] for k in totals}

    def compile(self, progress: Callable[[int, int], object] | None = None) -> None:
        """Build the stencils that the cache lacks. The first `step` does so if need be."""
        if not self._is_compiled:
            self._step.compile(progress)
            self._diagnose.compile()
            if self.config.run_mode != "Build":
                self._diagnose()
            self._is_compiled = True

    def step(self) -> None:
        """Advance by `dt_atmos`."""
        self.compile()
        with np.errstate(all="ignore"):  # the numpy backend also evaluates the branches not taken
            self._step()
        self.step_number += 1

    def profile_step(self) -> list[Cost]:
        """Advance by `dt_atmos`, and say where the time went."""
        self.compile()
        costs = self._step.profile()
        self.step_number += 1
        return costs

    def _build_components(self) -> None:
        config, options = self.config, self.config.dycore_config
        microphysics = None
        if options.calls_inline_physics:
            microphysics = Microphysics(self.space, config.physics_config, self.grid.area)
        self.core = DynamicalCore(
            self.grid, options, config.tracer_names, config.dt_atmos, inline_physics=microphysics
        )
        self.precipitation = Precipitation(
            self.space, microphysics.precipitation if microphysics and options.do_inline_mp else {}
        )
        self._mixing = None
        if options.fv_sg_adj > 0:
            self._mixing = SubgridMixing(
                self.space,
                time_scale=options.fv_sg_adj,
                layers=options.n_sponge,
                top_pressure=self.grid.vertical.ptop,
                moist=options.nwat == 6,
            )
            self._update = PhysicsUpdate(self.grid, options)

    def _advance(self) -> None:
        """One step. Fortran FV3: `atmosphere` of the solo driver."""
        state, dt = self.state, self.config.dt_atmos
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
                dt=dt,
            )
            self._update(state, Tendencies(wind=wind), dt)


def _make_space(config: Config, comm: Any) -> Space:
    try:
        layout = config.layout or choose_layout(config.nx_tile, comm.Get_size() if comm else 1)
        decomposition = Decomposition(config.nx_tile, layout, comm=comm)
    except ValueError as error:
        raise InputError(f"layout: {error}").on_all_ranks() from None
    backend = config.backend
    if backend == "auto" and decomposition.maximum(np.array([find_compiler() is None]))[0]:
        logger.warning(
            "no C++ compiler was found, so this run uses the numpy backend, which is many times "
            "slower; install g++ or clang++, or name a compiler in CXX"
        )
        backend = "numpy"
    with on_every_rank(comm):
        try:
            require(canonical(backend), to_run=config.run_mode != "Build")
        except BuildError as error:
            raise InputError(str(error)) from None
    return Space(
        decomposition,
        config.nz,
        backend=backend,
        precision=config.precision,
        threads=config.threads,
        cores=cores_per_rank(comm),
        poison=config.poison,
        orchestrate=config.orchestrate,
        run_mode=config.run_mode,
    )
