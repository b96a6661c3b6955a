"""Damping by powers of the Laplacian."""

import numpy as np
import pytest

from outpace.dsl import AXES, CELLS, CORNERS
from outpace.fv3core.transport import Diffusion
from outpace.fv3core.transport.laplacian import Laplacian
from outpace.util.planet import EARTH
from tests.fv3core.small_sphere import (
    cell_area,
    outflow,
    position,
    ripples,
    scalar,
    small_grid,
)

NZ = 4
ORDERS = (0, 1, 2, 2, 2)
STRENGTHS = np.array([0.1, 0.05, 0.06, 0.0, 0.03])


def by_level(grid):
    """A diffusion that differs on every interface, and a field for it."""
    q = scalar(grid, ripples(grid, CELLS, seed=1), CELLS.interfaces)
    return Diffusion(grid, ORDERS, STRENGTHS * grid.min_area), q


def test_the_loss_is_the_divergence_of_the_fluxes():
    grid = small_grid(NZ)
    diffusion, q = by_level(grid)
    expected = outflow(diffusion.fluxes(q)) / cell_area(grid)
    np.testing.assert_allclose(diffusion.loss(q).view[:], expected, rtol=0.0, atol=1e-15)


def test_damping_keeps_the_total_and_lowers_the_variance():
    grid = small_grid(NZ)
    diffusion, q = by_level(grid)
    old = q.view[:]
    new = old - diffusion.loss(q).view[:]

    def mean(values):
        return (values * cell_area(grid)).sum(axis=(0, 1, 2)) / cell_area(grid).sum()

    np.testing.assert_allclose(mean(new), mean(old), rtol=0.0, atol=1e-15)
    np.testing.assert_array_equal(mean(new**2) < mean(old**2), STRENGTHS > 0.0)


@pytest.mark.parametrize("level", range(NZ + 1))
def test_each_level_has_its_own_order_and_diffusivity(level):
    grid = small_grid(NZ)
    diffusion, q = by_level(grid)
    uniform = Diffusion(
        grid, [ORDERS[level]] * (NZ + 1), [STRENGTHS[level] * grid.min_area] * (NZ + 1)
    )
    ours, expected = diffusion.fluxes(q), uniform.fluxes(q)
    for axis in AXES:
        np.testing.assert_array_equal(
            ours[axis].view[:][..., level], expected[axis].view[:][..., level]
        )


@pytest.mark.parametrize(
    ("points", "make"), [(CELLS, Laplacian.of_cells), (CORNERS, Laplacian.of_corners)]
)
def test_the_first_spherical_harmonic_decays_at_its_eigenvalue(points, make):
    """The five-point form omits the grid's skew, which costs it some per cent."""
    grid = small_grid(NZ)
    q = scalar(grid, position(grid, points)[2][..., None], points)
    loss = make(grid, EARTH.radius**2).power(q, 1, CELLS).view[:]
    assert (loss * q.view[:]).sum() / (q.view[:] ** 2).sum() == pytest.approx(2.0, rel=0.1)


@pytest.mark.parametrize(
    ("orders", "diffusivities", "message"),
    [
        ([0] * 3, [1.0] * 3, "got 3 orders and 3 diffusivities"),
        ([0, 0, 3, 3], [1.0] * 4, "level 2 has the order 3"),
        ([0] * 4, [1.0, -1.0, 1.0, 1.0], "level 1 .* diffusivity -1.0"),
    ],
)
def test_bad_levels_are_refused(orders, diffusivities, message):
    with pytest.raises(ValueError, match=message):
        Diffusion(small_grid(NZ), orders, diffusivities)
