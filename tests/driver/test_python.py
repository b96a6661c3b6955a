"""The model from Python: its state as a Dataset, callbacks, and Pace's Driver."""

from datetime import datetime
from pathlib import Path

import numpy as np
import pytest
import xarray as xr
import yaml

from outpace.driver import Driver, DriverConfig, InputError, Model, load_config, simulate
from tests.driver.cases import SMALL, outpace, read_restart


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
        (lambda s: s.assign(ua=s.ua + 1), "ua is derived, so cannot be set; change u and v"),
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
