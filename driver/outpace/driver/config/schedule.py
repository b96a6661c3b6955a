"""When the intervals of a stream, of restarts or of reports end."""

import math

from outpace.driver.config.calendars import ModelTime
from outpace.driver.config.intervals import Interval, Months
from outpace.driver.config.schema import Config

_DAY = 86400.0
_SLACK = 1.0e-3  # of a step: times this close together are the same


class Schedule:
    """Intervals that follow each other from the beginning of the first part of a run.

    Months count from the first of the month in which it began, and years from the first of January.

    Args:
        interval: None stands for every step.
        start: the time at `config.first_step`.
    """

    def __init__(self, interval: Interval | None, config: Config, start: ModelTime) -> None:
        self._interval, self._config = interval, config
        self._origin = config.origin(start)
        self._slack = _SLACK * config.dt_atmos

    def is_due(self, step: int) -> bool:
        """Whether an interval ends within the step that brings the count to `step`."""
        return self.ends_between(step - 1, step) > 0

    def ends_between(self, first: int, last: int) -> int:
        """How many intervals end after `first` steps, and no later than after `last`."""
        if self._interval is None:
            return last - first
        return self._ended(self._config.elapsed(last)) - self._ended(self._config.elapsed(first))

    def ends_since(self, seconds_ago: float, step: int) -> int:
        """How many intervals end in so many seconds before the end of a step."""
        now = self._config.elapsed(step)
        return self._ended(now) - self._ended(now - seconds_ago)

    def begins_at(self, step: int) -> bool:
        """Whether an interval, which may be a short first one, begins just after `step` steps."""
        if self._interval is None or self._config.elapsed(step) == 0.0:
            return True
        return self.ends_since(2.0 * self._slack, step) > 0

    @property
    def falls_on_steps(self) -> bool:
        """Whether every interval ends just where a step does."""
        config = self._config
        if self._interval is None:
            return True
        lead = config.elapsed(config.first_step)
        if not isinstance(self._interval, Months):
            return config.is_whole_steps(lead) and config.is_whole_steps(self._interval)
        date = self._origin.date
        midnight = date.replace(hour=0, minute=0, second=0, microsecond=0)
        lead += (date - midnight).total_seconds()
        return config.is_whole_steps(lead) and config.is_whole_steps(_DAY)

    def _ended(self, elapsed: float) -> int:
        interval, elapsed = self._interval, elapsed + self._slack
        if not isinstance(interval, Months):
            return math.floor(elapsed / (interval or self._config.dt_atmos))
        first, now = (
            12 * time.date.year + time.date.month - 1
            for time in (self._origin, self._origin.after(elapsed))
        )
        return int((now - first + first % interval.unit) // interval.length)
