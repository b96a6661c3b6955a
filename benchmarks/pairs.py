"""Time two variants of one configuration in alternate steps, and give the median of the ratios.

    python benchmarks/pairs.py input.nml "threads=1" "threads=2"

Neighbouring steps see the same machine, so the ratio holds even where its speed wanders.
"""

import argparse
import math
import shlex
import statistics
from pathlib import Path

from outpace.driver import Model, load_config
from outpace.driver.cli.bench.measure import peak_memory, seconds_per_step
from outpace.driver.start.model import UnseenModel


def start(path: Path, overrides: str) -> Model:
    model = UnseenModel(load_config(path, shlex.split(overrides)))
    model.seal()
    model.step()
    return model


def cells(model: Model) -> int:
    return model.config.topology.tiles * math.prod(model.config.tile_cells) * model.config.nz


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("config", type=Path)
    parser.add_argument("variants", nargs=2, help="each a list of KEY=VALUE, in quotes")
    parser.add_argument("--pairs", type=int, default=15)
    parser.add_argument("--steps", type=int, default=1, help="in each turn; span any intervals")
    job = parser.parse_args()
    models = []
    for variant in job.variants:
        models.append(start(job.config, variant))
        print(f"{variant}: peak memory so far {peak_memory(models[-1]) / 1e9:.2f} GB", flush=True)
    pairs = [[seconds_per_step(model, job.steps) for model in models] for _ in range(job.pairs)]
    for variant, seconds in zip(job.variants, zip(*pairs, strict=True), strict=True):
        print(f"{variant}: {statistics.median(seconds):#.3g} s a step")
    ratios = [first / second * cells(models[1]) / cells(models[0]) for first, second in pairs]
    print(
        f"time per cell, first over second: {statistics.median(ratios):.2f} "
        f"(from {min(ratios):.2f} to {max(ratios):.2f})"
    )


if __name__ == "__main__":
    main()
