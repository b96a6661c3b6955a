"""Whether a run starts its output afresh or continues it, without losing what is there."""

import itertools
import logging
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import cftime

from outpace.driver.errors import InputError
from outpace.driver.model.view import ModelView

logger = logging.getLogger(__name__)


class Existing(NamedTuple):
    """Output that is there.

    Attributes:
        times: those that it holds in full.
        mismatch: why this run's would not fit it, if it would not.
        is_ours: whether Outpace wrote it. Nothing else is ever cut back or replaced.
        stranger: a file that is not ours, and that would go if this were replaced.
    """

    times: list[cftime.datetime]
    mismatch: str | None
    is_ours: bool = True
    stranger: Path | None = None


class Continuation(NamedTuple):
    """What becomes of the output that is there.

    Attributes:
        kept: how many of its times stay.
        has_start: whether the run's start is one of them.
        aside: where it moves, since it is the history of earlier parts and cannot be continued.
        history: the lines that the output is to carry, on the options that the run has changed.
        is_guarded: whether a kill at any moment must leave the times before it readable.
    """

    kept: int = 0
    has_start: bool = False
    aside: Path | None = None
    history: tuple[str, ...] = ()
    is_guarded: bool = False


@dataclass
class Policy:
    """What a run may do to the output in its way.

    Attributes:
        continues: whether the run goes on from an earlier part.
        rewindable: where a killed part of this run wrote times that will be written again.
        replaceable: where it wrote nothing else.
        sets_aside: move output of ours that is in the way, and do not ask for `overwrite`.
        plans: `continuation` notes here what it has decided.
    """

    overwrite: bool
    continues: bool
    history: tuple[str, ...] = ()
    is_resumable: bool = False
    rewindable: Collection[Path] = ()
    replaceable: Collection[Path] = ()
    sets_aside: bool = False
    plans: dict[Path, Continuation] = field(default_factory=dict)


def continuation(
    model: ModelView, path: Path, key: str, look: Callable[[], Existing | None], policy: Policy
) -> Continuation:
    """A further part of a run continues output that fits it. Other output needs `overwrite`.

    Raises:
        InputError: if the output may not be replaced. It advises to change `key`.
    """
    try:
        existing = look()
    except InputError as error:
        if path not in policy.replaceable:
            raise InputError(f"{error}; move it away, or choose another {key}") from None
        existing = None
    plan = Continuation() if existing is None else _plan(model, path, key, existing, policy)
    policy.plans[path] = plan._replace(history=policy.history, is_guarded=policy.is_resumable)
    return policy.plans[path]


def _plan(
    model: ModelView, path: Path, key: str, existing: Existing, policy: Policy
) -> Continuation:
    times, obstacle, start, plan = (
        existing.times,
        existing.mismatch,
        model.time.date,
        Continuation(),
    )
    is_other_calendar = any(time.calendar != start.calendar for time in times)
    is_allowed = policy.overwrite or path in policy.replaceable
    if obstacle is None and (path in policy.replaceable or not policy.continues):
        obstacle = "the output of an earlier run"
    elif obstacle is None and is_other_calendar:
        obstacle = "output in another calendar"
    elif obstacle is None:
        plan = Continuation(sum(time <= start for time in times), start in times)
        if plan.kept < len(times):
            obstacle = f"output up to {times[-1]}, later than this restart ({start})"
            is_allowed |= path in policy.rewindable

    if obstacle is not None and not existing.is_ours:
        raise InputError(
            f"{path}: already holds {obstacle}, and only what Outpace has marked as its own is "
            f"ever replaced; move it away, or choose another {key}"
        )
    if obstacle is not None and not is_allowed and policy.sets_aside:
        return Continuation(aside=_free_name(path, times[-1] if times else start))
    if obstacle is not None and not is_allowed:
        raise InputError(
            f"{path}: already holds {obstacle}; choose another {key}, or add --overwrite"
        )
    if plan.kept:
        return plan
    is_history = is_other_calendar or any(time < start for time in times)
    if policy.continues and is_history and path not in policy.replaceable:
        return Continuation(aside=_free_name(path, times[-1]))
    if existing.stranger is not None:
        raise InputError(
            f"{existing.stranger}: would be lost with the output around it; move it away"
        )
    return plan


def announce(path: Path, plan: Continuation) -> None:
    """Tell the user what becomes of the output."""
    if plan.kept:
        logger.info("continuing the output in %s", path)
    elif plan.aside is not None:
        logger.warning("%s cannot be continued, so its earlier times move to %s", path, plan.aside)


def _free_name(path: Path, last: cftime.datetime) -> Path:
    """Beside a file, or within a folder that is no stream's store."""
    until = f"until_{last.strftime('%Y-%m-%d_%H%M%S')}"
    marks = (until + f"_{n}" * (n > 1) for n in itertools.count(1))
    if path.suffix in (".nc", ".zarr"):
        names = (path.with_stem(f"{path.stem}_{mark}") for mark in marks)
    else:
        names = (path / mark for mark in marks)
    return next(name for name in names if not name.exists())
