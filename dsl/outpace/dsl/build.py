"""Build many stencils at once, in worker processes that share the cache with other runs."""

from __future__ import annotations

import multiprocessing
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor, as_completed
from pathlib import Path
from typing import Protocol, TypeAlias

from outpace.dsl import cache
from outpace.dsl.variant import Variant

Progress: TypeAlias = Callable[[int, int], object]
"""Told how many stencils have been built, and how many need building."""


class Builder(Protocol):
    def product(self, variant: Variant) -> Path:
        """Where the built stencil is cached."""

    def make(self, variant: Variant, path: Path) -> None:
        """Build it into `path`."""


# Forked workers find their work here: a definition need not be importable, so it cannot be sent.
_jobs: list[tuple[Builder, Variant]] = []


def build(
    builder: Builder, variants: Iterable[Variant], workers: int, progress: Progress | None = None
) -> None:
    missing = [v for v in dict.fromkeys(variants) if not builder.product(v).exists()]
    if not missing:
        return
    _jobs[:] = [(builder, variant) for variant in missing]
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
    builder, variant = _jobs[number]
    product = builder.product(variant)
    with cache.locked(product.with_suffix(".claim"), wait=wait) as mine:
        if mine:
            cache.ensure(product, lambda path: builder.make(variant, path))
    return number, mine
