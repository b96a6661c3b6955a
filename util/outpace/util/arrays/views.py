"""Indexing of a Quantity relative to its compute domain."""

from typing import Any, Protocol

from outpace.util.arrays import dimensions


class Storage(Protocol):
    """What a view needs of a `Quantity`."""

    @property
    def data(self) -> Any: ...
    @property
    def dims(self) -> tuple[str, ...]: ...
    @property
    def origin(self) -> tuple[int, ...]: ...
    @property
    def extent(self) -> tuple[int, ...]: ...


class _View:
    """Reads and writes `quantity.data` through shifted indices.

    Open slice ends and omitted dimensions stop at the compute domain. A list is read as a tuple.
    """

    def __init__(self, quantity: Storage) -> None:
        self._quantity = quantity

    def __getitem__(self, index: Any) -> Any:
        return self._quantity.data[self._storage_index(index)]

    def __setitem__(self, index: Any, value: Any) -> None:
        self._quantity.data[self._storage_index(index)] = value

    def sel(self, **indexers: slice | int) -> Any:
        """Index by dimension name."""
        dims = self._quantity.dims
        if unknown := sorted(set(indexers) - set(dims)):
            raise ValueError(f"no dimension named {unknown} among {dims}")
        return self[tuple(indexers.get(dim, slice(None)) for dim in dims)]

    def _zeros(self, dim: str, first: int, end: int) -> tuple[int, int]:
        """Where a slice's start and its stop count from, in storage."""
        return first, first

    def _storage_index(self, index: Any) -> Any:
        quantity = self._quantity
        ndim = len(quantity.dims)
        entries = list(index) if isinstance(index, tuple | list) else [index]
        if ndim == 0 and entries in ([], [slice(None)]):
            return ...
        gap = next((n for n, entry in enumerate(entries) if entry is ...), len(entries))
        given = len(entries) - (gap < len(entries))
        if given > ndim:
            raise IndexError(f"{given} indices were given for the dimensions {quantity.dims}")
        entries[gap : gap + 1] = [slice(None)] * (ndim - given)
        return tuple(
            self._shift(*each)
            for each in zip(entries, quantity.dims, quantity.origin, quantity.extent, strict=True)
        )

    def _shift(self, entry: Any, dim: str, first: int, length: int) -> Any:
        start_zero, stop_zero = self._zeros(dim, first, first + length)
        if not isinstance(entry, slice):
            return entry + start_zero

        def bound(value: int | None, zero: int, default: int) -> int:
            if value is None:
                return default
            # With no halo to reach into, a negative bound counts from the end, as in NumPy.
            return value + zero if value + zero >= 0 else value + zero + length

        return slice(
            bound(entry.start, start_zero, first),
            bound(entry.stop, stop_zero, first + length),
            entry.step,
        )


class CornerView(_View):
    """Index 0 is the first point on the high side of the corner, along both x and y."""

    def __init__(self, quantity: Storage, high_dims: tuple[str, ...]) -> None:
        super().__init__(quantity)
        self._high_dims = high_dims

    def _zeros(self, dim: str, first: int, end: int) -> tuple[int, int]:
        return (end, end) if dim in self._high_dims else (first, first)


class InteriorView(_View):
    """Starts count from the start of the domain and stops from its end: `[-1:1]` adds a halo."""

    def _zeros(self, dim: str, first: int, end: int) -> tuple[int, int]:
        return first, end


class DomainView(_View):
    """Index 0 is the first computed point, and -1 the halo point before it."""

    @property
    def origin(self) -> tuple[int, ...]:
        return self._quantity.origin

    @property
    def extent(self) -> tuple[int, ...]:
        return self._quantity.extent

    @property
    def southwest(self) -> CornerView:
        return CornerView(self._quantity, ())

    @property
    def southeast(self) -> CornerView:
        return CornerView(self._quantity, dimensions.X_DIMS)

    @property
    def northwest(self) -> CornerView:
        return CornerView(self._quantity, dimensions.Y_DIMS)

    @property
    def northeast(self) -> CornerView:
        return CornerView(self._quantity, dimensions.HORIZONTAL_DIMS)

    @property
    def interior(self) -> InteriorView:
        return InteriorView(self._quantity)
