"""The convergence and conservation checks of `make validate`, on small grids and short runs."""

import pytest

from tests.validation.page import require
from validation import budgets, gravity_wave, steady_state, transport
from validation.experiments import HOUR, example, history


@pytest.mark.parametrize("scheme", [5, 8])
def test_transport_over_the_corners_is_of_second_order(scheme):
    sizes = (12, 24, 48)
    require(*transport.checks(scheme, sizes, [transport.revolve(size, scheme) for size in sizes]))


@pytest.mark.parametrize("wave", gravity_wave.WAVES)
def test_a_gravity_wave_converges_to_the_exact_one(wave):
    mode = gravity_wave.WAVES[wave]
    coarse = [gravity_wave.propagate(mode, 12, steps) for steps in (16, 32, 64)]
    fine = gravity_wave.propagate(mode, 24, 64)
    require(
        gravity_wave.order_in_space(wave, [coarse[0], fine]),
        gravity_wave.order_in_time(wave, coarse),
    )


def test_the_steady_state_drifts_less_on_a_finer_grid():
    require(*steady_state.checks([steady_state.drift(size, days=1) for size in (8, 16)]))


@pytest.mark.parametrize("hydrostatic", [False, True])
def test_air_and_water_are_conserved_while_it_rains(hydrostatic):
    model = example("baroclinic_wave", nx_tile=8, hours=3, hydrostatic=hydrostatic)
    model.set_state({"sphum": 1.5 * model.to_dataset("sphum").sphum})
    run = history(model, HOUR, budgets.totals)
    assert run.fallen[-1] > 0.1
    require(*budgets.mass_checks("raining", run))


@pytest.mark.parametrize(("mode", "name"), budgets.WITHOUT_RAIN.items())
def test_the_fixer_returns_the_lost_energy(mode, name):
    free, fixed = (
        history(example(name, nx_tile=12, hours=12, consv_te=share), 6 * HOUR, budgets.totals)
        for share in (0, 1)
    )
    conserved = budgets.mass_checks(f"{mode}, `consv_te` 1", fixed)
    require(budgets.energy_check(mode, free, fixed), *conserved)
