"""Compare the cuda backend's bits with the fingerprints, and time it."""

import argparse
import contextlib
import json
import logging
import sys
from pathlib import Path

from benchmarks.borrowed_gpu import cases
from outpace.driver.cli.bench.report import benchmark
from outpace.dsl import find_compiler


def differing(ours: dict[str, str], theirs: dict[str, str]) -> list[str]:
    return sorted(name for name in ours | theirs if ours.get(name) != theirs.get(name))


def check_bits(stored: dict[str, dict[str, str]], backend: str) -> bool:
    """The grid is made by NumPy, whose last bits may differ from those of the packing machine."""
    all_agree = True
    for name, expected in stored.items():
        found, judge = cases.fingerprint(name, backend), "the stored fingerprints"
        if differing(found, expected) and find_compiler():
            expected = cases.fingerprint(name, "simd:cpu")
            judge = "simd:cpu on this machine, though not the stored fingerprints"
        if fields := differing(found, expected):
            all_agree = False
            print(f"{name}: OTHER BITS than simd:cpu's in {', '.join(fields)}")
        else:
            print(f"{name}: the bits of {judge}")
    return all_agree


def time_steps(size: int, precision: int, backend: str, steps: int) -> None:
    dt = 450 * 48 // max(size, 48)
    overrides = [f"nx_tile={size}", f"dt_atmos={dt}", f"seconds={dt}"]
    overrides += [f"backend={backend}", f"precision={precision}"]
    with contextlib.chdir(cases.ROOT / "benchmarks" / "moist"):
        benchmark(Path("input.nml"), overrides, None, steps, 3, None, "")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="what benchmarks.borrowed_gpu.pack made")
    parser.add_argument("--backend", default="cuda", choices=("cuda", "cuda:emulated"))
    parser.add_argument("--sizes", type=int, nargs="*", default=[48, 192], help="cells on a side")
    parser.add_argument("--steps", type=int, default=5, help="in each of three rounds")
    given = parser.parse_args()
    logging.getLogger("outpace").setLevel(logging.ERROR)
    stored = json.loads((given.folder / "fingerprints.json").read_text())
    all_agree = check_bits(stored, given.backend)
    for size in given.sizes:
        for precision in (64, 32):
            time_steps(size, precision, given.backend, given.steps)
    sys.exit(0 if all_agree else "the bits differ")


if __name__ == "__main__":
    main()
