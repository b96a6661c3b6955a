"""The model from Python: its state as a Dataset, callbacks, and Pace's Driver."""

import gc
import weakref
from datetime import datetime
from pathlib import Path

import numpy as np
import pytest
import xarray as xr
import yaml
from gt4py.cartesian.gtscript import PARALLEL, computation, interval

from outpace.driver import Driver, DriverConfig, InputError, Model, load_config, simulate
from outpace.driver.model.sampling import Statistic
from outpace.dsl import CELLS, Field, stencil
from outpace.physics import Component
from tests.driver.cases import PLANE, SMALL, outpace, read_restart


@pytest.fixture
def model(small):
    return Model(load_config(small, ["layout=2,1"]))


def test_a_state_that_is_set_back_repeats_the_run_on_any_layout(small, model):
    model.step()
    saved = model.to_dataset()
    model.step(2)
    other = Model(load_config(small))
    other.set_state(saved.transpose("x", "x_interface", ...))
    other.step(2)
    assert str(model.to_dataset().time.item()) == "2000-01-01 00:45:00"
    xr.testing.assert_equal(*(m.to_dataset().drop_vars("time") for m in (model, other)))


def test_a_dataset_is_a_copy_until_it_is_set(model):
    state = model.to_dataset()
    state["delp"] *= 1.01
    np.testing.assert_allclose(model.to_dataset().ps, 1e5)
    model.set_state(state)
    np.testing.assert_allclose(model.to_dataset().ps, 1.01e5 - 0.01 * state.ak[0].item())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda s: s.assign(ps=s.ps + 1), "ps is derived, so cannot be set; change delp"),
        (lambda s: s.isel(level=3), "pt is of level 3 alone"),
        (lambda s: s.isel(tile=2), "ps is of tile 2 alone"),
        (lambda s: s.isel(x=2), "pt has another lon than the model's grid"),
        (lambda s: s.isel(y=slice(None, None, -1)), "pt has another lon than the model's grid"),
        (lambda s: s.assign_coords(level=s.level + 1), "pt has another level than"),
        (lambda s: s.sortby(-s.level).drop_vars("level"), "pt has a reference_pressure that"),
        (lambda s: {"w": np.ma.masked_equal(s.w.values, 0.0)}, "w is not finite"),
        (lambda s: s.assign(temperature=s.pt), "unknown variable temperature; did you mean pt?"),
        (lambda s: s.assign(w=s.w * np.nan), "w is not finite"),
        (lambda s: s.assign(delz=-s.delz), "delz is zero or of the wrong sign"),
        (lambda s: s.isel(level=slice(3)), "pt should be numbers of the shape"),
        (lambda s: s.isel(level=[3]), "pt should be numbers of the shape"),
        (lambda s: s.assign(w=s.w.expand_dims("member")), "w has the dimension member"),
    ],
)
def test_a_faulty_state_changes_nothing(model, change, message):
    state = model.to_dataset()
    with pytest.raises(InputError, match=message):
        model.set_state(change(state.assign(pt=state.pt + 1)))
    xr.testing.assert_identical(model.to_dataset(), state)


def test_a_state_is_aligned_by_its_coordinates(model):
    state = model.to_dataset()
    state["pt"] += state.tile
    model.set_state(state.sortby(-state.level).isel(tile=[3, 1, 0, 5, 4, 2]))
    xr.testing.assert_equal(model.to_dataset().pt, state.pt)


def test_a_plane_is_aligned_along_x_and_y():
    model = Model(yaml.safe_load(PLANE))
    state = model.to_dataset()
    state["u"] += 1e-4 * (state.x + state.y_interface)
    model.set_state(state.sortby(-state.x).sortby(-state.y_interface))
    xr.testing.assert_equal(model.to_dataset().u, state.u)


def test_setting_the_wind_at_cell_centres(model):
    before = model.to_dataset()
    change = 5.0 * np.cos(np.radians(before.lat)) * (before.level == 4)
    model.set_state(before.assign(ua=before.ua + change))
    after = model.to_dataset()
    assert abs(after.ua - before.ua - change).max() < 0.05
    assert abs(after.va - before.va).max() < 0.05
    xr.testing.assert_equal(after.u.drop_sel(level=4), before.u.drop_sel(level=4))


@stencil
def slow_down(wind: Field) -> None:
    with computation(PARALLEL), interval(...):
        wind *= 0.5


@pytest.mark.parametrize("in_callback", [True, False])
def test_a_stencil_that_writes_the_wind_at_cell_centres_changes_the_model(model, in_callback):
    def write(model):
        slow_down(model.state.eastward_wind, on=CELLS)

    twin = model.copy()
    twin.step()
    twin.set_state({"ua": 0.5 * twin.to_dataset().ua})
    if in_callback:
        model.add_callback(lambda model: write(model) if model.step_number == 1 else None)
    model.step()
    if not in_callback:
        write(model)
    for each in (model, twin):
        each.step()
    xr.testing.assert_allclose(model.to_dataset(), twin.to_dataset(), rtol=1e-9, atol=1e-9)
    assert 12.0 < model.to_dataset().ua.max() < 20.0  # of a jet of 35 m/s


def test_the_output_follows_a_stencil_that_writes_the_d_grid_wind(model):
    before = model.to_dataset()
    for wind in model.state.wind:
        slow_down(wind, on=wind.domain)
    xr.testing.assert_equal(model.to_dataset().ua, 0.5 * before.ua)


