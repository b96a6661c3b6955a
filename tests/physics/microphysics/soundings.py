"""Seeded random columns that are physical, and harsher than any savepoint's."""

import numpy as np

from outpace.util.planet import EARTH
from outpace.util.planet.constants import R_VAPOR
from outpace.util.planet.water import WATER_SPECIES

LANDED = tuple(f"precipitation_{species}" for species in ("rain", "ice", "snow", "graupel"))


def random_columns(seed, count=36, levels=24, negative=False):
    """Columns from the tropics to the pole, with patchy condensate of every kind at any height.

    The lowest layers are metres thick, so that falling ice crosses several warm ones in a step,
    and the tropopause may be as cold as 150 K. `negative` adds the undershoots of transport.
    """
    uniform = np.random.RandomState(seed).uniform  # a stream that NumPy never changes
    shape, each = (count, levels), (count, 1)
    depth = np.geomspace(4000.0, 12.0, levels) * uniform(0.8, 1.2, shape)
    height = np.cumsum(depth[:, ::-1], axis=1)[:, ::-1] - 0.5 * depth
    lapsed = uniform(250.0, 305.0, each) - uniform(5.0e-3, 9.0e-3, each) * height
    temperature = np.maximum(lapsed, uniform(150.0, 220.0, each)) + uniform(-2.0, 2.0, shape)
    density = 1.0e5 * np.exp(-height / 7500.0) / (EARTH.gas_constant * temperature)
    saturation_pressure = 611.2 * np.exp(17.67 * (temperature - 273.15) / (temperature - 29.65))
    saturated = saturation_pressure / (R_VAPOR * temperature * density)
    columns = {
        "temperature": temperature,
        "pressure_thickness": density * EARTH.gravity * depth,
        "height_thickness": -depth,
        "sphum": np.maximum(saturated * uniform(0.2, 1.15, shape), 2.0e-6),
        "eastward_wind": uniform(-40.0, 40.0, shape),
        "northward_wind": uniform(-40.0, 40.0, shape),
        "vertical_wind": uniform(-5.0, 5.0, shape),
        "surface_geopotential": np.maximum(uniform(-100.0, 200.0, count), 0.0),
        "cell_area": 10.0 ** uniform(5.0, 11.5, count),
    }
    for name in WATER_SPECIES[1:]:
        largest = np.where(uniform(size=each) < 0.15, -8.2, -2.3)  # some are too little to fall
        amount = 10.0 ** (largest - 14.0 * uniform(size=shape) ** 4)
        columns[name] = np.where(uniform(size=shape) < 0.5, amount, 0.0)
    if negative:
        for name in WATER_SPECIES:
            columns[name] = np.where(
                uniform(size=shape) < 0.15, -uniform(0.0, 1.0e-5, shape), columns[name]
            )
    return columns


def water_path(columns):
    """In each column, with what has landed, in kg/m2."""
    aloft = (
        sum(columns[name] for name in WATER_SPECIES) * columns["pressure_thickness"] / EARTH.gravity
    )
    return aloft.sum(axis=-1) + sum(columns.get(name, 0.0) for name in LANDED)
