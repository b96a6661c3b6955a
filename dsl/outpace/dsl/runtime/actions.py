"""The steps of a prepared program that Python starts, as every compiled backend has them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TypeAlias

from outpace.dsl.runtime.devices import Host
from outpace.dsl.runtime.operations import Repeat

Action: TypeAlias = Callable[[], object]


def perform(actions: Sequence[Action]) -> None:
    for action in actions:
        action()


def perform_loop(repeat: Repeat, device: Host, actions: Sequence[Action]) -> None:
    for _ in repeat.passes(device):
        perform(actions)


def perform_on_host(device: Host, action: Action) -> None:
    """Python has the arrays for the length of the action."""
    with device.paused():
        action()
