"""Filling the state from a restart."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

import numpy as np

from outpace.driver.errors import InputError
from outpace.driver.names import PRECIPITATION_KINDS
from outpace.driver.restart import layout
from outpace.driver.restart.layout import Stored
from outpace.driver.restart.sources import Source
from outpace.driver.tiles import locate_first

if TYPE_CHECKING:
    from outpace.dsl import Array

#: The sign that each of these fields must have.
_SIGNS = {"pt": 1.0, "delp": 1.0, "delz": -1.0}


def contents(source: Source, tracer_names: Iterable[str], *, make_nh: bool) -> dict[str, Stored]:
    """The fields that a run takes from `source`, by the names of `Model.fields`."""
    required = {
        name: stored
        for name, stored in layout.PROGNOSTIC.items()
        if not (make_nh and name in layout.NON_HYDROSTATIC)
    }
    held = {name.lower(): name for name in source.tracer_names()}
    tracers = {name: Stored(layout.TRACERS, held[name]) for name in tracer_names if name in held}
    optional = layout.INITIAL_WIND | accumulations()
    return (
        required | tracers | {n: stored for n, stored in optional.items() if source.holds(stored)}
    )


def accumulations() -> dict[str, Stored]:
    """Where the precipitation since the start of the run is kept."""
    names = (f"accumulated_{kind}" for kind in PRECIPITATION_KINDS)
    return {name: Stored(layout.PRECIPITATION, name, has_levels=False) for name in names}


def read_fields(
    source: Source, stored: Mapping[str, Stored], fields: Mapping[str, "Array"]
) -> None:
    """Read each of `stored` that is among `fields`, and refuse values that no atmosphere has."""
    decomposition = fields["pt"].space.decomposition
    views = {name: fields[name].view[:] for name in stored if name in fields}
    for position, patch in enumerate(decomposition.patches):
        with np.errstate(over="ignore"):  # shows as infinity below
            source.read({stored[name]: view[position] for name, view in views.items()}, patch)
    problems = []
    for name, values in views.items():
        is_bad, fault = ~np.isfinite(values), "not finite"
        if name in _SIGNS and not is_bad.any():
            is_bad, fault = values * _SIGNS[name] <= 0.0, "zero or of the wrong sign"
        if is_bad.any():
            index, place = locate_first(decomposition, is_bad)
            patch = decomposition.patches[index[0]]
            path, variable = source.origin(
                stored[name], patch.tile, patch.i0 + index[1], patch.j0 + index[2]
            )
            problems.append(f"{path}: {variable} is {fault} ({values[index]:g}) at {place}")
    if problems:
        raise InputError(*problems)
