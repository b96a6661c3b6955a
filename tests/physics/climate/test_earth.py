"""The Earth's surface and mountains, against budgets, and how they start."""

from datetime import datetime

import numpy as np
import pytest
import xarray as xr

from outpace.driver import InputError, Model
from outpace.physics.surface import land, sea
from outpace.util.planet import constants as c
from outpace.util.weather.ground import analysed_ground
from tests.physics.climate.columns import DT, Columns
from tests.physics.climate.made_up import LAT, LON
from tests.physics.climate.test_aquaplanet import WATER, net_radiation

STORES = ("soil_water", "snow_amount", "land_temperature", "soil_temperature")
STORES += ("deep_soil_temperature", "sea_temperature", "sea_ice_thickness")


def ground(columns):
    """Its enthalpy in J/m2, counted from water, and the land's water in kg/m2."""
    now = {name: columns[name].astype(float) for name in STORES}
    soil = (
        land.SKIN_CAPACITY * now["land_temperature"] + land.SOIL_CAPACITY * now["soil_temperature"]
    )
    soil += land.DEEP_CAPACITY * now["deep_soil_temperature"] - c.LATENT_FUSION * now["snow_amount"]
    slab = (
        2e7 * now["sea_temperature"] - c.LATENT_FUSION * sea.ICE_DENSITY * now["sea_ice_thickness"]
    )
    share = columns["land_fraction"]
    return share * soil + (1 - share) * slab, now["soil_water"] + now["snow_amount"]


def test_air_sea_ice_and_land_together_keep_their_energy_and_water():
    slab = {"type": "earth_surface", "sea": "slab", "heat_capacity": 2e7}
    columns = Columns(["grey_radiation", "convection", slab], nx_tile=8)
    snow = columns["snow_amount"]
    snow[...] = np.where(np.arange(8) % 2, snow.clip(0, 900), 20.0)  # some lies in the tropics
    columns["soil_water"][:, ::2] = 149.9
    columns.model.fallen["snow"].view[:] = snowfall = 0.2
    (energy, water), snow_before = ground(columns), snow.copy()
    top, _ = net_radiation(columns())
    energy_after, water_after = ground(columns)

    share = columns["land_fraction"]
    assert ((share > 0.1) & (share < 0.9)).any() and columns["sea_ice_fraction"].max() > 0.9
    assert (snow < snow_before).any() and columns["runoff_rate"].max() > 1e-4
    stored = (energy_after - energy + c.LATENT_FUSION * snowfall) / DT
    assert np.abs(columns.energy_gain() + stored - top).max() < 1e-8
    kept = columns.rain + snowfall / DT - columns["evaporation_rate"] - columns["runoff_rate"]
    inland = share > 1.0 - 1e-14
    assert inland.sum() > 20
    assert np.abs((water_after - water) / DT - kept)[inland].max() < WATER
    assert columns["ice_temperature"].max() <= c.T_FREEZE


def test_the_skin_is_implicit_so_a_long_step_does_not_overshoot():
    columns = Columns(["grey_radiation", "earth_surface"], dt_atmos=7200)
    before = columns["land_temperature"].copy()
    columns()
    reach = np.abs(columns.air.temperature[..., -1] - before) + 15.0
    assert (np.abs(columns["land_temperature"] - before) < reach).all()


def test_mountain_waves_take_their_stress_from_the_wind_and_leave_its_energy_as_heat():
    def steady(air, _):
        air.temperature, air.sphum = 250.0 + 0.0 * air.pressure, 0.0 * air.pressure
        air.eastward_wind = np.where(air.pressure > 300e2, 24.0, -5.0)
        air.northward_wind = 0.75 * air.eastward_wind

    columns = Columns(["mountain_drag"], steady)()
    air, deviation, rates = columns.air, columns["mountain_deviation"], columns.rates
    low = (air.height < 2 * deviation[..., None]) | (np.arange(24) == 23)
    density = (air.mass * low).sum(-1) / (-air.height_thickness * low).sum(-1)
    frequency = c.GRAVITY / np.sqrt(c.CP_DRY * 250.0)
    stress = 8e-6 * density * frequency * 30.0 * (2 * deviation) ** 2
    assert stress.max() > 1.0
    np.testing.assert_allclose(-columns.column(rates["eastward_wind"]), 0.8 * stress, 1e-4, 1e-12)
    assert not rates["eastward_wind"][air.pressure < 200e2].any()  # beyond the critical level
    assert np.abs(columns.energy_gain()).max() < 1e-10


