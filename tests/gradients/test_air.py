"""The derivatives of the three-dimensional models, from real weather over real terrain."""

from functools import cache

import numpy as np
import pytest
import xarray as xr

from outpace.driver import InputError, Model
from outpace.dsl import CELLS, Adjoint, Array, Program, Tangent
from outpace.dsl.compiler.annotations import Kind
from outpace.dsl.derivatives.buffers import substituted
from outpace.dsl.runtime.operations import GatherCall, Repeat, StencilCall, leaves
from outpace.dsl.runtime.storage import Buffer
from outpace.physics import PythonComponent
from tests.gradients.checks import DOT_LIMIT, mismatch
from tests.gradients.models import (
    AIR,
    CASES,
    dot_product_test,
    inner_product,
    model_of,
    state_of,
    taylor_order,
)
from tests.gradients.test_model import after, assert_the_same_under_mpi

pytestmark = pytest.mark.long

NAMES = [name for name in CASES if name != "shallow"]
shared_model = cache(model_of)


@pytest.mark.parametrize("name", NAMES)
def test_ten_steps(name, record_property):
    found = dot_product_test(shared_model(name), 10)[0]
    record_property("mismatch", found)
    assert found < DOT_LIMIT


@pytest.mark.parametrize("name", NAMES)
def test_the_same_bits_on_another_layout(name):
    found, expected = (
        dot_product_test(m, 2) for m in (model_of(name, layout=(2, 2)), shared_model(name))
    )
    xr.testing.assert_equal(found[1], expected[1])
    xr.testing.assert_equal(found[2], expected[2])


@pytest.mark.mpi
@pytest.mark.parametrize(("name", "ranks", "layout"), [("dry", 2, 1), ("moist", 5, 2)])
def test_ten_steps_under_mpi(name, ranks, layout, tmp_path):
    _, *expected = dot_product_test(shared_model(name), 10)
    assert_the_same_under_mpi(name, ranks, layout, expected, tmp_path)


@pytest.mark.parametrize("name", list(CASES))
def test_a_process_without_a_cube_corner_derives_the_same_stencils(name):
    """It records no gathers, and must still agree with the others on what is exchanged."""
    model = shared_model(name)
    calls = list(leaves(model._step.operations))

    def active_names(operations):
        tangent = Tangent(model.space, [model.fields[name] for name in state_of(model)])
        tangent.spread(operations)
        return [tangent.active_names(call) for call in calls if isinstance(call, StencilCall)]

    others = [call for call in calls if not isinstance(call, GatherCall)]
    assert len(others) < len(calls) and active_names(others) == active_names(calls)


def test_cuda_gives_the_bits_of_simd():
    found = dot_product_test(model_of("moist", backend="cuda:emulated"), 1)
    for ours, theirs in zip(found[1:], dot_product_test(shared_model("moist"), 1)[1:], strict=True):
        xr.testing.assert_equal(ours, theirs)


def test_float32():
    """The limit is a thousand times the precision."""
    assert dot_product_test(model_of("moist", precision=32), 2)[0] < 1.0e-4


def calls_as_run(operations, device):
    for operation in operations:
        if isinstance(operation, Repeat):
            for _ in operation.passes(device):
                yield from calls_as_run(operation.body, device)
        else:
            yield operation


def mismatch_of_call(space, call, active, rng):
    """On the values that its arrays hold, which it leaves as they were."""
    buffers = [buffer for buffer in dict.fromkeys(call.buffers) if buffer in active]
    buffers = [buffer for buffer in buffers if buffer.kind is not Kind.PROFILE]
    arrays = [Array(space, b, CELLS if b.levels > 1 else CELLS.surface, "") for b in buffers]
    before = {buffer: buffer.memory.copy() for buffer in call.writes}

    def through(kind, vectors):
        derivative = kind(space, arrays)
        for array, vector in zip(arrays, vectors, strict=True):
            derivative[array].data[...] = vector
        derivative.of(Program(space, [call]))()
        # What a call makes of undefined points is hidden later, and so gets no weight.
        counts = [np.isfinite(a.data) & (a.buffer in before) for a in arrays]
        for buffer, memory in before.items():
            buffer.memory[:] = memory
        return [derivative[array].data.copy() for array in arrays], counts

    changes = [rng.normal(size=array.data.shape) for array in arrays]
    results, counts = through(Tangent, changes)
    results = [np.where(c & np.isfinite(r), r, 0.0) for r, c in zip(results, counts, strict=True)]
    weights = [np.sign(result) for result in results]
    return mismatch(changes, through(Adjoint, weights)[0], results, weights)


@pytest.mark.parametrize("name", list(CASES))
def test_every_stencil(name, record_property):
    """Each is tested at its first call in a step, on the values that it gets there."""
    model = shared_model(name).copy()
    space, state = model.space, [model.fields[name] for name in state_of(model)]
    lasting = cache(lambda b: b if b.memory is not None else Buffer(b.kind, b.dtype, b.levels))
    operations = [substituted(operation, lasting) for operation in model._step.operations]
    whole = Tangent(space, state)
    whole.spread(operations)
    found, rng = {}, np.random.default_rng(0)
    for call in calls_as_run(operations, space.device):
        for buffer in call.buffers:
            space.memory_of(buffer)
        if isinstance(call, StencilCall) and call.variant not in found and whole.active_names(call):
            found[call.variant] = mismatch_of_call(space, call, whole.active, rng)
        Program(space, [call])()
    record_property("stencils, worst", (len(found), max(found.values())))
    assert len(found) > 20
    assert not {variant.name: error for variant, error in found.items() if not error < DOT_LIMIT}


