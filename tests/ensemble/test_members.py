"""An ensemble in Python: each member has the bits of its own single run."""

import gc
import weakref
from pathlib import Path

import numpy as np
import pytest
import xarray as xr

from outpace.driver import Driver, InputError, Model, config_from_dict, simulate
from outpace.driver.config.ensemble import Ensemble
from outpace.physics import PythonComponent
from tests.driver.cases import PLANE
from tests.ensemble.runs import assert_member, settings, stepped
from tests.weather.made_up import HOUR, TIME, dataset, write_grib


@pytest.fixture(scope="module")
def single():
    return stepped()


@pytest.fixture(scope="module")
def three():
    return stepped(3)


def test_member_0_is_the_single_run_and_the_others_differ(single, three):
    assert three.pt.dims == ("member", *single.pt.dims) and list(three.member) == [0, 1, 2]
    assert_member(three, 0, single)
    assert 0.3 < float(three.pt.std("member", ddof=1).mean()) < 0.5


def test_a_member_depends_on_its_seed_but_not_on_the_count_or_the_layout(three):
    xr.testing.assert_equal(stepped(2, layout=[2, 2], threads=2), three.isel(member=slice(2)))
    other = stepped({"members": 2, "seed": 1}, steps=0)
    assert (other.pt[1] != stepped(2, steps=0).pt[1]).all()


def test_an_ensemble_of_one(single):
    assert_member(stepped(1), 0, single)


@pytest.mark.long
@pytest.mark.parametrize("name", ["numpy", "cuda:emulated"])
def test_on_other_backends(name):
    """Member 1 is fast enough to need more tracer substeps than member 0."""
    dynamics = {"consv_te": 1.0, "k_split": 1, "n_split": 20}
    keys = {"steps": 1, "dycore_config": dynamics, "dt_atmos": 14400, "minutes": 240}
    members = {"members": 2, "perturbation": {"wind": 40, "length_km": 3000}}
    both = stepped(members, backend=name, **keys)
    courant = (abs(both.ua) * 14400 / np.sqrt(both.area)).max(both.ua.dims[1:])
    assert courant[0] < 0.7 and courant[1] > 1.2
    assert_member(both, 0, stepped(backend=name, **keys))
    if name != "numpy":
        xr.testing.assert_equal(both, stepped(members, **keys))


@pytest.mark.long
def test_a_gpu_steps_like_members_with_the_launches_of_one():
    one, many = (Model(settings(n, backend="cuda:emulated")) for n in (None, 3))
    assert many.kernel_counts().launches == one.kernel_counts().launches
    values = {"members": 2, "values": {"d4_bg": [None, 0.1]}}
    xr.testing.assert_equal(stepped(values, backend="cuda:emulated"), stepped(values))


@pytest.mark.long
def test_the_size_and_the_reach_of_the_perturbations():
    """Over 8 members, the limits leave about three times the error of sampling."""
    sizes = {"temperature": 2.0, "wind": 3.0, "length_km": 1500}
    model = Model(settings({"members": 9, "perturbation": sizes}, nx_tile=16))
    state = model.to_dataset("pt", "ua", "va", "delz", "divergence", "vorticity")
    change = (state - state.sel(member=0)).isel(member=slice(1, None))
    rms = np.sqrt((change**2).weighted(state.area).mean())
    assert float(rms.pt) == pytest.approx(2.0, rel=0.07)
    assert float(np.hypot(rms.ua, rms.va)) == pytest.approx(3.0 * 2**0.5, rel=0.1)
    assert rms.divergence < 0.1 * rms.vorticity
    np.testing.assert_allclose(state.delz / state.pt, (state.delz / state.pt)[[0] * 9], rtol=1e-12)
    lon, lat = (np.radians(state[name].values) for name in ("lon", "lat"))
    place = 6371.0 * np.stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])
    for lag in (1, 3, 8):
        distance = np.linalg.norm(place[..., lag:] - place[..., :-lag], axis=0)
        found = np.mean(change.pt.values[..., lag:] * change.pt.values[..., :-lag]) / rms.pt**2
        assert float(found) == pytest.approx(np.exp(-0.5 * (distance / 1500) ** 2).mean(), abs=0.07)


def test_the_perturbations_of_a_plane_are_periodic():
    state = stepped(2, base=PLANE, steps=0, layout=[2, 3])
    change = state.sel(member=1) - state.sel(member=0)
    assert float(change.u.std()) > 0.5
    np.testing.assert_allclose(change.u[..., 0, :], change.u[..., -1, :], atol=1e-10)
    np.testing.assert_allclose(change.v[..., 0], change.v[..., -1], atol=1e-10)


