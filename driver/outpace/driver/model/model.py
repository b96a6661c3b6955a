"""The model: a state, and the time step that advances it."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from outpace.driver.config.calendars import ModelTime
from outpace.driver.config.changes import with_options
from outpace.driver.config.schema import Config
from outpace.driver.errors import InputError
from outpace.driver.model.clock import StepClock
from outpace.driver.model.datasets import Datasets
from outpace.driver.model.forcing import Forcing
from outpace.driver.model.time_step import TimeStep
from outpace.driver.model.variables import measured_rates, tracers
from outpace.dsl import Array, StencilError
from outpace.dsl.runtime.program import Cost
from outpace.fv3core.dynamical_core import DynamicalCore
from outpace.fv3core.grid import Grid
from outpace.fv3core.state import State, allocate

if TYPE_CHECKING:
    import xarray

#: Called with the model after each step. It may return tendencies, by variable.
Callback = Callable[[Any], Mapping[Any, Any] | None]


class BareModel:
    """The FV3 core with its physics, on a grid. It knows no files, and its state starts as zeros.

    Attributes:
        state: this process's patches. Its prognostic fields may be changed between steps; the
            diagnostic ones are valid from `compile` on.
        is_rotating: whether there is a Coriolis force.
    """

    def __init__(
        self, config: Config, grid: Grid, start_time: ModelTime, *, is_rotating: bool
    ) -> None:
        self.config, self.grid, self.space = config, grid, grid.space
        self.start_time, self.is_rotating = start_time, is_rotating
        self._clock = clock = StepClock(self.space, start_time, config)
        is_ideal = config.dycore_config.is_ideal_case
        self.state = State.zeros(self.space, tracers(config), ideal_case=is_ideal)
        self._variables = {
            variable.name: allocate(self.space, variable)
            for variable in (*config.component_variables.values(), *measured_rates(config))
        }
        try:
            time_step = TimeStep(config, grid, self._variables)
            self._step = self.space.record(
                lambda: time_step(self.state, clock.after_step, clock.phase)
            )
        except StencilError:
            raise
        except ValueError as error:  # chained, since a user's component may be its cause
            raise InputError(str(error)).on_all_ranks() from error
        self.core, self.precipitation = time_step.core, time_step.precipitation
        self._suite = time_step.suite
        self._diagnose = self.space.record(lambda: self.core.diagnose(self.state))
        self._is_compiled = False
        self._callbacks: list[Callback] = []
        self._datasets = Datasets(self)

    @property
    def step_number(self) -> int:
        """The steps taken, with those before the restart that this run continues."""
        return round(self._clock.steps_taken.value)

    @step_number.setter
    def step_number(self, steps: int) -> None:
        self._clock.steps_taken.value = steps

    @property
    def time(self) -> ModelTime:
        """The time of the state."""
        return self._clock.time(self.step_number)

    @property
    def fields(self) -> dict[str, Array]:
        """The state under FV3's names, the accumulated precipitation, and components' variables."""
        totals = {f"accumulated_{k}": total for k, total in self.precipitation.accumulated.items()}
        return self.state.by_fortran_name() | totals | self._variables

    @property
    def fallen(self) -> Mapping[str, Array]:
        """The precipitation of the last step, by kind, in kg/m2. Empty without microphysics."""
        return self.precipitation.latest

    def compile(self, progress: Callable[[int, int], object] | None = None) -> None:
        """Build the stencils that the cache lacks. The first `step` does so if need be."""
        if not self._is_compiled:
            self._step.compile(progress)
            self._diagnose.compile()
            if self.config.run_mode != "Build":
                self._diagnose()
            self._is_compiled = True

    def step(self, count: int = 1) -> None:
        """Take `count` steps of `dt_atmos`. This writes nothing; `simulate` does."""
        self.compile()
        for _ in range(count):
            with np.errstate(all="ignore"):  # numpy also evaluates the branches not taken
                self._step()
            self._end_step()

    def profile_step(self) -> list[Cost]:
        """Take one step, and say where its time went."""
        self.compile()
        with np.errstate(all="ignore"):
            costs = self._step.profile()
        self._end_step()
        return costs

    def to_dataset(self, *names: str) -> "xarray.Dataset":
        """A copy of these variables, with their coordinates; by default, of the state.

        The dimensions are (tile, level, y, x). Under MPI, `patch` takes the place of `tile`, and
        holds this process's part.
        """
        self.compile()
        return self._datasets.get(names)

    def set_state(self, state: Mapping[Any, Any]) -> None:
        """Set the prognostic variables that a Dataset, or a mapping of arrays, holds.

        Raises:
            InputError: if a value is impossible or a derived variable was edited. Nothing changes.
        """
        self.compile()
        self._datasets.set(state)
        self._diagnose()

    def set_options(self, component: str, /, **options: Any) -> None:
        """Change real-valued options of the component with this name, from the next step on.

        Nothing is recorded or compiled. `config` gets the new values, and so do restarts.

        Raises:
            InputError: if an option is unknown, impossible or fixed. Nothing changes.
        """
        self.config, checked = with_options(self.config, component, options)
        self._suite.set_options(component, checked)

    def copy(self) -> Self:
        """An independent model with this one's state, time, options and callbacks.

        It goes on to the bit as this one does. The two share their grid and their `space`, so
        step them in turn, not from two threads.
        """
        twin = object.__new__(type(self))
        BareModel.__init__(
            twin, self.config, self.grid, self.start_time, is_rotating=self.is_rotating
        )
        twin.step_number, twin._callbacks = self.step_number, list(self._callbacks)
        self._copy_arrays(twin)
        if self._is_compiled:
            twin.compile()
            self._copy_arrays(twin)  # for the diagnostic fields, which that has derived anew
        return twin

    def add_callback(self, callback: Callback) -> None:
        """Call `callback(model)` after every step, before any output.

        It may return rates of change per second for `ua`, `va`, `pt` and the tracers, as a Dataset
        or a mapping. These act for one step. Under MPI, every process must return the same names.
        """
        self._callbacks.append(callback)

    @property
    def callbacks(self) -> tuple[Callback, ...]:
        """Those that `add_callback` was given, in order."""
        return tuple(self._callbacks)

    @cached_property
    def _force(self) -> Forcing:
        if not isinstance(self.core, DynamicalCore):
            raise InputError("shallow water takes no tendencies; let the callback use set_state")
        return Forcing(self.config, self.grid, self.core, self.state, self._datasets)

    def _copy_arrays(self, twin: "BareModel") -> None:
        for ours, theirs in ((self.fields, twin.fields), (self.fallen, twin.fallen)):
            for name, array in ours.items():
                theirs[name].data[...] = array.data

    def _end_step(self) -> None:
        self.step_number += 1
        for callback in self._callbacks:
            tendencies = callback(self)
            if not isinstance(tendencies, Mapping | None):
                kind = type(tendencies).__name__
                raise InputError(f"a callback returned a {kind}, not tendencies by name or None")
            if tendencies:
                self._force(tendencies)
