"""Horizontal advection against what mathematics demands of it."""

import numpy as np
import pytest

from outpace.dsl import AXES, CELLS, X_FACES, Y_FACES, I, Pair
from outpace.fv3core.transport import Transport
from outpace.fv3core.transport.ppm import edge_masks, face_mean, scheme_externals
from outpace.fv3core.transport.wind_ppm import WindTransport
from tests.fv3core.small_sphere import (
    HALO,
    SIZE,
    field,
    outflow,
    ripples,
    scalar,
    small_grid,
    sweeping_flow,
)

SCHEMES = (5, -5, 6, 8, 10)
NZ = 4
COURANT = np.array([0.3, 0.85, -0.1, -0.6, 0.0])  # one for each level


def means_along_x(q, scheme):
    """Face means of rows shaped like an array's data, with the Courant numbers above."""
    grid = small_grid(NZ)
    values = grid.space.array(CELLS)
    values.data[...] = q
    mean = grid.space.array(X_FACES)
    face_mean(
        values,
        field(grid, X_FACES, COURANT),
        mean,
        grid.cell_width.x,
        *edge_masks(grid.space, I),
        on=X_FACES,
        axis=I,
        **scheme_externals(scheme),
    )
    return mean.view[:]


def step_along_x(q, scheme):
    inner = np.s_[:, HALO : HALO + SIZE, HALO : HALO + SIZE, :NZ]
    return q[inner] - COURANT[:NZ] * np.diff(means_along_x(q, scheme), axis=1)


def rows(values):
    return np.broadcast_to(values, (6, SIZE + 7, SIZE + 7, NZ + 1))


@pytest.mark.parametrize("scheme", SCHEMES)
def test_a_rising_parabola_is_advected_exactly_away_from_tile_edges(scheme):
    def integral(x):
        return (x + 20.0) ** 3

    x = np.arange(-HALO, SIZE + HALO + 1.0)[:, None, None]
    mean = means_along_x(rows(integral(x + 1.0) - integral(x)), scheme)
    face, courant = x[HALO:-HALO], COURANT[:NZ]
    exact = np.broadcast_to((integral(face) - integral(face - courant)) / courant, mean.shape)
    np.testing.assert_allclose(mean[:, 3:-3], exact[:, 3:-3], rtol=1e-13)


@pytest.mark.parametrize(("scheme", "monotone"), [(8, True), (10, True), (5, False), (6, False)])
def test_only_the_monotone_schemes_keep_a_front_monotone(scheme, monotone):
    """Except beside a tile's edge, whose value is bounded by four cells rather than two."""
    steps = np.random.default_rng(1).random(rows(0.0).shape) ** 8
    q = np.cumsum(steps, axis=1)
    assert (np.diff(step_along_x(q, scheme)[:, 2:-2], axis=1).min() > -1e-14) == monotone


def test_scheme_8_makes_no_new_extremum_from_noise():
    q = np.random.default_rng(2).random(rows(0.0).shape)
    nearby = np.stack([np.roll(q, shift, 1) for shift in range(-2, 3)])
    nearby = nearby[:, :, HALO : HALO + SIZE, HALO : HALO + SIZE, :NZ]
    new = step_along_x(q, 8)
    assert (new >= nearby.min(axis=0) - 1e-15).all()
    assert (new <= nearby.max(axis=0) + 1e-15).all()


@pytest.mark.parametrize(("scheme", "positive"), [(-5, True), (8, True), (5, False)])
def test_which_schemes_keep_spikes_positive(scheme, positive):
    q = np.maximum(np.random.default_rng(3).normal(size=rows(0.0).shape), 0.0) ** 3
    assert (step_along_x(q, scheme).min() > -1e-15) == positive


@pytest.mark.parametrize("scheme", SCHEMES)
def test_what_leaves_one_tile_enters_the_next(scheme):
    grid = small_grid(NZ)
    q = scalar(grid, 1.0 + ripples(grid, CELLS, seed=4))
    lost = outflow(Transport(grid, scheme)(q, *sweeping_flow(grid, seed=5)))
    assert (abs(lost.sum(axis=(0, 1, 2))) < 1e-14 * abs(lost).sum(axis=(0, 1, 2))).all()


@pytest.mark.parametrize("scheme", SCHEMES)
def test_a_uniform_field_moves_with_its_carrier(scheme):
    grid = small_grid(NZ)
    mass_flux = sweeping_flow(grid, seed=6)[1]
    flux = Transport(grid, scheme)(scalar(grid, 7.0), *sweeping_flow(grid, seed=5), mass_flux)
    for axis in AXES:
        np.testing.assert_allclose(flux[axis].view[:], 7.0 * mass_flux[axis].view[:], rtol=1e-14)


@pytest.mark.parametrize("scheme", SCHEMES)
def test_swapping_x_and_y_swaps_the_fluxes(scheme):
    """A tile is symmetric about its diagonal."""
    grid = small_grid(NZ)

    def swapped(array, domain):
        result = grid.space.array(domain)
        result.data[...] = array.data.swapaxes(1, 2)
        return result

    q = scalar(grid, 1.0 + ripples(grid, CELLS, seed=7))
    flow = sweeping_flow(grid, seed=8)
    mirrored = [Pair(swapped(pair.y, X_FACES), swapped(pair.x, Y_FACES)) for pair in flow]
    transport = Transport(grid, scheme)
    expected = transport(swapped(q, CELLS), *mirrored).y.view[:].swapaxes(1, 2)
    flux = transport(q, *flow).x.view[:]
    np.testing.assert_allclose(flux, expected, rtol=0.0, atol=1e-12 * abs(flux).max())


def test_unknown_schemes_are_refused():
    with pytest.raises(ValueError, match="no transport scheme 7"):
        Transport(small_grid(NZ), 7)
    with pytest.raises(ValueError, match="no momentum scheme -5"):
        WindTransport(small_grid(NZ), -5)
