"""An array that knows its dimensions, its units and where its halo ends."""

import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from types import ModuleType
from typing import TYPE_CHECKING, Any

import numpy

from outpace.util.arrays.dimensions import PATCH_DIM, SPATIAL_DIMS
from outpace.util.arrays.views import DomainView

if TYPE_CHECKING:
    import xarray


def array_module(data_type: type) -> ModuleType:
    """CuPy for its arrays, otherwise NumPy."""
    cupy = sys.modules.get("cupy")
    return cupy if cupy is not None and issubclass(data_type, cupy.ndarray) else numpy


def to_host(array: Any) -> numpy.ndarray:
    """The array as a NumPy array, copied only if it is on a GPU."""
    return numpy.asarray(array) if array_module(type(array)) is numpy else array.get()


@dataclass
class QuantityMetadata:
    """Everything about a Quantity but its values. To edit a Quantity's own is to edit that."""

    origin: tuple[int, ...]
    extent: tuple[int, ...]
    dims: tuple[str, ...]
    units: str
    data_type: type
    dtype: Any
    gt4py_backend: str | None = None

    def __setattr__(self, name: str, value: Any) -> None:
        if (owner := vars(self).get("_owner")) is not None:
            value = owner._describe(name, value)
        super().__setattr__(name, value)

    def __getstate__(self) -> dict[str, Any]:
        """A copy belongs to no Quantity."""
        return {name: value for name, value in vars(self).items() if name != "_owner"}

    @property
    def dim_lengths(self) -> dict[str, int]:
        """The lengths of the dimensions that are not spatial."""
        lengths = zip(self.dims, self.extent, strict=True)
        return {dim: length for dim, length in lengths if dim not in SPATIAL_DIMS}

    @property
    def np(self) -> ModuleType:
        return array_module(self.data_type)


@dataclass
class QuantityHaloSpec:
    """The storage of a Quantity, and how many of its halo points to update."""

    n_points: int
    strides: tuple[int, ...]
    itemsize: int
    shape: tuple[int, ...]
    origin: tuple[int, ...]
    extent: tuple[int, ...]
    dims: tuple[str, ...]
    numpy_module: ModuleType
    dtype: Any


