"""The suites in the model: their output, their restarts, and their bits everywhere."""

import shutil

import numpy as np
import pytest
import xarray as xr
import yaml

from outpace.driver import Model, load_config, simulate
from outpace.physics.lookup import SUITES
from tests.driver.cases import COMMAND, assert_same_bits
from tests.mpi.launch import mpiexec
from tests.physics.climate.columns import Columns

SCHEMES = [
    "grey_radiation",
    {"type": "convection", "ice": True, "clouds": True},
    "condensation",
    "mountain_drag",
    {"type": "earth_surface", "sea": "slab"},
]


def results(schemes=SCHEMES, **config):
    columns = Columns(schemes, **config)()
    names = columns.model.config.component_variables
    return columns.rates | {name: columns[name] for name in names}


@pytest.mark.parametrize(
    ("config", "tolerance"),
    [
        ({"backend": "numpy"}, 1e-9),
        pytest.param({"backend": "cuda:emulated"}, 0.0, marks=pytest.mark.long),
        pytest.param({"precision": 32}, 5e-3, marks=pytest.mark.long),
    ],
    ids=str,
)
def test_every_scheme_gives_the_answers_of_simd(config, tolerance):
    usual, other = results(backend="simd:cpu"), results(**{"backend": "simd:cpu"} | config)
    for name, values in usual.items():
        assert np.abs(other[name] - values).max() <= tolerance * np.abs(values).max(), name


@pytest.mark.stock_backend
@pytest.mark.parametrize(
    "schemes", ["aquaplanet", SUITES["earth"][1:]], ids=["aquaplanet", "earth"]
)
def test_a_stock_backend_gives_the_answers_of_simd(schemes, backend):
    usual, other = (results(schemes, backend=name) for name in ("simd:cpu", backend))
    for name, values in usual.items():
        assert np.abs(other[name] - values).max() <= 1e-9 * np.abs(values).max(), name


@pytest.mark.long
@pytest.mark.mpi
@pytest.mark.parametrize(("suite", "start"), [("earth", "rest"), ("aquaplanet", "aquaplanet")])
def test_the_same_bits_under_mpi(suite, start, tmp_path):
    config = {"nx_tile": 8, "physics": suite, "initialization": start, "precision": 32, "hours": 3}
    config["restart_config"] = {"save_restart": True}
    (tmp_path / "config.yaml").write_text(yaml.safe_dump(config))
    assert simulate(config)
    shutil.move("RESTART", "alone")
    status, output = mpiexec("-n", 5, *COMMAND, "config.yaml", "layout=2,1")
    assert status == 0, output
    assert_same_bits("RESTART", "alone")


@pytest.mark.long
@pytest.mark.parametrize("sea", ["prescribed", "slab"])
def test_the_earth_has_the_same_bits_after_a_restart_on_another_layout(sea, tmp_path):
    """The restart falls between two calls of the radiation."""
    config = {"nx_tile": 8, "physics": "earth", "initialization": "rest", "precision": 32}
    (tmp_path / "config.yaml").write_text(yaml.safe_dump(config))
    changes = [f"physics.earth_surface.sea={sea}", "minutes=90", "restart_config.save_restart=true"]
    config = load_config("config.yaml", changes)
    unbroken = Model(config)
    unbroken.step(6)
    assert simulate(config)
    continued = Model(load_config("RESTART/restart.yaml", ["layout=[2,2]", "poison=true"]))
    continued.step(3)
    names = ("pt", "u", "sphum", "precipitation_rate", *config.component_variables)
    xr.testing.assert_equal(continued.to_dataset(*names), unbroken.to_dataset(*names))


@pytest.mark.long
def test_a_member_of_an_ensemble_has_the_bits_of_a_single_run():
    config = {"nx_tile": 4, "physics": "earth", "initialization": "rest", "precision": 32}
    single, ensemble = Model(config), Model(config | {"ensemble": {"members": 2}})
    for model in (single, ensemble):
        model.step(3)
    for name in ("pt", "hfls", "soil_water", "rlut"):
        members = ensemble.to_dataset(name)[name].values
        np.testing.assert_array_equal(members[0], single.to_dataset(name)[name].values)
        assert np.isfinite(members[1]).all()


def test_a_single_column_reports_its_rain_and_each_schemes_tendency():
    schemes = ("grey_radiation", "convection", "condensation", "sea_surface")
    wetting = [f"{name}_sphum_tendency" for name in schemes[1:]]
    names = [*wetting, "physics_moistening", "grey_radiation_temperature_tendency"]
    plane = {"nx_tile": 4, "nz": 24, "grid_config": {"config": {"grid_type": 4, "deglat": 10}}}
    config = plane | {"single_column": True, "initialization": "aquaplane", "dt_atmos": 1800}
    config |= {"physics": "aquaplanet", "output": {"a": {"every": 1800, "variables": names}}}
    model = Model(config)
    before = model.to_dataset("sphum", "delp")
    evaporated = 0.0
    for _ in range(48):
        model.step()
        evaporated += 1800.0 * model.fields["evaporation_rate"].view[:][0, 0, 0]
    rains = ("precipitation_rate", "prc", "large_scale_precipitation_rate")
    now = model.to_dataset(*names, *rains, "accumulated_precipitation", "sphum", "delp", "pt")
    assert (now.pt == now.pt.isel(x=0, y=0)).all() and now.prc.min() > 0.0
    np.testing.assert_allclose(now[rains[0]], now[rains[1]] + now[rains[2]], rtol=1e-12)
    gained = (now.sphum * now.delp - before.sphum * before.delp).sum("level") / 9.80665
    np.testing.assert_allclose(gained + now.accumulated_precipitation, evaporated, rtol=1e-10)
    parts = sum(now[name] for name in wetting)
    np.testing.assert_allclose(parts * (1 - now.sphum), now.physics_moistening, 1e-2, 1e-15)
    assert now.grey_radiation_temperature_tendency.mean() < -0.1 / 86400.0
