"""FMS's reductions in time, made of the samples that streams use."""

from collections.abc import Iterable

import numpy as np

from outpace.driver.io.history.fields import INSTANT, Reduction
from outpace.driver.model.sampling import Sample, Statistic
from outpace.driver.model.view import ModelView

_DAY = 86400


class Reduced:
    """Variables under one reduction.

    Attributes:
        statistics: one for each time of day of a diurnal mean, none for an instant, and else one.
    """

    def __init__(self, model: ModelView, names: Iterable[str], reduction: Reduction) -> None:
        self._model, (self._kind, number), names = model, reduction, list(names)
        statistic = self._kind if self._kind in ("min", "max", "sum") else "mean"
        power = {"rms": 2, "pow": number}.get(self._kind, 1)
        count = {"none": 0, "diurnal": number}.get(self._kind, 1)
        self.statistics = [Statistic(model, names, (), statistic, power) for _ in range(count)]
        self.samples = [Sample(model, names)] if reduction == INSTANT else [*self.statistics]
        self.is_sum = statistic in ("mean", "sum")

    @property
    def steps(self) -> float:
        """How many the present interval has had."""
        return sum(statistic.steps for statistic in self.statistics)

    def observe(self) -> None:
        """Take in the state after a step."""
        if self.statistics:
            date = self._model.time.date
            second = 3600 * date.hour + 60 * date.minute + date.second
            self.statistics[second * len(self.statistics) // _DAY].add()

    def finish(self) -> None:
        """Make `values` ready, at the end of an interval."""
        if not self.statistics:
            self.samples[0].program()

    def values(self, name: str) -> np.ndarray:
        """With the axes (patch, x, y[, z][, time of day]). A time of day without a step is NaN."""
        with np.errstate(invalid="ignore"):
            found = [sample.values(name) for sample in self.samples]
        if self._kind == "diurnal":
            return np.stack(found, axis=-1)
        return np.sqrt(found[0]) if self._kind == "rms" else found[0]

    def reset(self) -> None:
        """Begin the next interval."""
        for statistic in self.statistics:
            statistic.reset()
