"""Checks that the state of a run is still physical."""

from collections.abc import Iterable, Iterator

import numpy as np

from outpace.driver.errors import RunError, on_every_rank
from outpace.driver.model.coordinates import metric
from outpace.driver.model.tiles import locate_first
from outpace.driver.model.variables import catalog, declared
from outpace.driver.model.view import ModelView
from outpace.dsl import Program
from outpace.dsl.runtime.operations import ReductionKind
from outpace.fv3core import Sampler

_ADVICE = "a shorter dt_atmos or a larger n_split may keep it stable"


class Health:
    """Recorded reductions over a model's fields. Python reads a field only to find its fault."""

    def __init__(self, model: ModelView) -> None:
        self._model, known = model, catalog(model.config)
        self._bounds = {n: b for n in model.fields if n in known and (b := known[n].bounds)}
        # A component may mark with NaN where its diagnostic has no value.
        exempt = {variable.name for variable in declared(model.config) if not variable.in_restart}
        self._watched = self._record(("pt", "ua"), "max")
        self._all = self._record(
            (name for name in ("pt", "delp", *model.fields) if name not in exempt), "min", "max"
        )
        self._bounded = self._record(self._bounds, "min", "max")

    def compile(self) -> None:
        """Build what the checks need."""
        for program in (self._watched, self._all, self._bounded):
            program.compile()

    def looks_finite(self) -> bool:
        """A quick test of this process's patches, to make after every step.

        Within a step, a fault in any field that acts on the flow reaches temperature or the winds.
        """
        return all(np.isfinite(extremes).all() for _, extremes in _run(self._watched))

    def check_finite(self) -> None:
        """Raise, on every process, if any field has a NaN or an infinity."""
        with on_every_rank(self._model.space.decomposition.comm):
            for name, extremes in _run(self._all):
                if not np.isfinite(extremes).all():
                    values = self._model.fields[name].view[:]
                    raise self._fault(f"{name} is not finite", values, ~np.isfinite(values))

    def check_bounds(self) -> None:
        """Raise, on every process, if a field is outside the `bounds` of its variable."""
        with on_every_rank(self._model.space.decomposition.comm):
            for name, (least, greatest) in _run(self._bounded):
                low, high = self._bounds[name]
                if least < low or greatest > high:
                    values = self._model.fields[name].view[:]
                    fault = f"{name} is outside {low:g} to {high:g}"
                    raise self._fault(fault, values, (values < low) | (values > high))

    def _record(self, names: Iterable[str], *kinds: ReductionKind) -> Program:
        space, fields = self._model.space, self._model.fields
        arrays = {name: fields[name] for name in names}
        return space.record(
            lambda: {
                name: [space.reduce(kind, array, on=array.domain, local=True) for kind in kinds]
                for name, array in arrays.items()
            }
        )

    def _fault(self, fault: str, values: np.ndarray, is_bad: np.ndarray) -> RunError:
        model = self._model
        index, place = locate_first(model.space.decomposition, is_bad)
        return RunError(
            f"after step {model.step_number} ({model.time}), {fault}: it is {values[index]:g} at "
            f"{place} ({_position(model, index)}); {_ADVICE}"
        )


def _run(reductions: Program) -> Iterator[tuple[str, list[float]]]:
    reductions()
    for name, results in reductions.result.items():
        yield name, [result.data[0] for result in results]


def _position(model: ModelView, index: tuple[int, ...]) -> str:
    """Of the cell at an index (patch, x, y, ...), or beside it if that is a last face."""
    position, i, j = index[0], min(index[1], model.space.nx - 1), min(index[2], model.space.ny - 1)
    if model.config.is_plane:
        cells = Sampler(model.grid)
        x, y = (metres[position, i, j, 0] / 1000.0 for metres in (cells.x, cells.y))
        return f"x = {x:g} km, y = {y:g} km"
    lon, lat = (np.degrees(metric(model, term)[position, i, j]) for term in ("lon", "lat"))
    return f"longitude {lon:.1f}, latitude {lat:.1f}"
