"""Pace's `comm_config`: one rank of a job run alone, on constant or on recorded messages.

A record is NumPy's `.npz`, which holds only numbers, so replaying one runs nobody's code.
"""

import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from outpace.driver.config.schema import Config
from outpace.driver.errors import InputError, RunError, writing
from outpace.util import NullComm
from outpace.util.parallel import collectives
from outpace.util.parallel.comms.protocol import Deferred, Request


class Recorder:
    """Passes every call to `comm`, and keeps what a time step receives: halos and maxima."""

    def __init__(self, comm: Any, path: Path) -> None:
        self._comm, self._path = comm, path
        self._received: list[np.ndarray] = []

    def __getattr__(self, name: str) -> Any:
        return getattr(self._comm, name)

    def Irecv(self, recvbuf: np.ndarray, source: int, tag: int = 0) -> Request:
        request = self._comm.Irecv(recvbuf, source, tag)

        def finish() -> None:
            request.wait()
            self._received.append(recvbuf.copy())

        return Deferred(finish)

    def maximum(self, values: np.ndarray) -> np.ndarray:
        self._received.append(collectives.maximum(self._comm, values))
        return self._received[-1].copy()

    def save(self) -> None:
        """Write the record."""
        with writing(self._path):
            self._path.parent.mkdir(parents=True, exist_ok=True)
            np.savez(self._path, *self._received, ranks=self._comm.Get_size())


class Replay(NullComm):
    """Answers a rank's time steps from its `Recorder`'s file."""

    def __init__(self, rank: int, path: Path) -> None:
        self._path = path
        try:
            with np.load(path, allow_pickle=False) as file:
                self._received = iter([file[f"arr_{n}"] for n in range(len(file.files) - 1)])
                super().__init__(rank, int(file["ranks"]))
        except OSError as error:
            reason = f"{error.strerror or error}; a run with comm_config.type write makes it"
            raise InputError(f"{path}: cannot be read: {reason}") from None
        except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile):
            raise InputError(f"{path}: damaged, or no record of messages") from None

    def Recv(self, recvbuf: Any, source: int, tag: int = 0) -> None:
        recvbuf[...] = self._next_like(recvbuf)

    def maximum(self, values: np.ndarray) -> np.ndarray:
        return self._next_like(values)

    def _next_like(self, like: np.ndarray) -> np.ndarray:
        values = next(self._received, None)
        if values is None or (values.shape, values.dtype) != (like.shape, like.dtype):
            raise RunError(f"{self._path}: is the record of a shorter run, or of other settings")
        return values


def communicator(config: Config, world: Any) -> Any:
    """What the model sends through, given the job's own communicator or None."""
    kind, details = config.comm_config.type, config.comm_config.config
    if kind == "mpi":
        return world
    if kind == "write":
        world = world or NullComm(0, 1)
        if absent := [rank for rank in details.ranks if rank >= world.Get_size()]:
            raise InputError(
                f"comm_config.config.ranks: this job of {world.Get_size()} has no rank {absent[0]}"
            ).on_all_ranks()
        rank = world.Get_rank()
        return Recorder(world, _record(details.path, rank)) if rank in details.ranks else world
    if world is not None:
        raise InputError(f"comm_config.type: {kind} runs alone, without mpiexec").on_all_ranks()
    if kind == "read":
        return Replay(details.rank, _record(details.path, details.rank))
    return NullComm(details.rank, details.total_ranks, details.fill_value)


def is_alone(comm: Any) -> bool:
    """Whether this process has only a part of the grid, and no others to ask for the rest."""
    return isinstance(comm, NullComm) and comm.Get_size() > 1


def _record(folder: Path, rank: int) -> Path:
    return folder / f"comm_{rank}.npz"