def test_own_values_give_the_single_runs_with_those_values(single):
    values = {
        "d4_bg": [0.15, 0.1, None],
        "dycore_config": {"tau": [None, None, 0.0]},
        "physics_config.tau_v2l": [None, 50.0, None],
        "initialization.config.add_noise": [None, None, 0.5],
    }
    sweep = stepped({"members": 3, "values": values})
    assert_member(sweep, 0, single)
    assert_member(sweep, 1, stepped(dycore_config={"d4_bg": 0.1}, physics_config={"tau_v2l": 50}))
    noisy = {"config": {"add_noise": 0.5}}
    assert_member(sweep, 2, stepped(dycore_config={"tau": 0.0}, initialization=noisy))
    assert not sweep.u[1].equals(sweep.u[0])


class TowardsTheMean(PythonComponent):
    """It would mix the members, if it saw more than one."""

    class Options(PythonComponent.Options):
        rate: float = 1e-5

    changes = ("temperature",)

    def __call__(self, air, tendencies, clock):
        tendencies.add(temperature=self.options.rate * (air.temperature.max() - air.temperature))


@pytest.mark.long
def test_a_python_component_sees_one_member_with_its_own_options():
    values = {"members": 2, "values": {"physics.towards_the_mean.rate": [None, 3e-6]}}
    model = Model(settings(values | {"perturbation": {"wind": 0}}, physics=[TowardsTheMean]))
    start = model.to_dataset()
    model.step(2)
    alone = Model(settings(physics=[{"type": TowardsTheMean, "rate": 3e-6}]))
    alone.set_state(start.sel(member=1))
    alone.step(2)
    assert_member(model.to_dataset(), 1, alone.to_dataset())
    with pytest.raises(InputError, match="the members have their own values"):
        model.set_options("towards_the_mean", rate=0.0)


@pytest.mark.long
def test_states_tendencies_options_and_copies():
    def warm(model):
        return {"pt": xr.DataArray([0.0, 1e-4], {"member": [1, 0]})}

    model, alone = Model(settings(2)), Model(settings())
    state = alone.to_dataset()
    model.set_state(state)
    for each, more in ((model, xr.DataArray([2.0, 0.0], dims="member")), (alone, 2.0)):
        each.set_state({"ua": state.ua + more})
        each.set_options("microphysics", tau_v2l=50.0)
    model.add_callback(warm)
    alone.add_callback(lambda model: {"pt": 1e-4})
    twin = model.copy()
    for each in (model, alone, twin):
        each.step(2)
    assert_member(model.to_dataset(), 0, alone.to_dataset())
    xr.testing.assert_equal(twin.to_dataset(), model.to_dataset())
    assert model.members[1].config.physics_config.tau_v2l == 50.0
    assert float((model.to_dataset().pt[0] - model.to_dataset().pt[1]).mean()) > 0.15


def test_a_faulty_state_changes_no_member():
    model = Model(settings(2))
    before = model.to_dataset()
    for faulty, message in (
        ({"pt": (before.pt + 1).where(before.member == 0, -1.0)}, "pt is zero or of the wrong"),
        (before.isel(member=[0]), r"should have each of the members \[0, 1\] once"),
        ({"pt": np.full((3, *before.pt.shape[1:]), 280.0)}, "pt has 3 members, where there are 2"),
    ):
        with pytest.raises(InputError, match=message):
            model.set_state(faulty)
    xr.testing.assert_equal(model.to_dataset(), before)


def test_a_dropped_member_is_nan_and_the_others_go_on(three):
    model = Model(settings(3))
    model.step()
    model.drop(0)
    model.set_state(model.to_dataset())
    model.step()
    state = model.to_dataset()
    assert state.pt[0].isnull().all()
    xr.testing.assert_equal(state.sel(member=[1, 2]), three.sel(member=[1, 2]))
    model.drop(2)
    for number, message in ((1, "member 1 is the last one"), (3, "has no member 3")):
        with pytest.raises(InputError, match=message):
            model.drop(number)


@pytest.mark.long
def test_an_ensemble_frees_its_arrays_at_once():
    model = Model(settings(2))
    model.step()
    holders = (model, *model.members.values())
    blocks = [weakref.ref(each.state.temperature.buffer.memory) for each in holders]
    blocks.append(weakref.ref(model.space.pool))
    del holders
    gc.disable()
    try:
        del model
        assert [block() for block in blocks] == 4 * [None]
    finally:
        gc.enable()


