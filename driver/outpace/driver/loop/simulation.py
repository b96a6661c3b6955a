"""The time loop, with its output, its restarts and its checks."""

import logging
import time
import weakref
from collections.abc import Iterable
from contextlib import AbstractContextManager, ExitStack
from pathlib import Path
from typing import Any

import numpy as np

from outpace.driver.config.schema import Config
from outpace.driver.errors import InputError, RunError, on_every_rank
from outpace.driver.io.output.continuing import Policy
from outpace.driver.io.output.requests import inputs
from outpace.driver.io.restart.layout import CONFIGURATION
from outpace.driver.io.restart.lineage import lineage
from outpace.driver.loop import resuming
from outpace.driver.loop.budgets import BudgetMeter, report_schedule
from outpace.driver.loop.ensemble import EnsembleHealth, EnsembleMeter
from outpace.driver.loop.health import Health
from outpace.driver.loop.layer_budgets import layer_budgets
from outpace.driver.loop.locks import Locks
from outpace.driver.loop.outputs import outputs_of, survey
from outpace.driver.loop.progress import Reporter
from outpace.driver.loop.restarts import Restarts
from outpace.driver.loop.resuming import Resumption
from outpace.driver.loop.stopping import Stop
from outpace.driver.model.model import Callback
from outpace.driver.pace.formats.communication import is_alone, save_record
from outpace.driver.pace.formats.timing import TimingCollector
from outpace.driver.start.initial_state import OwnCase, starting_from
from outpace.driver.start.loading import ConfigLike, as_config
from outpace.driver.start.model import Model, UnseenModel
from outpace.driver.start.requirements import idle_parts
from outpace.util.parallel.job import world

logger = logging.getLogger(__name__)

#: The models that have written output.
_HAVE_RUN: weakref.WeakSet[Model] = weakref.WeakSet()


def simulate(
    run: ConfigLike | Model,
    comm: Any = None,
    *,
    initial_state: "OwnCase | None" = None,
    callbacks: Iterable[Callback] = (),
    overwrite: bool = False,
    resume: bool = False,
    bars: bool = False,
) -> bool:
    """Make the whole run that a configuration describes, with its output and restarts.

    Args:
        run: the configuration, as a `Config`, a dict or a file's path; or a model built from it,
            whose state or callbacks you have set.
        comm: an MPI communicator, all of whose processes make this call. A model has its own.
        initial_state: as for `Model`.
        callbacks: each is given to `Model.add_callback`.
        overwrite: replace Outpace's existing output, and keep no copy of a restart of Outpace's.
        resume: go on from the run's newest whole restart if it has one, and write one at the end.
        bars: show progress bars rather than log lines.

    Returns:
        Whether it reached its end. SIGTERM and `wall_time` stop it sooner, with a restart.
    """
    if isinstance(run, Model) and initial_state is not None:
        raise InputError("a model has its state already; give initial_state to Model instead")
    if isinstance(run, Model) and resume:
        raise InputError(
            "a model has its state already; to resume, give simulate the configuration, with your "
            "initial_state and callbacks"
        )
    stop, resumption = Stop(), None
    if isinstance(run, Model):
        job = run.space.decomposition.comm
    else:
        job = world() if comm is None else comm
    locks = Locks(job)
    with ExitStack() as stack:
        if resume and not isinstance(run, Model):
            with on_every_rank(job):
                run = as_config(run)
                resuming.require_resumable(run)
            stack.enter_context(locks.holding([run.restart_config.path]))
            resumption = _agreed_resumption(starting_from(run, initial_state), job)
            if resumption.is_finished:
                return True
            run = resumption.config
            initial_state = None if run.initialization.is_restart else initial_state
        callbacks = list(callbacks)
        kind = Model if callbacks or initial_state is not None else UnseenModel
        model = run if isinstance(run, Model) else kind(run, comm, initial_state=initial_state)
        for callback in callbacks:
            model.add_callback(callback)
        if model is not run and not model.callbacks:
            model.seal()
        simulation = Simulation(
            model, overwrite=overwrite, resumption=resumption, stop=stop, locks=locks
        )
        stack.enter_context(simulation.locked())
        simulation.run(bars=bars, until=stack)
        return simulation.finish()


def _agreed_resumption(config: Config, comm: Any) -> Resumption:
    """Rank 0 chooses, so that all take the same restart."""
    with on_every_rank(comm):
        found: Any = resuming.resumption(config) if comm is None or comm.Get_rank() == 0 else None
    return found if comm is None else comm.bcast(found)


