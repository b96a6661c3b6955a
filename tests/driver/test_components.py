"""Physics as components: found, configured, run, changed, copied and restarted."""

import logging
import re
import shutil
import sys
from pathlib import Path
from textwrap import dedent

import numpy as np
import pytest
import xarray as xr
import yaml

from outpace.driver import Config, InputError, Model, config_from_dict, load_config, simulate
from outpace.driver.cli import bundled
from outpace.dsl import Program, Space
from outpace.physics import SURFACE, ComponentOptions, PythonComponent, Variable
from tests.driver.cases import COMMAND, SMALL, assert_same_bits, outpace, read_restart
from tests.mpi.launch import mpiexec

BASE = yaml.safe_load(SMALL)
DT = BASE["dt_atmos"]
EXPERIMENT = f"""\
{SMALL.replace("minutes: 30", "minutes: 75")}
physics:
  - microphysics
  - {{type: "newtonian_cooling:NewtonianCooling", target: 240, interval: 45 min}}
  - {{type: "slab_ocean:SlabOcean", depth: 2, interval: 30 min}}
output:
  own: {{variables: [newtonian_heating, heat_received, sea_temperature, sensible_heat_flux]}}
restart_config: {{save_restart: true, intermediate_restart: [0]}}
"""


def model_with(physics, **keys):
    return Model(BASE | {"physics": physics} | keys)


def assert_same_fields(model, other):
    assert model.fields.keys() == other.fields.keys()
    for name, array in model.fields.items():
        np.testing.assert_array_equal(array.view[:], other.fields[name].view[:], err_msg=name)


@pytest.fixture
def experiment():
    """The two examples beside a configuration, which does not lie in the working directory."""
    folder = Path("experiment").absolute()
    for name in ("newtonian_cooling", "slab_ocean"):
        bundled.copy(name, folder)
    (folder / "run.yaml").write_text(EXPERIMENT)
    return folder / "run.yaml"


def test_the_examples_give_output_and_continue_to_the_bit(experiment, monkeypatch):
    outpace("run", experiment)
    own = xr.load_dataset("output/own.nc", decode_times=False)
    assert (own.heat_received.units, own.sensible_heat_flux.units) == ("K", "W m-2")
    assert own.newtonian_heating.dims == ("time", "tile", "level", "y", "x")
    for name, calls in (("newtonian_heating", [1, 4]), ("sea_temperature", [1, 3, 5])):
        changed = [n for n in range(1, 6) if (own[name][n] != own[name][n - 1]).any()]
        assert changed == calls
    assert own.heat_received[-1].min() < 0.0 < own.heat_received[-1].max()

    first = Path.cwd()
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    outpace("run", first / "RESTART_0" / "restart.yaml")  # inside both intervals
    assert_same_bits("RESTART", first / "RESTART")
    assert {"sea_temperature", "heat_received"} <= read_restart("RESTART").keys()
    again = xr.load_dataset("output/own.nc", decode_times=False)
    for name in ("newtonian_heating", "sensible_heat_flux"):
        np.testing.assert_array_equal(again[name], own[name][1:])

    (experiment.parent / "slab_ocean.py").rename(first / "slab_ocean.py")
    monkeypatch.delitem(sys.modules, "slab_ocean", raising=False)
    refusal = outpace("run", "RESTART/restart.yaml", status=2)
    assert "cannot find the component slab_ocean:SlabOcean" in refusal
    shutil.copy(first / "slab_ocean.py", ".")
    outpace("check", "RESTART/restart.yaml")


@pytest.mark.mpi
def test_the_examples_under_mpi(experiment):
    outpace("run", experiment, "restart_config.path=alone", "output.own.path=alone.nc")
    status, output = mpiexec("-n", 2, *COMMAND, experiment, "layout=2,1")
    assert status == 0, output
    assert_same_bits("RESTART", "alone")
    xr.testing.assert_equal(*map(xr.load_dataset, ("alone.nc", "output/own.nc")))


def test_the_switches_of_fv3_stand_for_components():
    switches = {"fv_sg_adj": 1200, "n_sponge": 9, "do_reed_sim_phys": True, "do_held_suarez": True}
    switched = Model(BASE | {"dycore_config": switches})
    mixing = {"type": "subgrid_mixing", "time_scale": "20 min", "layers": 9}
    listed = model_with([mixing, "boundary_layer", "held_suarez", "microphysics"])
    for model in (switched, listed):
        model.step(2)
    assert_same_fields(switched, listed)


