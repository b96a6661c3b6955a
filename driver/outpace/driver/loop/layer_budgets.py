"""The global figures that a run of the shallow-water model logs."""

from typing import NamedTuple

import numpy as np

from outpace.driver.loop.budgets import over_ranks
from outpace.driver.model.coordinates import metric
from outpace.driver.model.view import ModelView


class LayerBudgets(NamedTuple):
    """Global means, and then maxima. The Courant numbers are those of one of the short steps."""

    depth: float  # m
    energy: float  # potential and kinetic, over the density, m3/s2
    wind: float
    wind_courant: float
    wave_courant: float

    def __str__(self) -> str:
        return (
            f"mean depth {self.depth:.10g} m, energy {self.energy:.8g} m3/s2; "
            f"max wind {self.wind:.1f} m/s; Courant {self.wind_courant:.2f} (wind), "
            f"{self.wave_courant:.2f} (gravity waves)"
        )


def layer_budgets(model: ModelView) -> LayerBudgets:
    """The figures of the present state. Every process must call this."""
    decomposition, area = model.space.decomposition, metric(model, "area")
    thickness, east, north = (
        model.fields[name].view[:][..., 0].astype(np.float64) for name in ("delp", "ua", "va")
    )
    depth, speed = thickness / model.grid.planet.gravity, np.hypot(east, north)
    energy = depth * (0.5 * speed**2 + 0.5 * thickness + model.fields["phis"].view[:])
    means = [decomposition.sum(q * area) / decomposition.sum(area) for q in (depth, energy)]

    options = model.config.with_acoustic_steps().dycore_config
    crossings = model.config.dt_atmos / (options.k_split * options.n_split) / np.sqrt(area)
    peaks = [np.max(v) for v in (speed, speed * crossings, np.sqrt(thickness.clip(0)) * crossings)]
    return LayerBudgets(*means, *over_ranks(model, peaks))
