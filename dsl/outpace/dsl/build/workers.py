"""Build many stencils at once, in worker processes that share the cache with other runs."""

from __future__ import annotations

import multiprocessing
import warnings
from collections.abc import Callable, Hashable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor, as_completed
from pathlib import Path
from typing import Any, Protocol, TypeAlias, TypeVar

from outpace.dsl.build import cache

Progress: TypeAlias = Callable[[int, int], object]
"""Told how many stencils have been built, and how many need building."""

Job = TypeVar("Job", bound=Hashable, contravariant=True)
"""A stencil's variant, or an orchestrated program."""


class Builder(Protocol[Job]):
    def product(self, job: Job, /) -> Path:
        """Where the built job is cached."""

    def make(self, job: Job, path: Path, /) -> None:
        """Build it into `path`."""


# Forked workers find their work here: a definition need not be importable, so it cannot be sent.
_jobs: list[tuple[Builder[Any], Any]] = []


def build(
    builder: Builder[Job], jobs: Iterable[Job], workers: int, progress: Progress | None = None
) -> None:
    missing = [job for job in dict.fromkeys(jobs) if not builder.product(job).exists()]
    if not missing:
        return
    _jobs[:] = [(builder, job) for job in missing]
    report = progress or (lambda done, total: None)
    report(0, len(missing))
    # Pass over what other processes are building, and wait for that only when nothing else is left.
    done, taken = 0, []
    for number, built in _attempt_all(min(workers, len(missing))):
        if built:
            done += 1
            report(done, len(missing))
        else:
            taken.append(number)
    for count, number in enumerate(taken, done + 1):
        _attempt(number, wait=True)
        report(count, len(missing))


def _attempt_all(workers: int) -> Iterator[tuple[int, bool]]:
    if workers == 1 or "fork" not in multiprocessing.get_all_start_methods():
        yield from map(_attempt, range(len(_jobs)))
        return
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("fork"))
    try:
        with warnings.catch_warnings():
            # The threads that Python warns of are OpenMP's idle ones, which a worker never uses.
            warnings.filterwarnings("ignore", "This process .* is multi-threaded")
            futures = [pool.submit(_attempt, number) for number in range(len(_jobs))]
        for future in as_completed(futures):
            yield future.result()
    finally:
        pool.shutdown(cancel_futures=True)


def _attempt(number: int, wait: bool = False) -> tuple[int, bool]:
    builder, job = _jobs[number]
    product = builder.product(job)
    with cache.locked(product.with_suffix(".claim"), wait=wait) as mine:
        if mine:
            cache.ensure(product, lambda path: builder.make(job, path))
    return number, mine
