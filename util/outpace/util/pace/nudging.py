"""Relaxation of a state towards a reference."""

from collections.abc import Mapping
from datetime import timedelta
from typing import Any

from outpace.util.arrays.quantity import Quantity


def get_nudging_tendencies(
    state: Mapping[str, Any],
    reference_state: Mapping[str, Any],
    nudging_timescales: Mapping[str, timedelta],
) -> dict[str, Quantity]:
    """(reference - state) / timescale, per second, for each name that has a timescale."""
    tendencies = {}
    for name, timescale in nudging_timescales.items():
        if timescale <= timedelta(0):
            raise ValueError(f"the nudging timescale of {name} must be positive, not {timescale}")
        quantity = state[name]
        reference = reference_state[name].transpose(quantity.dims)
        rate = (reference.view[:] - quantity.view[:]) / timescale.total_seconds()
        tendencies[name] = Quantity(rate, quantity.dims, f"{quantity.units} s^-1")
    return tendencies


def apply_nudging(
    state: Mapping[str, Any],
    reference_state: Mapping[str, Any],
    nudging_timescales: Mapping[str, timedelta],
    timestep: timedelta,
) -> dict[str, Quantity]:
    """Add one step of the tendencies to `state` in place, and return them."""
    tendencies = get_nudging_tendencies(state, reference_state, nudging_timescales)
    for name, tendency in tendencies.items():
        state[name].view[:] += tendency.view[:] * timestep.total_seconds()
    return tendencies
