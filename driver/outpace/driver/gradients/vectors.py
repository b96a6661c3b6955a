"""Changes and weights, between Datasets and the partners of a model's arrays."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from outpace.driver.errors import InputError
from outpace.driver.model.datasets import Datasets
from outpace.driver.model.variables import catalog, prognostic
from outpace.driver.model.view import ModelView

if TYPE_CHECKING:
    import xarray

#: What a result keeps of a variable's attributes. The standard name would be untrue of it.
_KEPT = ("coordinates", "grid_mapping")


class Vectors:
    """Two patches of a tile both hold the face between them.

    In one process a Dataset has that face once. Under MPI it has it in both patches: the weights
    of the two then add up, and each has half of the gradient.
    """

    def __init__(self, model: ModelView, datasets: Datasets) -> None:
        self._datasets, self._decomposition = datasets, model.space.decomposition
        self._catalog = catalog(model.config)
        self.state = tuple(variable.name for variable in prognostic(model.config))

    def changes(self, given: Mapping[Any, Any]) -> dict[str, np.ndarray]:
        """Those of the state. As in `set_state`, a derived variable gives way to its sources."""
        named = self._named(given)
        for name in named.keys() - self.state:
            follows = self._catalog[name].follows
            if named.keys().isdisjoint(follows):
                cure = " and ".join(follows or ("the state",))
                raise InputError(f"{name} is derived, so is no input; give the change of {cure}")
        return {n: self._datasets.on_patches(n, v) for n, v in named.items() if n in self.state}

    def weights(self, given: Mapping[Any, Any]) -> dict[str, np.ndarray]:
        """Those of any variables."""
        named = self._named(given)
        found = {name: np.array(self._datasets.on_patches(name, v)) for name, v in named.items()}
        whole = self._decomposition
        for values in found.values() if whole.ranks == 1 else ():
            for face, is_high in self._shared_faces(values):
                if is_high:
                    face[...] = 0.0
        return found

    def as_change(self, like: xarray.DataArray, values: np.ndarray) -> xarray.DataArray:
        """`values` has the axes (patch, x, y[, z])."""
        result = self._filled(like, values)
        result.attrs |= {"long_name": f"change of {_title(like)}", "units": like.attrs["units"]}
        return result

    def as_gradient(
        self, like: xarray.DataArray, values: np.ndarray, *, of_rate: bool = False
    ) -> xarray.DataArray:
        """`values` has a face's whole gradient in each patch. The cost is taken to have no unit."""
        values = np.array(values)
        for face, _ in self._shared_faces(values) if self._decomposition.ranks > 1 else ():
            face *= 0.5
        result, units = self._filled(like, values), like.attrs["units"]
        inverse = "1" if units == "1" else f"({units})-1"
        result.attrs |= {
            "long_name": f"gradient with respect to {'the tendency of ' * of_rate}{_title(like)}",
            "units": f"s {inverse}" if of_rate else inverse,
        }
        return result

    def _named(self, given: Mapping[Any, Any]) -> dict[str, Any]:
        named = {self._datasets.own_name(name): given[name] for name in given}
        if len(named) < len(given):
            raise InputError(f"a variable is given under two names, among {', '.join(given)}")
        return named

    def _shared_faces(self, values: np.ndarray) -> Iterator[tuple[np.ndarray, bool]]:
        """Views of the faces between patches of a tile, and whether each is at a patch's end."""
        whole = self._decomposition
        for patch, piece in zip(whole.patches, values, strict=True):
            for along, first, cells, of_tile in (
                (piece, patch.i0, whole.nx, whole.nx_tile),
                (piece.swapaxes(0, 1), patch.j0, whole.ny, whole.ny_tile),
            ):
                if len(along) > cells and first > 0:
                    yield along[:1], False
                if len(along) > cells and first + cells < of_tile:
                    yield along[cells:], True

    def _filled(self, like: xarray.DataArray, values: np.ndarray) -> xarray.DataArray:
        result = like.copy(data=np.zeros_like(like.values))
        result.attrs = {key: like.attrs[key] for key in _KEPT if key in like.attrs}
        target = result.values.transpose(0, *range(result.ndim - 1, 0, -1))
        if self._decomposition.ranks > 1:
            target[...] = values
            return result
        for patch, piece in zip(self._decomposition.patches, values, strict=True):
            target[patch.tile, patch.i0 :, patch.j0 :][: piece.shape[0], : piece.shape[1]] = piece
        return result


def _title(like: xarray.DataArray) -> str:
    return str(like.attrs.get("long_name") or like.name)
