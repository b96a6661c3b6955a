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

from outpace.driver import health
from outpace.driver.config.schema import Config
from outpace.driver.model import Model
from outpace.driver.output.diagnostics import Diagnostics
from outpace.driver.output.timing import write_timing
from outpace.driver.progress import Reporter
from outpace.driver.restart.layout import CONFIGURATION
from outpace.driver.restart.writing import write_restart

logger = logging.getLogger(__name__)


def simulate(
    config: Config, comm: Any = None, *, overwrite: bool = False, bars: bool = False
) -> bool:
    """Make the whole run that `config` describes.

    Args:
        comm: an MPI communicator, all of whose processes make this call.
        overwrite: replace existing output, and keep no copy of a restart that is replaced.
        bars: show progress bars rather than log lines.

    Returns:
        Whether it reached its end. SIGTERM stops it sooner, with a restart.
    """
    model = Model(config, comm)
    is_build = config.run_mode == "Build"
    path = None if is_build else config.diagnostics_config.path
    diagnostics = None if path is None else Diagnostics(model, path, overwrite=overwrite)
    logger.info("%s", _summary(model))
    with Reporter(bars=bars) as reporter:
        model.compile(reporter.compiled)
        if is_build:
            logger.info("everything that this run needs is compiled; no step was taken")
            return True
        with _termination_request() as terminated:
            loop = _TimeLoop(model, diagnostics, reporter, overwrite)
            return loop.run(terminated)


def _summary(model: Model) -> str:
    config, space = model.config, model.space
    decomposition, options = space.decomposition, model.core.options
    threads = f" x {space.threads} threads" if space.backend != "numpy" else ""
    backend = f"{space.backend} orchestrated" if space.orchestrate else space.backend
    return (
        f"C{config.nx_tile} with {config.nz} layers from {model.start_time}: "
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


class _TimeLoop:
    def __init__(
        self, model: Model, diagnostics: Diagnostics | None, reporter: Reporter, overwrite: bool
    ) -> None:
        self._model = model
        self._config = model.config
        self._diagnostics = diagnostics
        self._reporter = reporter
        self._overwrite = overwrite

    def run(self, terminated: threading.Event) -> bool:
        model, config = self._model, self._config
        total = config.steps(model.start_time)
        if self._diagnostics is not None:
            self._diagnostics.begin()
        step_seconds: list[float] = []
        must_stop, started = False, time.perf_counter()
        while len(step_seconds) < total and not must_stop:
            before = time.perf_counter()
            model.step()
            step_seconds.append(time.perf_counter() - before)
            flags = np.array([not health.looks_finite(model), terminated.is_set()])
            is_suspect, must_stop = model.space.decomposition.maximum(flags)
            self._after_step(is_suspect)
            elapsed = time.perf_counter() - started
            self._reporter.stepped(len(step_seconds), total, elapsed, str(model.time))

        health.check_finite(model)
        restarts = config.restart_config
        if restarts.save_restart or must_stop:
            self._write_restart(restarts.path)
        is_root = model.space.decomposition.rank == 0
        if config.performance_config.collect_performance and step_seconds and is_root:
            write_timing(model, step_seconds)
        if len(step_seconds) < total:
            logger.warning(
                "stopped by SIGTERM after step %d; to go on: outpace run %s",
                model.step_number,
                restarts.path / CONFIGURATION,
            )
        return len(step_seconds) == total

    def _after_step(self, is_suspect: bool) -> None:
        model, config, restarts = self._model, self._config, self._config.restart_config
        steps = model.step_number
        wants_output = self._diagnostics is not None and steps % config.output_frequency == 0
        wants_restart = steps - 1 in restarts.intermediate_restart or (
            restarts.interval is not None
            and steps % round(restarts.interval / config.dt_atmos) == 0
        )
        if is_suspect or wants_output or wants_restart:
            health.check_finite(model)
        if config.safety_check_frequency and steps % config.safety_check_frequency == 0:
            health.check_bounds(model)
        if self._diagnostics is not None and wants_output:
            self._diagnostics.write()
        if wants_restart:
            self._write_restart(Path(f"{restarts.path}_{steps - 1}"))

    def _write_restart(self, folder: Path) -> None:
        start = self._config.initialization
        is_own_start = start.is_restart and start.config.path.resolve() == folder.resolve()
        write_restart(self._model, folder, keep_previous=not (self._overwrite or is_own_start))
