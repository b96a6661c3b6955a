"""The cores and the memory that this process may use."""

import math
import os
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path

CGROUPS = Path("/sys/fs/cgroup")
MEMBERSHIP = Path("/proc/self/cgroup")

_BINDING_VARIABLES = ("OMP_PROC_BIND", "OMP_PLACES", "GOMP_CPU_AFFINITY", "KMP_AFFINITY")


def _affinity() -> set[int]:
    if hasattr(os, "sched_getaffinity"):
        return os.sched_getaffinity(0)
    return set(range(os.cpu_count() or 1))


_AT_START = _affinity()


def usable_cores() -> list[int]:
    """The cores that this process's threads may run on.

    An OpenMP that binds its threads also binds the main one, whose own cores then say too little.
    """
    binds = any(os.environ.get(name, "false").lower() != "false" for name in _BINDING_VARIABLES)
    return sorted(_affinity() | _AT_START if binds else _affinity())


def cpu_quota() -> Fraction | None:
    """The cores' worth of time that the process's control groups allow, if they limit it."""
    quotas = []
    for group in _groups("cpu"):
        words = _words(group / "cpu.max")
        words = words or _words(group / "cpu.cfs_quota_us") + _words(group / "cpu.cfs_period_us")
        if len(words) == 2 and words[0].isdecimal():  # no limit is "max" or -1
            quotas.append(Fraction(*map(int, words)))
    return min(quotas, default=None)


def memory_limit() -> float:
    """The bytes that the process's control groups allow, which may be infinite."""
    names = ("memory.max", "memory.limit_in_bytes")
    words = (word for group in _groups("memory") for name in names for word in _words(group / name))
    return min((int(word) for word in words if word.isdecimal()), default=math.inf)


def _groups(controller: str) -> Iterator[Path]:
    """The process's groups and all above them, in versions 1 and 2 of Linux's hierarchy.

    A container may show only its own group, as the root.
    """
    for line in MEMBERSHIP.read_text().splitlines() if MEMBERSHIP.exists() else ():
        _, controllers, name = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            own = Path(name.lstrip("/"))
            root = CGROUPS / controller if controllers else CGROUPS
            yield from (root / group for group in (own, *own.parents))


def _words(path: Path) -> list[str]:
    return path.read_text().split() if os.access(path, os.R_OK) else []
