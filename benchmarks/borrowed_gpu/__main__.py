"""Unpack the packages of FOLDER into a temporary folder, and run the trial with them."""

import os
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[2]
SOURCES = ("util", "dsl", "fv3core", "physics", "driver", ".")


def main() -> None:
    archive = Path(sys.argv[1] if len(sys.argv) > 1 else "", "packages.tar.xz")
    if not archive.is_file():
        sys.exit(f"{archive} is missing; name the folder that benchmarks.borrowed_gpu.pack made")
    with tempfile.TemporaryDirectory() as site:
        with tarfile.open(archive) as packages:
            packages.extractall(site, filter="data")
        path = os.pathsep.join([site, *(str(ROOT / folder) for folder in SOURCES)])
        trial = [sys.executable, "-u", "-m", "benchmarks.borrowed_gpu.trial", *sys.argv[1:]]
        sys.exit(subprocess.run(trial, env=os.environ | {"PYTHONPATH": path}).returncode)


if __name__ == "__main__":
    main()
