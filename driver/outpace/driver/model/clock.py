"""A model's clock: its count of steps, as a parameter from which the time follows."""

from outpace.driver.config.calendars import ModelTime
from outpace.driver.config.schema import Config
from outpace.dsl import Parameter, Space
from outpace.physics.component import Clock

_DAY = 86400.0


class StepClock:
    """The steps of a run whose configuration's `first_step` had been taken at `start_time`.

    Attributes:
        steps_taken: set its value to move the clock.
        phase: the elapsed time in steps, by which components keep their intervals. It is not
            `steps_taken` once the run has changed its time step.
        after_step: the time at which the next step ends, as components see it.
    """

    def __init__(self, space: Space, start_time: ModelTime, config: Config) -> None:
        first_step, dt = config.first_step, config.dt_atmos
        self._start_time, self._first_step, self._dt = start_time, first_step, dt
        self.steps_taken = space.parameter(first_step)
        self.phase = self.steps_taken + (round(config.elapsed(first_step) / dt) - first_step)
        steps = self.steps_taken + 1
        self.after_step = Clock(
            dt=dt,
            elapsed=Parameter.derive(config.elapsed, steps),
            day_of_year=Parameter.derive(self._day_of_year, steps),
            origin=config.origin(start_time).date,
        )

    def time(self, steps: float) -> ModelTime:
        """The time after so many steps."""
        return self._start_time.after((steps - self._first_step) * self._dt)

    def _day_of_year(self, steps: float) -> float:
        date = self.time(steps).date
        new_year = date.replace(month=1, day=1, hour=0, minute=0, second=0, microsecond=0)
        return float((date - new_year).total_seconds() / _DAY)
