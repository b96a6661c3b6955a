"""The public functions for joining and ending an MPI job."""

from outpace.util.mesh.decomposition import choose_layout
from outpace.util.parallel.job import (
    LauncherError,
    abort,
    abort_on_failure,
    cores_per_rank,
    share_of_cores,
    world,
)

__all__ = [
    "LauncherError",
    "abort",
    "abort_on_failure",
    "choose_layout",
    "cores_per_rank",
    "share_of_cores",
    "world",
]
