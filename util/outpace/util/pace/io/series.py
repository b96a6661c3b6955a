"""The rule that both monitors apply to successive states."""

from collections.abc import Mapping
from typing import Any

from outpace.util.arrays.quantity import Quantity


class Series:
    """Holds later states to the names, units, dimensions and calendar of the first."""

    def __init__(self) -> None:
        self._first: dict[str, Any] | None = None

    def conform(self, state: Mapping[str, Any]) -> dict[str, Any]:
        """The state with its dimensions in the order of the first; ValueError if it differs."""
        if self._first is None:
            self._first = {
                name: calendar_of(value) if name == "time" else (value.dims, value.units)
                for name, value in state.items()
            }
        if state.keys() != self._first.keys():
            raise ValueError(
                f"the first state had {sorted(self._first)}, but this one has {sorted(state)}"
            )
        if "time" in state:
            check_calendar(state["time"], self._first["time"])
        return {
            name: value if name == "time" else conformed(name, value, *self._first[name])
            for name, value in state.items()
        }


def calendar_of(time: Any) -> str:
    return getattr(time, "calendar", "proleptic_gregorian")


def check_calendar(time: Any, calendar: str) -> None:
    if calendar_of(time) != calendar:
        raise ValueError(f"Calendar type {calendar_of(time)} differs from the stored {calendar}")


def conformed(name: str, quantity: Quantity, dims: tuple[str, ...], units: str) -> Quantity:
    """The quantity in the stored order of dimensions."""
    if sorted(quantity.dims) != sorted(dims) or quantity.units != units:
        raise ValueError(
            f"Attempting to append a quantity with dimensions {quantity.dims} and units "
            f"{quantity.units!r} to {name}, which has {dims} and {units!r}"
        )
    return quantity.transpose(dims)
