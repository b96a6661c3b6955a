"""A model's derivatives through its methods, on shallow water."""

import math
import sys

import numpy as np
import pytest
import xarray as xr

from outpace.driver import InputError, Model
from outpace.driver.cli.bench.gradients import gradient_costs
from outpace.dsl.derivatives.checkpoints import backwards
from outpace.dsl.derivatives.stack import Stack
from outpace.dsl.runtime.devices import Host
from outpace.dsl.runtime.storage import Buffer
from tests.gradients.checks import DOT_LIMIT
from tests.gradients.models import (
    SHALLOW,
    dot_product_test,
    inner_product,
    model_of,
    random_like,
    state_of,
    taylor_order,
)
from tests.mpi.launch import mpiexec

JOB = ("-m", "tests.gradients.job")


@pytest.fixture(scope="module")
def model():
    return model_of("shallow")


@pytest.fixture(scope="module")
def ten_steps(model):
    return dot_product_test(model, 10)


def after(model, change, steps, *names):
    twin = model.copy()
    twin.set_state(state_of(model) + change)
    twin.step(steps)
    return twin.to_dataset(*names)


def test_the_adjoint_is_the_transpose_of_the_tangent(ten_steps):
    assert ten_steps[0] < DOT_LIMIT


def test_the_tangent_is_right_to_second_order(model):
    """Along a smooth change, since a rough one flips limiters all over so small a grid."""
    state, twin = state_of(model), model.copy()
    change = state * xr.Dataset({name: 1.0 if name in ("u", "v") else 0.3 for name in state})

    def run(amount):
        twin.set_state(state + amount * change)
        twin.step(2)
        return twin.to_dataset("vorticity").vorticity

    tangent = model.jvp(change, 2, variables=["vorticity"]).vorticity
    assert taylor_order(run, tangent, 2.5e-4) == pytest.approx(2.0, abs=0.1)


def test_the_model_stays_where_it_was(model):
    twin = model.copy()
    model.jvp({"delp": 1.0}, 2)
    model.vjp({"depth": 1.0}, 2)
    with pytest.raises(ZeroDivisionError):
        model.value_and_gradient(lambda step, values: 1 / 0, 2)
    xr.testing.assert_identical(model.to_dataset(), twin.to_dataset())
    ours = model.copy()
    ours.step(), twin.step()
    xr.testing.assert_identical(ours.to_dataset(), twin.to_dataset())


def test_results_have_units_and_times(model):
    result, gradient = model.jvp({"u": 1.0}, 3), model.vjp({"ua": 1.0}, 3)
    assert list(result) == list(model.to_dataset()) and list(gradient) == list(state_of(model))
    assert (result.ua.units, gradient.u.units, gradient.pt.units) == ("m s-1", "(m s-1)-1", "1")
    assert gradient.time == model.time.date and result.time == model.time.after(3600.0).date
    assert "standard_name" not in gradient.u.attrs


def test_the_total_mass_has_the_areas_as_its_gradient(model):
    area = model.to_dataset("delp").area
    gradient = model.vjp({"delp": area}, 4)
    np.testing.assert_allclose(gradient.delp / area, 1.0, 1.0e-12)
    inside = gradient.u.isel(y_interface=slice(1, -1))  # two tiles hold the winds of an edge
    assert abs(inside).max() < 1.0e-9 * area.max()


def test_a_cost_adds_up_terms_at_several_times(model):
    def cost(step, values):
        return float((step + 1) * (values.ua**2).sum()), {"ua": 2.0 * (step + 1) * values.ua}

    steps, change = (0, 1, 4), random_like(model, state_of(model), 4)
    value, gradient = model.value_and_gradient(cost, steps, variables=["ua"])
    terms = {n: cost(n, after(model, 0.0, n, "ua")) for n in steps}
    assert value == math.fsum(term for term, _ in terms.values())
    tangents = {n: model.jvp(change, n, variables=["ua"]) for n in steps}
    expected = sum(inner_product(model, tangents[n], terms[n][1]) for n in steps)
    assert inner_product(model, change, gradient) == pytest.approx(expected, rel=1.0e-11)


def test_little_memory_gives_the_same_bits(model):
    with pytest.raises(InputError, match=r"memory is 1e\+03 bytes, but this needs") as error:
        model.vjp({"depth": 1.0}, 7, memory=1000)
    least = 1.01 * float(str(error.value).split()[-1])
    xr.testing.assert_identical(
        model.vjp({"depth": 1.0}, 7, memory=least), model.vjp({"depth": 1.0}, 7)
    )


