"""Reductions in NumPy, and the tallies in which compiled code keeps them (see reductions.hpp)."""

from __future__ import annotations

from typing import get_args

import numpy as np

from outpace.dsl.runtime.operations import Reduction, ReductionKind
from outpace.dsl.runtime.placement import REACH
from outpace.util.parallel import collectives

KINDS = get_args(ReductionKind)
"""In the order of `tally::Kind`."""

_SUM_WORDS = 80


def words_in_tally(call: Reduction) -> int:
    return _SUM_WORDS if call.kind == "sum" else 1


def merge_tallies(call: Reduction, words: np.ndarray) -> None:
    """Give every process the tallies of all. `words` is unsigned, so sums wrap as signed ones."""
    if call.kind == "sum":
        words[...] = np.sum(call.comm.allgather(np.array(words)), axis=0)
    else:
        words[...] = collectives.maximum(call.comm, np.array(words))


def reduce_on_host(call: Reduction, source: np.ndarray) -> None:
    """`source` is a `Placement.view`."""
    box = call.box
    i, j = box.i + REACH, box.j + REACH
    columns = source[:, i : i + box.ni, j : j + box.nj]
    terms = columns[..., box.k : box.k + box.nk] if source.ndim == 4 else columns[..., None]
    groups = np.moveaxis(terms, 3, 0) if call.by_level else terms[None]
    if call.kind == "sum":
        found = np.array([collectives.exact_sum(call.comm, group) for group in groups])
    else:
        sign = 1.0 if call.kind == "max" else -1.0
        found = sign * collectives.maximum(
            call.comm, np.array([np.max(sign * group) for group in groups])
        )
    assert call.result.memory is not None
    result = call.result.memory.view(call.result.dtype)
    result[...] = 0.0
    result[call.result_levels] = found