def test_an_option_changes_without_recording_or_compiling(monkeypatch):
    changes = {
        "held_suarez": {"equator_to_pole": 40.0, "drag_days": 0.5},
        "subgrid_mixing": {"time_scale": "1 hour"},
        "boundary_layer": {"sea_temperature": 295.0},
        "microphysics": {"ccn_o": 50.0, "tau_l2v": 100.0},
    }
    order = ("microphysics", "subgrid_mixing", "boundary_layer", "held_suarez")
    fixed = {"subgrid_mixing": {"layers": 12}}
    expected = model_with([{"type": n, **fixed.get(n, {}), **changes[n]} for n in order])
    switches = {"fv_sg_adj": 1200, "n_sponge": 12, "do_reed_sim_phys": True, "do_held_suarez": True}
    model = Model(BASE | {"dycore_config": switches, "restart_config": {"save_restart": True}})
    unchanged = model.copy()
    for each in (model, expected, unchanged):
        each.compile()

    with monkeypatch.context() as patch:
        patch.setattr(Space, "record", lambda *_: pytest.fail("recorded"))
        patch.setattr(Program, "__init__", lambda *_: pytest.fail("made a program"))
        patch.setattr(model.space.executor, "prepare", lambda *_: pytest.fail("compiled"))
        for name, options in changes.items():
            model.set_options(name, **options)
        model.step()
    expected.step(), unchanged.step()
    assert_same_fields(model, expected)
    assert (model.fields["pt"].view[:] != unchanged.fields["pt"].view[:]).any()

    simulate(model)
    stored = {c.name: c.options for c in load_config("RESTART/restart.yaml").components}
    assert stored == {c.name: c.options for c in expected.config.components}


def test_a_change_that_cannot_be_made_changes_nothing():
    model = model_with(["microphysics", "held_suarez"])
    before = model.config
    for name, options, message in (
        ("held_suares", {}, "did you mean held_suarez?"),
        ("held_suarez", {"coldest": 190.0, "drag_dayz": 2.0}, "did you mean drag_days?"),
        ("held_suarez", {"drag_days": -1.0}, "drag_days: should be greater than 0"),
        ("held_suarez", {"upper_atmosphere": True}, "upper_atmosphere: is fixed"),
        ("held_suarez", {"interval": 1800.0}, "interval: is fixed"),
        ("microphysics", {"mp_time": 30.0}, "mp_time: is fixed"),
    ):
        with pytest.raises(InputError, match=re.escape(message)):
            model.set_options(name, **options)
    assert model.config is before


def test_a_copy_goes_on_to_the_bit_and_by_itself(experiment):
    model = Model(experiment)
    model.step()
    model.fallen["rain"].view[:] = 0.25
    called = []
    model.add_callback(called.append)
    twin, spoilt = model.copy(), model.copy()
    assert_same_fields(twin, model)
    assert (twin.fallen["rain"].view[:] == 0.25).all()
    spoilt.add_callback(lambda _: called.append("its own"))
    spoilt.set_options("slab_ocean", depth=0.5)
    spoilt.step(3)
    assert (model.step_number, str(spoilt.time)) == (1, "2000-01-01 01:00:00")
    model.step(3), twin.step(3)
    assert called == [spoilt, "its own"] * 3 + [model] * 3 + [twin] * 3
    assert_same_fields(twin, model)
    assert (
        spoilt.fields["sea_temperature"].view[:] != twin.fields["sea_temperature"].view[:]
    ).any()


class Heater(PythonComponent):
    class Options(ComponentOptions):
        rate: float = 1.0e-3

    changes = ("temperature",)
    variables = (Variable("calls", "1", on=SURFACE, in_restart=True),)

    def __call__(self, air, tendencies, clock):
        self.calls += 1.0
        tendencies.add(temperature=self.options.rate)


def test_a_tendency_is_held_between_calls_and_the_clock_tells_the_time():
    seen = []

    class Watcher(PythonComponent):
        needs = ("calls",)

        def __call__(self, air, tendencies, clock):
            seen.append((clock.dt, clock.elapsed, clock.day_of_year, air.variables["calls"].max()))

    start = {"initialization": {"config": {"start_time": "2001-02-01 12:00"}}}
    seldom = model_with([{"type": Heater, "interval": 3 * DT}, Watcher], **start)
    always = model_with([Heater, {"type": Watcher, "interval": 2 * DT}], **start)
    unheated = model_with("none", **start)
    for model in (seldom, always, unheated):
        model.step(4)

    times = [(n * DT, pytest.approx(31.5 + n * DT / 86400, abs=1e-12)) for n in (1, 2, 3, 4)]
    assert seen[:4] == [(DT, *time, calls) for time, calls in zip(times, (1, 1, 1, 2), strict=True)]
    assert seen[4:] == [(2 * DT, *times[0], 1), (2 * DT, *times[2], 3)]
    np.testing.assert_array_equal(seldom.fields["pt"].view[:], always.fields["pt"].view[:])
    warming = always.fields["pt"].view[:] - unheated.fields["pt"].view[:]
    assert warming.mean() == pytest.approx(4 * DT * 1.0e-3, rel=0.15)


