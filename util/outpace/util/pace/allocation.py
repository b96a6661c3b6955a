"""The sizes of one rank's arrays, and quantities allocated to those sizes."""

import importlib
from collections.abc import Mapping, MutableMapping, Sequence
from dataclasses import dataclass
from types import ModuleType
from typing import Any, Self

from numpy.typing import DTypeLike

from outpace.util.arrays import dimensions
from outpace.util.arrays.quantity import Quantity, QuantityHaloSpec
from outpace.util.pace.partitioner import TilePartitioner, layout_from_namelist


@dataclass
class SubtileGridSizer:
    """Cells and halo width of a subtile, and the lengths of any other dimensions.

    Centres are padded like interfaces, so that all staggerings have one storage shape.
    """

    nx: int
    ny: int
    nz: int
    n_halo: int
    extra_dim_lengths: MutableMapping[str, int]

    @classmethod
    def from_tile_params(
        cls,
        nx_tile: int,
        ny_tile: int,
        nz: int,
        n_halo: int,
        extra_dim_lengths: MutableMapping[str, int],
        layout: Sequence[int],
        tile_partitioner: TilePartitioner | None = None,
        tile_rank: int = 0,
    ) -> Self:
        """The partitioner and the rank matter only where subtiles differ in size."""
        partitioner = tile_partitioner or TilePartitioner(layout)
        dims = (dimensions.X_DIM, dimensions.Y_DIM)
        x, y = partitioner.subtile_slice(tile_rank, dims, (nx_tile, ny_tile))
        return cls(x.stop - x.start, y.stop - y.start, nz, n_halo, extra_dim_lengths)

    @classmethod
    def from_namelist(
        cls,
        namelist: Mapping[str, Any],
        tile_partitioner: TilePartitioner | None = None,
        tile_rank: int = 0,
    ) -> Self:
        """From FV3's `fv_core_nml`, or from the driver's `nx_tile`, `nz` and `layout`."""
        if "fv_core_nml" in namelist:
            core = namelist["fv_core_nml"]
            nx, ny, nz = core["npx"] - 1, core["npy"] - 1, core["npz"]
            layout = layout_from_namelist(namelist)
        elif "nx_tile" in namelist:
            nx = ny = namelist["nx_tile"]
            nz, layout = namelist["nz"], namelist["layout"]
        else:
            raise KeyError("the namelist has neither fv_core_nml nor nx_tile")
        n_halo = dimensions.N_HALO_DEFAULT
        return cls.from_tile_params(nx, ny, nz, n_halo, {}, layout, tile_partitioner, tile_rank)

    @property
    def dim_extents(self) -> dict[str, int]:
        return {
            **self.extra_dim_lengths,
            dimensions.X_DIM: self.nx,
            dimensions.X_INTERFACE_DIM: self.nx + 1,
            dimensions.Y_DIM: self.ny,
            dimensions.Y_INTERFACE_DIM: self.ny + 1,
            dimensions.Z_DIM: self.nz,
            dimensions.Z_INTERFACE_DIM: self.nz + 1,
        }

    def get_origin(self, dims: Sequence[str]) -> tuple[int, ...]:
        return tuple(self.n_halo if dim in dimensions.HORIZONTAL_DIMS else 0 for dim in dims)

    def get_extent(self, dims: Sequence[str]) -> tuple[int, ...]:
        extents = self.dim_extents
        if unknown := [dim for dim in dims if dim not in extents]:
            raise KeyError(
                f"the dimensions {unknown} have no length: add them to extra_dim_lengths"
            )
        return tuple(extents[dim] for dim in dims)

    def get_shape(self, dims: Sequence[str]) -> tuple[int, ...]:
        centres = (dimensions.X_DIM, dimensions.Y_DIM, dimensions.Z_DIM)
        sizes = zip(dims, self.get_origin(dims), self.get_extent(dims), strict=True)
        return tuple(2 * halo + length + (dim in centres) for dim, halo, length in sizes)


class QuantityFactory:
    """Allocates quantities to a sizer's sizes, with `numpy` or a module like it."""

    def __init__(self, sizer: SubtileGridSizer, numpy: ModuleType) -> None:
        self.sizer = sizer
        self._numpy = numpy
        self._backend: str | None = None

    @classmethod
    def from_backend(cls, sizer: SubtileGridSizer, backend: str) -> Self:
        """Allocate with CuPy for a GT4Py backend that runs on a GPU, and otherwise with NumPy."""
        on_gpu = "gpu" in backend or "cuda" in backend
        factory = cls(sizer, importlib.import_module("cupy" if on_gpu else "numpy"))
        factory._backend = backend
        return factory

    def set_extra_dim_lengths(self, **lengths: int) -> None:
        self.sizer.extra_dim_lengths.update(lengths)

    def empty(self, dims: Sequence[str], units: str, dtype: DTypeLike = float) -> Quantity:
        return self._wrap(self._numpy.empty(self.sizer.get_shape(dims), dtype=dtype), dims, units)

    def zeros(self, dims: Sequence[str], units: str, dtype: DTypeLike = float) -> Quantity:
        return self._wrap(self._numpy.zeros(self.sizer.get_shape(dims), dtype=dtype), dims, units)

    def ones(self, dims: Sequence[str], units: str, dtype: DTypeLike = float) -> Quantity:
        return self._wrap(self._numpy.ones(self.sizer.get_shape(dims), dtype=dtype), dims, units)

    def from_array(self, data: Any, dims: Sequence[str], units: str) -> Quantity:
        """Copy an array that has the shape of the storage, or that of the compute domain."""
        quantity = self.zeros(dims, units, data.dtype)
        if data.shape not in (quantity.shape, quantity.extent):
            raise ValueError(
                f"an array of shape {data.shape} fits neither the storage {quantity.shape} "
                f"nor the compute domain {quantity.extent} of {quantity.dims}"
            )
        target = quantity.data if data.shape == quantity.shape else quantity.view[:]
        target[...] = quantity.np.asarray(data)
        return quantity

    def get_quantity_halo_spec(
        self, dims: Sequence[str], n_halo: int | None = None, dtype: DTypeLike = float
    ) -> QuantityHaloSpec:
        """The specification for updating `n_halo` points, by default the whole halo."""
        return self.empty(dims, "", dtype).halo_spec(
            self.sizer.n_halo if n_halo is None else n_halo
        )

    def _wrap(self, data: Any, dims: Sequence[str], units: str) -> Quantity:
        origin, extent = self.sizer.get_origin(dims), self.sizer.get_extent(dims)
        return Quantity(data, dims, units, origin, extent, self._backend)
