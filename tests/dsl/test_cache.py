"""The compile cache and the builder, on damaged files and on awkward machines."""

import errno
import fcntl
import os
import shlex
import subprocess
import sys
import time
from pathlib import Path

import pytest

from outpace.dsl import BuildError, find_compiler
from outpace.dsl.backends.simd import library
from outpace.dsl.build import cache, forking
from outpace.dsl.build.toolchain import toolchain
from outpace.dsl.build.workers import build

SCRIPT = """
import multiprocessing, os, sys
from gt4py.cartesian.gtscript import PARALLEL, computation, interval
from outpace.dsl import CELLS, Field, Space, stencil
from outpace.util import Decomposition

@stencil
def double(q: Field) -> None:
    with computation(PARALLEL), interval(...):
        q *= 2.0

def run(value):
    space = Space(Decomposition(8), 4, threads=2)
    q = space.array(CELLS)
    space.record(lambda: (space.fill(q, value, on=CELLS), double(q, on=CELLS)))()
    return float(q.view[:].min()), space.cores
"""


def python(folder, text, **environment):
    (folder / "script.py").write_text(SCRIPT + text)
    finished = subprocess.run(
        [sys.executable, folder / "script.py"],
        env=os.environ | environment,
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert finished.returncode == 0, finished.stderr
    return finished.stdout


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("OUTPACE_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


class Writer:
    """Each job writes the number of the process that built it."""

    def product(self, job):
        return cache.directory() / f"{job}.txt"

    def make(self, job, path):
        if job == "faulty":
            raise BuildError("no good")
        if job in ("first", "second"):  # each needs another process to be at the other
            (cache.directory() / job).touch()
            deadline = time.monotonic() + 60.0
            while not all((cache.directory() / name).exists() for name in ("first", "second")):
                assert time.monotonic() < deadline
                time.sleep(0.01)
        path.write_text(str(os.getpid()))


@pytest.mark.parametrize("damage", [b"", b"123", b"1234\0\0"], ids=["empty", "cut", "zeroed"])
def test_a_damaged_entry_is_made_again(folder, damage):
    made = []

    def make(path):
        made.append(path.write_bytes(b"123456"))

    path = cache.ensure(cache.ensure(folder / "entry", make), make)
    assert len(made) == 1
    path.write_bytes(damage)
    os.utime(path, (0, 0))
    with cache.building(False), pytest.raises(BuildError, match="damaged"):
        cache.ensure(path, make)
    assert cache.ensure(path, make).read_bytes() == b"123456"


def test_what_a_killed_build_left_is_removed(folder):
    (folder / ".partial-entry-abc").mkdir(parents=True)
    cache.ensure(folder / "entry", Path.touch)
    assert not list(folder.glob(".partial*"))


@pytest.mark.parametrize("number", [errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP])
def test_a_file_system_without_locks_is_named(folder, monkeypatch, number):
    def refuse(*_):
        raise OSError(number, os.strerror(number))

    monkeypatch.setattr(fcntl, "flock", refuse)
    with pytest.raises(BuildError, match="has no file locks"):
        cache.ensure(folder / "entry", Path.touch)


def test_a_build_is_shared_out_and_its_errors_come_back(folder, monkeypatch):
    monkeypatch.setattr(forking, "is_safe", lambda: True)
    counts = []
    build(Writer(), ["first", "second"], 2, lambda *count: counts.append(count))
    assert len({path.read_text() for path in folder.glob("*.txt")}) == 2
    assert counts == [(0, 2), (1, 2), (2, 2)]
    with pytest.raises(BuildError, match="no good"):
        build(Writer(), ["sound", "faulty"], 2)


def test_the_builder_does_not_fork_once_mpi_is_there(folder, monkeypatch):
    monkeypatch.setitem(sys.modules, "mpi4py.MPI", sys.modules.get("mpi4py.MPI", sys))
    monkeypatch.delattr(os, "fork")
    build(Writer(), ["one", "other"], 2)
    assert [path.read_text() for path in folder.glob("*.txt")] == [str(os.getpid())] * 2


def test_a_compiler_without_openmp_is_named(folder, tmp_path, monkeypatch, caplog):
    compiler = tmp_path / "plain"
    compiler.write_text(
        f'#!/bin/sh\ncase "$*" in *-fopenmp*) exit 1;; esac\nexec {find_compiler()} "$@"\n'
    )
    compiler.chmod(0o755)
    monkeypatch.setenv("CXX", shlex.quote(str(compiler)))
    library.load_runner(toolchain())
    assert "has no OpenMP, so each process runs on one thread" in caplog.text


def test_a_forked_pool_and_a_second_space_after_bound_threads(tmp_path):
    printed = python(
        tmp_path,
        """
_, cores = run(1.0)
assert run(1.0) == (2.0, cores)
with multiprocessing.get_context("fork").Pool(2) as pool:
    print([value for value, _ in pool.map_async(run, [2.0, 3.0]).get(300)], run(4.0)[0])
""",
        OMP_PROC_BIND="true",
    )
    assert printed == "[4.0, 6.0] 8.0\n"


@pytest.mark.long
def test_a_truncated_library_is_built_again(folder, tmp_path):
    assert python(tmp_path, "print(run(1.0)[0])") == "2.0\n"
    entries = [*folder.rglob("*.so"), *folder.rglob("*.pickle")]
    assert len(entries) == 5
    for path in entries:
        os.truncate(path, path.stat().st_size // 3)
    assert python(tmp_path, "print(run(1.0)[0])") == "2.0\n"


@pytest.mark.long
@pytest.mark.parametrize("name", ["simd:cpu", "numpy", "gt:cpu_ifirst", "cuda:emulated"])
def test_a_spawned_helper_builds_our_stencils_and_leaves_the_scripts(folder, tmp_path, name):
    text = f"""
import time
from outpace.dsl.build import cache, forking
from outpace.dsl.build.helpers import Task, helping
from outpace.fv3core import tendencies

assert forking.is_safe()
run(1.0)
assert not forking.is_safe()
del os.fork
executor = Space(Decomposition(8), 4, backend="{name}").executor
variants = [each._variant({{}}, 32) for each in (double, tendencies.advance, tendencies.dilute)]
tasks = [Task(executor, variant, executor.product(variant)) for variant in variants]
with helping(tasks, 2):
    while not all(cache.is_whole(task.product) for task in tasks[1:]):
        time.sleep(0.1)
print(cache.is_whole(tasks[0].product))
"""
    assert python(tmp_path, text) == "False\n"