def test_later_components_see_an_adjustment_and_the_clock_counts_earlier_runs():
    seen = {}

    class Watcher(PythonComponent):
        def __call__(self, air, tendencies, clock):
            seen[self.name] = np.stack([air.temperature, air.tracers["sphum"], air.eastward_wind])
            seen["clock"] = clock.elapsed, clock.day_of_year

    class Adjuster(PythonComponent):
        changes, adjusts = ("eastward_wind",), True

        def __call__(self, air, tendencies, clock):
            air.temperature[...] += 2.0
            air.tracers["sphum"][...] += 1.0e-4
            tendencies.add(eastward_wind=3.0 / DT)

    before, after = ({"type": Watcher, "name": name} for name in ("before", "after"))
    model_with([before, Adjuster, after], first_step=5).step()
    for change, expected in zip(seen["after"] - seen["before"], (2.0, 1.0e-4, 3.0), strict=True):
        np.testing.assert_allclose(change, expected, rtol=1e-12)
    assert seen["clock"] == (6 * DT, DT / 86400)


def test_a_warmer_sea_gives_the_air_more_heat_and_vapour():
    cool, warm = (model_with({"type": "boundary_layer", "sea_temperature": t}) for t in (280, 300))
    cool.step(), warm.step()
    for name in ("pt", "sphum"):
        assert (warm.fields[name].view[:] > cool.fields[name].view[:])[..., -1].all(), name


def test_an_installed_package_offers_components_and_suites(monkeypatch):
    Path("site/ours-1.dist-info").mkdir(parents=True)
    Path("site/ours-1.dist-info/METADATA").write_text("Name: ours\nVersion: 1\n")
    points = "[outpace.components]\nour_slab = our_slab:SlabOcean\nour_suite = our_suite:ALL\n"
    Path("site/ours-1.dist-info/entry_points.txt").write_text(points)
    shutil.copy(bundled.FOLDER / "slab_ocean.py", "site/our_slab.py")
    Path("site/our_suite.py").write_text("ALL = ['simple_moist', {'type': 'our_slab', 'depth': 3}]")
    monkeypatch.syspath_prepend("site")
    config = config_from_dict(BASE, ["physics=our_suite", "physics.our_slab.sunlight=5"])
    *built_in, slab = config.components
    assert [c.name for c in built_in] == ["microphysics", "subgrid_mixing", "boundary_layer"]
    assert (slab.options.depth, slab.options.sunlight) == (3.0, 5.0)


def test_modules_of_one_name_in_two_folders_stay_apart(experiment):
    other = Path(shutil.copytree(experiment.parent, "other"))
    text = (other / "slab_ocean.py").read_text()
    (other / "slab_ocean.py").write_text(text.replace("Field(300.0", "Field(123.45"))
    configs = [load_config(path) for path in (experiment, other / "run.yaml")]
    assert [config.components[-1].options.sunlight for config in configs] == [300.0, 123.45]


