"""Time the model's step, its components and the machine's memory."""

import resource
import statistics
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from outpace.driver.loop.health import Health
from outpace.driver.start.model import Model
from outpace.dsl import CELLS, Space
from outpace.dsl.runtime.devices import Gpu
from outpace.util.mesh.decomposition import Decomposition


class Component(NamedTuple):
    name: str
    seconds: float
    traffic: float
    """Bytes to and from main memory in one step."""


def seconds_per_step(model: Model, steps: int) -> float:
    """The mean over the next steps, on the slowest process."""
    seconds = statistics.fmean(_timed(model.step) for _ in range(steps))
    Health(model).check_finite()
    return float(model.space.decomposition.maximum(np.array([seconds]))[0])


def components(model: Model) -> list[Component]:
    """Take one more step, and split this process's part of it by its timers, longest first."""
    totals: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(2))
    for cost in model.profile_step():
        name = "halo exchanges" if cost.module == "exchange" else cost.timer or "the rest"
        totals[name] += cost.seconds, cost.traffic
    found = [Component(name, *total) for name, total in totals.items()]
    return sorted(found, key=lambda component: -component.seconds)


def copies(model: Model) -> tuple[int, int]:
    """Take one more step with its check, and count the bytes copied to the GPU and from it."""
    device, health = model.space.device, Health(model)
    assert isinstance(device, Gpu)
    health.compile()
    before = device.uploaded, device.downloaded
    model.step()
    health.looks_finite()
    return device.uploaded - before[0], device.downloaded - before[1]


def peak_memory(model: Model) -> float:
    """The most bytes that any one process has held."""
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    unit = 1 if sys.platform == "darwin" else 1024
    return float(model.space.decomposition.maximum(np.array([float(peak * unit)]))[0])


def memory_bandwidth(like: Space) -> float:
    """Bytes per second in a copy between two arrays of 100 MB, counted as for a component."""
    space = Space(Decomposition(185), 59, backend=like.backend, threads=like.threads)
    source, target = space.array(CELLS), space.array(CELLS)
    source.data[...] = 1.0
    copy = space.record(lambda: space.copy(source, target, on=CELLS))
    traffic = sum(cost.traffic for cost in copy.profile())
    return traffic / statistics.median(_timed(copy) for _ in range(5))


def _timed(function: Callable[[], object]) -> float:
    start = time.perf_counter()
    function()
    return time.perf_counter() - start
