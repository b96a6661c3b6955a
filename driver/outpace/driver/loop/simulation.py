"""The time loop, with its output, its restarts and its checks."""

import logging
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from outpace.driver.errors import InputError, on_every_rank
from outpace.driver.io.output.stream import StreamOutput
from outpace.driver.io.restart.layout import CONFIGURATION
from outpace.driver.io.restart.writing import write_restart
from outpace.driver.loop.budgets import budgets, report_period
from outpace.driver.loop.health import Health
from outpace.driver.loop.progress import Reporter
from outpace.driver.pace.formats.communication import is_alone, save_record
from outpace.driver.pace.formats.diagnostics import Diagnostics
from outpace.driver.pace.formats.timing import TimingCollector
from outpace.driver.start.grid_and_time import restart_source
from outpace.driver.start.initial_state import OwnCase
from outpace.driver.start.loading import ConfigLike
from outpace.driver.start.model import Model
from outpace.driver.start.requirements import idle_parts

logger = logging.getLogger(__name__)


def simulate(
    run: ConfigLike | Model,
    comm: Any = None,
    *,
    initial_state: OwnCase | None = None,
    overwrite: bool = False,
    bars: bool = False,
) -> bool:
    """Make the whole run that a configuration describes, with its output and restarts.

    Args:
        run: the configuration, as a `Config`, a dict or a file's path; or a model built from it,
            whose state or callbacks you have set.
        comm: an MPI communicator, all of whose processes make this call. A model has its own.
        initial_state: as for `Model`.
        overwrite: replace existing output, and keep no copy of a restart that is replaced.
        bars: show progress bars rather than log lines.

    Returns:
        Whether it reached its end. SIGTERM stops it sooner, with a restart.
    """
    if isinstance(run, Model) and initial_state is not None:
        raise InputError("a model has its state already; give initial_state to Model instead")
    model = run if isinstance(run, Model) else Model(run, comm, initial_state=initial_state)
    simulation = Simulation(model, overwrite=overwrite)
    simulation.run(bars=bars)
    return simulation.finish()


