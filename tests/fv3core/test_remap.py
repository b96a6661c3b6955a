"""The column remap and the fillers, against mathematics."""

import numpy as np
import pytest

from outpace.dsl import CELLS, Space
from outpace.fv3core.remap.column import MINIMUM_LAYERS, ColumnRemap, Kind
from outpace.fv3core.remap.filling import (
    fill_cloud_fraction,
    fill_precipitation,
    fill_tracer,
    fill_vapor,
)
from outpace.fv3core.remap.negative_water import remove_negative_water
from outpace.util.mesh.decomposition import Decomposition
from outpace.util.planet import EARTH
from outpace.util.planet.water import WATER_SPECIES

SCHEMES = (8, 9, 10)
SIZE = 5


@pytest.fixture(params=(MINIMUM_LAYERS, 23), ids="L{}".format)
def space(request, backend):
    return Space(Decomposition(SIZE), request.param, backend=backend, poison=True)


@pytest.fixture
def random():
    return np.random.default_rng(7)


def layers(space):
    return 6, SIZE, SIZE, space.nz


def array_of(space, values):
    array = space.array(CELLS.interfaces if values.shape[-1] > space.nz else CELLS)
    array.view[:] = values
    return array


def interfaces(space, random):
    """Uneven layers from 100 Pa to 1000 hPa; two draws are often several layers apart."""
    thickness = random.uniform(0.3, 1.0, layers(space)) * random.uniform(0.3, 3.0, space.nz)
    depth = np.cumsum(thickness, axis=-1)
    return 100.0 + 99900.0 * np.insert(depth / depth[..., -1:], 0, 0.0, axis=-1)


def overlaps(source, target):
    """(..., target layer, source layer): whether the two share any air."""
    return (target[..., :-1, None] < source[..., None, 1:]) & (
        target[..., 1:, None] > source[..., None, :-1]
    )


def remapped(space, values, source, target, scheme, kind=Kind.ANY):
    field, source, target = (array_of(space, a) for a in (values, source, target))
    space.record(lambda: ColumnRemap(source, target)(field, scheme, kind))()
    return np.array(field.view[:])


@pytest.mark.parametrize("kind", Kind)
@pytest.mark.parametrize("scheme", SCHEMES)
def test_remap_conserves_each_column(space, random, scheme, kind):
    source, target = interfaces(space, random), interfaces(space, random)
    before = random.uniform(-0.2, 1.0, layers(space))
    after = remapped(space, before, source, target, scheme, kind)
    assert np.abs(after - before).max() > 0.1
    np.testing.assert_allclose(
        (after * np.diff(target)).sum(-1), (before * np.diff(source)).sum(-1), rtol=0, atol=1e-10
    )


@pytest.mark.parametrize("scheme", SCHEMES)
def test_remap_onto_the_same_layers_changes_no_bit(space, random, scheme):
    pressure, before = interfaces(space, random), random.normal(size=layers(space))
    np.testing.assert_array_equal(remapped(space, before, pressure, pressure, scheme), before)


@pytest.mark.parametrize("scheme", SCHEMES)
def test_remap_is_exact_for_a_straight_line(space, random, scheme):
    """On even source layers, where no limiter has cause to act."""
    target = interfaces(space, random)
    source = np.broadcast_to(np.linspace(100.0, 1.0e5, space.nz + 1), target.shape)

    def line(pressure):
        return 200.0 + 0.5e-3 * (pressure[..., 1:] + pressure[..., :-1])

    after = remapped(space, line(source), source, target, scheme)
    np.testing.assert_allclose(after, line(target), rtol=1e-13)


@pytest.mark.parametrize("scheme", SCHEMES)
def test_a_monotone_profile_does_not_overshoot(space, random, scheme):
    """No parabola leaves the range of its neighbours' means, however abrupt the steps between."""
    source, target = interfaces(space, random), interfaces(space, random)
    before = np.cumsum(10.0 ** random.uniform(-4.0, 0.0, layers(space)), axis=-1)
    after = remapped(space, before, source, target, scheme)
    above = np.insert(before[..., :-1], 0, -np.inf, axis=-1)[..., None, :]
    below = np.insert(before[..., 1:], space.nz - 1, np.inf, axis=-1)[..., None, :]
    touched = overlaps(source, target)
    assert (after >= np.where(touched, above, np.inf).min(-1) - 1e-14).all()
    assert (after <= np.where(touched, below, -np.inf).max(-1) + 1e-14).all()


@pytest.mark.parametrize("scheme", SCHEMES)
def test_patchy_tracer_stays_non_negative_and_clear_air_stays_clear(space, random, scheme):
    source, target = interfaces(space, random), interfaces(space, random)
    before = np.maximum(random.normal(size=layers(space)), 0.0) ** 4
    after = remapped(space, before, source, target, scheme, Kind.POSITIVE)
    assert after.min() >= 0.0
    clear = ~(overlaps(source, target) & (before[..., None, :] > 0.0)).any(-1)
    assert clear.any() and not after[clear].any()


def test_remap_ends_on_unusable_pressures(space, random):
    source, target = interfaces(space, random), interfaces(space, random)
    target[0], target[1], target[2], source[3] = np.nan, 1.0e9, -1.0e9, np.nan
    with np.errstate(all="ignore"):
        after = remapped(space, np.ones(layers(space)), source, target, 9)
    assert np.isnan(after[0]).all()
    np.testing.assert_allclose(after[4:], 1.0, rtol=1e-14)


def filled(space, fill, values, thickness):
    field, thickness = array_of(space, values), array_of(space, thickness)
    space.record(lambda: fill(field, thickness))()
    return np.array(field.view[:])


@pytest.mark.parametrize("fill", (fill_tracer, fill_precipitation, fill_vapor))
def test_filling_conserves_and_leaves_no_negatives(space, random, fill):
    thickness = np.diff(interfaces(space, random))
    before = random.normal(size=layers(space)) / thickness
    before[..., space.nz // 2] = 3.0 * space.nz / thickness[..., space.nz // 2]
    after = filled(space, fill, before, thickness)
    assert (after * thickness).min() > -1e-14
    np.testing.assert_allclose((after * thickness).sum(-1), (before * thickness).sum(-1), 1e-13)


@pytest.mark.parametrize("fill", (fill_tracer, fill_precipitation, fill_vapor, fill_cloud_fraction))
def test_filling_leaves_a_sound_column_alone(space, random, fill):
    before = np.maximum(random.normal(size=layers(space)), 0.0)
    after = filled(space, fill, before, np.diff(interfaces(space, random)))
    np.testing.assert_array_equal(after, before)


def test_negative_water_is_paid_for_by_other_water(space, random):
    thickness = np.diff(interfaces(space, random))
    before = {name: 1e-4 * random.normal(size=layers(space)) for name in WATER_SPECIES}
    before["sphum"] = np.full(layers(space), 5e-3)
    tracers = {name: array_of(space, values) for name, values in before.items()}
    temperature = array_of(space, np.full(layers(space), 270.0))
    pressure_thickness = array_of(space, thickness)
    space.record(lambda: remove_negative_water(tracers, temperature, pressure_thickness, EARTH))()

    after = {name: np.array(tracer.view[:]) for name, tracer in tracers.items()}
    assert min(values.min() for values in after.values()) > -1e-19
    np.testing.assert_allclose(sum(after.values()), sum(before.values()), rtol=1e-13)
    condensed = before["sphum"] - after["sphum"] > 1e-4
    assert condensed.any() and (temperature.view[:][condensed] > 270.0).all()
