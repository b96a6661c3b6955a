import shlex
import shutil
from collections import Counter
from pathlib import Path

import pytest
import zarr

from outpace.dsl import find_compiler
from tests.mpi.launch import PROGRAMS, mpiexec

pytestmark = pytest.mark.mpi

OPEN_MPI = shutil.which("mpiexec.openmpi")


def test_exchanges_and_collectives():
    assert mpiexec("-n", 5, *PROGRAMS, "collectives") == (0, "done\n")


def test_paces_communicators_and_monitor():
    assert mpiexec("-n", 6, *PROGRAMS, "communicators") == (0, "done\n")
    assert zarr.open_group("out.zarr")["u"][0].all()


@pytest.mark.skipif(OPEN_MPI is None, reason="no system Open MPI")
def test_a_system_open_mpi_brings_its_own_library():
    launcher = (OPEN_MPI, "--allow-run-as-root", "--oversubscribe")
    status, output = mpiexec("-n", 2, *PROGRAMS, "collectives", launcher=launcher)
    assert (status, output.count("done")) == (0, 1), output


def test_a_launcher_that_the_library_cannot_hear_is_an_error():
    status, output = mpiexec(*PROGRAMS, "raises", launcher=(), SLURM_STEP_NUM_TASKS="4")
    assert status != 0
    assert "SLURM_STEP_NUM_TASKS=4, but to the MPI library this is rank 0 of 1" in output


def test_an_exception_on_one_rank_ends_the_job_with_its_message():
    status, output = mpiexec("-n", 3, *PROGRAMS, "raises")
    assert status != 0 and "done" not in output
    assert "Rank 1 failed" in output and "only this rank knows" in output


def test_an_exit_on_one_rank_ends_the_job_with_its_status():
    status, output = mpiexec("-n", 2, *PROGRAMS, "exits")
    assert status == 7 and "Rank 1 exited" in output


def test_ranks_on_an_empty_cache_compile_each_kernel_once(tmp_path):
    log, compiler = tmp_path / "commands", tmp_path / "logged-compiler"
    compiler.write_text(
        f'#!/bin/sh\necho "$*" >> {shlex.quote(str(log))}\nexec {find_compiler()} "$@"\n'
    )
    compiler.chmod(0o755)
    cold = {"CXX": str(compiler), "OUTPACE_CACHE": str(tmp_path / "cache")}
    assert mpiexec("-n", 2, *PROGRAMS, "compiles", **cold) == (0, "done\n")

    commands = [line.split() for line in log.read_text().splitlines() if " -o " in line]
    built = Counter(Path(words[words.index("-o") + 1]).name for words in commands)
    assert sum(name.endswith(".so") for name in built) >= 2
    assert set(built.values()) == {1}, built
