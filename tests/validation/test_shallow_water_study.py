"""The measures of the shallow-water study, on small grids."""

import numpy as np
import pytest

from tests.validation.page import failures, require
from validation import shallow_water
from validation.convergence import order

SIZES = (12, 24)


@pytest.fixture(scope="module")
def steady():
    return [shallow_water.run(2, size, days=2) for size in SIZES]


def test_the_balanced_flow_keeps_its_mass_and_converges(steady):
    require(shallow_water.checks(2, steady)[-1])
    assert order(SIZES, shallow_water.errors(steady)[:, 1]) > 1.5


def test_an_error_of_a_hundredth_has_that_size_in_every_norm(steady):
    wrong = [run.copy(deep=True) for run in steady]
    for run in wrong:
        run.height[-1], run.mass[-1] = 1.01 * run.height[0], 1.01 * run.mass[0]
    np.testing.assert_allclose(shallow_water.errors(wrong), 0.01)
    assert len(failures(shallow_water.checks(2, wrong))) == 3


def test_the_cells_of_a_finer_run_are_averaged_over_those_of_a_coarser_one(steady):
    coarse, fine = steady
    mean = shallow_water.truth(coarse, fine)
    volume = (fine.height[-1] * fine.area).sum()
    np.testing.assert_allclose((mean * coarse.area).sum(), volume, rtol=1e-12)
    np.testing.assert_allclose(mean, coarse.height[0], rtol=0.01)
