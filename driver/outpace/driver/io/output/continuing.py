"""Whether a run starts its output afresh or continues it, without losing what is there."""

import logging
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import cftime

from outpace.driver.errors import InputError
from outpace.driver.model.view import ModelView

logger = logging.getLogger(__name__)


class Existing(NamedTuple):
    """The times of output that is there, and why this run's would not fit it, if it would not."""

    times: list[cftime.datetime]
    mismatch: str | None


class Continuation(NamedTuple):
    """How many of the existing times stay, and whether the run's start is one of them."""

    kept: int = 0
    has_start: bool = False


def continuation(
    model: ModelView, path: Path, key: str, look: Callable[[], Existing | None], overwrite: bool
) -> Continuation:
    """A run from a restart continues output that fits it. Other output needs `overwrite`."""
    try:
        existing = look()
    except InputError as error:
        if overwrite:
            return Continuation()
        raise InputError(f"{error}; --overwrite replaces the output there") from None
    if existing is None:
        return Continuation()
    (times, obstacle), start, plan = existing, model.time.date, Continuation()
    if obstacle is None:
        if not model.config.initialization.is_restart:
            obstacle = "the output of an earlier run"
        elif any(time.calendar != start.calendar for time in times):
            obstacle = "output in another calendar"
        else:
            plan = Continuation(sum(time <= start for time in times), start in times)
            if plan.kept < len(times):
                obstacle = f"output up to {times[-1]}, later than this restart ({start})"
    if obstacle is not None and not overwrite:
        raise InputError(
            f"{path}: already holds {obstacle}; choose another {key}, or add --overwrite"
        )
    if plan.kept:
        logger.info("continuing the output in %s", path)
    return plan
