"""Recorded programs that give variables: as they are now, or as a statistic of many steps."""

from collections.abc import Iterable, Sequence

import numpy as np

from outpace.driver.model import derived_stencils
from outpace.driver.model.air import Air
from outpace.driver.model.variables import catalog, derivations
from outpace.driver.model.view import ModelView
from outpace.dsl import Array, Program

#: For each statistic, how a step joins it and the value that it starts from.
_FOLDS = {
    "mean": (derived_stencils.SUM, 0.0),
    "min": (derived_stencils.MINIMUM, np.inf),
    "max": (derived_stencils.MAXIMUM, -np.inf),
}


class Sample:
    """Variables of the model, on its own levels or on `pressures` (Pa).

    Attributes:
        program: call it to bring the values up to date.
    """

    def __init__(
        self, model: ModelView, names: Iterable[str], pressures: Sequence[float] = ()
    ) -> None:
        self._model, self._pressures = model, tuple(pressures)
        known = catalog(model.config)
        self._variables = {name: known[name] for name in names}
        self._interpolated = {n for n in self._variables if pressures and known[n].has_layers}
        self.program: Program = model.space.record(self._record)

    def values(self, name: str) -> np.ndarray:
        """With the axes (patch, x, y[, z]). It may be a view of the model's own memory."""
        views = [array.view[:] for array in self.program.result[name]]
        return np.stack(views, axis=-1) if name in self._interpolated else views[0]

    def _record(self) -> dict[str, list[Array]]:
        air, derived, found = Air(self._model), derivations(self._model.config), {}
        for name, variable in self._variables.items():
            own, is_interpolated = variable.name, name in self._interpolated
            if is_interpolated and own == "geopotential_height":
                field = air.interfaces.height  # which is known down to the ground
            else:
                field = derived[own].compute(air) if own in derived else air[own]
            found[name] = air.on_pressures(field, self._pressures) if is_interpolated else [field]
        return found


class Statistic(Sample):
    """The mean, minimum or maximum, in float64, over the steps that `add` has seen.

    Attributes:
        steps: how many those are.
    """

    def __init__(
        self, model: ModelView, names: Iterable[str], pressures: Sequence[float], statistic: str
    ) -> None:
        self._operation, self._start = _FOLDS[statistic]
        super().__init__(model, names, pressures)
        self.reset()

    def add(self) -> None:
        """Take in the present state."""
        with np.errstate(invalid="ignore"):
            self.program()
        self.steps += 1

    def reset(self) -> None:
        """Forget every step."""
        self.steps = 0
        for total in self.totals().values():
            total[...] = self._start

    def totals(self) -> dict[str, np.ndarray]:
        """Views of the running sums or extremes, for a restart to keep."""
        return {
            f"{name}_{index}": array.view[:]
            for name, arrays in self.program.result.items()
            for index, array in enumerate(arrays)
        }

    def values(self, name: str) -> np.ndarray:
        total = super().values(name)
        return total / self.steps if self._operation == derived_stencils.SUM else total

    def _record(self) -> dict[str, list[Array]]:
        return {name: list(map(self._fold, arrays)) for name, arrays in super()._record().items()}

    def _fold(self, value: Array) -> Array:
        total = self._model.space.array(value.domain, dtype=np.float64)
        fold = derived_stencils.fold_surface if value.domain.is_surface else derived_stencils.fold
        fold(total, value, self._operation, on=value.domain)
        return total
