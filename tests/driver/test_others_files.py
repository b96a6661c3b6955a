"""A run deletes only what Outpace made, never what it started from, nor another run's files."""

import errno
import fcntl
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import xarray as xr

from outpace.driver import InputError, Model, load_config, simulate
from tests.driver.cases import outpace, snapshot

SAVE = "restart_config.save_restart=true"
NO_STEP = "seconds=0"
PACE = "diagnostics_config={path: results, names: [ps]}"
STREAM = "output.a={path: out.nc, variables: ps}"


def mine(name):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text("mine")


def assert_refused(message, *arguments):
    before = snapshot(".")
    assert message in outpace("run", *arguments, "--overwrite", status=2)
    assert snapshot(".") == before


def test_what_another_program_wrote_is_never_replaced(small):
    theirs = xr.Dataset({"ps": (("time", "tile", "x", "y"), np.ones((1, 6, 8, 8)))})
    theirs["time"] = ("time", [0], {"units": "seconds since 2000-01-01", "calendar": "noleap"})
    theirs.to_netcdf("out.nc")
    theirs.to_zarr("out.zarr", zarr_format=2)
    mine("text.nc")
    streams = [
        f"output.{n}.path={p}"
        for n, p in zip("abc", ("out.nc", "out.zarr", "text.nc"), strict=True)
    ]
    before = snapshot(".")
    assert outpace("run", small, *streams, "--overwrite", status=2).count("move it away") == 3
    assert snapshot(".") == before

    mine("results/ps/notes.txt")
    assert_refused("results/ps: is not Outpace's", small, PACE)
    shutil.rmtree("results")
    theirs.to_zarr("results", zarr_format=2)
    assert_refused("only what Outpace has marked as its own", small, PACE)
    theirs.to_netcdf("results/state_0000_tile0.nc")
    assert_refused(
        "only what Outpace has marked", small, PACE, "diagnostics_config.output_format=netcdf"
    )


@pytest.mark.long
def test_what_a_user_added_to_our_stores_stays(small):
    asked = (
        small,
        NO_STEP,
        PACE,
        "output_initial_state=true",
        "output.a={path: a.zarr, variables: ps}",
    )
    outpace("run", *asked)
    added = xr.Dataset({"mine": ("n", [1.0, 2.0])})
    added.to_zarr("results", group="analysis", mode="a", zarr_format=2, consolidated=False)
    shutil.copytree("results/analysis/mine", "results/mine")
    before = snapshot("results/mine"), snapshot("results/analysis")
    outpace("run", *asked, "--overwrite")
    assert (snapshot("results/mine"), snapshot("results/analysis")) == before
    for name in ("a.zarr/notes.txt", "results/ps/notes.txt"):
        mine(name)
        assert_refused(f"{name}: would be lost", *asked)
        Path(name).unlink()


@pytest.mark.parametrize("form", ["zarr", "netcdf"])
def test_overwrite_keeps_the_history_of_earlier_parts(small, form):
    outpace("run", small, STREAM, PACE, f"diagnostics_config.output_format={form}", SAVE)
    stream, pace = Path("out.nc").read_bytes(), snapshot("results")
    changes = ("output.a.variables=pt", "diagnostics_config.names=pt", "minutes=15")
    printed = outpace("run", "RESTART/restart.yaml", *changes, "--overwrite")
    assert "earlier times move to out_until_2000-01-01_003000.nc" in printed
    assert Path("out_until_2000-01-01_003000.nc").read_bytes() == stream
    assert snapshot("results/until_2000-01-01_003000") == pace
    assert list(xr.load_dataset("out.nc")) == ["pt"]


@pytest.mark.long
def test_an_input_is_no_output(small):
    outpace("run", small, NO_STEP, STREAM, SAVE)
    assert_refused(
        "out.nc, which the run reads", small, STREAM, "grid_config.config.eta_file=out.nc"
    )
    shutil.copytree("RESTART", "RESTART.previous")
    before = snapshot("RESTART.previous")
    outpace("run", "RESTART.previous/restart.yaml", "output=null")
    assert snapshot("RESTART.previous") == before and Path("RESTART.previous.2").is_dir()


