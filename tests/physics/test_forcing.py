"""The idealised forcings, against the formulas of their papers."""

import numpy as np

from outpace.dsl import CELLS, Pair
from outpace.physics.boundary_layer.reed import SEA_TEMPERATURE, add_boundary_layer
from outpace.physics.held_suarez.forcing import HeldSuarez
from outpace.util.planet.constants import KAPPA
from tests.physics.test_subgrid_mixing import columns, values

DAY = 86400.0


def forced(backend):
    """Random columns, their values, the arguments that both forcings take, and zero tendencies."""
    space, fields = columns(backend, noise=1.0)
    arguments = {
        name: fields[name] for name in ("temperature", "pressure_thickness", "log_pressure")
    }
    arguments |= {
        "wind": Pair(fields["eastward_wind"], fields["northward_wind"]),
        "acceleration": Pair(space.array(CELLS), space.array(CELLS)),
        "heating": space.array(CELLS),
    }
    air = values(fields)
    air["pressure"] = air["pressure_thickness"] / np.diff(air["log_pressure"])
    return space, fields, air, arguments


def test_held_suarez_relaxes_at_the_published_rates(backend):
    space, fields, air, arguments = forced(backend)
    surface = space.array(CELLS.surface)
    surface.view[:] = np.exp(air["log_pressure"][..., -1])
    fields["exner"].view[:] = air["pressure"] ** (2 / 7)
    forcing = HeldSuarez(space, np.full(surface.data.shape, 0.5), upper_atmosphere=False)
    forcing(**arguments, exner=fields["exner"], surface_pressure=surface, dt=1.0)

    ratio, cos2 = air["pressure"] / 1.0e5, np.cos(0.5) ** 2
    theta = 315.0 - 60.0 * (1.0 - cos2) - 10.0 * np.log(ratio) * cos2
    low = np.maximum((air["pressure"] / surface.view[:][..., None] - 0.7) / 0.3, 0.0)
    rate = (1 / 40 + (1 / 4 - 1 / 40) * low * cos2**2) / DAY
    heating = rate * (np.maximum(200.0, theta * ratio ** (2 / 7)) - air["temperature"])
    # FV3's day is 3e-5 longer.
    np.testing.assert_allclose(arguments["heating"].view[:], heating, rtol=1e-4)
    drag = -low / DAY * air["northward_wind"]
    np.testing.assert_allclose(arguments["acceleration"].y.view[:], drag, rtol=1e-4)


def test_a_column_gains_only_what_the_sea_gives_it(backend):
    space, fields, air, arguments = forced(backend)
    with np.errstate(invalid="ignore"):
        add_boundary_layer(
            **arguments, vapor=fields["tracers"]["sphum"], moistening=space.array(CELLS), dt=600.0
        )

    low = {name: field[..., -1] for name, field in air.items()}
    height = -0.5 * low["height_thickness"] * (1.0 + 0.6077 * low["sphum"])
    speed = np.hypot(low["eastward_wind"], low["northward_wind"])

    def bulk_flux(coefficient, excess):
        return low["pressure_thickness"] * excess / (height / (coefficient * speed) + 600.0)

    def column_sum(rate):
        assert np.abs(rate[..., -2]).max() > 0.01 * np.abs(rate[..., -1]).max()
        return (rate * air["pressure_thickness"]).sum(-1)

    stress = bulk_flux(np.where(speed < 20.0, 7e-4 + 6.5e-5 * speed, 2e-3), -low["eastward_wind"])
    np.testing.assert_allclose(column_sum(arguments["acceleration"].x.view[:]), stress, rtol=1e-6)
    heat = bulk_flux(0.0011, SEA_TEMPERATURE - low["temperature"]) / low["pressure"] ** KAPPA
    warming = arguments["heating"].view[:] / air["pressure"] ** KAPPA
    np.testing.assert_allclose(column_sum(warming), heat, rtol=1e-6)
