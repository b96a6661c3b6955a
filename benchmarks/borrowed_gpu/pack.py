"""Pack what the borrowed machine lacks into one folder, with the bits that simd:cpu gives here."""

import argparse
import json
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from pathlib import Path

from benchmarks.borrowed_gpu import cases

#: What stepping a model imports beyond NumPy, which comes with CuPy, as NVRTC does.
PACKAGES = """
    annotated-types array-api-compat asttokens attrs boltons cached-property certifi cftime
    charset-normalizer click cuda-pathfinder deepdiff devtools executing f90nml filelock
    frozendict gridtools-cpp gt4py==1.2.6 jinja2 mako markupsafe netCDF4 ordered-set orderly-set
    packaging platformdirs pybind11 pygments PyYAML rich setuptools six tabulate toolz
    typing-extensions typing-inspection xxhash
""".split()  # noqa: SIM905

_FOR_THAT_MACHINE = (
    *("--only-binary=:all:", "--python-version=3.12", "--platform=manylinux2014_x86_64"),
    *(f"--platform=manylinux_2_{minor}_x86_64" for minor in range(17, 29)),
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--cuda", default="13", choices=("12", "13"), help="that of its CuPy")
    given = parser.parse_args()
    given.folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as wheels, tempfile.TemporaryDirectory() as site:
        download = [sys.executable, "-m", "pip", "download", "-q", *_FOR_THAT_MACHINE, "-d", wheels]
        bindings = f"cuda-bindings=={given.cuda}.*"
        subprocess.run([*download, "--no-deps", bindings, *PACKAGES], check=True)
        subprocess.run([*download, "pydantic"], check=True)  # which fixes its core's version
        for wheel in Path(wheels).iterdir():
            zipfile.ZipFile(wheel).extractall(site)
        with tarfile.open(given.folder / "packages.tar.xz", "w:xz", preset=3) as archive:
            archive.add(site, ".")
    fingerprints = {name: cases.fingerprint(name, "simd:cpu") for name in cases.CASES}
    (given.folder / "fingerprints.json").write_text(json.dumps(fingerprints, indent=1))
    size = sum(file.stat().st_size for file in given.folder.iterdir() if file.is_file())
    print(f"{given.folder}: {size / 2**20:.1f} MiB")


if __name__ == "__main__":
    main()
