"""Matching a user's DataArray to the model's grid by its coordinates."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from outpace.driver.errors import InputError

_SPREAD = "drop that coordinate to take the values as they lie"

#: Enough for coordinates that were stored in 32 bits.
_RELATIVE = 1.0e-6
_DEGREES = 1.0e-3


def aligned(name: str, values: Any, dims: tuple[str, ...], ours: Mapping[str, Any]) -> Any:
    """`values` in the model's order along each dimension that it labels.

    Args:
        dims: the variable's own. Those that `values` has are of the right size.
        ours: the model's coordinates, as xarray Variables.

    Raises:
        InputError: if the coordinates show that the values are of other points.
    """
    for dim in dims:
        if dim not in values.coords:
            continue
        labels = values.coords[dim]
        if dim not in values.dims and labels.ndim == 0:
            if dim not in ours or ours[dim].size > 1:
                raise InputError(
                    f"{name} is of {dim} {labels.item()} alone; give every {dim}, or use "
                    f"drop_vars({dim!r}) to spread it over all"
                )
        elif labels.dims == (dim,):
            values = values.sortby(dim)
    for key in ("lon", "lat", *dims):
        if key in values.coords and key in ours and set(ours[key].dims) <= set(dims):
            if not _is_same(key, values.coords[key].variable, ours[key]):
                raise InputError(f"{name} has another {key} than the model's grid; {_SPREAD}")
    pressure = values.coords.get("reference_pressure")
    if pressure is not None and "level" in dims and "level" not in values.coords:
        if pressure.ndim != 1 or (np.diff(pressure) <= 0.0).any():
            raise InputError(f"{name} has a reference_pressure that is not of all levels, top down")
    return values


def _is_same(key: str, theirs: Any, ours: Any) -> bool:
    if not np.issubdtype(theirs.dtype, np.number):
        return False
    gap = theirs - ours
    if key in ("lon", "lat"):
        return bool((abs((gap + 180.0) % 360.0 - 180.0) <= _DEGREES).all())
    return bool((abs(gap) <= _RELATIVE * abs(ours)).all())
