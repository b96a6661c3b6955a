"""Computes the stored fingerprints again, with your own build of the Fortran (docs/testing.md)."""

import argparse
import contextlib
import resource
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.fingerprints import columns, steps, stored

FILES = {"core_options": steps, "idealised_options": steps, "microphysics_columns": columns}


def regenerate(file, launch):
    """Rewrite a file once all of its runs have succeeded."""
    runs = stored.load(file)
    for name, run in runs.items():
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            old, new = run["fingerprints"], FILES[file].compute(run, launch)
        change = max(abs(new[key] - old[key]) / (abs(new[key]) or 1.0) for key in new)
        print(f"{name}: changed by up to {change:.0e} of a value", flush=True)
        run["fingerprints"] = new
    stored.save(file, runs)


def main(arguments=None):
    parser = argparse.ArgumentParser(prog="python -m tests.fingerprints", description=__doc__)
    parser.add_argument("file", choices=FILES)
    parser.add_argument("executable", type=Path)
    parser.add_argument("--launcher", default="mpiexec -n {ranks}", help="default: %(default)s")
    options = parser.parse_args(arguments)
    executable = options.executable.resolve()
    if not executable.is_file():
        parser.error(f"{executable} does not exist")

    def launch(ranks):
        command = [*shlex.split(options.launcher.format(ranks=ranks)), str(executable)]
        done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        if done.returncode:
            log = done.stdout.decode(errors="replace")[-2000:]
            sys.exit(f"{shlex.join(command)} failed, so nothing was changed:\n{log}")

    regenerate(options.file, launch)


if __name__ == "__main__":
    hard = resource.getrlimit(resource.RLIMIT_STACK)[1]
    resource.setrlimit(resource.RLIMIT_STACK, (hard, hard))  # FV3 keeps 3D arrays on the stack
    main()
