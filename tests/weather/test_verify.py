"""`outpace verify`, on errors whose scores are known."""

import csv
import math
from pathlib import Path

import numpy as np
import pytest
import xarray as xr

from outpace.driver import simulate
from outpace.driver.verification.truth import Field, climatology_at
from outpace.util.weather.series import Level
from tests.driver.cases import outpace
from tests.weather.made_up import HOUR, TIME, dataset

LATER = TIME + HOUR


@pytest.fixture(scope="module")
def output(tmp_path_factory):
    """Two steps of the balanced flow, on the cube's cells and on a lat-lon grid."""
    folder = tmp_path_factory.mktemp("output")
    stream = {"every": "1 hour", "variables": ["hght", "ua"], "pressure_levels": [500, 925, 250]}
    streams = {
        "cube": stream | {"path": folder / "cube.nc"},
        "map": stream | {"path": folder / "map.zarr", "lat_lon_spacing": 5},
    }
    simulate({"nx_tile": 12, "hours": 1, "threads": 1, "output": streams}, initial_state=dataset())
    return folder


def scores(*arguments, variable="hght", level="500.0"):
    lines = [n for n in outpace("verify", *arguments, "--csv").splitlines() if "notice" not in n]
    rows = [r for r in csv.DictReader(lines) if (r["variable"], r["hPa"]) == (variable, level)]
    return {float(r["lead_hours"]): {k: float(r[k]) for k in list(r)[4:]} for r in rows}


def saved(name, time, change):
    data = dataset(time=time)
    data["gh"] = (data.gh + change(np.sin(np.radians(data.latitude)))).assign_attrs(units="m")
    data.to_netcdf(name)
    return name


@pytest.mark.parametrize("stream", ["cube.nc", "map.zarr"])
def test_the_scores_of_a_known_error(output, stream):
    """The means by area of s, s**2 and s**4, with s the sine of the latitude, are 0, 1/3, 1/5."""
    start = saved("start.nc", TIME, lambda s: -100.0 + 0.0 * s)
    truth = saved("truth.nc", LATER, lambda s: 600.0 * s**2)
    normal = saved("normal.nc", TIME - 1000 * HOUR, lambda s: -300.0 + 0.0 * s)
    found = scores(output / stream, start, truth, "--climatology", normal)
    assert list(found) == [0.0, 1.0]
    assert found[0.0]["persistence_rmse"] == 0.0
    correlation = 500.0 / math.sqrt(300.0**2 + 2 * 300.0 * 200.0 + 600.0**2 / 5)
    expected = {
        **{"rmse": 600.0 / math.sqrt(5), "bias": -200.0, "acc": correlation},
        "persistence_rmse": math.sqrt(100.0**2 + 2 * 100.0 * 200.0 + 600.0**2 / 5),
        **{"persistence_bias": -300.0, "persistence_acc": correlation},
    }
    assert found[1.0] == pytest.approx(expected, rel=0.02)


def test_the_balanced_flow_stays_and_the_ground_is_left_out(output):
    data = dataset(time=LATER)
    data["u"] = data.u.where(data.level * 100 <= data.sp, 300.0)
    data.to_netcdf("truth.nc")
    assert scores(output / "cube.nc", "truth.nc", variable="ua", level="925.0")[1.0]["rmse"] < 1.0
    text = outpace("verify", output / "cube.nc", "truth.nc")
    assert "hght at 500 hPa (m)" in text and "the truth's zonal mean" in text
    assert "the truth has no hght at 250 hPa" in text


def test_nothing_to_compare(output):
    dataset(30.0, time=TIME - HOUR).to_netcdf("early.nc")
    text = outpace("verify", output, "early.nc", status=2)
    assert "but the truth has 2025-01-14 23:00:00" in text and "has nothing that" in text
    assert "gone.nc: there is no such file" in outpace("verify", output, "gone.nc", status=2)


def test_the_climatology_of_the_day_is_taken():
    base = dataset(30.0)[["t"]].drop_vars("time")
    days, hours = (xr.DataArray(v, {n: v}) for n, v in (("dayofyear", [14, 15]), ("hour", [0, 6])))
    (base * 0 + 200 + days + hours / 10).to_netcdf("by_day.nc")
    dates = np.array(["1990-07-01", "1990-12-30"], "datetime64[s]")
    (base * 0 + xr.DataArray([230, 240], {"time": dates})).to_netcdf("by_date.nc")
    field = Field("temperature", Level(500e2))
    for name, expected in (("by_day.nc", 215.6), ("by_date.nc", 240.0)):
        normal = climatology_at(Path(name), TIME + 5 * HOUR)
        np.testing.assert_allclose(normal.fields[field.quantity][field.level](), expected)