def own_map(path, name, values, units):
    field = xr.DataArray(np.full((len(LAT), len(LON)), values), {"lat": LAT, "lon": LON})
    field.assign_attrs(units=units).to_dataset(name=name).to_netcdf(path)
    return str(path)


def test_a_users_own_sea_and_land_mask(tmp_path):
    files = {"sea_temperature_file": own_map(tmp_path / "a.nc", "tos", 12.0, "degC")}
    files["land_mask_file"] = own_map(tmp_path / "b.nc", "sftlf", 25.0, "%")
    columns = Columns(["grey_radiation", {"type": "earth_surface", **files}])()
    np.testing.assert_allclose(columns["sea_temperature"], 285.15)
    np.testing.assert_allclose(columns["land_fraction"], 0.25)


def test_the_ground_starts_from_the_gfs(real_weather, monkeypatch, tmp_path):
    monkeypatch.setenv("OUTPACE_DATA", str(real_weather))
    start = {"path": str(real_weather / "gfs" / "gfs.t18z.pgrb2.2p50.f000")}

    def fields(initialization, **options):
        physics = ["grey_radiation", {"type": "earth_surface", **options}]
        model = Model({"nx_tile": 12, "physics": physics, "initialization": initialization})
        return {name: array.view[:] for name, array in model.fields.items()}

    analysed = fields({"type": "analysis", "config": start})
    usual = fields({"type": "rest", "config": {"start_time": "2015-09-12 18:00:00"}})
    inland, at_sea = usual["land_fraction"] > 0.9, usual["land_fraction"] < 0.1
    for name, where, least, most in (
        ("sea_temperature", at_sea, 0.2, 1.5),
        ("sea_ice_fraction", at_sea, 0.01, 0.15),
        ("land_temperature", inland, 2.0, 8.0),
        ("soil_temperature", inland, 0.5, 5.0),
        ("deep_soil_temperature", inland, 0.5, 5.0),
        ("soil_water", inland & (usual["snow_amount"] < 500.0), 5.0, 70.0),
    ):
        assert least < np.sqrt(((analysed[name] - usual[name])[where] ** 2).mean()) < most, name
    assert not usual["sea_temperature_anomaly"].any()
    own = own_map(tmp_path / "a.nc", "sst", 290.0, "K")
    mine = fields({"type": "analysis", "config": start}, sea_temperature_file=own)
    assert not mine["sea_temperature_anomaly"].any() and mine["sea_ice_anomaly"].any()


@pytest.mark.parametrize(
    ("file", "date", "count"),
    [("gfs/gfs.grb", "2011-10-11", 8), ("era5/era5_tl31_19590102T00.nc", "1959-01-02", 2)],
)
def test_other_analyses_give_what_they_have_of_the_ground(file, date, count, real_weather):
    found = analysed_ground([real_weather / file], datetime.fromisoformat(date), None)
    assert len(found) == count and 295.0 < found["sea_temperature"].values.max() < 315.0


def test_rest_has_the_earths_mass_of_dry_air(real_weather, monkeypatch):
    monkeypatch.setenv("OUTPACE_DATA", str(real_weather))
    model = Model({"nx_tile": 12, "initialization": "rest"})
    weight = model.state.pressure_thickness.view[:].sum(-1) + model.grid.vertical.ptop
    assert np.average(weight, weights=model.grid.area.view[:]) == pytest.approx(983e2, abs=100)


@pytest.mark.parametrize(
    ("physics", "reason"),
    [
        (["grey_radiation", "earth_surface", "convection"], "must come after convection"),
        (["grey_radiation", {"type": "earth_surface", "land_file": "no.nc"}], "no.nc"),
        (["grey_radiation", {"type": "earth_surface", "land_file": "terrain.nc"}], "has no land"),
    ],
)
def test_what_cannot_work_is_refused(physics, reason):
    with pytest.raises(InputError, match=reason):
        Model({"nx_tile": 4, "physics": physics})


def test_without_its_files_the_earth_names_the_command(monkeypatch):
    monkeypatch.setenv("OUTPACE_DATA", "nowhere")
    with pytest.raises(InputError, match="outpace data"):
        Model({"nx_tile": 4, "physics": "earth"})
