"""Restarts continue a run exactly, and are never half written."""

import json
import resource
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import netCDF4
import numpy as np
import pytest

from outpace.driver import Model, load_config
from outpace.driver.io.restart import folders
from outpace.fv3core.known_tracers import PACE_TRACERS
from tests.driver.cases import COMMAND, assert_same_bits, outpace, read_restart, snapshot

SAVE = "restart_config.save_restart=true"


def time_of(folder):
    return json.loads(Path(folder, "manifest.json").read_text())["time"]


def test_a_run_split_onto_another_layout_gives_the_same_bits(moist_case):
    outpace("run", *moist_case, "hours=1", "restart_config.path=whole")
    outpace("run", *moist_case, "minutes=30", "layout=2,3")
    outpace("run", "RESTART/restart.yaml", "layout=3,1", "threads=2", "poison=true")
    assert_same_bits("RESTART", "whole")
    assert read_restart("whole")["accumulated_rain"].max() > 0.0
    assert Path("RESTART/atmos_model.res").read_text().split()[:6] == list("003100")


def test_the_files_are_laid_out_as_the_fortrans(moist_case):
    outpace("run", *moist_case, "seconds=0")
    for theirs in Path("INPUT").glob("*.nc"):
        with netCDF4.Dataset(theirs) as fortran, netCDF4.Dataset(f"RESTART/{theirs.name}") as ours:
            assert list(ours.variables) == list(fortran.variables)
            assert ours.dimensions["Time"].isunlimited()
            for name, variable in fortran.variables.items():
                assert ours[name].dimensions == variable.dimensions
                if not name.endswith("_srf"):
                    np.testing.assert_array_equal(ours[name][:], variable[:], err_msg=name)
    assert Path("RESTART/atmos_model.res").read_text() == Path("INPUT/atmos_model.res").read_text()


def test_restarts_at_steps_and_intervals_have_their_times_and_finish_the_run(small):
    restarts = ("restart_config.intermediate_restart=0", "restart_config.interval=1800")
    outpace("run", small, "minutes=75", SAVE, *restarts)
    times = {folder.name: time_of(folder)[11:16] for folder in Path().glob("RESTART*")}
    assert times == {
        "RESTART_0": "00:15",
        "RESTART_1": "00:30",
        "RESTART_3": "01:00",
        "RESTART": "01:15",
    }
    Path("again").mkdir()
    shutil.move("RESTART_1", "moved")
    outpace("run", "moved/restart.yaml", "restart_config.path=again/RESTART")
    assert sorted(p.name for p in Path("again").iterdir()) == ["RESTART", "RESTART_3"]
    assert_same_bits("again/RESTART", "RESTART")


@pytest.mark.parametrize(
    ("calendar", "code", "next_day"),
    [
        ("360_day", 1, "2100-02-29"),
        ("julian", 2, "2100-02-29"),
        ("proleptic_gregorian", 3, "2100-03-01"),
        ("noleap", 4, "2100-03-01"),
    ],
)
def test_a_restart_keeps_its_calendar(small, calendar, code, next_day):
    start = f"initialization.config={{calendar: {calendar}, start_time: 2100-02-28 23:45}}"
    outpace("run", small, "seconds=0", SAVE, start)
    assert Path("RESTART/coupler.res").read_text().split()[0] == str(code)
    for name in ("manifest.json", "atmos_model.res"):  # as from the coupled Fortran model
        Path("RESTART", name).unlink()
    start = ("initialization.type=fortran_restart", "initialization.config.path=RESTART")
    outpace("run", small, SAVE, *start)
    assert time_of("RESTART") == f"{next_day} 00:15:00"


def test_a_fraction_of_a_second_is_kept(small):
    outpace("run", small, "dt_atmos=112.5", "seconds=112.5", SAVE)
    outpace("run", "RESTART/restart.yaml")
    assert time_of("RESTART") == "2000-01-01 00:03:45"


def test_the_precision_may_change(small):
    outpace("run", small, "seconds=0", SAVE)
    single = Model(load_config("RESTART/restart.yaml", ["precision=32"])).state.temperature.view[:]
    np.testing.assert_array_equal(single, read_restart("RESTART")["pt"].astype(np.float32))


def test_what_a_restart_lacks_is_made_up_as_in_the_fortran(moist_case):
    with Path("field_table").open("a") as table:
        table.write('"TRACER","atmos_mod","dust"\n"profile_type","fixed","surface_value=2e-3"/\n')
    before = read_restart("INPUT")
    for path in Path("INPUT").glob("fv_core.res.tile*"):
        with netCDF4.Dataset(path, "a") as file:
            file.renameVariable("DZ", "unused")
    assert "has no variable DZ; make_nh=true derives it" in outpace("check", *moist_case, status=2)
    printed = outpace("run", *moist_case, "seconds=0", "make_nh=true", "mountain=false", "dnats=0")
    assert "INPUT has no dust" in printed
    after = read_restart("RESTART")
    assert (after["dust"] == 2e-3).all()
    assert not after["w"].any()
    assert not after["phis"].any()
    np.testing.assert_allclose(after["delz"], before["delz"], rtol=0.01)


