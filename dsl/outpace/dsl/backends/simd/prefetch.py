"""Choose which kernels of a run fetch which rows of memory for the kernels after them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

_WORK_PER_ROW_FETCHED = 12.0
"""Operations on a row that take about as long as main memory needs to deliver one."""

NO_ROWS = np.empty((0, 2), np.int64)
"""A row is given by its address in the first patch, and the stride to the next patch."""


class Fetcher(NamedTuple):
    """One kernel, in one plane or row of its run."""

    needs: np.ndarray
    """The rows that it is the first to use."""
    work: int
    """Operations for each point, times the rows that it works on."""


def assign(fetchers: Sequence[Fetcher], next_task: int) -> list[np.ndarray]:
    """For each kernel, the rows to fetch while it runs: as late as memory's pace allows.

    The last kernels fetch for the first ones of the next task, which lies `next_task` bytes on.
    """
    work = sum(fetcher.work for fetcher in fetchers)
    pace = max(1.0 / _WORK_PER_ROW_FETCHED, sum(len(f.needs) for f in fetchers) / max(work, 1))
    room = [int(np.ceil(pace * fetcher.work)) for fetcher in fetchers]
    shares, owed = [NO_ROWS] * len(fetchers), NO_ROWS
    for is_wrapped in (False, True):
        for number in reversed(range(len(fetchers))):
            split = max(len(owed) - (room[number] - len(shares[number])), 0)
            shares[number] = np.concatenate((shares[number], owed[split:]))
            owed = owed[:split]
            if not is_wrapped:
                owed = np.concatenate((fetchers[number].needs, owed))
        owed = owed + np.array([next_task, 0])
    return shares
