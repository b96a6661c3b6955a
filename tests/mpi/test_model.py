"""The whole model under mpiexec."""

import contextlib
import os
import shutil
import signal
from pathlib import Path

import pytest

from tests.driver.cases import COMMAND, assert_same_bits, copy_case, outpace, snapshot
from tests.mpi.launch import PROGRAMS, finish, mpiexec, started, wait_for

pytestmark = pytest.mark.mpi

ONE_STEP = ("input.nml", "warm_start=true", "seconds=1800")
ENDLESS = (*ONE_STEP[:2], "days=9999", "threads=1", "restart_config.intermediate_restart=[0]")


def lay_out(reference_root):
    copy_case(reference_root / "c12_moist", reference_root / "c12_moist" / "restart")


@pytest.fixture(scope="module")
def alone(reference_root, tmp_path_factory):
    """The restart after one step of the moist case, on one thread and without MPI."""
    folder = tmp_path_factory.mktemp("alone")
    with contextlib.chdir(folder):
        lay_out(reference_root)
        outpace("run", *ONE_STEP, "threads=1", "layout=1,1")
    return folder / "RESTART"


@pytest.mark.parametrize(
    ("ranks", "layout", "threads"),
    [
        (2, (3, 1), 2),
        (5, (2, 3), 1),
        pytest.param(1, (2, 2), 2, marks=pytest.mark.long),
        pytest.param(6, (1, 1), 1, marks=pytest.mark.long),
        pytest.param(24, (2, 2), 1, marks=pytest.mark.long),
    ],
)
def test_the_same_bits_on_any_ranks(reference_root, alone, ranks, layout, threads):
    lay_out(reference_root)
    options = f"layout={layout[0]},{layout[1]}", f"threads={threads}"
    status, output = mpiexec("-n", ranks, *COMMAND, *ONE_STEP, *options)
    assert status == 0, output
    assert f"layout {list(layout)}, {ranks} processes x {threads} threads" in output
    assert_same_bits("RESTART", alone)


@pytest.mark.parametrize(
    ("name", "ranks", "changes"),
    [
        ("c12_hord5", 2, "seconds=1800"),
        ("periodic_bubble", 3, "seconds=30 npy=13 output.all.every=15 output.all.precision=64"),
    ],
)
def test_the_energy_fixer_and_the_plane_on_several_ranks(reference_root, name, ranks, changes):
    copy_case(reference_root / name)
    run = ("input.nml", "threads=1", *changes.split())
    outpace("run", *run, "restart_config.path=alone")
    written = snapshot("output")
    status, output = mpiexec("-n", ranks, *COMMAND, *run, "layout=null", "--overwrite")
    assert status == 0, output
    assert_same_bits("RESTART", "alone")
    for path, contents in written.items():  # up to the header, which names the restart's folder
        assert Path("output", path).read_bytes()[-100_000:] == contents[-100_000:]


@pytest.mark.parametrize("kill", [signal.SIGKILL, signal.SIGTERM], ids=lambda kill: kill.name)
def test_a_signal_to_one_rank_ends_the_job(reference_root, alone, kill):
    lay_out(reference_root)
    run = [*COMMAND, *ENDLESS]
    noted = ["sh", "-c", 'echo $$ > pid; exec "$@"', "sh", *run]
    with started("-n", 1, *run, ":", "-n", 1, *noted) as job:
        wait_for("RESTART_0", job)
        os.kill(int(Path("pid").read_text()), kill)
        status, output = finish(job)
    assert status != 0, output
    assert_same_bits("RESTART_0", alone)
    assert Path("RESTART/restart.yaml").exists() == (kill == signal.SIGTERM), output


def test_a_restart_survives_a_kill_during_the_next_write_and_resumes_on_other_ranks(
    reference_root, alone
):
    lay_out(reference_root)
    shutil.copytree(alone, "RESTART")
    before = snapshot("RESTART")
    resume = ("RESTART/restart.yaml", "threads=1")
    status, output = mpiexec("-n", 2, *PROGRAMS, "dies_while_writing", *resume)
    assert status != 0 and Path("died").exists(), output
    assert snapshot("RESTART") == before

    status, output = mpiexec("-n", 3, *COMMAND, *resume, "layout=2,3")
    assert status == 0, output
    outpace("run", *ONE_STEP[:2], "hours=1", "threads=1", "restart_config.path=whole")
    assert_same_bits("RESTART", "whole")


def test_a_model_in_python_uses_the_job_and_keeps_its_messages_apart():
    status, output = mpiexec("-n", 2, *PROGRAMS, "models")
    assert status == 0 and output.endswith("done\n"), output
