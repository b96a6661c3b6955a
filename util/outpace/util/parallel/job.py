"""Joining and ending an MPI job. A process that no launcher started never loads MPI."""

import atexit
import functools
import os
import shutil
import socket
import sys
import time
import traceback
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from types import TracebackType
from typing import Any, NoReturn

from outpace.util.parallel.comms.mpi_comm import MPIComm
from outpace.util.parallel.comms.null import NullComm
from outpace.util.parallel.limits import cpu_quota, usable_cores

# Set by Open MPI; by MPICH, Intel MPI and Cray; by MVAPICH; by Slurm's srun. The first one counts.
SIZE_VARIABLES = ("OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "MV2_COMM_WORLD_SIZE", "SLURM_STEP_NUM_TASKS")
# Set by launchers that give no size.
RANK_VARIABLES = ("PMIX_RANK", "PALS_RANKID")
OPEN_MPI_LIBRARY = "libmpi.40.dylib" if sys.platform == "darwin" else "libmpi.so.40"


class LauncherError(RuntimeError):
    """The job's processes cannot reach each other."""


@functools.cache
def world() -> MPIComm | None:
    """The job's communicator, or None if this process is alone.

    From then on an uncaught exception ends every rank.
    """
    variable = next((name for name in SIZE_VARIABLES + RANK_VARIABLES if name in os.environ), None)
    if variable is None:
        return None
    value = int(os.environ[variable])
    if variable in SIZE_VARIABLES and value == 1:
        return None
    if variable == "OMPI_COMM_WORLD_SIZE":
        os.environ.setdefault("MPI4PY_LIBMPI", _open_mpi_library())
    try:
        comm = MPIComm(sleeps=True)
    except RuntimeError as error:
        raise LauncherError(f"started by an MPI launcher, but {error}") from error
    if value != (comm.Get_size() if variable in SIZE_VARIABLES else comm.Get_rank()):
        raise LauncherError(
            f"the launcher set {variable}={value}, but to the MPI library this is rank "
            f"{comm.Get_rank()} of {comm.Get_size()}: they come from different MPIs. Use the "
            "library's own mpiexec, or set MPI4PY_LIBMPI to the launcher's libmpi"
        )
    if comm.Get_size() == 1:
        return None
    sys.excepthook = functools.partial(_report_and_abort, comm)
    comm.sleeps = _core_share(comm) < 1
    atexit.register(_meet_before_finalizing, comm)
    return comm


def duplicate(comm: Any) -> Any:
    """The same processes, with messages that no others can be taken for. Every rank must call it.

    None and the stand-ins for MPI come back as they are.
    """
    mpi = sys.modules.get("mpi4py.MPI")
    if mpi is not None and isinstance(comm, mpi.Comm):
        comm = MPIComm(comm)
    return comm.duplicate() if isinstance(comm, MPIComm) else comm


def abort(comm: Any, status: int = 1) -> NoReturn:
    """End every rank of the job with this exit status, without losing what was printed."""
    sys.stdout.flush()
    sys.stderr.flush()
    if hasattr(comm, "Abort"):
        time.sleep(0.2)  # a launcher drops output that it has not yet forwarded
        comm.Abort(status)
        # MPICH may return before its launcher strikes, and a normal exit would then enter a
        # barrier that the other ranks take for one of their own.
        os._exit(status)
    sys.exit(status)


@contextmanager
def abort_on_failure(comm: Any) -> Iterator[None]:
    """End the whole job if this rank leaves the block by an exception or a failing `sys.exit`."""
    try:
        yield
    except BaseException as error:
        if not hasattr(comm, "Abort"):
            raise
        if not isinstance(error, SystemExit):
            _report_and_abort(comm, type(error), error, error.__traceback__)
        if not error.code:
            raise
        print(f"Rank {comm.Get_rank()} exited: {error.code}", file=sys.stderr)
        abort(comm, error.code if isinstance(error.code, int) else 1)


def cores_per_rank(comm: Any = None) -> int:
    """The threads that this rank can run without taking another rank's core; at least 1.

    Every rank must call it.
    """
    return max(1, int(_core_share(comm)))


def share_of_cores(own: Sequence[int], node: Sequence[Sequence[int]]) -> Fraction:
    """A rank's share, if each core is divided among the node's ranks that may run on it."""
    users = Counter(core for cores in node for core in cores)
    return sum((Fraction(1, users[core]) for core in own), Fraction(0))


def _core_share(comm: Any) -> Fraction:
    own = usable_cores()
    node = [own]
    if comm is not None and not isinstance(comm, NullComm):
        host = socket.gethostname()
        node = [cores for name, cores in comm.allgather((host, own)) if name == host]
    share = share_of_cores(own, node)
    quota = cpu_quota()
    return share if quota is None else min(share, quota / len(node))


def _open_mpi_library() -> str:
    """Left alone, mpi4py would load the MPICH of this environment under Open MPI's launcher."""
    tool = shutil.which("ompi_info")
    prefixes = [Path(sys.prefix)] + ([Path(tool).resolve().parents[1]] if tool else [])
    paths = (
        prefix / folder / OPEN_MPI_LIBRARY for prefix in prefixes for folder in ("lib", "lib64")
    )
    return str(next((path for path in paths if path.exists()), OPEN_MPI_LIBRARY))


def _report_and_abort(
    comm: Any, kind: type[BaseException], error: BaseException, trace: TracebackType | None
) -> NoReturn:
    report = "".join(traceback.format_exception(kind, error, trace))
    sys.stderr.write(f"Rank {comm.Get_rank()} failed:\n{report}")
    abort(comm)


def _meet_before_finalizing(comm: MPIComm) -> None:
    """MPI_Finalize spins until the last rank arrives."""
    if not sys.modules["mpi4py.MPI"].Is_finalized():
        comm.barrier()