def test_a_wind_that_is_written_too_early_gets_a_warning(model, caplog):
    model.copy().compile()
    assert "ua or va" not in caplog.text
    model.state.eastward_wind.view[:] = 1.0
    model.compile()
    assert "ua or va was written before" in caplog.text


class Brake(Component):
    def __call__(self, air, tendencies, clock):
        slow_down(air.eastward_wind, on=CELLS)


def test_a_component_that_writes_the_wind_is_refused():
    model = Model(yaml.safe_load(SMALL) | {"physics": ["microphysics", Brake]})
    with pytest.raises(InputError, match="slow_down writes ua, which the dynamics does not read"):
        model.step()


@pytest.mark.parametrize("count", [-1, 1.5, True, "2"])
def test_a_count_that_is_none(model, count):
    with pytest.raises(InputError, match="count of steps should be a whole number from 0"):
        model.step(count)


def test_a_dropped_model_frees_its_arrays_at_once(small):
    gc.collect()
    gc.disable()
    try:
        model = Model(load_config(small, ["output.a={statistic: mean, variables: [pt]}"]))
        model.add_callback(lambda _: {"pt": 1e-4})
        model.set_state({"ua": 1.0 + model.to_dataset("ua", "sea_level_pressure").ua})
        simulate(model)
        blocks = [weakref.ref(array.buffer.memory) for array in model.fields.values()]
        blocks += map(weakref.ref, (model.space.pool, model.grid.metrics.area))
        del model
        assert not [block for block in blocks if block() is not None]
    finally:
        gc.enable()


@pytest.mark.parametrize("statistic", ["min", "max"])
def test_an_extreme_keeps_a_nan(model, statistic):
    extremes = Statistic(model, ["w", "phis"], (), statistic)
    for value in (1.0, np.nan, 2.0):
        for name in ("w", "phis"):
            model.fields[name].view[0, 0, 0] = value
        extremes.add()
    for name in ("w", "phis"):
        missing = np.isnan(extremes.values(name))
        assert missing[0, 0, 0].all() and missing.sum() == missing[0, 0, 0].size


def test_a_callback_changes_the_state_at_the_rates_that_it_returns(small, model):
    def forcing(model):
        lat = model.to_dataset("ps").lat
        return {"pt": 1e-3, "ua": 1e-3 * np.cos(np.radians(lat)), "qvapor": 1e-7}

    free = Model(load_config(small))
    model.add_callback(forcing)
    for each in (model, free):
        each.step()
    after, before = model.to_dataset(), free.to_dataset()
    np.testing.assert_allclose(after.pt - before.pt, 0.9, rtol=0.02)  # moist air takes more heat
    assert abs(after.ua - before.ua - 0.9 * np.cos(np.radians(after.lat))).max() < 0.04
    assert abs(after.va - before.va).max() < 0.04
    water = after.sphum * after.delp - before.sphum * before.delp
    np.testing.assert_allclose(water, 9e-5 * before.delp, rtol=1e-9)


@pytest.mark.parametrize(
    ("returned", "message"),
    [({"delp": 1.0}, "delp takes no tendency"), (1.0, "a callback returned a float")],
)
def test_a_callback_that_returns_something_else(model, returned, message):
    model.add_callback(lambda _: returned)
    with pytest.raises(InputError, match=message):
        model.step()


def test_simulate_finishes_a_models_run_and_writes_what_callbacks_did(small):
    model = Model(load_config(small, ["minutes=45", "output.a.variables=w"]))
    model.step()
    model.add_callback(lambda model: model.set_state({"w": model.step_number}))
    assert simulate(model)
    assert xr.load_dataset("output/a.nc").w[1:, 0, 0, 0, 0].values.tolist() == [2, 3]


def test_paces_driver():
    values = yaml.safe_load(SMALL) | {"restart_config": {"save_restart": True}}
    driver = Driver(DriverConfig.from_dict(values))
    driver.state.dycore_state.qsnow.view[:] = 1e-4
    driver.step_all()
    driver.cleanup()
    assert driver.time == datetime(2000, 1, 1, 0, 30)
    state, stored = driver.state.dycore_state, read_restart("RESTART")
    assert stored["accumulated_snow"].max() > 0
    np.testing.assert_array_equal(state.qvapor.view[:], stored["sphum"])
    bottom = driver.state.grid_data.ptop + stored["delp"].sum(-1)
    np.testing.assert_allclose(state.pe.view[:][..., -1], bottom)
    with pytest.raises(AttributeError, match="uc is not kept between steps"):
        _ = state.uc


def test_null_comm_runs_one_rank_alone(small):
    alone = "comm_config={type: null_comm, config: {rank: 4, total_ranks: 6}}"
    printed = outpace("run", small, alone, "diagnostics_config.path=out")
    assert "6 processes" in printed and "step 2/2" in printed and "writes no output" in printed
    assert not Path("out").exists()
    state = Driver(load_config(small, [alone])).state
    assert state.dycore_state.u.extent == (8, 9, 12)
    assert np.degrees(state.grid_data.lon_agrid.view[:].mean()) == pytest.approx(260)


def test_a_record_of_messages_is_never_unpickled(small):
    np.savez("comm_0.npz", np.array([{}], dtype=object), ranks=6)
    assert "comm_0.npz: damaged" in outpace("run", small, "comm_config.type=read", status=2)
