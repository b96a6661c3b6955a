"""The idealised forcings, against the formulas of their papers."""

from types import SimpleNamespace

import numpy as np
import pytest

from outpace.dsl import CELLS
from outpace.physics import Tendencies
from outpace.physics.boundary_layer.reed import add_boundary_layer
from outpace.physics.held_suarez.component import HeldSuarez
from outpace.physics.held_suarez.forcing import Forcing
from outpace.util.planet import EARTH, Planet
from tests.physics.test_subgrid_mixing import columns, values

DAY = 86400.0
PUBLISHED = {
    **{"equator": 315, "equator_to_pole": 60, "stability": 10, "coldest": 200},
    **{"cooling_days": 40, "surface_cooling_days": 4, "drag_days": 1, "boundary_layer_top": 0.7},
}
OTHERS = {
    **{"equator": 290, "equator_to_pole": 35, "stability": 14, "coldest": 215, "day": "5 hours"},
    **{"cooling_days": 25, "surface_cooling_days": 3, "drag_days": 2, "boundary_layer_top": 0.6},
}


def forced(backend):
    """Random columns, as arrays and as values, and zero tendencies."""
    space, fields = columns(backend, noise=1.0)
    names = ("temperature", "eastward_wind", "northward_wind", "sphum")
    tendencies = Tendencies({name: space.array(CELLS) for name in names}, None)
    air = values(fields)
    air["pressure"] = air["pressure_thickness"] / np.diff(air["log_pressure"])
    return space, SimpleNamespace(**fields), air, tendencies


@pytest.mark.parametrize(
    ("given", "planet", "kappa", "day"),
    [
        ({}, EARTH, 2 / 7, DAY * 6371.2 / 6371.0),
        (OTHERS, Planet(gas_constant=190, heat_capacity=760, reference_pressure=9e4), 0.25, 18000),
    ],
)
def test_held_suarez_relaxes_at_the_published_rates(backend, given, planet, kappa, day):
    space, fields, air, tendencies = forced(backend)
    fields.surface_pressure = surface = space.array(CELLS.surface)
    surface.view[:] = np.exp(air["log_pressure"][..., -1])
    fields.exner.view[:] = air["pressure"] ** kappa
    latitude = np.full(surface.data.shape, 0.5)
    Forcing(space, latitude, HeldSuarez.Options(**given), planet)(fields, tendencies, 0.0)

    p = SimpleNamespace(**PUBLISHED | given)
    ratio, cos2 = air["pressure"] / planet.reference_pressure, np.cos(0.5) ** 2
    theta = p.equator - p.equator_to_pole * (1.0 - cos2) - p.stability * np.log(ratio) * cos2
    sigma, top = air["pressure"] / surface.view[:][..., None], p.boundary_layer_top
    low = np.maximum((sigma - top) / (1.0 - top), 0.0)
    free, near_ground = 1 / p.cooling_days, 1 / p.surface_cooling_days
    rate = (free + (near_ground - free) * low * cos2**2) / day
    heating = rate * (np.maximum(p.coldest, theta * ratio**kappa) - air["temperature"])
    np.testing.assert_allclose(tendencies["temperature"].view[:], heating, rtol=1e-9)
    drag = -low / (p.drag_days * day) * air["northward_wind"]
    np.testing.assert_allclose(tendencies["northward_wind"].view[:], drag, rtol=1e-9)


def test_a_column_gains_only_what_the_sea_gives_it(backend):
    space, fields, air, tendencies = forced(backend)
    with np.errstate(invalid="ignore"):
        add_boundary_layer(fields, tendencies, space.parameter(300.0), EARTH.gravity, 600.0)

    low = {name: field[..., -1] for name, field in air.items()}
    height = -0.5 * low["height_thickness"] * (1.0 + 0.6077 * low["sphum"])
    speed = np.hypot(low["eastward_wind"], low["northward_wind"])

    def bulk_flux(coefficient, excess):
        return low["pressure_thickness"] * excess / (height / (coefficient * speed) + 600.0)

    def column_sum(rate):
        assert np.abs(rate[..., -2]).max() > 0.01 * np.abs(rate[..., -1]).max()
        return (rate * air["pressure_thickness"]).sum(-1)

    stress = bulk_flux(np.where(speed < 20.0, 7e-4 + 6.5e-5 * speed, 2e-3), -low["eastward_wind"])
    np.testing.assert_allclose(column_sum(tendencies["eastward_wind"].view[:]), stress, rtol=1e-6)
    heat = bulk_flux(0.0011, 300.0 - low["temperature"]) / low["pressure"] ** EARTH.kappa
    warming = tendencies["temperature"].view[:] / air["pressure"] ** EARTH.kappa
    np.testing.assert_allclose(column_sum(warming), heat, rtol=1e-6)