def test_no_restart_folder_loses_a_file_that_is_not_ours(small):
    outpace("run", small, NO_STEP, SAVE)
    mine("RESTART/fv_core.res.tile1.backup.nc")
    mine("RESTART.previous/notes.txt")
    for _ in range(2):
        assert "is now RESTART.previous.2" in outpace("run", small, NO_STEP, SAVE)
    for name in ("RESTART/fv_core.res.tile1.backup.nc", "RESTART.previous/notes.txt"):
        assert Path(name).read_text() == "mine"

    Path("RESTART/manifest.json").unlink()  # as the Fortran's
    fortran = snapshot("RESTART")
    start = "initialization={type: restart, config: {path: RESTART}}"
    outpace("run", small, NO_STEP, SAVE, start, "--overwrite")
    outpace("run", small, NO_STEP, SAVE)
    assert snapshot("RESTART.previous.2") == fortran


@pytest.mark.long
def test_keep_deletes_only_plain_restarts_of_the_interval(small):
    restarts = "restart_config={interval: 900, keep: 1, intermediate_restart: 0}"
    config = load_config(small, ["hours=1", restarts])
    simulate(
        config, callbacks=[lambda m: (m.step_number == 3 and mine("RESTART_1/notes.txt")) or None]
    )
    assert sorted(p.name for p in Path().glob("RESTART*")) == [
        "RESTART_0",
        "RESTART_1",
        "RESTART_3",
    ]
    assert Path("RESTART_1/restart.yaml").exists()


def test_a_model_that_has_made_its_run_keeps_its_output(small, caplog):
    model = Model(load_config(small, [STREAM, PACE, "output_initial_state=true"]))
    simulate(model, overwrite=True)
    before = snapshot(".")
    assert simulate(model, overwrite=True)
    assert "has made its run already" in caplog.text
    assert snapshot(".") == before


@pytest.mark.long
def test_a_stopped_model_goes_on_with_its_mean(small):
    mean = "output.a={variables: ps, statistic: mean, every: 30 min}"
    model = Model(load_config(small, [mean, "wall_time=0.001"]))
    assert not simulate(model)
    assert simulate(model, overwrite=True)
    simulate(load_config(small, [mean, "output.a.path=whole.nc"]))
    xr.testing.assert_equal(xr.load_dataset("output/a.nc"), xr.load_dataset("whole.nc"))


def test_a_second_run_is_refused_while_the_first_writes(small):
    def intrude(model):
        for changes, name in [([STREAM], "out.nc"), ([PACE], "results"), ([SAVE], "RESTART")]:
            with pytest.raises(InputError, match=f"{name}.*: another run is writing it"):
                simulate(load_config(small, changes), overwrite=True)
        probe = (
            "import fcntl; fcntl.lockf(open('.out.nc.lock', 'w'), fcntl.LOCK_EX | fcntl.LOCK_NB)"
        )
        assert (
            b"BlockingIOError"
            in subprocess.run([sys.executable, "-S", "-c", probe], capture_output=True).stderr
        )
        simulate(load_config(small, [NO_STEP, "output.a={path: other.nc, variables: ps}"]))

    simulate(load_config(small, ["minutes=15", STREAM, PACE, SAVE]), callbacks=[intrude])
    assert xr.load_dataset("out.nc").sizes["time"] == 2
    assert not list(Path().glob("**/*.lock"))


def test_the_lock_of_a_killed_run_is_not_in_force(small):
    hold = (
        "import fcntl; file = open('.RESTART.lock', 'w'); fcntl.lockf(file, fcntl.LOCK_EX); "
        "file.write('process 7 on node3'); file.flush(); print(flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-S", "-c", hold], **pipes) as holder:
        holder.stdout.readline()
        printed = outpace("run", small, "--resume", status=2)
        assert "RESTART: another run is writing it (process 7 on node3)" in printed
        holder.kill()
    outpace("run", small, NO_STEP, "--resume")


def test_a_file_system_without_locks_gives_a_notice(small, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOSYS, "Function not implemented")

    monkeypatch.setattr(fcntl, "lockf", refuse)
    assert outpace("run", small, NO_STEP, STREAM, SAVE).count("has no locks") == 1
