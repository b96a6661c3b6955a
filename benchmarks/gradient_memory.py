"""Take the gradient of a day at C48 with 32 layers under a limit on memory, and give the peak.

python benchmarks/gradient_memory.py --memory 7.5e9
"""

import argparse
import time

import numpy as np

from outpace.driver import Model
from outpace.driver.cli.bench.measure import peak_memory, seconds_per_step


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--memory", type=float, default=7.5e9, help="the limit, in bytes")
    parser.add_argument("--hours", type=float, default=24.0)
    job = parser.parse_args()
    model = Model({"nx_tile": 48, "nz": 32})
    model.step()
    steps, forward = round(3600.0 * job.hours / model.config.dt_atmos), seconds_per_step(model, 3)
    area, start = model.to_dataset("ps").area, time.perf_counter()
    gradient = model.vjp({"ps": area * (area.lat > 60.0)}, steps, memory=job.memory)
    cost = (time.perf_counter() - start) / (steps * forward)
    is_finite = all(np.isfinite(values).all() for values in gradient.values())
    print(f"gradient of {steps} steps: {cost:.1f} times theirs; finite: {is_finite}")
    print(f"peak memory of the process: {peak_memory(model) / 1e9:.2f} GB")


if __name__ == "__main__":
    main()
