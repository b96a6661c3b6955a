"""The global figures that a run logs, which show whether it conserves and stays stable."""

import math
from typing import NamedTuple

import numpy as np

from outpace.driver.config.schedule import Schedule
from outpace.driver.model.coordinates import metric
from outpace.driver.model.view import ModelView
from outpace.util.planet.constants import (
    C_ICE,
    C_LIQUID,
    CV_VAPOR,
    LATENT_FUSION,
    LATENT_VAPORIZATION,
    R_VAPOR,
    T_FREEZE,
)
from outpace.util.planet.water import WATER_SPECIES

#: For each of `WATER_SPECIES`: heat capacity, and energy at the freezing point above the liquid's.
_WATER = (
    (CV_VAPOR, LATENT_VAPORIZATION - R_VAPOR * T_FREEZE),
    *((C_LIQUID, 0.0), (C_LIQUID, 0.0), (C_ICE, -LATENT_FUSION)),
    *((C_ICE, -LATENT_FUSION), (C_ICE, -LATENT_FUSION)),
)


class Budgets(NamedTuple):
    """Global means, and then maxima. The Courant numbers are those of an acoustic step."""

    dry_pressure: float  # the weight of the dry air, Pa
    water: float  # in the air, kg/m2
    energy: float  # internal, latent, potential and kinetic, J/m2
    wind: float
    vertical_wind: float
    wind_courant: float
    sound_courant: float

    def __str__(self) -> str:
        return (
            f"dry air {self.dry_pressure / 100.0:.6f} hPa, water {self.water:.4f} mm, "
            f"energy {self.energy / 1e6:.3f} MJ/m2; max wind {self.wind:.1f} m/s, "
            f"|w| {self.vertical_wind:.2g} m/s; Courant {self.wind_courant:.2f} (wind), "
            f"{self.sound_courant:.2f} (sound)"
        )


def budgets(model: ModelView) -> Budgets:
    """The figures of the present state. Every process must call this."""
    decomposition, area = model.space.decomposition, metric(model, "area")
    patches = [_columns(model, position) for position in range(len(area))]
    columns = np.stack(patches, axis=1)
    whole = decomposition.sum(area)
    weight, water, energy = (decomposition.sum(column * area) / whole for column in columns[:3])

    planet, (speed, rise, warmest) = model.grid.planet, columns[3:]
    options = model.config.with_acoustic_steps().dycore_config
    step = model.config.dt_atmos / (options.k_split * options.n_split)
    sound = np.sqrt(planet.gas_constant / (1.0 - planet.kappa) * warmest.clip(min=0.0))
    details = model.config.grid_config.config
    crossings = step / (min(details.dx_const, details.dy_const) if details.is_plane else area**0.5)
    peaks = [float(np.max(v)) for v in (speed, rise, speed * crossings, sound * crossings)]
    if decomposition.comm is not None:
        peaks = np.max(decomposition.comm.allgather(peaks), axis=0).tolist()
    dry = model.grid.vertical.ptop + weight - water
    return Budgets(dry, water / planet.gravity, energy / planet.gravity, *peaks)


def _columns(model: ModelView, position: int) -> np.ndarray:
    """On one patch: the sums, over pressure, of 1, water and energy; and three maxima."""
    gravity, dry_capacity = (
        model.grid.planet.gravity,
        model.grid.planet.heat_capacity_at_constant_volume,
    )
    species = WATER_SPECIES[: model.config.dycore_config.nwat]
    names = ("delp", "delz", "pt", "phis", "ua", "va", "w", *species)
    fields = {name: model.fields[name].view[:][position] for name in names}
    thickness, temperature = (fields[name].astype(np.float64) for name in ("delp", "pt"))
    speed_squared = fields["ua"] ** 2 + fields["va"] ** 2
    depth = -fields["delz"].astype(np.float64)

    def column(values: np.ndarray, weights: np.ndarray = thickness) -> np.ndarray:
        return np.einsum("xyz,xyz->xy", values, weights)

    weight, heat = thickness.sum(-1), thickness * temperature
    energy = dry_capacity * heat.sum(-1) + weight * fields["phis"]
    if model.config.dycore_config.hydrostatic:  # whose w has no inertia
        height = _hydrostatic_height(depth, thickness, model.grid.vertical.ptop)
        energy += column(gravity * height + 0.5 * speed_squared)
    else:
        height = _top_height(depth) - 0.5 * depth
        energy += column(gravity * height + 0.5 * (speed_squared + fields["w"] ** 2))
    water = np.zeros_like(weight)
    for name, (capacity, latent) in zip(species, _WATER, strict=False):
        amount = column(fields[name])
        water += amount
        energy += (capacity - dry_capacity) * column(fields[name], heat)
        energy += (latent + (C_LIQUID - capacity) * T_FREEZE) * amount
    extremes = np.sqrt(speed_squared.max(-1)), np.abs(fields["w"]).max(-1), temperature.max(-1)
    return np.stack([weight, water, energy, *extremes])


def _top_height(depth: np.ndarray) -> np.ndarray:
    """Of each layer's top, above the ground."""
    return np.cumsum(depth[..., ::-1], axis=-1)[..., ::-1]


def _hydrostatic_height(depth: np.ndarray, thickness: np.ndarray, top: float) -> np.ndarray:
    """The mean by mass in isothermal layers, with which the energy is FV3's hydrostatic one."""
    below = top + np.cumsum(thickness, axis=-1)
    scale_height = depth / np.log(below / (below - thickness))
    return _top_height(depth) + scale_height - depth * below / thickness


def report_schedule(model: ModelView) -> Schedule:
    """When the figures are logged."""
    config = model.config
    tenth, day = config.steps(model.start_time) / 10.0, 86400.0 / config.dt_atmos
    usual = max(10, math.ceil(min(tenth, day))) * config.dt_atmos
    return Schedule(config.report_every or usual, config, model.start_time)
