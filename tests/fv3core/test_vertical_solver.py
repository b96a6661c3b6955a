"""The solver for vertical sound waves, against its equations and at its limits."""

import numpy as np
import pytest

from outpace.dsl import CELLS, X_FACES, Y_FACES, Pair, Space
from outpace.fv3core.acoustics.heights import MIN_LAYER_DEPTH, AdvectedHeights, CGridHeights
from outpace.fv3core.acoustics.vertical_solver import Column, VerticalSolver
from outpace.fv3core.grid import Grid, VerticalGrid, cubed_sphere
from outpace.util.mesh.decomposition import Decomposition
from outpace.util.planet import EARTH

TEMPERATURE = 260.0
TERRAIN = 1500.0
DT = 60.0
# Thick layers above and thin ones below take the two forms of the logarithmic mean.
PRESSURE = np.array([100.0, 400.0, 2e3, 1e4, 3e4, 5e4, 6.1e4, 7e4, 7.6e4, 7.9e4, 7.98e4, 8e4])


class IsothermalColumn:
    """Air at rest in hydrostatic balance."""

    def __init__(self, backend, *, moist=False, precision=64):
        nz = len(PRESSURE) - 1
        decomposition = Decomposition(4, owned=(0,))
        self.space = Space(decomposition, nz, backend=backend, precision=precision, poison=True)
        bk = (PRESSURE - PRESSURE[0]) / (PRESSURE[-1] - PRESSURE[0])
        vertical = VerticalGrid(PRESSURE[0] * (1.0 - bk), bk)
        self.grid = Grid(self.space, cubed_sphere(decomposition), vertical)

        condensate = np.linspace(0.0, 0.01, nz) * moist
        self.kappa = EARTH.kappa - np.linspace(0.0, 0.005, nz) * moist
        self.thickness = np.diff(PRESSURE)
        gas = np.cumsum([PRESSURE[0], *(self.thickness * (1.0 - condensate))])
        self.pressure = np.diff(gas) / np.log(gas[1:] / gas[:-1])
        self.depth = (
            EARTH.gas_constant * TEMPERATURE * self.thickness / (EARTH.gravity * self.pressure)
        )
        self.height = np.cumsum([TERRAIN, *self.depth[::-1]])[::-1]
        self.column = Column(
            self.array(self.thickness),
            self.array(TEMPERATURE / self.pressure**self.kappa),
            *(self.array(values) if moist else None for values in (condensate, self.kappa)),
        )
        self.terrain = self.array(EARTH.gravity * TERRAIN, CELLS.surface)

    def array(self, values, domain=CELLS):
        array = self.space.array(domain)
        array.data[..., : np.size(values) if np.ndim(values) else None] = values
        return array

    def solve(self, wind=0.0, surface_wind=0.0, implicitness=1.0, least_fraction=0.05):
        """The new wind, layer depth, height and excess pressure of one column."""
        wind, depth = self.array(wind), self.array(0.0)
        heights = AdvectedHeights(
            self.array(self.height, CELLS.interfaces), self.array(surface_wind, CELLS.surface)
        )
        solver = VerticalSolver(self.grid, implicitness=implicitness, least_fraction=least_fraction)
        excess = solver.full_step(self.column, wind, heights, self.terrain, depth, DT)
        wind, depth, height, excess = (
            q.view[:][0, 1, 2] for q in (wind, depth, heights.height, excess)
        )
        return wind, -depth, height, excess


@pytest.mark.parametrize("implicitness", [1.0, 0.75])
@pytest.mark.parametrize("moist", [False, True])
def test_a_balanced_column_stays_at_rest(backend, moist, implicitness):
    air = IsothermalColumn(backend, moist=moist)
    wind, depth, height, excess = air.solve(implicitness=implicitness)
    assert abs(wind).max() < 1e-10
    assert abs(excess).max() < 1e-8
    np.testing.assert_allclose(depth, air.depth, rtol=1e-12)
    np.testing.assert_allclose(height, air.height, rtol=1e-13)


def test_thin_layers_stay_at_rest_in_float32():
    # A difference of two logarithms would misjudge the lowest layer's pressure by tens of Pa.
    wind, _, _, excess = IsothermalColumn("numpy", precision=32).solve()
    assert abs(wind).max() < 2e-3
    assert abs(excess).max() < 0.2


@pytest.mark.parametrize("implicitness", [1.0, 0.75, 0.55])
def test_the_solution_obeys_the_equations_of_sound(backend, implicitness):
    air = IsothermalColumn(backend, moist=True)
    old, surface = np.random.default_rng(0).uniform(-1.0, 1.0, air.space.nz), 0.3
    new, _, _, excess = air.solve(old, surface, implicitness)

    momentum = air.thickness / EARTH.gravity * (new - old)
    np.testing.assert_allclose(np.diff(excess) * DT, momentum, atol=1e-8)

    mean_wind = np.append(implicitness * new + (1.0 - implicitness) * old, surface)
    gamma = 1.0 / (1.0 - air.kappa)
    gamma = 0.5 * (gamma + np.append(gamma[1:], gamma[-1]))
    distance = 0.5 * (air.depth + np.append(air.depth[1:], 0.0))
    compression = DT * np.diff(mean_wind) / distance
    np.testing.assert_allclose(
        excess[1:], implicitness * gamma * PRESSURE[1:] * compression, atol=1e-6
    )


def test_pressure_does_not_fall_below_p_fac(backend):
    air = IsothermalColumn(backend)
    rising = 100.0
    _, free, _, _ = air.solve(rising, least_fraction=0.05)
    _, held, _, _ = air.solve(rising, least_fraction=0.9)
    deepest = air.depth * 0.9 ** (EARTH.kappa - 1.0)
    assert 0 < (free > deepest).sum() < len(free)
    np.testing.assert_allclose(held, np.minimum(free, deepest), rtol=1e-12)


def test_advection_leaves_no_layer_thinner_than_dz_min(backend):
    air = IsothermalColumn(backend)
    tangled = air.height.copy()
    tangled[-4:] = TERRAIN + np.array([3.0, -9.0, -5.0, -6.0])
    calm = Pair(air.array(0.0, X_FACES), air.array(0.0, Y_FACES))
    height, surface_wind = CGridHeights(air.grid)(
        air.array(tangled, CELLS.interfaces), air.terrain, calm, DT
    )
    tangled[-3:-1] = tangled[-1] + MIN_LAYER_DEPTH * np.array([2.0, 1.0])
    np.testing.assert_allclose(height.view[:][0, 1, 2], tangled, rtol=1e-14)
    np.testing.assert_allclose(surface_wind.view[:], 6.0 / DT, rtol=1e-10)
