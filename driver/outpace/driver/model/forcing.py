"""Applying the tendencies that a user's callback returns."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from outpace.driver.errors import InputError
from outpace.dsl import CELLS, Array, Pair, Program
from outpace.fv3core.tendencies import PhysicsUpdate, Tendencies

if TYPE_CHECKING:
    from outpace.driver.model.datasets import Datasets
    from outpace.driver.model.model import Model


class Forcing:
    """Adds one time step of tendencies to the state, as FV3 adds those of its physics.

    Heat goes in at constant pressure, so that temperature changes at the rate that is given.
    """

    def __init__(self, model: Model, datasets: Datasets) -> None:
        self._model, self._datasets = model, datasets
        options = model.core.options.model_copy(update={"phys_hydrostatic": True})
        self._update = PhysicsUpdate(model.grid, options)
        self._rates: dict[str, Array] = {}
        self._programs: dict[tuple[str, ...], Program] = {}

    def __call__(self, tendencies: Mapping[Any, Any]) -> None:
        """Apply rates per second, by variable."""
        allowed = ("ua", "va", "pt", *self._model.config.tracer_names)
        rates: dict[str, Any] = {}
        for given, values in tendencies.items():
            name = self._datasets.own_name(given)
            if name not in allowed:
                raise InputError(f"{given} takes no tendency; these do: {', '.join(allowed)}")
            rates[name] = self._datasets.on_patches(name, values)
        if "ua" in rates or "va" in rates:
            rates = {"ua": 0.0, "va": 0.0} | rates
        for name, values in rates.items():
            if name not in self._rates:
                self._rates[name] = self._model.space.array(CELLS)
            self._rates[name].view[:] = values
        names = tuple(name for name in allowed if name in rates)
        if names not in self._programs:
            self._programs[names] = self._model.space.record(lambda: self._record(names))
        self._programs[names]()

    def _record(self, names: tuple[str, ...]) -> None:
        model, rates = self._model, {name: self._rates[name] for name in names}
        wind = Pair(rates.pop("ua"), rates.pop("va")) if "ua" in rates else None
        tendencies = Tendencies(wind, rates.pop("pt", None), rates)
        self._update(model.state, tendencies, model.config.dt_atmos)
        model.core.diagnose(model.state)