@pytest.mark.parametrize(("last", "room", "work"), [(0, 2, 0), (4, 2, 10), (9, 10, 9), (9, 4, 15)])
def test_checkpoints_take_the_fewest_steps_within_their_room(last, room, work):
    """The last figure is that of Griewank and Walther (2000), Proposition 1."""
    state = np.zeros(1, np.uint8)
    stack, taken = Stack(Host(), [Buffer(None, state.dtype, 1, state)]), []

    def advance(number):
        assert state[0] == number and stack.depth < room
        taken.append(number)
        state[0] += 1

    visited = []
    for number in backwards(last, stack, room, advance):
        visited.append((number, int(state[0])))
        state[0] = 99
    assert visited == [(n, n) for n in range(last, -1, -1)] and len(taken) == work


def test_other_layouts(model, ten_steps):
    mismatch, result, gradient = dot_product_test(model_of("shallow", layout=(2, 2), threads=2), 10)
    assert mismatch < DOT_LIMIT
    xr.testing.assert_equal(result, ten_steps[1])
    xr.testing.assert_equal(gradient, ten_steps[2])


def assert_the_same_under_mpi(name, ranks, layout, expected, folder):
    status, output = mpiexec("-n", ranks, sys.executable, *JOB, name, layout, folder / "job.npz")
    assert status == 0, output
    found = np.load(folder / "job.npz")
    assert found["mismatch"] < DOT_LIMIT
    np.testing.assert_array_equal(found["winds"], [each.u for each in expected])


@pytest.mark.mpi
@pytest.mark.parametrize(
    ("ranks", "layout"), [(2, 1), (5, 2), pytest.param(24, 2, marks=pytest.mark.long)]
)
def test_the_same_bits_under_mpi(ten_steps, ranks, layout, tmp_path):
    assert_the_same_under_mpi("shallow", ranks, layout, ten_steps[1:], tmp_path)


@pytest.mark.long
@pytest.mark.parametrize("name", ["dycore_config.d4_bg", "planet.rotation_rate"])
def test_options_of_the_dynamics_and_the_planet(model, name):
    block, key = name.split(".")
    value, state = getattr(getattr(model.config, block), key), state_of(model)

    def run(amount):
        twin = Model(SHALLOW | {block: {key: value * (1.0 + amount)}})
        twin.set_state(state)
        twin.step(2)
        return twin.to_dataset("u").u

    tangent = model.jvp({name: value}, 2, variables=["u"]).u
    assert taylor_order(run, tangent, 1.0e-3) == pytest.approx(2.0, abs=0.1)
    gradient = model.vjp({"u": tangent}, 2, inputs=[name])[name]
    assert value * float(gradient) == pytest.approx(float((tangent**2).sum()), rel=DOT_LIMIT)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m: m.jvp({"ua": 1.0}), "ua is derived, so is no input; give the change of u and v"),
        (lambda m: m.jvp({"dlep": 1.0}), "unknown variable dlep"),
        (lambda m: m.jvp({}, variables=["dlep"]), "unknown variable dlep"),
        (lambda m: m.jvp({"u": np.nan}), "u is not finite"),
        (lambda m: m.jvp({}, -1), "a number of steps should be a whole number"),
        (lambda m: m.jvp({"planet.gravity": [1, 2]}), "planet.gravity should be one number"),
        (lambda m: m.vjp({"ps": 1.0, "depth": 1.0}), "given under two names"),
        (lambda m: m.vjp({}, inputs=["delp"]), "delp should start with one of tendencies, dyc"),
        (lambda m: m.vjp({}, inputs=["planet.gravty"]), "no real-valued option; did you mean gra"),
        (lambda m: m.vjp({}, inputs=["dycore_config.nord"]), "nord is no real-valued option"),
        (lambda m: m.vjp({}, tendencies={"ua": 1.0}), "shallow water takes no tendencies"),
        (lambda m: m.value_and_gradient(lambda n, x: 1.0), "should return its value, and its"),
        (lambda m: m.value_and_gradient(lambda n, x: (1.0, {}), [1, 1]), "none twice"),
        (
            lambda m: m.value_and_gradient(lambda n, x: (1.0, {"va": 1.0}), variables=["ua"]),
            "the cost has a derivative by va; add it to variables",
        ),
    ],
)
def test_bad_input(model, call, message):
    with pytest.raises(InputError, match=message):
        call(model)


def test_callbacks_are_refused(model):
    twin = model.copy()
    twin.add_callback(lambda _: None)
    with pytest.raises(InputError, match="a callback has no derivative"):
        twin.jvp({})


def test_bench_times_them(model):
    lines = list(gradient_costs(model, 2, 1))
    assert [line.split()[0] for line in lines] == ["tangent", "gradient", "peak"]
    assert all(float(line.split()[4]) > 0.0 for line in lines[:2])
