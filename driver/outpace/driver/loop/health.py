"""Checks that the state of a run is still physical."""

from collections.abc import Callable, Iterable

import numpy as np

from outpace.driver.errors import RunError, on_every_rank
from outpace.driver.model.coordinates import metric
from outpace.driver.model.tiles import locate_first
from outpace.driver.model.view import ModelView
from outpace.fv3core import Sampler

#: What `check_bounds` holds plausible, by FV3's names.
BOUNDS = {"ua": (-200.0, 200.0), "va": (-200.0, 200.0), "pt": (100.0, 380.0), "delp": (0.0, 2.0e5)}

_ADVICE = "a shorter dt_atmos or a larger n_split may keep it stable"


def looks_finite(model: ModelView) -> bool:
    """A quick test of this process's patches, to make after every step.

    Within a step, a fault in any field that acts on the flow reaches temperature or the winds.
    """
    state = model.state
    watched = (state.temperature, state.eastward_wind)
    with np.errstate(all="ignore"):
        return all(np.isfinite(field.view[:].sum()) for field in watched)


def check_finite(model: ModelView) -> None:
    """Raise, on every process, if any field has a NaN or an infinity."""
    names = dict.fromkeys(("pt", "delp", *model.fields))
    _check(model, names, lambda _, values: ~np.isfinite(values), lambda _: "is not finite")


def check_bounds(model: ModelView) -> None:
    """Raise, on every process, if a field is outside `BOUNDS`."""
    _check(
        model,
        BOUNDS,
        lambda name, values: (values < BOUNDS[name][0]) | (values > BOUNDS[name][1]),
        lambda name: "is outside {:g} to {:g}".format(*BOUNDS[name]),
    )


def _check(
    model: ModelView,
    names: Iterable[str],
    is_wrong: Callable[[str, np.ndarray], np.ndarray],
    fault: Callable[[str], str],
) -> None:
    decomposition, fields = model.space.decomposition, model.fields
    with on_every_rank(decomposition.comm):
        for name in names:
            values = fields[name].view[:]
            if (is_bad := is_wrong(name, values)).any():
                index, place = locate_first(decomposition, is_bad)
                raise RunError(
                    f"after step {model.step_number} ({model.time}), {name} {fault(name)}: it is "
                    f"{values[index]:g} at {place} ({_position(model, index)}); "
                    f"{_ADVICE}"
                )


def _position(model: ModelView, index: tuple[int, ...]) -> str:
    """Of the cell at an index (patch, x, y, ...), or beside it if that is a last face."""
    position, i, j = index[0], min(index[1], model.space.nx - 1), min(index[2], model.space.ny - 1)
    if model.config.is_plane:
        cells = Sampler(model.grid)
        x, y = (metres[position, i, j, 0] / 1000.0 for metres in (cells.x, cells.y))
        return f"x = {x:g} km, y = {y:g} km"
    lon, lat = (np.degrees(metric(model, term)[position, i, j]) for term in ("lon", "lat"))
    return f"longitude {lon:.1f}, latitude {lat:.1f}"