def write_as_pace(fields, folder, parts):
    names = {name: name for name in ("u", "v", "w", "delz", "pt", "delp", "phis")} | PACE_TRACERS
    size = fields["pt"].shape[1] // parts
    Path(folder).mkdir()
    for rank, (tile, row, column) in enumerate(np.ndindex(6, parts, parts)):
        with netCDF4.Dataset(f"{folder}/restart_dycore_state_{rank}.nc", "w") as file:
            for pace, name in names.items():
                values = fields.get(name, np.zeros_like(fields["pt"]))[tile]
                nx, ny = (size + n - parts * size for n in values.shape[:2])
                piece = values[column * size :, row * size :][:nx, :ny]
                padding = [(3, size + 4 - nx), (3, size + 4 - ny), (0, 1)][: piece.ndim]
                piece = np.pad(piece, padding, constant_values=np.nan)
                dims = [file.createDimension(f"{pace}{i}", n) for i, n in enumerate(piece.shape)]
                file.createVariable(pace, "f8", dims)[:] = piece


def test_paces_per_rank_files_are_read_on_another_layout(moist_case):
    fields = read_restart("INPUT")
    write_as_pace(fields, "pace", parts=2)
    Path("pace.yaml").write_text(
        "nx_tile: 12\nlayout: [3, 1]\n"
        "initialization: {type: restart, config: {path: pace, start_time: 2001-02-03 04:00:00}}"
    )
    model = Model(load_config("pace.yaml"))
    assert str(model.time) == "2001-02-03 04:00:00"
    for name in ("u", "v", "pt", "phis", "rainwat"):
        for patch, values in zip(
            model.space.decomposition.patches, model.fields[name].view[:], strict=True
        ):
            expected = fields[name][patch.tile, :, patch.j0 : patch.j0 + values.shape[1]]
            np.testing.assert_array_equal(values, expected)
    assert "does not fit C6" in outpace("check", "pace.yaml", "nx_tile=6", status=2)
    Path("pace/restart.yaml").write_text("grid_config: {config: {stretch_factor: 3.0}}")
    assert "its grid is stretched by 3" in outpace("check", "pace.yaml", status=2)
    outpace("check", "pace.yaml", "stretch_factor=3")
    Path("pace/restart.yaml").unlink()
    Path("pace/restart_dycore_state_17.nc").unlink()
    assert "state_17.nc: the file is missing" in outpace("check", "pace.yaml", status=2)


@pytest.mark.parametrize("can_exchange", [True, False])
def test_replacing_a_restart_loses_nothing(small, monkeypatch, can_exchange):
    if not can_exchange:
        monkeypatch.setattr(folders, "_exchange", lambda *_: False)
    outpace("run", small, SAVE)
    Path("RESTART/notes.txt").write_text("mine")
    outpace("run", "RESTART/restart.yaml")
    assert sorted(p.name for p in Path().iterdir()) == ["RESTART", "small.yaml"]
    continued = snapshot("RESTART")
    assert "is now RESTART.previous" in outpace("run", small, SAVE)
    assert snapshot("RESTART.previous") == continued
    assert Path("RESTART/notes.txt").read_text() == "mine"


KILLED_WHILE_WRITING = """
import os, signal
from outpace.driver.cli.commands import app
from outpace.driver.io.restart import folders
flush = folders.flush
def die_at_the_tracers(path):
    flush(path)
    if path.name == "fv_tracer.res.tile3.nc":
        os.kill(os.getpid(), signal.SIGKILL)
folders.flush = die_at_the_tracers
app(["run", "RESTART/restart.yaml"])
"""


def test_the_previous_restart_survives_a_kill_during_a_write(small):
    outpace("run", small, SAVE)
    before = snapshot("RESTART")
    killed = subprocess.run([sys.executable, "-c", KILLED_WHILE_WRITING], capture_output=True)
    assert killed.returncode == -signal.SIGKILL, killed.stderr
    assert snapshot("RESTART") == before
    outpace("run", "RESTART/restart.yaml")
    assert time_of("RESTART") == "2000-01-01 01:00:00"
    assert sorted(p.name for p in Path().iterdir()) == ["RESTART", "small.yaml"]


def test_the_previous_restart_survives_a_full_disk(small):
    outpace("run", small, SAVE)
    before = snapshot("RESTART")
    failed = subprocess.run(
        [*COMMAND, "RESTART/restart.yaml"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (30_000, 30_000)),
        capture_output=True,
        text=True,
    )
    assert failed.returncode == 1
    assert failed.stderr.endswith("error: cannot write RESTART: File too large\n"), failed.stderr
    assert snapshot("RESTART") == before
    assert sorted(p.name for p in Path().iterdir()) == ["RESTART", "small.yaml"]


def test_sigterm_finishes_the_step_and_leaves_a_restart(small):
    with subprocess.Popen([*COMMAND, small, "days=100"], stderr=subprocess.PIPE, text=True) as run:
        assert any(line.startswith("step 1/") for line in run.stderr)
        run.terminate()
        assert "to go on: outpace run RESTART/restart.yaml" in run.stderr.read()
    assert run.returncode == 128 + signal.SIGTERM
    rest = load_config("RESTART/restart.yaml")
    assert rest.first_step + rest.steps(Model(rest).start_time) == 100 * 96
    outpace("run", small, f"seconds={rest.first_step * 900}", SAVE, "restart_config.path=whole")
    assert_same_bits("RESTART", "whole")
