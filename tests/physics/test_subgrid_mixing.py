"""Subgrid mixing conserves what it moves, and acts only where air is unstable."""

from dataclasses import replace

import numpy as np
import pytest

from outpace.dsl import CELLS, Space
from outpace.physics import SubgridMixing
from outpace.util.mesh.decomposition import Decomposition
from outpace.util.planet import EARTH
from outpace.util.planet import constants as c
from outpace.util.planet.water import WATER_SPECIES

NZ = 12
TOP = 100.0
DT = 600.0


def columns(backend, *, noise, tracer_names=WATER_SPECIES):
    """Isothermal air at rest, plus `noise` times seeded disturbances."""
    space = Space(Decomposition(5, owned=(0,)), NZ, backend=backend, poison=True)
    rng = np.random.default_rng(1)
    shape = (1, 5, 5, NZ)

    def array(values, domain=CELLS):
        made = space.array(domain)
        made.view[:] = values
        return made

    thickness = rng.uniform(4e3, 12e3, shape)
    interfaces = TOP + np.cumsum(np.insert(thickness, 0, 0.0, axis=-1), axis=-1)
    log_thickness = np.diff(np.log(interfaces))
    temperature = 260.0 + noise * rng.uniform(-25.0, 25.0, shape)
    return space, {
        "temperature": array(temperature),
        "eastward_wind": array(noise * rng.normal(0.0, 30.0, shape)),
        "northward_wind": array(noise * rng.normal(0.0, 30.0, shape)),
        "vertical_wind": array(noise * rng.normal(0.0, 1.0, shape)),
        "tracers": {name: array(rng.uniform(0.0, 2e-3, shape)) for name in tracer_names},
        "pressure_thickness": array(thickness),
        "height_thickness": array(
            -EARTH.gas_constant / EARTH.gravity * temperature * log_thickness
        ),
        "log_pressure": array(np.log(interfaces), CELLS.interfaces),
        "exner": array((thickness / log_thickness) ** EARTH.kappa),
    }


def values(fields):
    arrays = {name: array for name, array in fields.items() if name != "tracers"}
    return {name: array.view[:].copy() for name, array in (arrays | fields["tracers"]).items()}


def mix(space, fields, *, layers=NZ, moist=True, hydrostatic=False, planet=EARTH):
    """The values before and after a step that relaxes all the way, the wind tendency applied."""
    before = values(fields)
    mixing = SubgridMixing(
        space,
        time_scale=DT,
        layers=layers,
        top_pressure=TOP,
        moist=moist,
        hydrostatic=hydrostatic,
        planet=planet,
    )
    with np.errstate(invalid="ignore"):
        tendency = mixing(**fields, dt=DT)
    after = values(fields)
    after["eastward_wind"] += DT * tendency.x.view[:]
    after["northward_wind"] += DT * tendency.y.view[:]
    return before, after


def total_energy(air, moist, planet=EARTH):
    """Internal plus kinetic; layers keep their heights, so potential energy does not change."""
    capacity = dry = planet.heat_capacity_at_constant_volume
    if moist:
        capacities = (c.CV_VAPOR, c.C_LIQUID, c.C_LIQUID, c.C_ICE, c.C_ICE, c.C_ICE)
        capacity += sum(
            air[q] * (cq - dry) for q, cq in zip(WATER_SPECIES, capacities, strict=True)
        )
    speed_squared = sum(air[f"{way}_wind"] ** 2 for way in ("eastward", "northward", "vertical"))
    return capacity * air["temperature"] + 0.5 * speed_squared


@pytest.mark.parametrize(("moist", "names"), [(True, WATER_SPECIES), (False, ("sphum", "dust"))])
def test_columns_conserve_tracers_momentum_and_energy(backend, moist, names):
    before, after = mix(*columns(backend, noise=1.0, tracer_names=names), moist=moist)
    for air in before, after:
        air["energy"] = total_energy(air, moist)
    for name in (*names, "eastward_wind", "northward_wind", "vertical_wind", "energy"):
        change = (after[name] - before[name]) * before["pressure_thickness"]
        scale = np.abs(before[name] * before["pressure_thickness"]).sum(-1).max()
        assert np.abs(change).max() > 1e-4 * scale, name
        assert np.abs(change.sum(-1)).max() < 1e-14 * scale, name
    for name in names:
        assert (after[name].min(-1) >= before[name].min(-1)).all()
        assert (after[name].max(-1) <= before[name].max(-1)).all()