@pytest.mark.long
def test_members_from_their_own_analyses():
    """From a file each, from the numbers of one GRIB file, and from those of a Dataset."""
    flows = [dataset(15.0, tilt) for tilt in (0.0, 0.5)]
    files = [
        write_grib(f"{n}.grib", flow, productDefinitionTemplateNumber=1, number=n + 4)
        for n, flow in enumerate(flows)
    ]
    Path("both.grib").write_bytes(b"".join(Path(file).read_bytes() for file in files))

    def start(members, path):
        analysis = {"type": "analysis", "config": {"path": path}}
        return stepped(members, steps=0, initialization=analysis)

    own = start({"members": 2, "values": {"initialization.config.path": files}}, files[0])
    assert_member(own, 1, start(None, files[1]))
    xr.testing.assert_equal(start(2, "both.grib"), own)
    numbered = Model(settings(2), initial_state=xr.concat(flows, "number", data_vars="all"))
    assert_member(numbered.to_dataset(), 1, Model(settings(), initial_state=flows[1]).to_dataset())
    with pytest.raises(InputError, match="holds 2 members, too few for an ensemble of 3"):
        start(3, "both.grib")


@pytest.mark.long
def test_each_member_is_nudged_with_its_own_time_scale():
    dataset(15.0).to_netcdf("now.nc")
    dataset(15.0, 0.5, time=TIME + 6 * HOUR).to_netcdf("later.nc")
    nudging = {"type": "nudging", "path": "*.nc", "time_scale": "6 hours"}
    start = {"type": "analysis", "config": {"path": "now.nc"}}
    values = {"members": 2, "values": {"physics.nudging.time_scale": [None, "1 hour"]}}
    both = stepped(values, initialization=start, physics=[nudging])
    assert_member(both, 1, stepped(initialization=start, physics=[nudging | {"time_scale": 3600}]))
    assert not both.u[0].equals(both.u[1])


@pytest.mark.long
def test_shallow_water(caplog):
    layer = {"nx_tile": 12, "hours": 1, "threads": 1, "initialization": "rossby_haurwitz"}
    with caplog.at_level("INFO"):
        simulate(model := Model(layer | {"ensemble": {"members": 2}}))
    assert "member 0: mean depth" in caplog.text
    simulate(alone := Model(layer))
    assert_member(state := model.to_dataset(), 0, alone.to_dataset())
    assert 0.5 < float((state.u[1] - state.u[0]).std()) < 1.5


@pytest.mark.parametrize(
    ("block", "keys", "message"),
    [
        ({"members": 0}, {}, "ensemble.members"),
        ({"member": 2}, {}, "did you mean members"),
        ({"members": 2, "dropped": [2]}, {}, "there is no member 2"),
        ({"members": 1, "dropped": 0}, {}, "leaves no member"),
        ({"members": 2, "values": {"d4_bg": [0.1]}}, {}, "a value for each of 2 members, not 1"),
        ({"members": 2, "values": {"d4_bg": [0.1, 0.2]}}, {}, "member 0 is the run without"),
        ({"members": 2, "values": {"d4_bg": [None, 7]}}, {}, "member 1: dycore_config.d4_bg"),
        ({"members": 2, "values": {"dycore_config.d4bg": [None, 0.1]}}, {}, "did you mean d4_bg"),
        ({"members": 2, "values": {"dt_atmos": [None, 450]}}, {}, "members differ only in keys"),
        ({"members": 2, "values": {"is_ideal_case": [None, True]}}, {}, "its kind of air"),
        (2, {"diagnostics_config": {"path": "out"}}, "Pace's layout has no place for"),
        (2, {"diag_table": {"title": "mine"}}, "history files have no place for"),
        (2, {"comm_config": {"type": "null_comm"}}, "cannot be run alone"),
        (None, {"output": {"a": {"ensemble": "mean"}}}, "output.a.ensemble: needs an ensemble"),
    ],
)
def test_what_is_refused(block, keys, message):
    with pytest.raises(InputError, match=message):
        config_from_dict(settings(block, **keys))


def test_other_doors_refuse_too():
    with pytest.raises(InputError, match="Pace's Driver runs one member"):
        Driver(config_from_dict(settings(2)))
    by_hand = Ensemble(members=2, values={"d4_bg": [0.1, 0.2]})
    with pytest.raises(InputError, match="member 0 is the run without"):
        Model(config_from_dict(settings()).model_copy(update={"ensemble": by_hand}))
