"""Starting jobs under a real mpiexec, and making sure that they end."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

from tests.driver.cases import MPIEXEC

ROOT = Path(__file__).parents[2]
PROGRAMS = [sys.executable, "-m", "tests.mpi.programs"]
# A job that outlasts this has hung. It allows for a busy machine that is also compiling.
PATIENCE = 600


@contextmanager
def started(*arguments, launcher=(MPIEXEC,), **environment):
    path = os.pathsep.join(filter(None, [str(ROOT), os.environ.get("PYTHONPATH")]))
    job = subprocess.Popen(
        [*launcher, *map(str, arguments)],
        env={**os.environ, "PYTHONPATH": path, **environment},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    with job:
        try:
            yield job
        finally:
            job.kill()


def finish(job):
    """The exit status, and all that was printed."""
    output, _ = job.communicate(timeout=PATIENCE)
    return job.returncode, output


def mpiexec(*arguments, **options):
    with started(*arguments, **options) as job:
        return finish(job)


def wait_for(path, job):
    deadline = time.monotonic() + PATIENCE
    while not Path(path).exists():
        assert job.poll() is None, finish(job)
        assert time.monotonic() < deadline, f"{path} never appeared"
        time.sleep(0.05)
