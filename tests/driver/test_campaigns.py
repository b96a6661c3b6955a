"""A run in many parts: `--resume`, its end, its clock, and what changes on the way."""

import json
import os
import shutil
import signal
from pathlib import Path

import cftime
import numpy as np
import pytest
import xarray as xr

from outpace.driver import InputError, Model, config_from_dict, load_config, simulate
from outpace.driver.config.calendars import ModelTime
from outpace.driver.config.schedule import Schedule
from tests.driver.cases import assert_same_bits, outpace, snapshot

SAVE = "restart_config.save_restart=true"
STREAM = "output.a={variables: ps, precision: 64}"
EVERY_STEP = "restart_config.interval=900"


def minutes(times):
    return ((times.values - np.datetime64("2000-01-01")) // np.timedelta64(1, "m")).tolist()


def stream(name="a"):
    return xr.load_dataset(f"output/{name}.nc")


def manifest(folder="RESTART"):
    return json.loads(Path(folder, "manifest.json").read_text())


def restarts():
    return sorted(path.name for path in Path().glob("RESTART*"))


def test_one_command_starts_continues_and_ends_a_run(small):
    command = (
        *("run", small, "--resume", "end_date=2000-01-01 00:45", "wall_time=0.001", STREAM),
        "restart_config={interval: 15 min, dated: true, keep: 2}",
    )
    for step in (1, 2):
        assert f"stopped by wall_time after step {step}" in outpace(*command, status=143)
    outpace(*command)
    assert minutes(stream().time) == [0, 15, 30, 45]
    assert restarts() == ["RESTART", "RESTART_2000-01-01_003000", "RESTART_2000-01-01_004500"]
    before = snapshot(".")
    assert "the run has finished" in outpace(*command)
    assert "the run has finished" in outpace(*command, "minutes=15", "end_date=null")
    assert snapshot(".") == before
    outpace("run", small, "--resume", "hours=1", STREAM)
    assert minutes(stream().time) == [0, 15, 30, 45, 60]


@pytest.mark.long
def test_a_damaged_restart_is_passed_over_and_another_runs_is_refused(small):
    command = ("run", small, "--resume", "minutes=45", STREAM, EVERY_STEP)
    outpace(*command)
    whole = stream()
    shutil.move("RESTART", "whole")
    os.truncate("RESTART_2/fv_core.res.tile4.nc", 5000)
    os.remove("RESTART_1/fv_tracer.res.tile1.nc")
    os.truncate("output/a.nc", os.path.getsize("output/a.nc") - 100)  # as a power cut may
    printed = outpace(*command)
    assert "tile4.nc: truncated" in printed and "resuming from RESTART_0" in printed
    assert_same_bits("RESTART", "whole")
    xr.testing.assert_identical(stream(), whole)

    before = snapshot(".")
    printed = outpace(*command, "initialization.config.start_time=1999-12-31", status=2)
    assert "is a restart of a run that began otherwise (time)" in printed
    assert "which the run starts from" in outpace(
        "run", "RESTART/restart.yaml", "--resume", status=2
    )
    assert snapshot(".") == before
    for name in restarts():
        shutil.rmtree(name)
    assert "already holds the output of an earlier run" in outpace(*command, status=2)


@pytest.mark.long
def test_a_campaign_that_starts_from_a_restart_takes_its_layers_and_never_deletes_it(small):
    outpace("run", small, "minutes=15", EVERY_STEP, "restart_config.dated=true")
    start = "RESTART_2000-01-01_001500"
    Path("c.yaml").write_text(
        f"nx_tile: 8\ndt_atmos: 900\nminutes: 30\nthreads: 1\n"
        f"initialization: {{type: restart, config: {{path: {start}}}}}\n"
        "restart_config: {interval: 900, dated: true, keep: 1}"
    )
    assert load_config("c.yaml").nz == 12
    assert "does not fit C8 with 32 layers" in outpace("check", "c.yaml", "nz=32", status=2)
    outpace("run", "c.yaml", "--resume", "wall_time=0.001", status=143)
    outpace("run", "c.yaml", "--resume")
    assert restarts() == ["RESTART", start, "RESTART_2000-01-01_004500"]


@pytest.mark.parametrize(
    ("calendar", "february", "year"),
    [
        ("360_day", 30, 360),
        ("julian", 29, 366),
        ("proleptic_gregorian", 28, 365),
        ("noleap", 28, 365),
        ("none", 28, 365),
    ],
)
def test_months_and_years_follow_the_calendar(calendar, february, year):
    def ends(interval, start):
        config = config_from_dict({"nx_tile": 8, "dt_atmos": 43200, "report_every": interval})
        time = ModelTime.parse(start, calendar)
        schedule = Schedule(config.report_every, config, time)
        return [str(time.after(n * 43200))[:13] for n in range(1, 800) if schedule.is_due(n)]

    assert ends("1 month", "2100-01-15")[:12] == [
        *(f"2100-{month:02}-01 00" for month in range(2, 13)),
        "2101-01-01 00",
    ]
    assert ends("3 Months", "2099-12-01")[:2] == ["2100-03-01 00", "2100-06-01 00"]
    assert ends("1yr", "2100-03-01 12:00") == ["2101-01-01 00"]
    for length, start, days in [
        ({"months": 1}, "2100-02-01", february),
        ({"years": 1}, "2100-01-01", year),
        ({"end_date": "2100-03-01"}, "2100-02-01", february),
        ({"months": 1, "length_from": "2100-02-01"}, "2100-02-11", february - 10),
    ]:
        begin = {"config": {"calendar": calendar, "start_time": start}}
        config = config_from_dict({"nx_tile": 8, "initialization": begin, **length})
        assert config.length(ModelTime.parse(start, calendar)) == days * 86400


@pytest.mark.long
def test_a_monthly_mean_and_a_monthly_restart_end_with_the_month(small):
    start = "initialization.config={calendar: 360_day, start_time: 2000-02-30 23:15}"
    mean = "output.b={variables: ps, precision: 64, every: 1 month, statistic: mean}"
    monthly = "restart_config={interval: 1 month, dated: true, save_restart: true}"
    outpace("run", small, start, STREAM, mean, monthly)
    outpace("run", "RESTART/restart.yaml")
    assert restarts() == ["RESTART", "RESTART_2000-03-01_000000"]
    assert stream("b").time_bounds.values.tolist() == [
        [cftime.Datetime360Day(2000, 2, 30, 23, 15), cftime.Datetime360Day(2000, 3, 1)]
    ]
    np.testing.assert_allclose(stream("b").ps[0], stream().ps[1:4].mean("time"), rtol=1e-14)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ("end_date=1999-01-01", "1999-01-01 00:00:00 is before the start"),
        ("end_date=2001-02-29", "there is no 2001-02-29"),
        ("end_date=2001-01-01 days=2", "cannot go with days"),
        ("wall_time=11:45", "not of the form [days-]hours:minutes:seconds"),
        ("restart_config.keep=2", "needs restart_config.interval"),
        ("restart_config.interval=0months", "not a whole number of months"),
    ],
)
def test_a_bad_value(small, changes, message):
    assert message in outpace("check", small, *changes.split(), status=2)


