"""Filling the state from a restart."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from outpace.driver.config.schema import Config
from outpace.driver.errors import InputError
from outpace.driver.io.restart import layout
from outpace.driver.io.restart.layout import Stored
from outpace.driver.io.restart.source import Source
from outpace.driver.model.fv3_names import PRECIPITATION_KINDS, SIGNS
from outpace.driver.model.tiles import locate_first

if TYPE_CHECKING:
    from outpace.dsl import Array


def contents(source: Source, config: Config) -> dict[str, Stored]:
    """The fields that a run takes from `source`, by the names of `Model.fields`."""
    is_balanced = config.dycore_config.hydrostatic or config.initialization.config.make_nh
    required = layout.prognostic(hydrostatic=is_balanced)
    held = {name.lower(): name for name in source.tracer_names()}
    tracers = {n: Stored(layout.TRACERS, held[n]) for n in config.tracer_names if n in held}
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
        if name in SIGNS and not is_bad.any():
            is_bad, fault = values * SIGNS[name] <= 0.0, "zero or of the wrong sign"
        if is_bad.any():
            index, place = locate_first(decomposition, is_bad)
            patch = decomposition.patches[index[0]]
            path, variable = source.origin(
                stored[name], patch.tile, patch.i0 + index[1], patch.j0 + index[2]
            )
            problems.append(f"{path}: {variable} is {fault} ({values[index]:g}) at {place}")
    if problems:
        raise InputError(*problems)