def test_hydrostatic_columns_conserve_tracers_and_momentum(backend):
    before, after = mix(*columns(backend, noise=1.0), hydrostatic=True)
    for name in (*WATER_SPECIES, "eastward_wind", "northward_wind"):
        change = (after[name] - before[name]) * before["pressure_thickness"]
        scale = np.abs(before[name] * before["pressure_thickness"]).sum(-1).max()
        assert np.abs(change.sum(-1)).max() < 1e-14 * scale < 1e-10 * np.abs(change).max(), name
    np.testing.assert_array_equal(after["vertical_wind"], before["vertical_wind"])


@pytest.mark.parametrize("hydrostatic", [False, True])
def test_similar_columns_on_another_planet_mix_alike(backend, hydrostatic):
    """Kept within the temperatures that the scheme takes for sound."""
    colder, lower, thinner = 0.9, 0.5, 0.01
    planet = replace(
        EARTH,
        gravity=EARTH.gravity / lower,
        gas_constant=EARTH.gas_constant / colder,
        heat_capacity=EARTH.heat_capacity / colder,
        reference_pressure=EARTH.reference_pressure * thinner,
    )
    factors = {"temperature": colder, "height_thickness": lower, "pressure_thickness": thinner}
    space, fields = columns(backend, noise=1.0)
    for name, factor in factors.items():
        fields[name].view[:] *= factor
    fields["log_pressure"].view[:] += np.log(thinner)
    _, found = mix(space, fields, moist=False, hydrostatic=hydrostatic, planet=planet)
    before, expected = mix(*columns(backend, noise=1.0), moist=False, hydrostatic=hydrostatic)
    for name in ("temperature", "eastward_wind"):
        assert np.abs(expected[name] - before[name]).max() > 1.0
        np.testing.assert_allclose(found[name] / factors.get(name, 1.0), expected[name], atol=1e-9)


def test_moist_columns_of_other_air_conserve_their_energy(backend):
    planet = replace(EARTH, gas_constant=250.0, heat_capacity=1100.0)
    before, after = mix(*columns(backend, noise=1.0), planet=planet)
    first, last = (
        (total_energy(air, True, planet) * air["pressure_thickness"]).sum(-1)
        for air in (before, after)
    )
    np.testing.assert_allclose(last, first, rtol=1e-14)


def test_stable_air_is_left_alone(backend):
    np.testing.assert_equal(*mix(*columns(backend, noise=0.0)))


@pytest.mark.parametrize("layers", [-1, 1, 8])
def test_only_the_top_layers_mix(backend, layers):
    before, after = mix(*columns(backend, noise=1.0), layers=layers)
    first_unmixed = layers if layers > 1 else 0
    for name in before:
        np.testing.assert_array_equal(
            after[name][..., first_unmixed:], before[name][..., first_unmixed:], name
        )
    assert (after["sphum"] != before["sphum"]).any() == (layers > 1)


def test_more_layers_than_there_are_means_all(backend):
    _, all_layers = mix(*columns(backend, noise=1.0))
    _, too_many = mix(*columns(backend, noise=1.0), layers=48)
    np.testing.assert_equal(too_many, all_layers)


@pytest.mark.parametrize(
    ("profile", "mixes"),
    [
        ([320.0] * 6 + [260.0] * 6, False),
        ([330.0] * 6 + [260.0] * 6, True),
        ([260.0] * 6 + [170.0] * 6, False),
        ([260.0] * 6 + [160.0] * 6, True),
    ],
)
def test_an_inversion_mixes_only_at_unphysical_temperatures(backend, profile, mixes):
    space, fields = columns(backend, noise=0.0)
    fields["temperature"].view[:] = profile
    before, after = mix(space, fields)
    assert ((after["temperature"] != before["temperature"]).any(-1) == mixes).all()