def test_a_wall_time_is_spelt_as_a_duration_or_as_for_slurm(small):
    for text in ("1-01:30:00", "25:30:00", "25.5 hours"):
        assert load_config(small, [f"wall_time={text}"]).wall_time == 91800


def test_output_stays_on_the_clock_when_the_time_step_changes(small):
    hourly = "output.b={variables: ps, every: 1h}"
    mean = "output.c={variables: ps, every: 1h, statistic: mean, precision: 64}"
    outpace("run", small, STREAM, hourly, mean, SAVE)
    assert "miss the ends" in outpace("check", "RESTART/restart.yaml", "dt_atmos=1200", "hours=1")
    printed = outpace("run", "RESTART/restart.yaml", "dt_atmos=1800")
    assert "goes on with dt_atmos = 1800.0 (was 900.0)" in printed
    outpace("run", "RESTART/restart.yaml", "hours=1")
    assert minutes(stream("b").time) == [0, 60, 120]
    assert minutes(stream("c").time_bounds) == [[0, 60], [60, 120]]
    steps = stream().ps[1:4]
    by_length = steps.weighted(xr.DataArray([1, 1, 2], {"time": steps.time})).mean("time")
    np.testing.assert_allclose(stream("c").ps[0], by_length, rtol=1e-14)
    assert Path("RESTART/coupler.res").read_text().splitlines()[1].split()[:6] == [
        *("2000", *"11000")
    ]
    clock = Model("RESTART/restart.yaml")._clock
    assert (clock.phase.value, clock.after_step.elapsed.value) == (4, 9000)


