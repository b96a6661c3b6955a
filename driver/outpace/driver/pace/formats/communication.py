"""Pace's `comm_config`: one rank of a job run alone, on constant or on recorded messages."""

import zipfile
from pathlib import Path
from typing import Any

from outpace.driver.config.schema import Config
from outpace.driver.errors import InputError, RunError, writing
from outpace.util.parallel.comms.caching import CachingCommReader, CachingCommWriter, Record
from outpace.util.parallel.comms.null import NullComm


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
        is_recorded = world.Get_rank() in details.ranks
        return CachingCommWriter(world, only_steps=True) if is_recorded else world
    if world is not None:
        raise InputError(f"comm_config.type: {kind} runs alone, without mpiexec").on_all_ranks()
    if kind == "read":
        return _replay(details.rank, _record(details.path, details.rank))
    return NullComm(details.rank, details.total_ranks, details.fill_value)


def is_alone(comm: Any) -> bool:
    """Whether this process has only a part of the grid, and no others to ask for the rest."""
    return isinstance(comm, NullComm) and comm.Get_size() > 1


def save_record(config: Config, comm: Any) -> None:
    """Write what this rank has received, if `config` asks for that."""
    if config.comm_config.type == "write" and isinstance(comm, CachingCommWriter):
        path = _record(config.comm_config.config.path, comm.Get_rank())
        with writing(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("wb") as file:
                comm.dump(file)


def _replay(rank: int, path: Path) -> CachingCommReader:
    misfit = RunError(
        f"{path}: is the record of a shorter run, of other settings or of another version of "
        "Outpace; record it again with comm_config.type write"
    )
    try:
        with path.open("rb") as file:
            return CachingCommReader(Record.load_steps(file, rank), misfit=misfit)
    except OSError as error:
        reason = f"{error.strerror or error}; a run with comm_config.type write makes it"
        raise InputError(f"{path}: cannot be read: {reason}") from None
    except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile):
        raise InputError(f"{path}: damaged, or no record of messages") from None


def _record(folder: Path, rank: int) -> Path:
    return folder / f"comm_{rank}.npz"