class Quantity:
    """Wraps a NumPy or CuPy array without copying it.

    Args:
        data: the storage, halos included.
        dims: a name for each dimension.
        units: the units of the values.
        origin: the first point of the compute domain; zeros by default.
        extent: the size of the compute domain; by default it reaches the end of the storage.
        gt4py_backend: the backend that the storage is meant for; only recorded.
    """

    def __init__(
        self,
        data: Any,
        dims: Sequence[str],
        units: str,
        origin: Sequence[int] | None = None,
        extent: Sequence[int] | None = None,
        gt4py_backend: str | None = None,
    ) -> None:
        if not hasattr(data, "shape") or isinstance(data, numpy.generic):
            data = numpy.asarray(data)
        shape = data.shape
        if origin is None:
            origin = (0,) * len(shape)
        if extent is None:
            extent = [length - start for length, start in zip(shape, origin, strict=False)]
        for name, value in (("dims", dims), ("origin", origin), ("extent", extent)):
            if len(value) != len(shape):
                raise ValueError(f"{name} {tuple(value)} does not fit data of shape {shape}")
        self._data = data
        self._dims = tuple(dims)
        self._units = units
        self._origin = tuple(map(int, origin))
        self._extent = tuple(map(int, extent))
        self._gt4py_backend = gt4py_backend
        self._attrs: dict[str, Any] = {}

    @classmethod
    def from_data_array(
        cls,
        data_array: "xarray.DataArray",
        origin: Sequence[int] | None = None,
        extent: Sequence[int] | None = None,
        gt4py_backend: str | None = None,
    ) -> "Quantity":
        """Wrap a DataArray's values. Of its attributes only `units`, which it needs, is kept."""
        if "units" not in data_array.attrs:
            raise ValueError("a DataArray needs a 'units' attribute to become a Quantity")
        dims = tuple(map(str, data_array.dims))
        units = data_array.attrs["units"]
        return Quantity(data_array.values, dims, units, origin, extent, gt4py_backend)

    def __repr__(self) -> str:
        return (
            f"{type(self).__name__}(dims={self.dims}, units={self.units!r}, "
            f"origin={self.origin}, extent={self.extent})"
        )

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> numpy.ndarray:
        """The whole storage, halos included."""
        values = numpy.asarray(to_host(self.data), dtype=dtype)
        return values.copy() if copy else values

    @property
    def data(self) -> Any:
        """The storage, halos included."""
        return self._data

    @property
    def view(self) -> DomainView:
        """The storage, indexed from the origin. `view[:]` is the compute domain."""
        return DomainView(self)

    @property
    def values(self) -> numpy.ndarray:
        """The compute domain as a NumPy array, as a DataArray would give it."""
        return to_host(self.view[:])

    @property
    def dims(self) -> tuple[str, ...]:
        return self._dims

    @property
    def units(self) -> str:
        return self._attrs.get("units", self._units)

    @property
    def origin(self) -> tuple[int, ...]:
        return self._origin

    @property
    def extent(self) -> tuple[int, ...]:
        return self._extent

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of the storage."""
        return self.data.shape

    @property
    def gt4py_backend(self) -> str | None:
        return self._gt4py_backend

    @property
    def np(self) -> ModuleType:
        """The module, NumPy or CuPy, that works on the storage."""
        return array_module(type(self.data))

    @property
    def attrs(self) -> dict[str, Any]:
        """Attributes for output, `units` among them. Edit them in place or assign new ones."""
        self._attrs.setdefault("units", self._units)
        return self._attrs

    @attrs.setter
    def attrs(self, attrs: Mapping[str, Any]) -> None:
        self._units = self.units
        self._attrs = dict(attrs)

    @property
    def metadata(self) -> QuantityMetadata:
        data = self.data
        metadata = QuantityMetadata(
            self.origin, self.extent, self.dims, self.units, type(data), data.dtype,
            self.gt4py_backend,
        )  # fmt: skip
        vars(metadata)["_owner"] = self
        return metadata

    @property
    def data_array(self) -> "xarray.DataArray":
        """The compute domain as a DataArray that shares its memory."""
        import xarray

        return xarray.DataArray(self.view[:], dims=self.dims, attrs=dict(self.attrs))

    def sel(self, **indexers: slice | int) -> Any:
        """Index `view` by dimension name."""
        return self.view.sel(**indexers)

    def halo_spec(self, n_halo: int) -> QuantityHaloSpec:
        data = self.data
        return QuantityHaloSpec(
            n_halo, data.strides, data.itemsize, data.shape, self.origin, self.extent, self.dims,
            self.np, data.dtype,
        )  # fmt: skip

    def patch(self, position: int) -> "Quantity":
        """One patch of a Quantity whose first dimension is `PATCH_DIM`, sharing its memory."""
        if self.dims[:1] != (PATCH_DIM,):
            raise ValueError(f"the dimensions {self.dims} do not start with {PATCH_DIM!r}")
        return self._rearranged(self.data[position], range(1, len(self.dims)))

    def transpose(self, target_dims: Sequence[str | Iterable[str]]) -> "Quantity":
        """The same memory with its dimensions in another order.

        An entry may list alternatives, as in `transpose([X_DIMS, Y_DIMS, Z_DIMS])`.
        """
        order = []
        for target in target_dims:
            names = (target,) if isinstance(target, str) else tuple(target)
            matches = [axis for axis, dim in enumerate(self.dims) if dim in names]
            if len(matches) != 1:
                raise ValueError(f"{target!r} must match exactly one of the dimensions {self.dims}")
            order += matches
        if sorted(order) != list(range(len(self.dims))):
            raise ValueError(f"{target_dims} must name each of the dimensions {self.dims} once")
        return self._rearranged(self.data.transpose(order), order)

    def _describe(self, name: str, value: Any) -> Any:
        """Change one entry of the metadata, and give it as it is kept."""
        if name == "units":
            self._units = self.attrs["units"] = value
        elif name == "gt4py_backend":
            self._gt4py_backend = value
        elif name in ("dims", "origin", "extent"):
            if len(value) != len(self.shape):
                raise ValueError(f"{name} {tuple(value)} does not fit data of shape {self.shape}")
            setattr(self, f"_{name}", tuple(value))
        else:
            raise AttributeError(f"the {name} of a Quantity cannot be set; make a new Quantity")
        return getattr(self, name)

    def _rearranged(self, data: Any, axes: Sequence[int]) -> "Quantity":
        result = Quantity(
            data,
            dims=[self.dims[axis] for axis in axes],
            units=self.units,
            origin=[self.origin[axis] for axis in axes],
            extent=[self.extent[axis] for axis in axes],
            gt4py_backend=self.gt4py_backend,
        )
        result.attrs = self._attrs
        return result