class Simulation:
    """Takes a model to the end of its run. Building one only looks at the files in its way."""

    def __init__(self, model: Model, *, overwrite: bool) -> None:
        self._model = model
        self._config = config = model.config
        self._overwrite = overwrite
        self._comm = model.space.decomposition.comm
        self._last_step = config.first_step + config.steps(model.start_time)
        self._is_alone = is_alone(self._comm)
        self._was_terminated = False
        self._health = Health(model)

        self._streams: list[StreamOutput] = []
        self._outputs: list[StreamOutput | Diagnostics] = []
        if self._is_alone:
            logger.warning("one rank of a job, run alone, writes no output and no restart")
        else:
            is_resumed = bool(config.output) and model.step_number == config.first_step
            with on_every_rank(self._comm):
                restart = restart_source(config) if is_resumed else None
            self._streams = [StreamOutput(model, name, restart) for name in config.output]
            self._outputs += self._streams
            if config.diagnostics_config.path is not None:
                self._outputs.append(Diagnostics(model, config.diagnostics_config.path))
        if config.run_mode != "Build":
            with on_every_rank(self._comm):
                self._survey()
        performance = config.performance_config
        self._timing = None
        if performance.collect_performance:
            self._timing = TimingCollector(model, performance.experiment_name)

    def run(self, *, bars: bool = False) -> None:
        """Compile, and take the steps that remain."""
        logger.info("%s", _summary(self._model))
        with Reporter(bars=bars) as reporter:
            self._model.compile(reporter.compiled)
            self._health.compile()
            for output in self._outputs:
                output.program.compile(reporter.compiled)
            if self._config.run_mode == "Build":
                logger.info("everything that this run needs is compiled; no step was taken")
                return
            for notice in idle_parts(self._config, self._model.start_time):
                logger.warning("%s", notice)
            with _termination_request() as terminated:
                self._loop(reporter, terminated)

    def finish(self) -> bool:
        """Write what belongs at the end, and say whether the run has reached it."""
        model, restarts = self._model, self._config.restart_config
        if self._config.run_mode == "Build":
            return True
        if not self._is_alone:
            with _termination_request():  # a signal must not cut the last restart short
                self._health.check_finite()
                if restarts.save_restart or self._was_terminated:
                    self._write_restart(restarts.path)
        if self._timing is not None:
            self._timing.write()
        save_record(self._config, self._comm)
        has_ended = model.step_number >= self._last_step
        if self._was_terminated and not has_ended and not self._is_alone:
            logger.warning(
                "stopped by SIGTERM after step %d; to go on: outpace run %s",
                model.step_number,
                restarts.path / CONFIGURATION,
            )
        return has_ended

    def _survey(self) -> None:
        problems: list[str] = []
        for output in self._outputs if self._model.space.decomposition.rank == 0 else ():
            try:
                output.survey(self._overwrite)
            except InputError as error:
                problems += error.problems
        if problems:
            raise InputError(*problems)

    def _loop(self, reporter: Reporter, terminated: threading.Event) -> None:
        model = self._model
        for output in self._outputs:
            output.begin()
        self._report()
        total, period = self._last_step - model.step_number, report_period(model)
        started = time.perf_counter()
        for done in range(1, total + 1):
            (self._timing or model).step()
            flags = np.array([not self._health.looks_finite(), terminated.is_set()])
            is_suspect, self._was_terminated = map(bool, model.space.decomposition.maximum(flags))
            if not self._is_alone:
                self._after_step(is_suspect)
            reporter.stepped(done, total, time.perf_counter() - started, str(model.time))
            if done == total or model.step_number % period == 0:
                self._report()
            if self._was_terminated:
                break

    def _report(self) -> None:
        if not self._is_alone:
            logger.info("%s: %s", self._model.time, budgets(self._model))

    def _after_step(self, is_suspect: bool) -> None:
        model, config, restarts = self._model, self._config, self._config.restart_config
        steps = model.step_number
        due = [output for output in self._outputs if output.is_due]
        wants_restart = steps - 1 in restarts.intermediate_restart or (
            restarts.interval is not None
            and steps % round(restarts.interval / config.dt_atmos) == 0
        )
        if is_suspect or due or wants_restart:
            self._health.check_finite()
        if config.safety_check_frequency and steps % config.safety_check_frequency == 0:
            self._health.check_bounds()
        for stream in self._streams:
            stream.observe()
        for output in due:
            output.write()
        if wants_restart:
            self._write_restart(Path(f"{restarts.path}_{steps - 1}"))

    def _write_restart(self, folder: Path) -> None:
        start = self._config.initialization
        is_own_start = start.is_restart and start.config.path.resolve() == folder.resolve()
        write_restart(
            self._model,
            folder,
            keep_previous=not (self._overwrite or is_own_start),
            statistics={k: v for stream in self._streams for k, v in stream.unfinished().items()},
        )


def _summary(model: Model) -> str:
    config, space = model.config, model.space
    decomposition, options = space.decomposition, config.with_acoustic_steps().dycore_config
    threads = f" x {space.threads} threads" if space.backend != "numpy" else ""
    backend = f"{space.backend} orchestrated" if space.orchestrate else space.backend
    return (
        f"{config.grid_name} with {config.nz} layers from {model.start_time}: "
        f"{config.steps(model.start_time)} steps of {config.dt_atmos:g} s "
        f"(k_split {options.k_split}, n_split {options.n_split}); {backend}, "
        f"float{space.precision}, layout {list(decomposition.layout)}, "
        f"{decomposition.ranks} processes{threads}"
    )


@contextmanager
def _termination_request() -> Iterator[threading.Event]:
    """An event that SIGTERM sets, in place of ending the process."""
    request = threading.Event()
    if threading.current_thread() is not threading.main_thread():
        yield request
        return
    previous = signal.signal(signal.SIGTERM, lambda *_: request.set())
    try:
        yield request
    finally:
        signal.signal(signal.SIGTERM, previous)