@pytest.mark.parametrize("name", NAMES)
def test_the_tangent_against_differences(name, record_property):
    """A smooth change flips few branches, and shows the order. A rough one must be tiny."""
    model, variables = shared_model(name).copy(), ("sea_level_pressure", "pt")
    state, rng = state_of(model), np.random.default_rng(0)
    # A remap leaves the upper layers uniform, where every limiter is at its switch.
    state["delp"] *= 1.0 + 1.0e-3 * rng.normal(size=state.delp.shape)
    model.set_state(state)
    twin = model.copy()

    def run(change):
        twin.step_number = model.step_number
        twin.set_state(state + change)
        twin.step()
        return twin.to_dataset(*variables)

    smooth = state * xr.Dataset({each: rng.uniform(0.5, 1.0) for each in state})
    along = cache(lambda amount: run(amount * smooth))
    for variable, tangent in model.jvp(smooth, variables=variables).items():
        order = taylor_order(lambda x, v=variable: along(x)[v], tangent, 2.5e-4)
        record_property(f"order of {variable}", order)
        assert order == pytest.approx(2.0, abs=0.2)

    rough = state.map(lambda values: values * rng.normal(size=values.shape))
    difference = (run(1.0e-9 * rough) - run(-1.0e-9 * rough)) / 2.0e-9
    for variable, tangent in model.jvp(rough, variables=variables).items():
        error = float(abs(difference[variable] - tangent).median() / abs(tangent).median())
        record_property(f"error of {variable}", error)
        assert error < 1.0e-4


@pytest.mark.parametrize(
    ("case", "name", "variable"),
    [
        ("hydrostatic", "held_suarez.cooling_days", "pt"),
        ("moist", "microphysics.vs_fac", "snowwat"),
    ],
)
def test_options_of_components(case, name, variable):
    model, (component, key) = shared_model(case), name.split(".")
    value = model._suites[None].parameters[component][key].value
    tangent = model.jvp({name: value}, variables=[variable])[variable]
    matters = np.abs(tangent.values) > 1.0e-3 * np.abs(tangent.values).max()

    def run(amount):
        twin = model.copy()
        twin.set_options(component, **{key: value * (1.0 + amount)})
        twin.step()
        return twin.to_dataset(variable)[variable].values[matters]

    assert taylor_order(run, tangent.values[matters], 1.0e-3) == pytest.approx(2.0, abs=0.1)
    gradient = model.vjp({variable: tangent}, inputs=[name])[name]
    assert value * float(gradient) == pytest.approx(float((tangent**2).sum()), rel=DOT_LIMIT)


def test_added_tendencies():
    model = shared_model("hydrostatic")
    rates = 1.0e-6 * model.to_dataset("ua", "pt")
    change = {f"tendencies.{name}": rate for name, rate in rates.items()}

    def run(amount):
        twin = model.copy()
        twin.add_callback(lambda _: (1.0 + amount) * rates)
        twin.step(2)
        return twin.to_dataset("va").va

    tangent = model.jvp(change, 2, variables=["va"], tendencies=rates).va
    assert taylor_order(run, tangent, 0.2) == pytest.approx(2.0, abs=0.2)
    gradient = model.vjp({"va": tangent}, 2, inputs=list(change), tendencies=rates)
    assert gradient["tendencies.pt"].units == "s (K)-1"
    expected = float((tangent**2).sum())
    assert inner_product(model, change, gradient) == pytest.approx(expected, rel=DOT_LIMIT)


def test_gradients_are_finite_from_rest_and_from_no_cloud():
    model = Model(AIR | {"threads": 1, "poison": True})
    clouds = ("liq_wat", "rainwat", "ice_wat", "snowwat", "graupel")
    model.set_state(dict.fromkeys(("u", "v", "w", *clouds), 0.0))
    found, result, gradient = dot_product_test(model, 2)
    assert all(np.isfinite(values).all() for values in (*result.values(), *gradient.values()))
    assert found < DOT_LIMIT


class Cooling(PythonComponent):
    changes = ("temperature",)

    def __call__(self, air, tendencies, clock):
        tendencies.add(temperature=-1.0e-8 * air.temperature**2)


class KnownCooling(Cooling):
    def tangent(self, air, changes, rate_changes, clock):
        rate_changes["temperature"] -= 2.0e-8 * air.temperature * changes.temperature

    def adjoint(self, air, weights, rate_weights, clock):
        weights.temperature[...] -= 2.0e-8 * air.temperature * rate_weights["temperature"]


def test_a_python_component_brings_its_derivatives_or_is_refused():
    model = model_of("hydrostatic", physics=[{"type": f"{__name__}:KnownCooling"}])
    assert dot_product_test(model, 2)[0] < DOT_LIMIT
    change = 0.0 * state_of(model)
    change["pt"] += 1.0
    tangent = model.jvp(change, variables=["pt"]).pt
    order = taylor_order(lambda x: after(model, x * change, 1, "pt").pt, tangent, 1.0e-2)
    assert order == pytest.approx(2.0, abs=0.2)
    model = model_of("hydrostatic", physics=[{"type": f"{__name__}:Cooling"}])
    with pytest.raises(InputError, match="the component cooling is plain Python, and brings no"):
        model.vjp({"pt": 1.0})
