"""Operations in which every process takes part. `comm` is None on a single process."""

from fractions import Fraction
from typing import Any

import numpy as np

# A float64 is a 53-bit integer times a power of two, of which the smallest is 2 ** -1126.
_MANTISSA_BITS = 53
_LOWEST_EXPONENT = -1073
# Sums of this many half mantissas are still exact in float64.
_HALF_BITS = 27
_BATCH = 2**20


def maximum(comm: Any, values: np.ndarray) -> np.ndarray:
    """The elementwise maximum over all processes."""
    if comm is None:
        return np.array(values)
    if hasattr(comm, "maximum"):
        return comm.maximum(values)
    return np.max(comm.allgather(values), axis=0)


def exact_sum(comm: Any, values: np.ndarray) -> float:
    """The sum of all processes' values, rounded once, so that their order cannot matter."""
    flat = np.asarray(values, dtype=np.float64).ravel()
    finite = np.isfinite(flat)
    with np.errstate(invalid="ignore"):
        part = (_fixed_point_sum(flat[finite]), float(flat[~finite].sum()))
    parts = [part] if comm is None else comm.allgather(part)
    total = Fraction(sum(part[0] for part in parts), 2 ** (_MANTISSA_BITS - _LOWEST_EXPONENT))
    return float(total) + sum(part[1] for part in parts)


def _fixed_point_sum(values: np.ndarray) -> int:
    total = 0
    for start in range(0, values.size, _BATCH):
        fraction, exponent = np.frexp(values[start : start + _BATCH])
        mantissa = np.ldexp(fraction, _MANTISSA_BITS).astype(np.int64)
        for shift, half in zip((_HALF_BITS, 0), np.divmod(mantissa, 2**_HALF_BITS), strict=True):
            sums = np.bincount(exponent - _LOWEST_EXPONENT, weights=half)
            total += sum(int(sums[power]) << (int(power) + shift) for power in np.flatnonzero(sums))
    return total