def test_the_list_is_the_whole_physics_but_for_switches_that_are_on(caplog):
    def names(values, *overrides):
        with caplog.at_level(logging.WARNING):
            return [c.name for c in config_from_dict(BASE | values, overrides).components]

    assert names({"physics": "held_suarez"}) == ["held_suarez"]
    assert "physics does not list microphysics" in caplog.text
    switched = {"dycore_config": {"fv_sg_adj": 600, "do_inline_mp": True}}
    assert names(switched | {"physics": "held_suarez"})[:2] == ["microphysics", "subgrid_mixing"]
    assert "fv_sg_adj adds subgrid_mixing" in caplog.text
    assert names(switched, "physics=none") == []
    assert names({"physics": "simple_moist", "disable_step_physics": True}) == ["microphysics"]
    given = BASE | {"physics": [{"type": "microphysics", "tau_l2v": 100, "ccn_o": 70}]}
    (microphysics,) = config_from_dict(given, ["tau_l2v=200"]).components
    assert (microphysics.options.tau_l2v, microphysics.options.ccn_o) == (200, 70)


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ("physics=held_saurez", "did you mean held_suarez?"),
        ("physics=[{equator: 3}]", "expected a name, or a block with a `type`"),
        ("physics={type: held_suarez, equator_to_poles: 4}", "did you mean equator_to_pole?"),
        ("physics={type: held_suarez, coldest: true}", "coldest: should be a number"),
        ("physics={type: held_suarez, interval: 20 min}", "not a multiple of dt_atmos"),
        ("physics={type: subgrid_mixing, interval: 30 min}", "takes no interval"),
        ("physics={type: microphysics, tau_l2w: 3}", "did you mean tau_l2v?"),
        ("physics={type: simple_moist, layers: 3}", "is a suite, so takes no layers"),
        ("physics=held_suarez,held_suarez", "listed twice"),
        ("physics=held_suarez; do_held_suarez=true", "turned on by dycore_config.do_held_suarez"),
        ("physics=microphysics; do_inline_mp=false", "is listed, but do_inline_mp"),
        ("physics=microphysics; adiabatic=true", "needs the six water species"),
        ("physics=boundary_layer; adiabatic=true", "adiabatic must be off"),
        ("physics.held_suarez.coldest=190", "the names are: none"),
        ("physics=absent:Cooling", "there is no module absent (searched:"),
        ("physics=./mine.py:Cooling", "expected module:Class"),
        ("physics=json:Cooling", "has no Cooling"),
        ("physics=json:dumps", "neither a subclass"),
    ],
)
def test_bad_physics_is_refused(small, overrides, message):
    assert message in outpace("check", small, *overrides.split("; "), status=2)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("import absent", "mine.py, line 3: ModuleNotFoundError: No module named 'absent'"),
        ("def __init__(self): pass", "define prepare(self, grid), not __init__"),
        ("changes = 'temperature'", "`changes` must be a tuple of str"),
        ("changes = ('pt',)", "changes pt, which takes no tendency; these do: temperature"),
        ("needs = ('o3mr',)", "needs o3mr, which is no tracer"),
        ("variables = (Variable('ps', 'Pa'),)", "ps is the name of another variable"),
        ("variables = (Variable('options', '1'),)", "has the name of another attribute"),
        (
            "def run(self, air, t): t.add(sphum=1.0)",
            "mine: gives a tendency of sphum, which is not",
        ),
        ("def run(self, air, t): air.temperature[...] = 1", "mine: assignment destination is read"),
        ("def run(self, air, t): t.add(temperature=air.surface_pressure)", "does not fit (patch"),
        ("def run(self, air, t): return {'temperature': 1.0}", "give rates to tendencies.add"),
    ],
)
def test_a_faulty_component_is_named(body, message):
    source = f"""\
        from outpace.physics import PythonComponent, Variable
        class Base(PythonComponent): changes = ('temperature',)
        class Mine(Base):
            {body}
            def __call__(self, air, tendencies, clock): return self.run(air, tendencies)
        """
    Path("mine.py").write_text(dedent(source))
    with pytest.raises((InputError, ValueError), match=re.escape(message)):
        model_with("mine:Mine").step()


@pytest.mark.parametrize(
    "values",
    [
        {"nx_tile": 48},
        {"nx_tile": 12, "nz": 79, "dycore_config": {"adiabatic": True, "consv_te": 1.0}},
        {"nx_tile": 12, "initialization": "mountain", "dycore_config": {"hydrostatic": True}},
        {"nx_tile": 12, "grid_config": {"config": {"grid_type": 4, "dx_const": 500}}},
        {"nx_tile": 12, "physics": ["simple_moist", Heater], "planet": {"radius": 1.0e6}},
        {"nx_tile": 12, "output": {"ozone": {"variables": "qo3mr"}}},
    ],
)
def test_a_config_has_the_defaults_of_a_file(values):
    config = config_from_dict(values)
    assert Config(**values) == config == Config(**dict(config))


def test_a_config_made_by_hand_is_checked_and_learns_the_tracers_of_its_restart(small):
    with pytest.raises(InputError, match="takes no interval"):
        Model(Config(**BASE, physics={"type": "subgrid_mixing", "interval": 2 * DT}))
    outpace("run", small, "tracers=sphum,dust", "nwat=0", "restart_config.save_restart=true")
    start = {"type": "restart", "config": {"path": "RESTART"}}
    assert "dust" in Model(Config(**BASE, initialization=start)).fields