class Simulation:
    """Takes a model to the end of its run. Building one only looks at the files in its way."""

    def __init__(
        self,
        model: Model,
        *,
        overwrite: bool,
        resumption: Resumption | None = None,
        stop: Stop | None = None,
        locks: Locks | None = None,
    ) -> None:
        self._model = model
        self._config = config = model.config
        self._overwrite, self._resumption = overwrite, resumption
        self._comm = model.space.decomposition.comm
        self._last_step = config.first_step + config.steps(model.start_time)
        self._is_alone = is_alone(self._comm)
        self._stop, self._locks = stop or Stop(), locks or Locks(self._comm)
        self._stopped_by: str | None = None
        self._health = EnsembleHealth(model) if config.ensemble else Health(model)
        self._meter: BudgetMeter | EnsembleMeter | None = None
        if config.ensemble or not config.dycore_config.sw_dynamics:
            self._meter = EnsembleMeter(model) if config.ensemble else BudgetMeter(model)
        self._lineage = lineage(model, model.callbacks)

        if self._is_alone:
            logger.warning("one rank of a job, run alone, writes no output and no restart")
        self._outputs = [] if self._is_alone else outputs_of(model, has_run=self._has_run)
        self._restarts = Restarts(
            model,
            self._outputs,
            resumption.inputs if resumption else inputs(config),
            overwrite=overwrite,
            goes_on=resumption is not None or self._has_run,
        )
        if config.run_mode != "Build":
            with self.locked():
                self._survey()
        performance = config.performance_config
        self._timing = None
        if performance.collect_performance:
            self._timing = TimingCollector(model, performance.experiment_name)

    def locked(self) -> AbstractContextManager[None]:
        """Keep other runs from the files of this one."""
        config, restarts = self._config, self._config.restart_config
        paths = [path for output in self._outputs for path in output.paths]
        if (
            self._saves_at_end
            or restarts.interval
            or restarts.intermediate_restart
            or config.wall_time
        ):
            paths.insert(0, restarts.path)
        return self._locks.holding(() if self._is_alone or config.run_mode == "Build" else paths)

    def run(self, *, bars: bool = False, until: ExitStack | None = None) -> None:
        """Compile, and take the steps that remain. SIGTERM is caught `until` that stack closes."""
        logger.info("%s", _summary(self._model))
        with ExitStack() as stack:
            reporter = stack.enter_context(Reporter(bars=bars))
            stack.enter_context(self.locked())
            self._model.compile(reporter.compiled)
            self._health.compile()
            if self._meter:
                self._meter.compile()
            if counts := self._model.kernel_counts():
                logger.info("in a step, %s", counts)
            for output in self._outputs:
                output.program.compile(reporter.compiled)
            if self._config.run_mode == "Build":
                logger.info("everything that this run needs is compiled; no step was taken")
                return
            (until or stack).enter_context(self._stop.catching_sigterm())
            for output in self._outputs:
                stack.callback(output.close)
            self._begin()
            self._loop(reporter)

    def finish(self) -> bool:
        """Write what belongs at the end, and say whether the run has reached it."""
        model, path = self._model, self._config.restart_config.path
        if self._config.run_mode == "Build":
            return True
        if not self._is_alone:
            with self._stop.catching_sigterm():  # a signal must not cut the last restart short
                self._health.check_finite()
                if self._saves_at_end or self._stopped_by or self._failures:
                    with self._locks.holding([path]):
                        self._restarts.write(path, self._lineage)
        if self._timing is not None:
            self._timing.write()
        save_record(self._config, self._comm)
        has_ended = model.step_number >= self._last_step
        command = "the same command" if self._resumption else f"outpace run {path / CONFIGURATION}"
        if self._failures:
            way_on = "" if has_ended else f"; to go on with them: {command}"
            others = f"{path} holds the other members{way_on}"
            advice = "with ensemble.on_failure: drop, a run goes on by itself"
            raise RunError("\n".join([*self._failures, others, advice])).on_all_ranks()
        if self._stopped_by and not has_ended and not self._is_alone:
            logger.warning(
                "stopped by %s after step %d; to go on: %s",
                *(self._stopped_by, model.step_number, command),
            )
        return has_ended

    @property
    def _failures(self) -> list[str]:
        """Those of the members of an ensemble that stop the run."""
        return self._health.failures if isinstance(self._health, EnsembleHealth) else []

    @property
    def _has_run(self) -> bool:
        return self._model in _HAVE_RUN and self._model.step_number > self._config.first_step

    @property
    def _saves_at_end(self) -> bool:
        return self._config.restart_config.save_restart or self._resumption is not None

    def _survey(self) -> Policy:
        resumption = self._resumption
        policy = Policy(
            overwrite=self._overwrite,
            continues=self._config.initialization.is_restart or self._has_run,
            history=self._lineage.history,
            is_resumable=resumption is not None,
            rewindable=resumption.rewindable if resumption else (),
            replaceable=resumption.replaceable if resumption else (),
        )
        survey(self._model, self._outputs, policy)
        return policy

    def _begin(self) -> None:
        """The files may have changed, and the model have got callbacks, since this was built."""
        model, path = self._model, self._config.restart_config.path
        self._lineage = lineage(model, model.callbacks)
        policy = self._survey()
        for notice in self._notices(policy):
            logger.warning("%s", notice)
        with on_every_rank(self._comm):
            if model.space.decomposition.rank == 0 and self._resumption:
                resuming.claim(path, model.time, policy.plans)
            elif model.space.decomposition.rank == 0 and self._outputs:
                resuming.drop_claims(path)
        self._restarts.output_paths = list(policy.plans)
        for output in self._outputs:
            output.begin()
        _HAVE_RUN.add(model)

    def _notices(self, policy: Policy) -> list[str]:
        model, config, changes = self._model, self._config, self._lineage.changes
        found = idle_parts(config, model.start_time)
        if self._has_run and model.step_number >= self._last_step:
            found.append("this model has made its run already; build another to repeat it")
        if self._resumption and config.restart_config.interval is None:
            found.append("without restart_config.interval, a kill loses all of this job's steps")
        if changes and (config.first_step or any(plan.kept for plan in policy.plans.values())):
            found.append(
                f"the run that wrote {config.initialization.config.path} goes on with "
                f"{', '.join(changes)}; its output and its restarts record that"
            )
        if any(change.startswith("callbacks = []") for change in changes):
            found.append(
                f"{config.initialization.config.path} is of a model with callbacks, which no "
                "restart holds; add them again, as with simulate(config, callbacks=[...])"
            )
        return found

    def _loop(self, reporter: Reporter) -> None:
        model, stop = self._model, self._stop
        self._report()
        total, reports = self._last_step - model.step_number, report_schedule(model)
        started = time.perf_counter()
        for done in range(1, total + 1):
            with stop.timing("step"):
                (self._timing or model).step()
                is_late = done < total and stop.is_late(self._config.wall_time)
                flags = np.array([not self._health.looks_finite(), stop.is_terminated or is_late])
                is_suspect, must_stop = model.space.decomposition.maximum(flags)
                restarts = {} if self._is_alone else self._after_step(bool(is_suspect))
            for folder, is_periodic in restarts.items():
                with stop.timing("restart"):
                    self._restarts.write(folder, self._lineage, is_periodic=is_periodic)
            reporter.stepped(done, total, time.perf_counter() - started, str(model.time))
            if done == total or reports.is_due(model.step_number):
                self._report()
            if must_stop:
                comm, own = self._comm, stop.is_terminated
                is_terminated = own if comm is None else any(comm.allgather(own))
                self._stopped_by = "SIGTERM" if is_terminated else "wall_time"
            if must_stop or self._failures:
                break

    def _report(self) -> None:
        if not self._is_alone:
            figures = self._meter() if self._meter else layer_budgets(self._model)
            logger.info("%s: %s", self._model.time, figures)

    def _after_step(self, is_suspect: bool) -> dict[Path, bool]:
        """Check the state and write the output. Returns the restarts that are due."""
        frequency = self._config.safety_check_frequency
        due, restarts = [output for output in self._outputs if output.is_due], self._restarts.due()
        if is_suspect or due or restarts:
            self._health.check_finite()
        if frequency and self._model.step_number % frequency == 0:
            self._health.check_bounds()
        for output in self._outputs:
            output.observe()
        for output in due:
            output.write()
        return restarts


def _summary(model: Model) -> str:
    config, space = model.config, model.space
    decomposition, options = space.decomposition, config.with_acoustic_steps().dycore_config
    threads = f" x {space.threads} threads" if space.backend != "numpy" else ""
    backend = f"{space.backend} orchestrated" if space.orchestrate else space.backend
    members = f"{len(config.ensemble.remaining)} members of " if config.ensemble else ""
    return (
        f"{members}{config.grid_name} with {config.nz} layers from {model.start_time}: "
        f"{config.steps(model.start_time)} steps of {config.dt_atmos:g} s "
        f"(k_split {options.k_split}, n_split {options.n_split}); {backend}, "
        f"float{space.precision}, layout {list(decomposition.layout)}, "
        f"{decomposition.ranks} processes{threads}"
    )
