"""Observers that a model calls as `checkpointer(savepoint_name, **arrays)`."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from outpace.util.arrays.quantity import Quantity, to_host
from outpace.util.pace.io.files import Address, local_copy, write_dataset

if TYPE_CHECKING:
    import xarray


class Checkpointer(Protocol):
    def __call__(self, savepoint_name: str, **kwargs: Any) -> None: ...


class NullCheckpointer:
    """Does nothing."""

    def __call__(self, savepoint_name: str, **kwargs: Any) -> None:
        pass


@dataclass
class Threshold:
    relative: float
    absolute: float


@dataclass
class SavepointThresholds:
    """For each savepoint, one mapping of variable to threshold for each time that it is reached."""

    savepoints: dict[str, list[dict[str, Threshold]]]


class InsufficientTrialsError(Exception):
    """Thresholds need at least two trials."""


class ThresholdCalibrationCheckpointer:
    """Derives thresholds from the spread between runs that differ by round-off.

    Put each run inside `with checkpointer.trial():`. The spread is multiplied by `factor`.
    """

    def __init__(self, factor: float = 1.0) -> None:
        self._factor = factor
        self._trials = 0
        self._calls: Counter[str] = Counter()
        # The least value, the greatest, and the summed magnitude, by (savepoint, call, variable).
        self._ranges: dict[tuple[str, int, str], tuple[np.ndarray, np.ndarray, np.ndarray]] = {}

    def __call__(self, savepoint_name: str, **kwargs: Any) -> None:
        for name, array in kwargs.items():
            key = savepoint_name, self._calls[savepoint_name], name
            values = _values(array).astype(np.float64)
            low, high, total = self._ranges.get(key, (values, values, 0.0))
            self._ranges[key] = np.fmin(low, values), np.fmax(high, values), total + abs(values)
        self._calls[savepoint_name] += 1

    @contextmanager
    def trial(self) -> Iterator[None]:
        self._calls.clear()
        yield
        self._trials += 1

    @property
    def thresholds(self) -> SavepointThresholds:
        if self._trials < 2:
            raise InsufficientTrialsError(f"thresholds need two trials or more, not {self._trials}")
        savepoints: dict[str, list[dict[str, Threshold]]] = {
            name: [{} for _ in range(calls)] for name, calls in self._calls.items()
        }
        for (savepoint, call, name), (low, high, total) in self._ranges.items():
            spread, mean = np.asarray(high - low), np.asarray(total / self._trials)
            relative = np.nanmax(spread[mean > 0] / mean[mean > 0], initial=0.0)
            savepoints[savepoint][call][name] = Threshold(
                relative=self._factor * float(relative),
                absolute=self._factor * float(np.nanmax(spread, initial=0.0)),
            )
        return SavepointThresholds(savepoints)


class ValidationCheckpointer:
    """Raises AssertionError where arrays differ from `<savepoint_data_path>/<savepoint>.nc`.

    The file's variables have dimensions (savepoint, rank, ...). Both thresholds must hold, the
    relative one where the file's value is not zero. Halos that the file lacks are ignored.
    """

    def __init__(
        self, savepoint_data_path: Address, thresholds: SavepointThresholds, rank: int
    ) -> None:
        self._path = savepoint_data_path
        self._thresholds = thresholds
        self._rank = rank
        self._calls: Counter[str] = Counter()

    @contextmanager
    def trial(self) -> Iterator[None]:
        """Count the calls of each savepoint from the start again."""
        self._calls.clear()
        yield

    def __call__(self, savepoint_name: str, **kwargs: Any) -> None:
        import xarray

        call = self._calls[savepoint_name]
        path = os.path.join(self._path, f"{savepoint_name}.nc")
        with local_copy(path) as local, xarray.open_dataset(local) as dataset:
            if missing := sorted(set(kwargs) - set(dataset.variables)):
                raise ValueError(f"{path} has no variables {missing}")
            stored = {name: dataset[name][call, self._rank].values for name in kwargs}
        for name, expected in stored.items():
            threshold = self._thresholds.savepoints[savepoint_name][call][name]
            actual = _without_halo(_values(kwargs[name]), expected.shape)
            where = f"{name} at call {call} of {savepoint_name}"
            if not np.isnan(threshold.relative):
                nonzero = expected != 0
                np.testing.assert_allclose(
                    actual[nonzero], expected[nonzero], rtol=threshold.relative, err_msg=where
                )
            np.testing.assert_allclose(
                actual, expected, rtol=0.0, atol=threshold.absolute, err_msg=where
            )
        self._calls[savepoint_name] += 1


class SnapshotCheckpointer:
    """Keeps a copy of every array, to compare two runs by."""

    def __init__(self, rank: int) -> None:
        self._rank = rank
        self._snapshots: dict[str, list[tuple[str, np.ndarray]]] = defaultdict(list)

    def __call__(self, savepoint_name: str, **kwargs: Any) -> None:
        for name, array in kwargs.items():
            self._snapshots[name].append((savepoint_name, _values(array).copy()))

    @property
    def dataset(self) -> "xarray.Dataset":
        """Each variable along `sp_<name>`, with the savepoints' names in `<name>_savepoints`."""
        import xarray

        variables: dict[str, Any] = {}
        for name, snapshots in self._snapshots.items():
            savepoints, arrays = zip(*snapshots, strict=True)
            dims = [f"sp_{name}", *(f"{name}_dim{axis}" for axis in range(arrays[0].ndim))]
            variables[f"{name}_savepoints"] = dims[:1], list(savepoints)
            variables[name] = dims, np.stack(arrays)
        return xarray.Dataset(variables)

    def cleanup(self) -> None:
        """Write `comparison_rank<rank>.nc` to the working directory."""
        write_dataset(self.dataset, f"comparison_rank{self._rank}.nc")


def _values(array: Any) -> np.ndarray:
    return to_host(array.data if isinstance(array, Quantity) else array)


def _without_halo(values: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """The middle of `values`; an odd surplus is the padding at the high end."""
    if values.ndim != len(shape) or any(np.less(values.shape, shape)):
        raise AssertionError(f"an array of shape {values.shape} cannot match one of {shape}")
    halos = [(have - want) // 2 for have, want in zip(values.shape, shape, strict=True)]
    return np.asarray(values[tuple(slice(h, h + n) for h, n in zip(halos, shape, strict=True))])