def test_sigterm_leaves_the_length_of_later_parts_alone(small):
    def terminate(model):
        os.kill(os.getpid(), signal.SIGTERM)

    assert not simulate(load_config(small, ["minutes=45", SAVE]), callbacks=[terminate])
    assert "is of a model with callbacks" in outpace("run", "RESTART/restart.yaml")
    assert manifest()["time"] == "2000-01-01 00:45:00"
    assert "# 3 steps from 2000-01-01 00:45:00" in outpace("check", "RESTART/restart.yaml")


@pytest.mark.long
def test_python_resumes_with_its_callbacks(small, caplog):
    def warm(model):
        model.fields["ua"].view[:] += 0.5  # which the model notices only if it looks
        return {"pt": 1.0e-4}

    def config(*changes):
        return load_config(small, ["restart_config={interval: 1h, save_restart: true}", *changes])

    assert not simulate(config("wall_time=0.001"), resume=True, callbacks=[warm])
    assert simulate(config(), resume=True, callbacks=[warm])
    assert "callbacks" not in caplog.text and manifest()["history"] == []
    model = Model(config("restart_config.path=whole"))
    model.add_callback(warm)
    with pytest.raises(InputError, match="to resume, give simulate the configuration"):
        simulate(model, resume=True)
    simulate(model)
    assert_same_bits("RESTART", "whole")


@pytest.mark.long
def test_changed_options_are_told_and_recorded(small):
    outputs = (
        STREAM,
        "output.z={path: z.zarr, variables: ps}",
        "diagnostics_config={path: pace, names: ps}",
    )
    outpace("run", small, "minutes=15", *outputs, EVERY_STEP, SAVE)
    printed = outpace("run", "RESTART/restart.yaml", "dycore_config.tau=5", "layout=2,2")
    line = "2000-01-01 00:15:00: went on with dycore_config.tau = 5.0 (was 10.0)"
    assert "goes on with dycore_config.tau = 5.0 (was 10.0); its output" in printed

    def recorded():
        pace = xr.open_zarr("pace", consolidated=False, chunks=None)
        lines = [
            data.history.splitlines()[1:]
            for data in (stream(), xr.open_zarr("z.zarr", chunks=None))
        ]
        return [*lines, [pace.attrs[k] for k in pace.attrs if "change" in k], manifest()["history"]]

    assert "notice" not in outpace("run", "RESTART/restart.yaml")
    assert recorded() == [[line]] * 4
    assert minutes(stream().time) == [0, 15, 30, 45]
    outpace("run", "RESTART_0/restart.yaml", "--overwrite")
    assert recorded() == [[]] * 4


@pytest.mark.long
def test_a_gap_in_a_stream_is_told(small):
    outpace("run", small, "minutes=15", STREAM, SAVE)
    outpace("run", "RESTART/restart.yaml", "minutes=30", "output=null")
    assert "lacks 2 of its times" in outpace("run", "RESTART/restart.yaml", "minutes=0", STREAM)
