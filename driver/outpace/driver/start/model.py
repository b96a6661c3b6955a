"""The model at the start of a run: its grid, its time and its state, as configured."""

import logging
from functools import partial
from typing import Any

import numpy as np

from outpace.driver.config.schema import Config
from outpace.driver.errors import InputError, on_every_rank
from outpace.driver.gradients.methods import Differentiable
from outpace.driver.model.ensemble.members import EnsembleGrid, Member
from outpace.driver.model.model import BareModel
from outpace.driver.pace.formats.communication import communicator
from outpace.driver.start import grid_and_time, requirements
from outpace.driver.start.cache_layout import layout_for_cache
from outpace.driver.start.ensemble.states import start_members
from outpace.driver.start.ensemble.values import member_configs
from outpace.driver.start.initial_state import OwnCase, set_initial_state, spin_up, starting_from
from outpace.driver.start.loading import ConfigLike, as_config, read_member
from outpace.dsl import BuildError, Space, find_compiler
from outpace.dsl.backends.choice import automatic, canonical, require
from outpace.fv3core.grid import Grid
from outpace.util.mesh.decomposition import Decomposition
from outpace.util.parallel.job import cores_per_rank, duplicate, world

logger = logging.getLogger(__name__)

#: `auto` takes a GPU that has this many times a CPU's memory free, since more scratch is whole.
_GPU_MEMORY = 3.0


class Model(Differentiable):
    """The FV3 core with its physics, at the start of the run that `config` describes.

    Building one reads and checks the initial state, and compiles nothing unless `na_init` is set.

    Args:
        config: a `Config`, what a YAML file would hold, or the path of a configuration.
        comm: an MPI communicator, over whose processes the patches are spread. By default it is
            that of the whole job, if a launcher started one. The model sends through a duplicate.
        initial_state: your own case: a function from the `Grid` to an `Atmosphere`. Or an
            analysis, as an xarray Dataset.
    """

    #: Programs may count on a process holding as few patches as it can.
    _may_cut_further = False

    def __init__(
        self, config: ConfigLike, comm: Any = None, *, initial_state: "OwnCase | None" = None
    ) -> None:
        is_given, comm = comm is not None, duplicate(world() if comm is None else comm)
        with on_every_rank(comm):
            config = as_config(config)
        if not is_given and config.comm_config.type in ("null_comm", "read"):
            comm = None  # each process runs a rank alone
        config = starting_from(config, initial_state)
        comm = communicator(config, comm)
        requirements.require_memory_of_job(config, comm)
        space = _make_space(config, comm, self._may_cut_further)
        with on_every_rank(comm):
            source = grid_and_time.restart_source(config)
            start_time = grid_and_time.start_time(config, source)
            levels = grid_and_time.vertical_grid(config, source)
            is_rotating = grid_and_time.rotates(config, source)
            own = member_configs(config, space.decomposition.members, read_member)
        patches = space.decomposition.single
        metrics = grid_and_time.horizontal_grid(config, patches, rotating=is_rotating)
        grid = Grid(space.single, metrics, levels)
        if not own:
            super().__init__(config, grid, start_time, is_rotating=is_rotating)
            _start(self, initial_state)
            return
        with on_every_rank(comm):  # within it, only the processes of one member communicate
            grid = EnsembleGrid(space, grid)
            super().__init__(config, grid, start_time, is_rotating=is_rotating, member_configs=own)
            start_members(self, partial(_start, initial_state=initial_state))

    def _grid_for(self, config: Config) -> Grid:
        patches = self.space.decomposition
        metrics = grid_and_time.horizontal_grid(config, patches, rotating=self.is_rotating)
        return Grid(self.space, metrics, self.grid.vertical)


class UnseenModel(Model):
    """One whose arrays no program of a user's holds, so that it can take the fastest layout."""

    _may_cut_further = True


def _start(model: BareModel | Member, initial_state: "OwnCase | None") -> None:
    config, grid = model.config, model.grid
    with on_every_rank(model.space.decomposition.comm):
        origin = grid_and_time.restart_source(config) or initial_state
        set_initial_state(config, origin, grid, model.state, model.fields, model.start_time)
    spin_up(config, grid, model.state)


def _make_space(config: Config, comm: Any, may_cut_further: bool) -> Space:
    layout = requirements.patch_layout(config, comm.Get_size() if comm else 1)
    try:
        decomposition = grid_and_time.decomposition(config, layout, comm)
    except ValueError as error:
        raise InputError(f"layout: {error}").on_all_ranks() from None
    backend = _automatic(config, decomposition) if config.backend == "auto" else config.backend
    with on_every_rank(comm):
        try:
            require(canonical(backend), to_run=config.run_mode != "Build")
        except BuildError as error:
            raise InputError(str(error)) from None
    if may_cut_further and config.layout is None and canonical(backend) == "simd:cpu":
        finer = layout_for_cache(config, layout, comm)
        if finer != layout:
            decomposition = grid_and_time.decomposition(config, finer, comm)
    cores = cores_per_rank(comm)
    if config.threads is not None and config.threads > cores:
        logger.warning(
            "threads is %d, but this process has %d of the cores, so its threads will wait for "
            "each other; leave threads out to use just those",
            *(config.threads, cores),
        )
    return Space(
        decomposition,
        config.nz,
        backend=backend,
        precision=config.precision,
        threads=config.threads,
        cores=cores,
        poison=config.poison,
        orchestrate=config.orchestrate,
        run_mode=config.run_mode,
        flush_subnormals=config.flush_subnormals,
    )


def _automatic(config: Config, decomposition: Decomposition) -> str:
    """The same backend on every process."""
    may_use_gpu = decomposition.ranks == 1 and config.threads is None
    needed = _GPU_MEMORY * requirements.memory_per_process(config, 1) if may_use_gpu else None
    lacks_compiler = decomposition.maximum(np.array([find_compiler() is None]))[0]
    backend = automatic(needed, has_compiler=not lacks_compiler)
    if backend == "numpy":
        logger.warning(
            "no C++ compiler was found, so this run uses the numpy backend, which is many times "
            "slower; install g++ or clang++, or name a compiler in CXX"
        )
    return backend
