"""Other processes that go through a list of tasks beside this one, and meet it only in the cache.

They report nothing. What they fail to build is left to the process that wants it, which so meets
any error itself.
"""

from __future__ import annotations

import io
import os
import pickle
import pkgutil
import signal
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from types import FunctionType
from typing import Any, NamedTuple

from outpace.dsl.build import cache, forking
from outpace.util.parallel.limits import usable_cores

# A build that ends within the second is not worth importing GT4Py for.
_PROGRAM = f"import time; time.sleep(1); import {__name__} as helpers; helpers.serve()"

#: Importing anything else, such as the user's script, might run it.
_IMPORTABLE = {"outpace", "gt4py", "numpy", *sys.stdlib_module_names} - {"__main__"}


class Task(NamedTuple):
    builder: Any
    job: Any
    product: Path

    def attempt(self, *, wait: bool = False) -> bool:
        """Build it, unless another process is doing so and `wait` is off."""
        if cache.is_whole(self.product):
            return True
        with cache.locked(self.product.with_suffix(".claim"), wait=wait) as mine:
            if mine:
                cache.ensure(self.product, lambda path: self.builder.make(self.job, path))
        return mine


@contextmanager
def helping(tasks: Sequence[Task], count: int) -> Iterator[None]:
    """Have `count` processes work on the tasks until the block ends."""
    start = _forked if forking.is_safe() else _spawned
    with ExitStack() as stack:
        if count > 0:
            stack.enter_context(start(tasks, count))
        yield


def serve() -> None:
    """The program of a spawned helper. It is free to fork the others."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    parent, count, cores, builder, jobs = pickle.load(sys.stdin.buffer)
    if hasattr(os, "sched_setaffinity"):  # OpenMP may have bound the parent to one core
        os.sched_setaffinity(0, cores)
    tasks = [Task(builder, *job) for job in jobs]
    with _forked(tasks, count - 1):
        _work(tasks, parent)
        for task in tasks:  # or the others would be ended in the midst of their last
            if os.getppid() == parent:
                with cache.locked(task.product.with_suffix(".claim")):
                    pass


def _work(tasks: Sequence[Task], parent: int) -> None:
    for task in tasks:
        if os.getppid() == parent:
            with suppress(Exception):
                task.attempt()


@contextmanager
def _forked(tasks: Sequence[Task], count: int) -> Iterator[None]:
    parent, children = os.getpid(), []
    try:
        for _ in range(count):
            with warnings.catch_warnings():
                # Such a thread draws a progress bar or serves a notebook, which no helper touches.
                warnings.filterwarnings("ignore", "This process .* is multi-threaded")
                child = os.fork()
            if child == 0:
                try:
                    for number in (signal.SIGINT, signal.SIGTERM):
                        signal.signal(number, signal.SIG_DFL)
                    _work(tasks, parent)
                finally:
                    os._exit(0)
            children.append(child)
        yield
    finally:
        for child in children:
            with suppress(ProcessLookupError, ChildProcessError):  # where SIGCHLD is ignored
                os.kill(child, signal.SIGKILL)
                os.waitpid(child, 0)


@contextmanager
def _spawned(tasks: Sequence[Task], count: int) -> Iterator[None]:
    """A new interpreter gets the tasks that it can import: not those of a user's stencils."""
    jobs = [(task.job, task.product) for task in tasks if _is_portable(task.job)]
    builder = _portable_part(tasks[0].builder)
    if not jobs or not _is_portable(builder):
        yield
        return
    with tempfile.TemporaryFile() as file:
        _Pickler(file).dump((os.getpid(), count, usable_cores(), builder, jobs))
        file.seek(0)
        helper = subprocess.Popen(
            [sys.executable, "-P", "-c", _PROGRAM],
            stdin=file,
            stdout=subprocess.DEVNULL,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
        )
    try:
        yield
    finally:
        helper.kill()
        helper.wait()


def _portable_part(builder: Any) -> Any:
    """An executor without its arrays, its device and its loaded code, which `make` does without."""
    part = object.__new__(type(builder))
    for name, value in vars(builder).items():
        if name != "_context" and _is_portable(value):
            setattr(part, name, value)
    return part


def _is_portable(value: Any) -> bool:
    try:
        _Pickler(io.BytesIO()).dump(value)
    except (pickle.PicklingError, AttributeError, TypeError, ValueError):
        return False
    return True


class _Pickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, FunctionType | type):
            if str(value.__module__).partition(".")[0] not in _IMPORTABLE:
                raise pickle.PicklingError(f"{value} is not ours")
            module, name = value.__module__, value.__name__
            holder = getattr(sys.modules[module], name, None)
            if getattr(holder, "__wrapped__", None) is value:  # the definition of a stencil
                return pkgutil.resolve_name, (f"{module}:{name}.__wrapped__",)
        return NotImplemented
