"""The model's state as an xarray Dataset, and back."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from outpace.driver.errors import InputError
from outpace.driver.model import coordinates
from outpace.driver.model.pressure_axes import pressure_axes
from outpace.driver.model.sampling import Sample
from outpace.driver.model.tiles import whole_tiles
from outpace.driver.model.variables import CORE, catalog, prognostic, unknown
from outpace.driver.model.view import ModelView
from outpace.util.arrays.variable import Variable

if TYPE_CHECKING:
    import xarray


class Datasets:
    """Converts between the model's arrays and ones with the dimensions (tile, [level,] y, x).

    Under MPI the first dimension is `patch`, and counts this process's own.
    """

    def __init__(self, model: ModelView) -> None:
        self._model = model
        self._decomposition = model.space.decomposition
        self._outer = "tile" if self._decomposition.ranks == 1 else "patch"
        self._catalog = catalog(model.config)
        self._prognostic = tuple(variable.name for variable in prognostic(model.config))
        self._follows = {name: v.follows for name, v in self._catalog.items() if v.follows}
        dynamics = [name for name, variable in CORE.items() if variable.in_restart]
        diagnostic = [name for name, variable in CORE.items() if variable.follows]
        self._state = tuple(dict.fromkeys((*dynamics, *self._prognostic, *diagnostic)))
        self._samples: dict[tuple[str, ...], Sample] = {}

    def get(self, names: tuple[str, ...]) -> xarray.Dataset:
        """Copies of these variables, or of the state."""
        import xarray  # slow to import

        model, names = self._model, names or self._state
        if problems := [unknown(n, self._catalog) for n in names if n not in self._catalog]:
            raise InputError(*problems)
        if names not in self._samples:
            self._samples[names] = Sample(model, names)
        sample = self._samples[names]
        sample.program()
        variables = {
            name: (
                self._dims(self._catalog[name]),
                _reversed(self._joined(sample.values(name))),
                coordinates.attributes(self._catalog[name]),
            )
            for name in names
        }
        grid = coordinates.horizontal_coordinates(model, self._outer, self._joined)
        grid |= coordinates.level_coordinates(model, np.arange(model.config.nz))
        grid |= pressure_axes(model.config, (self._catalog[name] for name in names))
        patches = [patch.index for patch in self._decomposition.patches]
        outer = patches if self._outer == "patch" else list(range(model.config.topology.tiles))
        coords: dict[str, Any] = {name: tuple(entry) for name, entry in grid.items()}
        coords |= {self._outer: outer, "time": model.time.date}
        planet = coordinates.planet_attribute(model.grid.planet)
        return xarray.Dataset(variables, coords, {"planet": planet})

    def set(self, given: Mapping[Any, Any]) -> None:
        """Change the prognostic variables that are given, or none if any is at fault."""
        fields, new = self._model.fields, {}
        problems: list[str] = []
        for name in given:
            try:
                own = self.own_name(name)
                new[own] = self.on_patches(own, given[name])
            except InputError as error:
                problems += error.problems
        changed = {n for n in new if n not in fields or (new[n] != fields[n].view[:]).any()}
        for name in changed:
            if self._catalog[name].has_wrong_sign(new[name]).any():
                problems.append(f"{name} is zero or of the wrong sign somewhere")
            elif name not in self._prognostic and not changed & {*self._follows.get(name, ())}:
                cure = " and ".join(self._follows.get(name, ("the state",)))
                also = ", or return its tendency from a callback" if name in ("ua", "va") else ""
                problems.append(f"{name} is derived, so cannot be set; change {cure}{also}")
        if problems:
            raise InputError(*sorted(problems))
        for name in changed.intersection(self._prognostic):
            fields[name].view[:] = new[name]

    def own_name(self, name: str) -> str:
        """The name of a variable that may be given by an alias."""
        if name not in self._catalog:
            raise InputError(unknown(str(name), self._catalog))
        return self._catalog[name].name

    def on_patches(self, name: str, values: Any) -> np.ndarray:
        """A DataArray, array or number, spread out to the axes (patch, x, y[, z])."""
        variable, decomposition = self._catalog[name], self._decomposition
        dims = self._dims(variable)
        held = {}
        if hasattr(values, "dims"):
            if extra := [str(dim) for dim in values.dims if dim not in dims]:
                raise InputError(f"{name} has the dimension {extra[0]}, which is not among {dims}")
            held = dict(values.sizes)
            values = values.expand_dims([d for d in dims if d not in held]).transpose(*dims)
        is_whole = self._outer == "tile"
        nx, ny = decomposition.nx, decomposition.ny
        x_extra, y_extra = (int(dim.endswith("_interface")) for dim in variable.on[:2])
        across = (decomposition.ny_tile, decomposition.nx_tile) if is_whole else (ny, nx)
        shape = (
            decomposition.topology.tiles if is_whole else len(decomposition.patches),
            *(self._model.config.nz + (dim == "z_interface") for dim in variable.on[2:]),
            *(across[0] + y_extra, across[1] + x_extra),
        )
        sizes = dict(zip(dims, shape, strict=True))
        misfit = InputError(f"{name} should be numbers of the shape {sizes}")
        if not held.items() <= sizes.items():
            raise misfit
        try:
            spread = _reversed(np.broadcast_to(np.asarray(values, dtype=np.float64), shape))
        except (TypeError, ValueError):
            raise misfit from None
        if not np.isfinite(spread).all():
            raise InputError(f"{name} is not finite everywhere")
        if not is_whole:
            return spread
        return np.stack(
            [
                spread[p.tile, p.i0 : p.i0 + nx + x_extra, p.j0 : p.j0 + ny + y_extra]
                for p in decomposition.patches
            ]
        )

    def _dims(self, variable: Variable) -> tuple[str, ...]:
        return (self._outer, *coordinates.dimensions(variable))

    def _joined(self, values: np.ndarray) -> np.ndarray:
        if self._outer == "patch":
            return values.copy(order="K")
        return np.stack([whole for _, whole in whole_tiles(self._decomposition, values)])


def _reversed(values: np.ndarray) -> np.ndarray:
    """Between the axes (outer, x, y[, z]) and (outer[, z], y, x)."""
    return values.transpose(0, *range(values.ndim - 1, 0, -1))
